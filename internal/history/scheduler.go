package history

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"historyd/internal/ledger"
)

// scheduler knows every attempt that has a log, and decides what each needs: a replay, a recording, or nothing.
// Nothing that it does for one attempt, one reader or one scan visits all the others.
type scheduler struct {
	ctx      context.Context
	started  time.Time
	options  *Options
	running  *sync.WaitGroup
	catalog  *catalog
	files    *fileCache
	recorder *recorder // nil without a ledger
	crashes  *crashGuard

	tailLane, demandLane chan struct{} // each has a place for every replay that it may run at once
	replayedBytes        atomic.Int64
	skippedLines         atomic.Int64

	mu          sync.Mutex // guards what follows, and every attempt
	byID        map[string][]*attempt
	count       int
	directories map[*scanner]*directoryState
	backlog     backlog
	fromBacklog int  // replays that are running from it
	wasListed   bool // isListed has been true
	stopped     bool // no more replays are started
	// changed is closed and replaced whenever a waiter should look again.
	changed chan struct{}

	// These hold the few attempts that some chore is about.
	behind    map[*attempt]time.Time // queued, replaying or recording, and since when
	failing   map[*attempt]bool
	unsure    map[*attempt]bool
	polled    map[*attempt]bool
	uncounted map[*attempt]bool

	// unmatched is what the ledger had at the start of the attempts whose logs have not been found yet.
	unmatched        map[ledger.Key]ledger.LogState
	unmatchedByPlace map[ledger.Place]ledger.Key // made when it is first needed
	forgotten        ledger.Forgotten
	ledgerRestarts   int64
}

// directoryState is what the scheduler knows of a scanner's progress.
type directoryState struct {
	listing  bool // a scan is reading the heads of many new logs
	scanned  bool // one has run to its end
	troubled bool // the last could not list all of it
}

func newScheduler(ctx context.Context, h *History) *scheduler {
	s := &scheduler{
		ctx:         ctx,
		started:     h.started,
		options:     &h.options,
		running:     &h.running,
		catalog:     h.catalog,
		files:       h.files,
		crashes:     newCrashGuard(&h.options),
		tailLane:    make(chan struct{}, 2*runtime.GOMAXPROCS(0)),
		demandLane:  make(chan struct{}, 2*runtime.GOMAXPROCS(0)),
		byID:        map[string][]*attempt{},
		directories: map[*scanner]*directoryState{},
		changed:     make(chan struct{}),
		behind:      map[*attempt]time.Time{},
		failing:     map[*attempt]bool{},
		unsure:      map[*attempt]bool{},
		polled:      map[*attempt]bool{},
		uncounted:   map[*attempt]bool{},
	}
	if h.options.Ledger != nil {
		s.recorder = newRecorder(s)
	}
	return s
}

// expect names the directories, before any is scanned.
func (s *scheduler) expect(scanners []*scanner) {
	for _, each := range scanners {
		s.directories[each] = &directoryState{listing: true}
	}
}

func (s *scheduler) stopStarting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
}

// find is nil for an attempt without a log. s.mu is held.
func (s *scheduler) find(key ledger.Key) *attempt {
	for _, a := range s.byID[key.ID] {
		if a.key == key {
			return a
		}
	}
	return nil
}

// eachAttempt is for what happens once in a process, or on a rare fault. s.mu is held.
func (s *scheduler) eachAttempt(visit func(*attempt)) {
	for _, attempts := range s.byID {
		for _, a := range attempts {
			visit(a)
		}
	}
}

// review schedules whatever an attempt needs. It is called after any change to it. s.mu is held.
func (s *scheduler) review(a *attempt) {
	if a.state != removed && a.state != forgotten {
		s.list(a)
		if a.state != replaying {
			s.plan(a)
		}
	}
	s.sortIntoSets(a)
	s.feed()
}

func (s *scheduler) plan(a *attempt) {
	best, entry := a.best(), s.files.entryOf(a.key)
	isRecorded := a.recorded == s.options.stampOf(best.place(), best.file.Version)
	switch {
	case best.file.log == nil, s.uncounted[a] && entry == nil && !s.allScanned():
		a.checked = a.checked || s.directories[best.file.scanner].scanned
	case best.made(entry) && entry.Version == best.file.Version:
		a.checked = true
		if (!isRecorded || a.hasNewCommits) && !a.mustWait() {
			a.state = idle
			s.record(a)
		}
	case a.mustWait() && (a.problem() != "" || a.setback.isPassing() || !best.made(entry)):
	case best.made(entry):
		s.start(a, s.tailLane)
	case isRecorded && entry == nil && (a.wasReplayed || !best.mustBePolled()):
		a.state = idle // its file is left unmade until somebody asks
	default:
		s.enqueue(a)
	}
}

// sortIntoSets keeps the scheduler's small sets right for one attempt. s.mu is held.
func (s *scheduler) sortIntoSets(a *attempt) {
	isKnown := a.state != removed && a.state != forgotten
	setMember(s.failing, a, isKnown && a.setback != nil && !errors.Is(a.setback.err, errHeldElsewhere))
	setMember(s.unsure, a, isKnown && a.isUnsure())
	setMember(s.polled, a, isKnown && a.best().mustBePolled())
	if a.state != queued && a.state != replaying && !a.recording {
		delete(s.behind, a)
	} else if _, known := s.behind[a]; !known {
		s.behind[a] = time.Now()
	}
}

func setMember(set map[*attempt]bool, a *attempt, isMember bool) {
	if isMember {
		set[a] = true
	} else {
		delete(set, a)
	}
}

// beginListing holds the backlog while a scanner reads many heads, since listing makes everything reachable.
func (s *scheduler) beginListing(by *scanner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.directories[by].listing = true
}

// endScan notes that a scan of a whole directory has ended, or has stopped short to look for newer logs.
func (s *scheduler) endScan(by *scanner, finished, troubled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := s.directories[by]
	isFirst := finished && !dir.scanned
	*dir = directoryState{listing: !finished, scanned: dir.scanned || finished, troubled: troubled}
	if isFirst {
		s.eachAttempt(s.review)
	}
	s.markUnmatchedGone()
	s.files.trim(s.needsFile)
	for a := range s.polled {
		if a.best().file.scanner == by {
			s.poll(a)
		}
	}
	s.feed()
	s.notify()
}

func (s *scheduler) allScanned() bool {
	for _, dir := range s.directories {
		if !dir.scanned {
			return false
		}
	}
	return true
}

// isListed reports that the ledger lists every log that has been found. s.mu is held.
func (s *scheduler) isListed() bool {
	return s.allScanned() && len(s.unsure) == 0 && (s.recorder == nil || s.recorder.hasListedAll())
}

// isSettled reports that there is nothing to do. s.mu is held.
func (s *scheduler) isSettled() bool { return s.isListed() && len(s.behind) == 0 }

// isIdle reports that a replay would start at once.
func (s *scheduler) isIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.behind) == 0
}

// notify wakes the waiters. s.mu is held.
func (s *scheduler) notify() {
	s.wasListed = s.wasListed || s.isListed()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await returns once done is true, which is asked with s.mu held.
func (s *scheduler) await(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		isDone, changed := done(), s.changed
		s.mu.Unlock()
		if isDone {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// needsFile reports an attempt whose file must not be evicted now. s.mu is held.
func (s *scheduler) needsFile(key ledger.Key) bool {
	a := s.find(key)
	return a != nil && (a.state == replaying || a.recording || a.waiters > 0)
}

func (s *scheduler) trimStore() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files.trim(s.needsFile)
}

// dropFilesWithoutLogs is called once the catalog's logs have been restored.
func (s *scheduler) dropFilesWithoutLogs() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.files.keys() {
		if a := s.find(key); a == nil || a.state == forgotten {
			s.files.remove(key)
		}
	}
}
