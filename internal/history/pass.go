package history

import (
	"context"
	"fmt"
	"iter"
	"time"

	"historyd/internal/brief"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
)

// errSuperseded ends a pass that the ledger no longer expects.
var errSuperseded = fmt.Errorf("%w, or has changed it", errHeldElsewhere)

// recording is one pass that brings the ledger up to an attempt's file.
type recording struct {
	attempt     *attempt // of which the recorder reads only the key
	isPolled    bool
	findingsDue bool
	isRetry     bool

	// These are set while the pass is under way.
	lent *loan
	view *kvstore.View
	next func() (*ledger.Update, bool)
	stop func()

	// These are how it went.
	stamp   ledger.Stamp
	reading *ledger.Reading
	err     error
}

// nextStep is nil if the pass has ended without one. An error is the ledger's, and leaves the pass to be tried again.
func (p *recording) nextStep(ctx context.Context, r *recorder) (step *ledger.Update, err error) {
	if p.next == nil {
		if err := p.begin(ctx, r); err != nil || p.next == nil {
			return nil, err
		}
	}
	p.err = safely(func() error {
		step, _ = p.next()
		return p.view.Err()
	})
	if p.err != nil {
		return nil, nil //nolint:nilerr // it is the pass that failed, and not the ledger
	}
	return step, nil
}

// begin leaves next nil if there is nothing to record.
func (p *recording) begin(ctx context.Context, r *recorder) error {
	key := p.attempt.key
	p.lent, p.err = r.files.borrow(key)
	if p.err != nil {
		return nil //nolint:nilerr // it is the pass that failed, and not the ledger
	}
	entry := p.lent.entry
	p.stamp = r.options.stampOf(placeOf(entry.Dir, entry.Name, entry.Member), entry.Version)
	p.view = p.lent.View(kvstore.Scope{Whole: true})
	p.reading = readingOf(p.view.App)

	claim, err := r.ledger.Claim(ctx, key, claimStamp(p.stamp, p.isPolled))
	if claim == ledger.HeldElsewhere {
		p.err = errHeldElsewhere
	}
	if err != nil || claim != ledger.Granted {
		return err
	}
	has, err := r.ledger.LogOf(ctx, key)
	if err != nil {
		return err
	}
	pass := brief.Pass{
		Replay:           entry.Number,
		LacksEarlierWork: entry.LacksEarlierWork,
		WithFindings:     p.findingsDue || p.view.App.Ended(),
		End: ledger.PassEnd{
			Stamp:    p.stamp,
			Modified: entry.Version.Modified / int64(time.Millisecond),
			Reading:  *p.reading,
		},
	}
	if has.Replay == entry.Number && p.view.RemembersChangesSince(has.Revision) {
		pass.Since = has.Revision
	}
	p.next, p.stop = iter.Pull(brief.Steps(p.view, pass))
	return nil
}

// claimStamp is none for a log that can have more than its stamp tells.
func claimStamp(stamp ledger.Stamp, isPolled bool) ledger.Stamp {
	if isPolled {
		return 0
	}
	return stamp
}

// end closes the pass. The replica keeps the lease of a growing log, since only its file can add to what is recorded.
func (p *recording) end(ctx context.Context, r *recorder) *recording {
	if p.next != nil && (p.err != nil || p.lent.entry.Grew == 0) {
		_ = r.ledger.Release(ctx, p.attempt.key) // it is given back at the latest when this replica stops
	}
	p.close(r.files)
	return p
}

func (p *recording) close(files *fileCache) {
	if p.stop != nil {
		p.stop()
	}
	if p.lent != nil {
		files.giveBack(p.lent, p.err)
	}
	p.lent, p.view, p.next, p.stop = nil, nil, nil, nil
}
