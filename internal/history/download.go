package history

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	json "github.com/goccy/go-json"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"

	"historyd/internal/event"
	"historyd/internal/eventlog"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// Download writes attempts' logs as a ZIP that Spark can replay: one zstd file each, with secrets masked
// and without the lines that Spark would refuse.
func (h *History) Download(ctx context.Context, w io.Writer, apps []*status.Application) error {
	archive := zip.NewWriter(w)
	for _, app := range apps {
		if err := h.download(ctx, archive, app); err != nil {
			return err
		}
	}
	return archive.Close()
}

// bestCopy is the copy of an attempt that is served.
func (s *scheduler) bestCopy(key ledger.Key) (best source, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.find(key)
	if a == nil || a.state == forgotten {
		return source{}, false
	}
	return a.best(), true
}

func (h *History) download(ctx context.Context, archive *zip.Writer, app *status.Application) error {
	key := ledger.KeyOf(app)
	best, found := h.scheduler.bestCopy(key)
	if !found {
		return ErrGone
	}
	log, err := member(ctx, best.file.log, best.Member)
	if err != nil {
		return errors.Join(ErrUnavailable, err)
	}
	name := FileName(key.ID)
	if key.AttemptID != "" {
		name += "_" + FileName(key.AttemptID)
	}
	name += ".zstd"
	if !app.Completed() {
		name += ".inprogress"
	}
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: log.Modified()})
	if err != nil {
		return err
	}
	packer, err := zstd.NewWriter(entry, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
	if err != nil {
		return err
	}
	var masked []byte
	_, err = eventlog.Scan(ctx, log, eventlog.Position{}, func(chunk *eventlog.Chunk) error {
		defer chunk.Release()
		masked = masked[:0]
		for _, line := range chunk.Lines {
			if !utf8.Valid(line) {
				line = bytes.ToValidUTF8(line, []byte("\uFFFD"))
			}
			if _, err := event.Kind(line); err == nil && json.Valid(line) {
				masked = append(append(masked, h.options.Masker.Line(line)...), '\n')
			}
		}
		_, err := packer.Write(masked)
		return err
	})
	return errors.Join(err, packer.Close())
}

// FileName makes an id from a log safe as a file name, in a header or an archive.
func FileName(id string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, id)
}
