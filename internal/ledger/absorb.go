package ledger

import (
	"cmp"
	"context"

	"historyd/internal/status"
)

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
				b.fail(from.err)
			})
		})
		err = cmp.Or(err, writeErr)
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
