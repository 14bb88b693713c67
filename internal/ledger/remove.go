package ledger

import (
	"context"
	"time"
)

// removalStep is how many rows of one table are read for removal at once.
const removalStep = 1000

// remove takes out an attempt and all that it adds to any sum.
func (b *batch) remove(attempt *Attempt) {
	b.removeRows(sqlOf("attempt = ?", attempt.id))
	b.exec(sqlOf("DELETE FROM attempts WHERE id = ?", attempt.id))
	b.unindexAttempt(attempt)
}

// removeRows takes out the records, hours and sessions that meet a condition.
func (b *batch) removeRows(condition clause) {
	for b.removeSomeWork(condition) > 0 {
		continue
	}
	for _, row := range b.sessionRows(condition) {
		change := b.session(row.key)
		// The present replay may have claimed it in this very batch.
		change.removed = change.replay == row.replay
	}
}

// removeSomeWork returns how many rows it took out.
func (b *batch) removeSomeWork(condition clause) int {
	records := b.records(condition.then("LIMIT ?", removalStep))
	for _, row := range records {
		b.removeRecord(row)
	}
	hours := b.hours(condition.then("LIMIT ?", removalStep))
	for _, row := range hours {
		b.removeHour(row)
	}
	return len(records) + len(hours)
}

// removeAll takes out the attempts that meet a condition, in short transactions, and returns how many there were.
func (l *Ledger) removeAll(ctx context.Context, condition clause) (count int, err error) {
	for more := true; more && err == nil; {
		err = l.write(ctx, func(b *batch) {
			attempts := b.attemptsToChange(condition.then("LIMIT ?", removalStep/10))
			more = len(attempts) > 0
			rows := 0
			for _, attempt := range attempts {
				rows += b.removeSomeWork(sqlOf("attempt = ?", attempt.id))
				if rows >= removalStep {
					// If its log comes back before the rest is removed, all of it must be recorded again.
					attempt.Log.Recorded, attempt.Log.Revision = 0, 0
					b.saveAttempt(attempt)
					return
				}
				b.remove(attempt)
				count++
			}
		})
	}
	return count, err
}

// AgeOut removes the attempts that have no log, and whose last event was before a time.
func (l *Ledger) AgeOut(ctx context.Context, before time.Time) (int, error) {
	var due bool
	condition := sqlOf("gone = 1 AND last_event < ?", before.UnixMilli())
	err := l.read(ctx, func(tx *transaction) {
		due = tx.number(sqlOf("SELECT 1 FROM attempts WHERE").thenClause(condition).then("LIMIT 1")) == 1
	})
	if !due {
		return 0, err
	}
	return l.removeAll(ctx, condition)
}
