package history

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"historyd/internal/eventlog"
	"historyd/internal/status"
)

// headReaders is how many heads are read at once: more where each takes a round trip.
func headReaders(volume uint64) int {
	if volume == 0 {
		return 32
	}
	return 2 * runtime.GOMAXPROCS(0)
}

// quickReplay is the size of a log that is replayed about as soon as its end could be found.
const quickReplay = 2 << 20

// identifyAll reads the heads of logs until a deadline, and reports whether it got to all but refused ones.
func (s *scanner) identifyAll(logs []*eventlog.Log, volume uint64, deadline time.Time) (finished bool) {
	replaysAtOnce := len(logs) <= backgroundReplays() && s.scheduler.isIdle()
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(headReaders(volume), len(logs)) {
		group.Go(func() {
			for s.ctx.Err() == nil && time.Now().Before(deadline) {
				i := int(next.Add(1)) - 1
				if i >= len(logs) {
					return
				}
				s.identify(new(*logs[i]), volume, replaysAtOnce && logs[i].Size() <= quickReplay)
			}
		})
	}
	group.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logRefusals()
	left := logs[min(len(logs), int(next.Load())):]
	return !slices.ContainsFunc(left, func(log *eventlog.Log) bool { return !s.wasRefused(log) })
}

// identify finds what one log holds. With byReplay, it is listed only once it is replayed.
func (s *scanner) identify(log *eventlog.Log, volume uint64, byReplay bool) {
	if s.noteTouch(log) {
		return
	}
	row := &status.LogFile{
		Dir:        s.name,
		Name:       log.Name,
		Volume:     volume,
		Version:    log.Version(),
		Size:       log.Size(),
		InProgress: log.InProgress,
	}
	err := s.scheduler.crashes.run(row, func() error {
		head, err := s.keptHead(log)
		switch {
		case err != nil:
		case head != nil:
			row.Copies, err = s.withEnd(log, status.Copy{Head: *head}, head.End != 0, byReplay)
		default:
			row.Copies, err = s.copiesIn(log, "", byReplay)
		}
		return err
	})
	if s.isNews(log, row, err) {
		s.set(&logFile{row, log, s})
	}
}

// isNews adds to a row why its log could not be identified, and reports whether it should replace what is known.
func (s *scanner) isNews(log *eventlog.Log, row *status.LogFile, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.logs[log.Name]
	switch {
	case err == nil:
		delete(s.refusals, log.Name)
	case s.ctx.Err() != nil:
		return false
	case errors.Is(err, fs.ErrNotExist) && !s.vanished[log.Name]:
		s.vanished[log.Name] = true // it was renamed after the listing
		return false
	case errors.Is(err, eventlog.ErrNotALog), errors.Is(err, eventlog.ErrEmpty), errors.Is(err, eventlog.ErrUnreadable):
		delete(s.refusals, log.Name)
		row.Problem, row.Foreign = err.Error(), errors.Is(err, eventlog.ErrNotALog)
	case known != nil && len(known.Copies) > 0:
		s.noteRefusal(log, err)
		return false // the storage's trouble is no news of the log
	default:
		s.noteRefusal(log, err)
		row.Problem, row.Version.Shape = err.Error(), 0
	}
	return true
}

// keptHead is what a rolling log said of its application before its first part went, or nil.
// What is left of the log names no owner, and its ACLs, if it has any, are not those that Spark goes by.
func (s *scanner) keptHead(log *eventlog.Log) (*status.Head, error) {
	if !log.StartIsGone() {
		return nil, nil
	}
	if known := s.known(log.Name); known != nil && len(known.Copies) == 1 && known.Copies[0].Head.Start != 0 {
		return &known.Copies[0].Head, nil
	}
	key, isRecorded := s.scheduler.unmatchedAt(placeOf(s.name, log.Name, ""))
	if !isRecorded {
		return nil, nil
	}
	return s.options.Ledger.HeadOf(s.ctx, key)
}

func (s *scanner) copiesIn(log *eventlog.Log, member string, byReplay bool) ([]status.Copy, error) {
	app, knowsEnd, err := eventlog.Head(s.ctx, log)
	if errors.Is(err, eventlog.ErrArchive) && member == "" {
		return s.copiesInArchive(log)
	}
	if errors.Is(err, eventlog.ErrArchive) {
		return nil, fmt.Errorf("%w: a ZIP inside a ZIP", eventlog.ErrUnreadable)
	}
	if err != nil {
		return nil, err
	}
	return s.withEnd(log, status.Copy{Member: member, Head: app.Head()}, knowsEnd, byReplay)
}

// withEnd adds the application's end to what a log's head says, unless a replay is about to find it.
func (s *scanner) withEnd(log *eventlog.Log, found status.Copy, knowsEnd, byReplay bool) ([]status.Copy, error) {
	isKnown, isStored := s.scheduler.knows(keyOf(&found.Head))
	found.Unsure = !knowsEnd && byReplay && !isKnown
	if !knowsEnd && !isStored && !found.Unsure {
		end, err := eventlog.End(s.ctx, log)
		if err != nil {
			return nil, err
		}
		found.Head.End = end
	}
	found.Head.Name = s.options.Masker.Text(found.Head.Name)
	return []status.Copy{found}, nil
}

func (s *scanner) copiesInArchive(archive *eventlog.Log) (copies []status.Copy, err error) {
	logs, err := eventlog.Unpack(s.ctx, archive)
	if err != nil {
		return nil, err
	}
	whyNone := eventlog.ErrNotALog
	for i := range logs {
		found, err := s.copiesIn(&logs[i], logs[i].Name, false)
		if errors.Is(err, eventlog.ErrUnreadable) {
			whyNone = err
		} else if err != nil && !errors.Is(err, eventlog.ErrNotALog) && !errors.Is(err, eventlog.ErrEmpty) {
			return nil, err
		}
		copies = append(copies, found...)
	}
	if len(copies) == 0 {
		return nil, whyNone
	}
	return copies, nil
}
