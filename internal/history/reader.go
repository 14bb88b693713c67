package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// Why an attempt cannot be read.
var (
	ErrGone        = errors.New("its log has been removed")
	ErrReplaying   = errors.New("its log is still being replayed")
	ErrUnavailable = errors.New("its log cannot be replayed now")
)

// Item is an attempt that has a log.
type Item struct {
	App *status.Application
	// Replayed means that App comes from its store file. Otherwise it has only what the log's head and tail say.
	Replayed bool
	Recorded bool // the ledger has its work, though perhaps not the very latest
	Modified int64
	Problem  string  // why it cannot be replayed
	Progress float64 // of its running replay, from 0 to 1
}

// item is called with s.mu held.
func (s *scheduler) item(a *attempt) Item {
	best := a.best()
	item := Item{
		App:      s.files.summaryOf(a.key),
		Replayed: true,
		Recorded: a.recorded != 0,
		Modified: best.file.Version.Modified / int64(time.Millisecond),
		Problem:  a.problem(),
	}
	if item.App == nil {
		item.App, item.Replayed = best.Head.Application(), false
	}
	if a.state == replaying {
		item.Progress = float64(a.progress.Load()) / 1000
	}
	return item
}

func (s *scheduler) items(id string) (items []Item) {
	for _, a := range s.byID[id] {
		if a.state != forgotten && !a.isUnsure() {
			items = append(items, s.item(a))
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return status.NewestFirst(a.App, b.App) })
	return items
}

// Attempts are those of an application that have logs, newest first.
func (h *History) Attempts(id string) []Item {
	h.scheduler.mu.Lock()
	defer h.scheduler.mu.Unlock()
	return h.scheduler.items(id)
}

// AwaitAttempts is Attempts once the application has been found, or is known to have no log.
// It returns ErrReplaying if ctx ends first.
func (h *History) AwaitAttempts(ctx context.Context, id string) (items []Item, err error) {
	s := h.scheduler
	// A newer attempt may be a moment behind the first that is found.
	h.duringStart(ctx, s.allScanned)
	err = s.await(ctx, func() bool {
		items = s.items(id)
		isComing := slices.ContainsFunc(s.byID[id], func(a *attempt) bool { return s.unsure[a] })
		return !isComing && (len(items) > 0 || s.allScanned())
	})
	if err != nil && len(items) == 0 {
		return nil, ErrReplaying
	}
	return items, nil
}

// AllAttempts is for a command that reads every log. They come oldest first.
func (h *History) AllAttempts() (items []Item) {
	s := h.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.byID {
		items = append(items, s.items(id)...)
	}
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(status.NewestFirst(b.App, a.App), cmp.Compare(a.App.ID, b.App.ID))
	})
	return items
}

// AwaitRecorded waits until the ledger has what an attempt's file has, or cannot have it now.
func (h *History) AwaitRecorded(ctx context.Context, key ledger.Key) error {
	s := h.scheduler
	return s.await(ctx, func() bool {
		a := s.find(key)
		_, problem := s.recorder.status()
		return a == nil || problem != nil || a.recorded != 0 || a.setback != nil
	})
}

// Read lends an attempt's store file to use. If the attempt has none it jumps the queue, and Read waits until ctx ends.
// When use returns kvstore.ErrDamaged the file is removed, so that another Read can succeed.
func (h *History) Read(ctx context.Context, key ledger.Key, use func(*kvstore.Attempt) error) (err error) {
	s := h.scheduler
	h.duringStart(ctx, func() bool {
		a := s.find(key)
		return a == nil || a.checked || s.files.entryOf(key) == nil
	})
	lent, err := s.awaitFile(ctx, key)
	if err != nil {
		return err
	}
	defer func() { h.files.giveBack(lent, err) }()
	h.files.noteRead(lent)
	return use(lent.Attempt)
}

func (s *scheduler) awaitFile(ctx context.Context, key ledger.Key) (lent *loan, err error) {
	s.mu.Lock()
	a := s.find(key)
	if a == nil {
		s.mu.Unlock()
		return nil, ErrGone
	}
	a.waiters++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		a.waiters--
		s.mu.Unlock()
	}()
	interrupted := s.await(ctx, func() (done bool) {
		lent, done, err = s.tryToLend(a)
		return done
	})
	if interrupted != nil {
		return nil, ErrReplaying
	}
	return lent, err
}

// tryToLend starts the replay that a reader needs, and is done once there is a file or a reason why not. s.mu is held.
func (s *scheduler) tryToLend(a *attempt) (lent *loan, done bool, err error) {
	if a.state == removed || a.state == forgotten {
		return nil, true, ErrGone
	}
	lent, err = s.files.borrow(a.key)
	if !errors.Is(err, errNotStored) {
		return lent, true, err
	}
	file := a.best().file
	isScanned := s.directories[file.scanner].scanned
	switch {
	case a.state == replaying:
	case a.mustWait() && !errors.Is(a.setback.err, errHeldElsewhere) && !isFromRecorder(a.setback.err):
		return nil, !a.setback.isPassing(), fmt.Errorf("%w: %w", ErrUnavailable, a.setback.err)
	case file.log == nil:
		return nil, isScanned, fmt.Errorf("%w: its directory cannot be listed", ErrUnavailable)
	case !s.uncounted[a] || isScanned:
		s.start(a, s.demandLane)
	}
	return nil, false, nil
}
