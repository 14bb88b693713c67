package ledger

import (
	"cmp"
	"context"
	"errors"

	"historyd/internal/status"
)

// errOtherFailed stands in for the other ledger's error, since its damage must not be taken for this one's.
var errOtherFailed = errors.New("the other ledger cannot be read")

// Absorb copies another ledger's attempts into this one. Of an attempt that both have, the later state is kept.
// Repeating it does no harm.
func (l *Ledger) Absorb(ctx context.Context, other *Ledger) error {
	forgotten, err := other.Forgotten(ctx)
	if err != nil {
		return err
	}
	// The other may have been masked by other rules.
	l.masked.Store(false)
	err = l.write(ctx, func(b *batch) {
		b.exec(sqlOf("UPDATE state SET masked = 0"))
		for digest := range forgotten {
			b.exec(insertInto("forgotten", "digest", field{"digest", digest}))
		}
	})
	for last := int64(-1); last != 0 && err == nil; {
		var writeErr error
		err = other.read(ctx, func(from *transaction) {
			attempts := from.attempts(sqlOf("id > ? ORDER BY id LIMIT ?", last, removalStep/10))
			last = 0
			writeErr = l.write(ctx, func(b *batch) {
				for _, attempt := range attempts {
					last = attempt.id
					b.copyAttempt(from, attempt)
				}
				if from.err != nil {
					b.fail(errOtherFailed)
				}
			})
		})
		err = cmp.Or(err, writeErr)
	}
	if err != nil {
		return err
	}
	return l.forgetAgain(ctx, forgotten)
}

// forgetAgain removes the applications that another ledger was told to forget.
func (l *Ledger) forgetAgain(ctx context.Context, forgotten Forgotten) error {
	if len(forgotten) == 0 {
		return nil
	}
	var ids []string
	err := l.read(ctx, func(tx *transaction) {
		var id string
		tx.each(sqlOf("SELECT DISTINCT app_id FROM attempts"), func() {
			if forgotten.Has(id) {
				ids = append(ids, id)
			}
		}, &id)
	})
	if err == nil {
		_, err = l.Forget(ctx, ids)
	}
	return err
}

func (b *batch) copyAttempt(from *transaction, source *Attempt) {
	known := b.attempt(KeyOf(source.App))
	if b.isForgotten(source.App.ID) || known != nil && known.Log.Counted && known.App.Now() >= source.App.Now() {
		return
	}
	if known != nil {
		b.remove(known)
		b.flushSessions() // the copy may get the same id
	}
	attempt := b.newAttempt(source.App)
	attempt.Log, attempt.Gone, attempt.findings = source.Log, source.Gone, source.findings
	b.saveAttempt(attempt)

	ofSource := sqlOf("attempt = ?", source.id)
	for _, row := range from.sessionRows(ofSource) {
		b.putSession(attempt, &status.Session{User: row.User, ID: row.ID, Name: row.Name, Start: row.firstWork})
	}
	for _, row := range from.hours(ofSource) {
		row.attempt, row.audience = attempt.id, attempt.audience
		b.addHour(row)
	}
	for last := int64(-1); last != 0; {
		rows := from.records(ofSource.then("AND id > ? ORDER BY id LIMIT ?", last, removalStep))
		last = 0
		for _, row := range rows {
			last = row.id
			row.attempt, row.audience = attempt.id, attempt.audience
			b.addRecord(attempt, row)
		}
	}
}
