package history

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"historyd/internal/ledger"
)

const (
	// These bound one transaction, and so how long news of a log waits to be written.
	listingsPerWrite = 1000
	rowsPerWrite     = 1000

	// The recorder rests this many times as long as it worked, unless more is waiting, so that appends come in batches.
	recorderRestFactor  = 8
	longestRecorderRest = 250 * time.Millisecond
)

// recorder writes to the ledger. While that cannot be written, what waits for it stays queued, and replays go on.
type recorder struct {
	ledger    *ledger.Ledger
	options   *Options
	scheduler *scheduler
	files     *fileCache
	wake      chan struct{}

	// passes are the recordings that have begun. Only the recorder's goroutine touches them.
	passes []*recording

	mu sync.Mutex // guards what follows
	// listings stay here until they are written.
	listings      []ledger.Listing
	listingsSince time.Time
	waiting       []*recording
	unfinished    int   // recordings, begun or not
	problem       error // why the last write failed
}

func newRecorder(s *scheduler) *recorder {
	return &recorder{
		ledger:    s.options.Ledger,
		options:   s.options,
		scheduler: s,
		files:     s.files,
		wake:      make(chan struct{}, 1),
	}
}

func (r *recorder) list(listing ledger.Listing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.listings) == 0 {
		r.listingsSince = time.Now()
	}
	r.listings = append(r.listings, listing)
	wakeUp(r.wake)
}

func (r *recorder) record(next *recording) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = append(r.waiting, next)
	r.unfinished++
	wakeUp(r.wake)
}

// wakeUp signals on a channel with room for one signal.
func wakeUp(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (r *recorder) hasListedAll() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.listings) == 0 && r.ledger.Masked()
}

func (r *recorder) unrecorded() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unfinished
}

// status is how long the oldest news of a log has waited, and why the ledger cannot be written, if it cannot.
func (r *recorder) status() (lag time.Duration, problem error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.listings) > 0 {
		lag = time.Since(r.listingsSince)
	}
	return lag, r.problem
}

func (r *recorder) run(ctx context.Context) {
	defer r.abandonPasses()
	for failures := 0; ctx.Err() == nil; {
		began := time.Now()
		err := r.writeSome(ctx)
		r.noteOutcome(ctx, err)
		switch {
		case err != nil:
			failures++
			sleep(ctx, min(5*time.Second, 50*time.Millisecond<<min(failures, 10)))
		case r.isBusy():
			failures = 0
		default:
			failures = 0
			if time.Since(r.scheduler.started) > startGrace {
				sleep(ctx, min(longestRecorderRest, recorderRestFactor*time.Since(began)))
			}
			select {
			case <-r.wake:
			case <-ctx.Done():
			}
		}
	}
}

// isBusy reports more work than a rest would gather.
func (r *recorder) isBusy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.passes) > 0 || len(r.listings) > 0 || len(r.waiting) >= maxUnrecorded/4
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

func (r *recorder) noteOutcome(ctx context.Context, err error) {
	r.mu.Lock()
	isNews := err != nil && r.problem == nil && ctx.Err() == nil
	r.problem = err
	r.mu.Unlock()
	if !isNews {
		return
	}
	r.options.Logger.Error("cannot write the ledger; will try again", "why", err)
	if errors.Is(err, ledger.ErrFull) {
		r.scheduler.makeRoomForLedger()
	}
}

func (r *recorder) writeSome(ctx context.Context) error {
	if err := r.ledger.Remask(ctx); err != nil {
		return err
	}
	// A recording is taken only with the listings that came before it, since its attempt must be listed first.
	r.mu.Lock()
	listings := r.listings[:min(len(r.listings), listingsPerWrite)]
	var taken []*recording
	if len(listings) == len(r.listings) {
		taken, r.waiting = r.waiting, nil
	}
	r.mu.Unlock()
	r.passes = slices.Concat(taken, r.passes)

	if len(listings) > 0 {
		if err := r.ledger.List(ctx, listings); err != nil {
			return err
		}
		r.mu.Lock()
		clear(listings)
		r.listings = r.listings[len(listings):]
		r.mu.Unlock()
	}
	done, err := r.advancePasses(ctx)
	r.mu.Lock()
	r.unfinished -= len(done)
	r.mu.Unlock()
	r.scheduler.finishRecordings(done)
	return err
}

// advancePasses writes one step of as many passes as fit in a transaction, and returns those that have ended.
// The others take turns, so that a large attempt holds up no small one.
func (r *recorder) advancePasses(ctx context.Context) (done []*recording, err error) {
	var stepped []*recording
	var steps []*ledger.Update
	for rows := 0; rows < rowsPerWrite && len(r.passes) > 0; {
		pass := r.passes[0]
		// One that has failed before goes alone, so that it cannot fail the others again.
		if len(steps) > 0 && (pass.isRetry || stepped[0].isRetry) {
			break
		}
		step, err := pass.nextStep(ctx, r)
		if err != nil {
			r.startOver(append(stepped, pass))
			r.passes = slices.Concat(stepped, r.passes)
			return done, err
		}
		r.passes = r.passes[1:]
		if step == nil {
			done = append(done, pass.end(ctx, r))
			continue
		}
		stepped, steps = append(stepped, pass), append(steps, step)
		rows += step.Rows()
	}
	if len(steps) == 0 {
		return done, nil
	}
	err = r.ledger.Apply(ctx, steps)
	if err != nil && r.isLedgersFault(ctx, err) {
		r.startOver(stepped)
		r.passes = slices.Concat(stepped, r.passes)
		return done, err
	}
	for i, pass := range stepped {
		switch {
		case err != nil:
			pass.err = err
		case steps[i].Superseded:
			pass.err = errSuperseded
		case steps[i].End == nil:
			r.passes = append(r.passes, pass)
			continue
		}
		done = append(done, pass.end(ctx, r))
	}
	return done, nil
}

// isLedgersFault reports an error that any other write would have met too.
func (r *recorder) isLedgersFault(ctx context.Context, err error) bool {
	return ledger.IsOutage(err) || r.ledger.Apply(ctx, nil) != nil
}

// startOver has passes begin again, since it is not known whether their last steps were written.
func (r *recorder) startOver(passes []*recording) {
	for _, pass := range passes {
		pass.close(r.files)
	}
}

func (r *recorder) abandonPasses() { r.startOver(r.passes) }
