package ledger

import (
	"context"

	"historyd/internal/status"
)

// Listing is news of an attempt's log: that it is there, or that it is gone.
type Listing struct {
	Key Key
	// App is what is known of the attempt so far. It is nil if the log is gone.
	App      *status.Application
	Replayed bool // App comes from a replay

	Place    Place
	Stamp    Stamp
	Modified int64
	Problem  string
}

// List writes news of logs, all or nothing. Repeating it does no harm.
func (l *Ledger) List(ctx context.Context, listings []Listing) error {
	return l.write(ctx, func(b *batch) {
		for _, listing := range listings {
			if listing.App == nil {
				b.markGone(listing.Key, listing.Place)
			} else {
				b.list(listing)
			}
		}
	})
}

func (b *batch) list(listing Listing) {
	if b.isForgotten(listing.Key.ID) {
		return
	}
	attempt := b.attempt(listing.Key)
	// Nothing is recorded of such a row, and its id must follow its start.
	if attempt != nil && attempt.Log.Replay == 0 && attempt.App.Start != listing.App.Start {
		b.remove(attempt)
		attempt = nil
	}
	if attempt == nil {
		attempt = b.newAttempt(listing.App)
	}
	// Once it has records, its summary changes only with them.
	if attempt.Log.Replay == 0 {
		attempt.App = listing.App
		attempt.Log.Replayed = listing.Replayed
	}
	attempt.Gone = false
	attempt.Log.Place = listing.Place
	attempt.Log.Listed = listing.Stamp
	attempt.Log.Modified = listing.Modified
	attempt.Log.Problem = listing.Problem
	b.saveAttempt(attempt)
}

// markGone does nothing if the attempt has been listed from another place meanwhile.
func (b *batch) markGone(key Key, place Place) {
	attempt := b.attempt(key)
	if attempt == nil || attempt.Gone || attempt.Log.Place != place {
		return
	}
	attempt.Gone = true
	attempt.Log.Listed = 0
	attempt.Log.Problem = ""
	attempt.Log.Reading = Reading{}
	if !attempt.App.Ended() {
		b.endOpenWork(attempt)
	}
	b.saveAttempt(attempt)
}

// endOpenWork keeps an attempt whose log went before its end from running for ever.
func (b *batch) endOpenWork(attempt *Attempt) {
	app := attempt.App
	app.CutShort = true
	if app.Connect != nil {
		for i := range app.Connect.Users {
			for _, tally := range []*status.Tally{&app.Connect.Users[i].Outcomes, &app.Connect.Users[i].Calls} {
				tally[status.Abandoned] += tally[status.Running]
				tally[status.Running] = 0
			}
		}
	}
	for _, row := range b.records(sqlOf("attempt = ? AND outcome = 'RUNNING'", attempt.id)) {
		b.removeRecord(row)
		row.Abandoned = app.Now()
		row.Open = withoutHeldCores(row.Open)
		row.body = toJSON(row.Operation)
		b.addRecord(attempt, row)
	}
	for _, row := range b.hours(sqlOf("attempt = ? AND part = ?", attempt.id, openTasks)) {
		b.removeHour(row)
		for i := range row.Minutes {
			row.Minutes[i].HeldCores = 0
		}
		b.addHour(row)
	}
	// If the log comes back, all of it is recorded again.
	attempt.Log.Recorded = 0
	attempt.Log.Revision = 0
}

// EachWithLog visits every attempt whose log was there when the ledger last heard of it.
func (l *Ledger) EachWithLog(ctx context.Context, visit func(Key, LogState)) error {
	return l.read(ctx, func(tx *transaction) {
		var key Key
		var log string
		var shortened []clause
		tx.each(sqlOf("SELECT app_id, attempt_id, log FROM attempts WHERE gone = 0"), func() {
			if shownName(key.ID) == key.ID && shownName(key.AttemptID) == key.AttemptID {
				visit(key, *fromJSON[LogState](tx, log))
			} else {
				shortened = append(shortened, sqlOf("app_id = ? AND attempt_id = ?", key.ID, key.AttemptID))
			}
		}, &key.ID, &key.AttemptID, &log)
		// Only the summary has the whole of an id that is too long for its column.
		for _, condition := range shortened {
			for _, attempt := range tx.attempts(condition) {
				visit(KeyOf(attempt.App), attempt.Log)
			}
		}
	})
}

// HeadOf is what the start of an attempt's log said, or nil. Its name may have been masked by earlier rules.
func (l *Ledger) HeadOf(ctx context.Context, key Key) (head *status.Head, err error) {
	err = l.read(ctx, func(tx *transaction) {
		for _, attempt := range tx.attempts(key.matches()) {
			head = new(attempt.App.Head())
		}
	})
	return head, err
}

// LogOf is how much the ledger has of an attempt's log. It is zero for an attempt that it does not have.
func (l *Ledger) LogOf(ctx context.Context, key Key) (state LogState, err error) {
	err = l.read(ctx, func(tx *transaction) { state = tx.logOf(key) })
	return state, err
}

func (t *transaction) logOf(key Key) LogState {
	var log string
	if !t.one(sqlOf("SELECT log FROM attempts WHERE").thenClause(key.matches()), &log) {
		return LogState{}
	}
	return *fromJSON[LogState](t, log)
}

func withoutHeldCores(open *status.OpenWork) *status.OpenWork {
	if open == nil {
		return nil
	}
	return &status.OpenWork{Usage: open.Usage}
}
