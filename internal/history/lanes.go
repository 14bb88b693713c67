package history

import (
	"container/heap"
	"context"
	"errors"
	"runtime"
	"syscall"
	"time"

	"historyd/internal/status"
)

// Replays run in three lanes, so that none waits behind another kind: the backlog of logs that nobody has asked
// for, newest first; the tails of growing logs; and the applications that somebody is waiting for.

func backgroundReplays() int { return max(2, runtime.GOMAXPROCS(0)/2) }

// maxUnrecorded is how many files may wait for the recorder before the backlog waits too.
const maxUnrecorded = 128

// enqueue puts an attempt in the backlog. s.mu is held.
func (s *scheduler) enqueue(a *attempt) {
	if a.state != queued {
		a.state = queued
		heap.Push(&s.backlog, waiting{a, a.best().file.Version.Modified})
	}
}

// feed starts replays from the backlog. s.mu is held.
func (s *scheduler) feed() {
	for _, dir := range s.directories {
		if dir.listing {
			return
		}
	}
	for len(s.backlog) > 0 && s.fromBacklog < backgroundReplays() && !s.stopped {
		if s.recorder != nil && s.recorder.unrecorded() >= maxUnrecorded {
			return
		}
		// An attempt stays in the heap when another lane takes it, or when it is removed.
		next := heap.Pop(&s.backlog).(waiting).attempt
		if next.state == queued {
			s.start(next, nil)
		}
	}
}

// poll reads on in a running log whose listed size may be old. s.mu is held.
// Only a scan calls it, so that one poll never starts the next.
func (s *scheduler) poll(a *attempt) {
	entry, now := s.files.entryOf(a.key), time.Now()
	if entry == nil || a.state == replaying || now.Before(a.nextPoll) || a.mustWait() && a.problem() != "" {
		return
	}
	// The longer a log has been quiet, the less often it is asked.
	a.nextPoll = now.Add(min(5*time.Minute, now.Sub(time.UnixMilli(entry.Grew))/10))
	s.start(a, s.tailLane)
}

// start replays an attempt when its lane has a place. The backlog has no lane. s.mu is held.
func (s *scheduler) start(a *attempt, lane chan struct{}) {
	if a.state == queued {
		a.state = idle
	}
	if s.stopped || a.best().file.log == nil {
		s.sortIntoSets(a)
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	a.state = replaying
	a.cancel = cancel
	a.progress.Store(0)
	s.sortIntoSets(a)
	if lane == nil {
		s.fromBacklog++
	}
	s.running.Go(func() {
		defer cancel()
		if lane != nil {
			lane <- struct{}{}
			defer func() { <-lane }()
		}
		s.finish(s.runJob(ctx, a, lane == nil))
	})
}

// finish takes in how a replay went.
func (s *scheduler) finish(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := j.attempt
	if j.isFromBacklog {
		s.fromBacklog--
	}
	a.cancel = nil
	a.checked = true
	if a.state == replaying {
		a.state = idle
		switch {
		case j.ctx.Err() != nil:
		case j.err != nil:
			s.postpone(a, j.source.file.Version, j.err)
			s.makeRoomFor(j)
		case j.recordedElsewhere != nil:
			a.reading = j.recordedElsewhere
			a.setback = nil
			a.recorded = s.options.stampOf(j.source.place(), j.source.file.Version)
		case a.setback != nil && !isFromRecorder(a.setback.err):
			a.setback = nil
		}
	}
	s.review(a)
	s.files.trim(s.needsFile)
	s.notify()
}

// postpone notes a setback, and sets a timer for the next try. s.mu is held.
func (s *scheduler) postpone(a *attempt, version status.Version, err error) {
	next := &setback{err: err, version: version, count: 1}
	if a.setback != nil {
		next.count += a.setback.count
	}
	wait := min(10*time.Minute, max(time.Second, s.options.Interval)<<min(next.count-1, 10)/2)
	switch {
	case errors.Is(err, errHeldElsewhere):
		wait = min(5*time.Second, 250*time.Millisecond<<min(next.count, 10))
	case next.isPassing():
		wait = 50 * time.Millisecond << next.count
		a.best().file.scanner.requestScan()
	case a.problem() != err.Error():
		s.options.Logger.Error("cannot replay a log", "log", a.best().file.Name, "why", err)
	}
	if errors.Is(err, errSetAside) {
		wait = min(wait, max(time.Second, s.options.Interval)) // a try only looks whether its note is still there
	}
	next.retryAt = time.Now().Add(wait)
	a.setback = next
	if a.state == idle {
		a.state = postponed
	}
	time.AfterFunc(wait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if a.setback == next && !s.stopped {
			s.review(a)
			s.notify()
		}
	})
}

// makeRoomFor evicts files after a replay has met a full disk, but only once, and only if that could be enough.
// Otherwise one log that is too large for the disk would empty the store. s.mu is held.
func (s *scheduler) makeRoomFor(j *job) {
	isFull := errors.Is(j.err, syscall.ENOSPC) || errors.Is(j.err, syscall.EDQUOT)
	if !isFull || j.attempt.setback.count > 1 {
		return
	}
	done := max(1, j.attempt.progress.Load())
	missing, stored := j.bytesWritten*(1000-done)/done, s.files.size()
	if missing < stored {
		s.files.shrinkTo(stored-max(2*missing, stored/4), s.needsFile)
	}
}

// backlog is a heap with the newest log on top.
type backlog []waiting

type waiting struct {
	attempt  *attempt
	modified int64
}

func (b backlog) Len() int           { return len(b) }
func (b backlog) Less(i, j int) bool { return b[i].modified > b[j].modified }
func (b backlog) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }
func (b *backlog) Push(next any)     { *b = append(*b, next.(waiting)) }

func (b *backlog) Pop() any {
	last := (*b)[len(*b)-1]
	*b = (*b)[:len(*b)-1]
	return last
}
