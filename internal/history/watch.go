package history

import (
	"maps"
	"slices"
	"time"
)

const (
	// These let a burst of changes arrive before it is read.
	wholeScanDelay, someScanDelay = 10 * time.Millisecond, 40 * time.Millisecond
	// A whole scan is followed by a rest of so many times its length, which keeps it to a small share of a processor.
	// One that only the clock asks for waits longer, but not for more than a few intervals.
	restFactor, periodicRestFactor = 8, 50
	longestPeriodicRest            = 4 // intervals
)

// watch scans the directory until the History closes. The periodic scan is the truth; notifications make it prompt.
func (s *scanner) watch() {
	notices := newNotifier(s)
	defer notices.close()
	periodic := time.NewTimer(s.options.Interval)
	defer periodic.Stop()

	// Each is nil unless that kind of scan is wanted.
	var wholeDue, someDue <-chan time.Time
	changed := map[string]bool{}
	var restUntil time.Time
	wantWhole := func() {
		if wholeDue == nil {
			wholeDue = time.After(max(wholeScanDelay, time.Until(restUntil)))
		}
	}
	wholeDue = time.After(0)
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-periodic.C:
			wantWhole()
		case <-s.rescan:
			wantWhole()
		case <-notices.errors: //nolint:errcheck // its queue overflowed
			s.noteUnseenChange()
		case event := <-notices.events:
			name := notices.logNameOf(event)
			if name != "" {
				changed[name] = true
			}
			if name != "" && someDue == nil {
				someDue = time.After(someScanDelay)
			}
		case <-someDue:
			if !s.scanSome(slices.Collect(maps.Keys(changed))) {
				s.noteUnseenChange()
			}
			clear(changed)
			someDue = nil
		case <-wholeDue:
			listTime, finished := s.scanAll()
			wholeDue = nil
			interval := s.options.Interval
			periodic.Reset(max(interval, min(periodicRestFactor*listTime, longestPeriodicRest*interval)))
			if finished {
				restUntil = time.Now().Add(restFactor * listTime)
			}
			// A folder can change between being listed and being watched, so a new watch takes one more look.
			if notices.follow() || !finished {
				wantWhole()
			}
		}
	}
}

// noteUnseenChange asks for a whole scan, to find a change that no notification has named.
func (s *scanner) noteUnseenChange() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.noticed.IsZero() {
		s.noticed = time.Now()
	}
	s.requestScan()
}
