package history

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/zeebo/xxh3"

	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// This file is the scheduler's side of the ledger: what it has of each attempt, and what the recorder is asked to do.

// loadLedger is called before any log is found.
func (s *scheduler) loadLedger() (err error) {
	book := s.options.Ledger
	if book == nil {
		return nil
	}
	load := func() error {
		s.ledgerRestarts = book.Restarts()
		s.unmatched = map[ledger.Key]ledger.LogState{}
		if err := book.AdoptMasking(s.ctx); err != nil {
			return err
		}
		if s.forgotten, err = book.Forgotten(s.ctx); err != nil {
			return err
		}
		return book.EachWithLog(s.ctx, func(key ledger.Key, state ledger.LogState) { s.unmatched[key] = state })
	}
	err = load()
	if errors.Is(err, ledger.ErrDamaged) {
		err = load() // it has been replaced
	}
	if err == nil {
		err = book.Heartbeat(s.ctx)
	}
	if err != nil {
		return fmt.Errorf("ledger %s: %w", book, err)
	}
	return nil
}

// matchWithLedger gives a newly found attempt what the ledger had of it at the start. s.mu is held.
func (s *scheduler) matchWithLedger(a *attempt) {
	state, known := s.unmatched[a.key]
	if !known {
		return
	}
	delete(s.unmatched, a.key)
	a.listed = listedAs{state.Place, state.Listed, state.Problem}
	a.recorded = state.Recorded
	if state.Recorded != 0 {
		a.reading = new(state.Reading)
	}
}

// unmatchedAt is the attempt whose log the ledger had in a place at the start, if it has not been found yet.
func (s *scheduler) unmatchedAt(place ledger.Place) (key ledger.Key, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unmatchedByPlace == nil {
		s.unmatchedByPlace = map[ledger.Place]ledger.Key{}
		for key, state := range s.unmatched {
			s.unmatchedByPlace[state.Place] = key
		}
	}
	key = s.unmatchedByPlace[place]
	_, found = s.unmatched[key]
	return key, found
}

// markUnmatchedGone tells the ledger of the logs that went while historyd was not running. s.mu is held.
func (s *scheduler) markUnmatchedGone() {
	if !s.allScanned() {
		return
	}
	troubled := map[uint64]bool{}
	for each, dir := range s.directories {
		troubled[xxh3.HashString(each.name)] = dir.troubled
	}
	rest := map[ledger.Key]ledger.LogState{}
	for key, state := range s.unmatched {
		if troubled[state.Place.Directory] {
			rest[key] = state
		} else {
			s.recorder.list(ledger.Listing{Key: key, Place: state.Place})
		}
	}
	s.unmatched, s.unmatchedByPlace = rest, nil
}

// list tells the ledger of an attempt's log, if that is news. s.mu is held.
func (s *scheduler) list(a *attempt) {
	if s.recorder == nil || a.isUnsure() {
		return
	}
	best := a.best()
	now := listedAs{best.place(), s.options.stampOf(best.place(), best.file.Version), a.problem()}
	// Once an attempt is being recorded, that tells the ledger how its log has grown.
	isRecordedAnyway := a.recorded != 0 || a.wasReplayed || a.setback != nil
	isSameLog := now.place == a.listed.place && now.problem == a.listed.problem
	if isSameLog && (now.stamp == a.listed.stamp || isRecordedAnyway) {
		return
	}
	a.listed = now
	listing := ledger.Listing{
		Key:      a.key,
		App:      s.files.summaryOf(a.key),
		Replayed: true,
		Place:    now.place,
		Stamp:    now.stamp,
		Modified: best.file.Version.Modified / int64(time.Millisecond),
		Problem:  now.problem,
	}
	if listing.App == nil {
		listing.App, listing.Replayed = best.Head.Application(), false
	}
	s.recorder.list(listing)
}

// findingsInterval is how often the findings of a running application are worked out again for the ledger.
const findingsInterval = 10 * time.Minute

// record hands an attempt whose file is up to date to the recorder. s.mu is held.
func (s *scheduler) record(a *attempt) {
	best := a.best()
	if s.recorder == nil {
		a.recorded = s.options.stampOf(best.place(), best.file.Version)
		return
	}
	if a.recording {
		return
	}
	next := &recording{
		attempt:     a,
		isPolled:    best.mustBePolled(),
		findingsDue: time.Now().After(a.findingsDue),
		isRetry:     a.problem() != "",
	}
	if next.findingsDue {
		a.findingsDue = time.Now().Add(findingsInterval)
	}
	a.recording = true
	a.hasNewCommits = false
	s.recorder.record(next)
}

// recorderError marks a setback that a successful replay does not end.
type recorderError struct{ error }

func (e recorderError) Unwrap() error { return e.error }

func isFromRecorder(err error) bool { return errors.As(err, new(recorderError)) }

// finishRecordings takes in how the recorder fared with some attempts.
func (s *scheduler) finishRecordings(done []*recording) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range done {
		a := r.attempt
		a.recording = false
		switch {
		case a.state == removed || a.state == forgotten:
			s.retire(a)
		case r.err == nil:
			s.noteRecorded(a, r)
		case errors.Is(r.err, errNotStored), errors.Is(r.err, kvstore.ErrDamaged) && a.setback == nil:
			a.recorded = 0 // its file is made again
		default:
			if errors.Is(r.err, errSuperseded) {
				a.listed = listedAs{} // the ledger may not have it at all
			}
			a.hasNewCommits = true
			s.postpone(a, a.best().file.Version, recorderError{r.err})
		}
		s.review(a)
		if r.err == nil && !s.needsFile(a.key) {
			s.files.dropIfCheap(a.key)
		}
	}
	s.files.trim(s.needsFile)
	s.feed()
	s.notify()
}

func (s *scheduler) noteRecorded(a *attempt, r *recording) {
	a.recorded = r.stamp
	if r.reading != nil {
		a.reading = r.reading
	}
	if a.setback != nil && isFromRecorder(a.setback.err) {
		a.setback = nil
	}
}

// makeRoomForLedger evicts files, which can be made again, in favour of the ledger, which cannot.
func (s *scheduler) makeRoomForLedger() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files.shrinkTo(s.files.size()*3/4, s.needsFile)
}

// noteLedgerRestarts has everything recorded again once a damaged ledger has been replaced.
func (s *scheduler) noteLedgerRestarts(count int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if count == s.ledgerRestarts {
		return
	}
	s.ledgerRestarts = count
	s.unmatched = nil
	s.eachAttempt(func(a *attempt) {
		a.listed, a.recorded, a.hasNewCommits = listedAs{}, 0, true
		s.review(a)
	})
}

// setForgotten stops serving the applications that `historyd forget` has named.
func (s *scheduler) setForgotten(now ledger.Forgotten) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if maps.Equal(now, s.forgotten) {
		return
	}
	s.forgotten = now
	s.eachAttempt(func(a *attempt) {
		switch isForgotten := now.Has(a.key.ID); {
		case isForgotten && a.state != forgotten:
			s.stopWorkOn(a, forgotten)
		case !isForgotten && a.state == forgotten:
			a.state, a.listed, a.recorded = idle, listedAs{}, 0
		}
		s.review(a)
	})
	s.notify()
}

// readingOf is what a replay found of the log itself.
func readingOf(app *status.Application) *ledger.Reading {
	losses := &app.Losses
	reading := &ledger.Reading{UnusedEvents: losses.Unknown}
	for _, loss := range losses.Listed() {
		place := loss.File
		if loss.Line != 0 {
			place = fmt.Sprintf("%s, line %d", loss.File, loss.Line)
		}
		reading.Damage = append(reading.Damage, place+": "+loss.Cause)
	}
	if losses.Count > status.MaxLosses || losses.Strays > 0 || losses.NoStart {
		reading.Damage = append(reading.Damage, losses.String())
	}
	if app.CutShort {
		reading.Damage = append(reading.Damage, "the log is finished, but stops before the application's end")
	}
	return reading
}
