package ledger

import (
	"context"
	"fmt"
	"time"

	"historyd/internal/access"
)

// Reader asks the ledger for one viewer, on one goroutine. What the viewer may not see reads as absent.
//
// A failed read also reads as absent, and sets Err: check that before an answer goes out.
type Reader struct {
	ledger *Ledger
	ctx    context.Context
	viewer access.Viewer
	err    error
	// limit is how long one read may take. Zero has no limit.
	limit time.Duration

	// These are read when they are first needed.
	rights   *rights
	attempts map[int64]*Attempt // by id
	counts   map[string]int
}

// For starts reading.
func (l *Ledger) For(ctx context.Context, viewer access.Viewer) *Reader {
	return &Reader{ledger: l, ctx: ctx, viewer: viewer, attempts: map[int64]*Attempt{}, counts: map[string]int{}}
}

// Optional is a reader for what only adds to an answer. It gives up soon on a database that hangs.
func (l *Ledger) Optional(ctx context.Context, viewer access.Viewer) *Reader {
	reader := l.For(ctx, viewer)
	reader.limit = time.Second
	return reader
}

// Err is the first error of any read.
func (r *Reader) Err() error { return r.err }

// read runs work on one snapshot, unless an earlier read has failed.
func (r *Reader) read(work func(*transaction)) {
	if r.err != nil {
		return
	}
	ctx := r.ctx
	if r.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.limit)
		defer cancel()
	}
	err := ErrRemasking
	if r.ledger.Masked() {
		err = r.ledger.read(ctx, func(tx *transaction) {
			tx.counts = r.counts
			if r.rights == nil {
				r.rights = tx.rightsOf(r.viewer)
			}
			work(tx)
		})
	}
	if err != nil {
		r.err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

// maxCachedAttempts bounds the memory of a reader that goes through a long list.
const maxCachedAttempts = 2000

// loadAttempts makes sure that r.attempts has some.
func (r *Reader) loadAttempts(tx *transaction, ids []int64) {
	if len(r.attempts) > maxCachedAttempts {
		clear(r.attempts)
	}
	var missing []int64
	for _, id := range ids {
		if r.attempts[id] == nil {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		for _, attempt := range tx.attempts(inNumbers("id", missing)) {
			r.attempts[attempt.id] = attempt
		}
	}
}

// Window is the part of a list that is asked for.
type Window struct {
	// Sort is one of the list's orders, which each list names.
	Sort          string
	Descending    bool
	Offset, Limit int
}
