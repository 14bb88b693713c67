package eventlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"historyd/internal/status"
)

// MaxLine is the longest event that is read. Spark's own limit is the same.
const MaxLine = 256 << 20

const (
	chunkSize   = 256 << 10
	checkLength = 4 << 10
)

var (
	// ErrReplaced means that a log no longer holds what it held before a Position.
	ErrReplaced = errors.New("the log was replaced or shortened")

	errLongLine = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLine>>20)
	errLayered  = errors.New("another layer inside the codec")
)

// Position is a place between two lines of a log. The zero Position is the start.
type Position struct {
	Part    int    // an index of Log.Parts
	Number  int64  // that part's own number, which finds it again once earlier ones are removed
	Earlier uint64 // a hash of the parts' names up to this one, and of the earlier ones' sizes
	Codec   string // empty at the start of a part
	Offset  int64  // of a frame in the file
	Skip    int64  // plain bytes from there to the checked ones
	Check   int    // how many plain bytes just before the place are hashed
	Hash    uint64
	Line    int64 // lines of the part before the place
}

// Chunk is some whole lines of one part, or just the news of a loss.
type Chunk struct {
	Data      []byte
	File      string
	FirstLine int64
	Loss      *status.Loss // it comes after the lines
	After     Position
}

var chunkBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func newChunkBuffer() []byte { return chunkBuffers.Get().(*[chunkSize]byte)[:0] }

// Release lets Data be reused.
func (c *Chunk) Release() {
	if cap(c.Data) == chunkSize {
		chunkBuffers.Put((*[chunkSize]byte)(c.Data[:chunkSize]))
	}
	c.Data = nil
}

// Lines yields each line that is not blank, with its number.
func (c *Chunk) Lines(yield func(number int64, line []byte) bool) {
	number := c.FirstLine
	for line := range bytes.Lines(c.Data) {
		if line = bytes.TrimSpace(line); len(line) > 0 && !yield(number, line) {
			return
		}
		number++
	}
}

// splitter cuts the plain bytes of one part into chunks, and works out the Position after each.
// Plain offsets count from where its codec began to read.
type splitter struct {
	file  string
	eager bool // pass lines on as they come, for a reader that stops early
	emit  func(*Chunk) error
	err   error // from emit or the check, as opposed to from the codec

	at      Position
	toSkip  int64
	toCheck int
	sniff   bool

	written  int64
	frames   []frame
	passed   int64    // the plain offset of what is held
	recent   []byte   // up to checkLength bytes before that
	long     [][]byte // the start of a line that outgrew a buffer
	held     []byte
	dropping bool // inside a line over MaxLine
}

type frame struct{ plain, offset int64 }

func newSplitter(file string, at Position, eager bool, emit func(*Chunk) error) *splitter {
	return &splitter{file: file, eager: eager, emit: emit, at: at, toSkip: at.Skip, toCheck: at.Check, held: newChunkBuffer()}
}

func (s *splitter) frameAt(offset int64) { s.frames = append(s.frames, frame{s.written, offset}) }

// verified reports whether the bytes before the starting place were found unchanged.
func (s *splitter) verified() bool { return s.toSkip == 0 && s.toCheck == 0 }

func (s *splitter) Write(p []byte) (int, error) {
	if s.sniff && len(p) > 0 {
		if s.sniff = false; outerLayer(p) != nil {
			s.err = errLayered
		}
	}
	s.written += int64(len(p))
	rest := s.catchUp(p)
	for len(rest) > 0 && s.err == nil {
		n := min(len(rest), cap(s.held)-len(s.held))
		s.held, rest = append(s.held, rest[:n]...), rest[n:]
		if len(s.held) == cap(s.held) {
			s.flush()
		}
	}
	if s.eager {
		s.flush()
	}
	return len(p), s.err
}

// catchUp takes the bytes that lie before the starting place off p.
func (s *splitter) catchUp(p []byte) []byte {
	if s.verified() {
		return p
	}
	skipped := min(s.toSkip, int64(len(p)))
	checked := min(s.toCheck, len(p)-int(skipped))
	s.recent = append(s.recent, p[skipped:][:checked]...)
	s.toSkip, s.toCheck, s.passed = s.toSkip-skipped, s.toCheck-checked, s.passed+skipped+int64(checked)
	if s.verified() && xxh3.Hash(s.recent) != s.at.Hash {
		s.err = ErrReplaced
	}
	return p[int(skipped)+checked:]
}

// flush passes on the whole lines that are held.
func (s *splitter) flush() {
	end := bytes.LastIndexByte(s.held, '\n') + 1
	if end == 0 {
		if len(s.held) == cap(s.held) {
			s.setAside()
		}
		return
	}
	lines := s.held[:end]
	s.held = append(newChunkBuffer(), s.held[end:]...)
	if first := bytes.IndexByte(lines, '\n'); s.dropping || len(s.long)*chunkSize+first > MaxLine {
		s.drop(lines[:first+1])
		s.dropping, s.at.Line = false, s.at.Line+1
		s.send(nil, &status.Loss{File: s.file, Line: s.at.Line, Cause: errLongLine.Error()})
		lines = lines[first+1:]
	}
	s.send(s.joined(lines), nil)
}

// setAside keeps a full buffer that has no end of line, unless the line is too long to keep.
func (s *splitter) setAside() {
	if s.dropping = s.dropping || len(s.long)*chunkSize >= MaxLine; s.dropping {
		s.drop(s.held)
		s.held = s.held[:0]
		return
	}
	s.long, s.held = append(s.long, s.held), newChunkBuffer()
	if len(s.long)*chunkSize == hugeLine {
		freeAfter(hugeLine) // An earlier reading of the same line, as for the log's head, may have left its copies.
	}
	if s.eager {
		s.err = s.emit(&Chunk{File: s.file, After: s.at}) // lets the reader give up on a file without lines
	}
}

func (s *splitter) drop(last []byte) {
	for _, piece := range append(s.long, last) {
		s.pass(piece)
	}
	s.long = nil
}

func (s *splitter) joined(last []byte) []byte {
	if len(s.long) > 0 {
		last, s.long = slices.Concat(append(s.long, last)...), nil
		freeAfter(len(last))
	}
	return last
}

func (s *splitter) pass(data []byte) {
	s.passed += int64(len(data))
	s.recent = append(s.recent, data[max(0, len(data)-checkLength):]...)
	s.recent = append(s.recent[:0], s.recent[max(0, len(s.recent)-checkLength):]...)
}

func (s *splitter) send(lines []byte, loss *status.Loss) {
	if s.err != nil {
		return
	}
	firstLine := s.at.Line + 1
	s.pass(lines)
	checkFrom := s.passed - int64(len(s.recent))
	for len(s.frames) > 1 && s.frames[1].plain <= checkFrom {
		s.frames = s.frames[1:]
	}
	s.at.Offset, s.at.Skip = s.frames[0].offset, checkFrom-s.frames[0].plain
	s.at.Check, s.at.Hash = len(s.recent), xxh3.Hash(s.recent)
	s.at.Line += int64(bytes.Count(lines, []byte("\n")))
	s.err = s.emit(&Chunk{Data: lines, File: s.file, FirstLine: firstLine, Loss: loss, After: s.at})
}

// finish passes on what is left, and reports whether that ends in mid-line. A last line that is
// whole JSON lacks only its newline, and counts.
func (s *splitter) finish() (cut bool) {
	s.flush()
	if s.dropping {
		return true
	}
	last := s.joined(s.held)
	if bytes.HasSuffix(bytes.TrimSpace(last), []byte("}")) && json.Valid(last) {
		s.send(last, nil)
		return false
	}
	cut = len(bytes.TrimSpace(last)) > 0
	(&Chunk{Data: last}).Release()
	return cut
}
