package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"historyd/internal/event"
	"historyd/internal/status"
	"historyd/internal/storage"
)

// Why a file holds no application.
var (
	ErrNotALog    = errors.New("not a Spark event log")
	ErrEmpty      = errors.New("no application has started in it yet")
	ErrUnreadable = errors.New("unreadable")
	ErrArchive    = errors.New("a ZIP archive") // see Unpack

	errEnough = errors.New("read enough")
)

const (
	// A file with no Spark event in this many lines or chunks is something else.
	strangeLines, strangeChunks = 200, 16
	// The start comes before any work, so a log that shows this much work first has lost it.
	workBeforeStart = 100
	// A log this small is read whole, which is quicker than seeking its end.
	smallLog = 192 << 10
)

// Head reads what a log's first events say of its application. For a small log it finds the end too, and
// reports that it knows it. Errors of the log itself are the four above; any other is the storage's.
func Head(ctx context.Context, log *Log) (app status.Application, knowsEnd bool, err error) {
	if class := log.Archive(); class != "" {
		return app, false, fmt.Errorf("%w (%s)", storage.ErrArchived, class)
	}
	head := header{log: log, decoder: event.NewDecoder(), toEnd: log.Size() <= smallLog}
	tail, err := scanner{ctx: ctx, log: log, eager: true, emit: head.take}.from(Position{})
	if err != nil && !errors.Is(err, errEnough) {
		return app, false, err
	}
	if !head.started && head.work == 0 {
		return app, false, head.whyNoApplication(ctx, tail)
	}
	head.app.ID = cmp.Or(head.app.ID, log.fallbackID())
	head.app.Name = cmp.Or(head.app.Name, head.app.ID)
	return head.app, err == nil, nil
}

type header struct {
	log     *Log
	decoder *event.Decoder
	toEnd   bool

	app                  status.Application
	started, environment bool
	events, work         int
	lines, chunks, bytes int
}

func (h *header) take(chunk *Chunk) error {
	defer chunk.Release()
	h.chunks, h.bytes = h.chunks+1, h.bytes+len(chunk.Data)
	for _, line := range chunk.Lines {
		h.lines++
		line = shorten(line)
		if kind, err := event.Kind(line); err == nil {
			h.see(string(kind), line)
		}
	}
	known := h.started && h.environment || h.work > workBeforeStart
	if known && (!h.toEnd || h.bytes > 16*smallLog) || h.events == 0 && (h.lines > strangeLines || h.chunks > strangeChunks) {
		return errEnough
	}
	return nil
}

func (h *header) see(kind string, line []byte) {
	if !strings.Contains(kind, "Listener") {
		return
	}
	h.events++
	switch kind {
	case event.KindEnvironment:
		if !h.environment {
			acl, err := event.DecodeACL(line)
			h.app.ACL, h.environment = acl, err == nil
		}
	case event.KindLogStart, event.KindDatabricksStart, event.KindApplicationStart, event.KindApplicationEnd:
		decoded, err := h.decoder.Decode(line)
		if err != nil {
			return
		}
		switch e := decoded.(type) {
		case *event.LogStart:
			h.app.SparkVersion = cmp.Or(h.app.SparkVersion, e.SparkVersion)
		case *event.ApplicationStart:
			if !h.started {
				h.app.ID, h.app.AttemptID, h.app.Name, h.app.User, h.app.Start = e.ID, e.AttemptID, e.Name, e.User, e.Time
			}
			h.started = true
		case *event.ApplicationEnd:
			h.app.End = e.Time
		}
	default:
		if event.IsWork(kind) {
			h.work++
		}
	}
}

func (h *header) whyNoApplication(ctx context.Context, tail *status.Loss) error {
	first := h.log.Parts[0]
	justBegun := h.lines == 0 && (h.log.InProgress || len(h.log.Parts) > 1) && h.chunks <= strangeChunks
	if h.events > 0 || justBegun && tail == nil {
		return ErrEmpty
	}
	src, err := openSource(ctx, h.log.Dir, first.Name, 0)
	if err != nil {
		return err
	}
	defer src.close()
	start := src.peek(sniffLength)
	extension := extensionOf(first.Name)
	switch {
	case src.failure != nil:
		return src.failure
	case hasDamagedHeader(first.Name, start):
		return fmt.Errorf("%w: its header is damaged, or is not that of a .%s log", ErrUnreadable, extension)
	case justBegun:
		return ErrEmpty
	case bytes.HasPrefix(start, []byte(zipMagic)):
		return ErrArchive
	case h.lines == 0 && tail != nil && outerLayer(start) != nil:
		return fmt.Errorf("%w: %s", ErrUnreadable, tail.Cause)
	case bytes.HasPrefix(start, []byte("{\x00")) || bytes.HasPrefix(start, []byte("\x00{")):
		return fmt.Errorf("%w: it is UTF-16 without a byte order mark; save it as UTF-8", ErrUnreadable)
	case outerLayer(start) == nil && bytes.IndexByte(start, 0) >= 0 && extension != "":
		return fmt.Errorf("%w, or written with a codec (%s) that historyd lacks", ErrNotALog, extension)
	}
	return ErrNotALog
}

// End finds when the application ended, or zero, from the end of its log.
func End(ctx context.Context, log *Log) (end int64, err error) {
	last := len(log.Parts) - 1
	if end, err = endIn(ctx, log, last); err == nil && end == 0 && last > 0 && !log.InProgress {
		return endIn(ctx, log, last-1) // the log may have rolled just after the end
	}
	return end, err
}

func endIn(ctx context.Context, log *Log, index int) (end int64, err error) {
	decoder, part := event.NewDecoder(), log.Parts[index]
	scan := scanner{ctx: ctx, log: log, emit: func(chunk *Chunk) error {
		defer chunk.Release()
		for _, line := range chunk.Lines {
			if kind, _ := event.Kind(line); string(kind) == event.KindApplicationEnd {
				if decoded, err := decoder.Decode(line); err == nil {
					end = decoded.(*event.ApplicationEnd).Time
				}
			}
		}
		return nil
	}}
	// A few events follow the end, and more when a large cluster shuts down.
	for _, window := range []int64{64 << 10, 16 << 20} {
		at := Position{Part: index}
		if part.Size > window {
			if at, err = scan.frameNear(index, part.Size-window); err != nil {
				return 0, err
			}
		}
		whole := at.Offset == 0
		if whole && log.InProgress && part.Size > window {
			break
		}
		if _, err = scan.part(at); err != nil || end != 0 || whole || log.InProgress {
			break
		}
	}
	return end, err
}

// frameNear is the first frame of a part after offset, or else the part's start.
func (s scanner) frameNear(index int, offset int64) (Position, error) {
	name := s.log.Parts[index].Name
	src, err := openSource(s.ctx, s.log.Dir, name, 0)
	if err != nil {
		return Position{}, err
	}
	start := src.peek(sniffLength)
	c := codecOf(name, start)
	layered := c == plainCodec && outerLayer(start) != nil
	src.close()
	if layered {
		return Position{Part: index}, src.failure
	}
	if offset, err = s.nextFrame(name, c, offset); offset < 0 {
		return Position{Part: index}, err
	}
	return Position{Part: index, Codec: c.name, Offset: offset}, nil
}

// CountLines reads a whole log, to tell which of two copies is fuller.
func CountLines(ctx context.Context, log *Log) (lines int64, err error) {
	_, err = Scan(ctx, log, Position{}, func(chunk *Chunk) error {
		defer chunk.Release()
		for _, line := range chunk.Lines {
			if _, err := event.Kind(line); err == nil {
				lines++
			}
		}
		return nil
	})
	return lines, err
}
