package ledger

import (
	"database/sql"

	"historyd/internal/status"
)

// FailureCounter takes the failures of a period, some at a time.
type FailureCounter interface {
	// Begin is called first, with the part of the period in which anything happened.
	Begin(extent status.Period)
	// Splits reports that the failures between two times should come one by one, if that is cheap.
	Splits(first, last int64) bool
	// CounterOf returns the function that takes one user's failures.
	CounterOf(user string) func(FailureCount)
}

// maxSplits bounds the queries that one answer spends on telling exactly when each failure was.
const maxSplits = 200

// CountFailures passes on the failures that a filter picks.
func (r *Reader) CountFailures(filter RecordFilter, counter FailureCounter) {
	filter.OnlyFailures = true
	r.read(func(tx *transaction) {
		extent := r.extentOf(tx, filter.Attempt, filter.Period)
		counter.Begin(extent)
		if filter.Attempt != nil || filter.Text != "" {
			r.countOneByOne(tx, filter, counter)
			return
		}
		cover := coverOf(filter.Period, extent)
		for _, rest := range cover.rest {
			part := filter
			part.Period = status.Period{From: rest.start, To: rest.end - 1}
			r.countOneByOne(tx, part, counter)
		}
		r.countRollups(tx, filter, cover.runs, counter)
	})
}

func (r *Reader) countOneByOne(tx *transaction, filter RecordFilter, counter FailureCounter) {
	s := r.selectRecords(tx, filter)
	s.ways = []clause{anyOf(s.ways...)}
	var who string
	one := FailureCount{Count: 1}
	tx.each(sqlOf("SELECT who, cause, failed").thenClause(s.sources(tx, "")[0]), func() {
		one.Last = one.First
		counter.CounterOf(shownName(who))(one)
	}, &who, &one.Cause, &one.First)
}

func (r *Reader) countRollups(tx *transaction, filter RecordFilter, runs []run, counter FailureCounter) {
	wanted := anyOf(r.rights.waysToWork()...)
	if filter.User != "" {
		wanted = wanted.then("AND who = ?", nameKey(filter.User))
	}
	var cause int64
	if filter.Cause != nil {
		cause = CauseID(*filter.Cause)
	}
	type split struct {
		failureRollupKey
		FailureCount
	}
	var splits []split
	var key failureRollupKey
	var body sql.RawBytes
	for _, run := range runs {
		condition := allOf(run.matches(), wanted)
		query := sqlOf("SELECT start, audience, who, body FROM failure_rollups WHERE").thenClause(condition)
		tx.each(query, func() {
			take := counter.CounterOf(shownName(key.who))
			tx.eachFailureCount(body, key.start, func(count FailureCount) {
				switch {
				case cause != 0 && count.Cause != cause:
				case len(splits) < maxSplits && counter.Splits(count.First, count.Last):
					splits = append(splits, split{key, count})
				default:
					take(count)
				}
			})
		}, &key.start, &key.audience, &key.who, &body)
	}
	for _, s := range splits {
		query := sqlOf("SELECT failed FROM records" + tx.engine.using("failures_by_cause") + " WHERE").
			thenClause(failuresOf(s.Cause, s.audience, s.who, span{s.First, s.Last + 1}))
		for _, failed := range tx.numbers(query) {
			counter.CounterOf(shownName(s.who))(FailureCount{s.Cause, 1, failed, failed})
		}
	}
}

// LastOfGroup names the last failure of a cause.
type LastOfGroup struct{ Cause, Failed int64 }

// LastFailures finds each of them among the failures that a filter picks. One that is not found is left out.
func (r *Reader) LastFailures(filter RecordFilter, wanted []LastOfGroup) (found []Found) {
	r.read(func(tx *transaction) {
		// Two failures of one cause in one millisecond are alike, so the text need not be looked up again.
		filter.OnlyFailures, filter.Text = true, ""
		s := r.selectRecords(tx, filter)
		source := s.sources(tx, "failures_by_cause")[0]
		var ids []int64
		for _, last := range wanted {
			among := sqlOf("SELECT t.id").thenClause(source)
			query := among.then("AND cause = ? AND failed = ?", last.Cause, last.Failed)
			ids = append(ids, tx.numbers(query.then("ORDER BY t.id DESC LIMIT 1"))...)
		}
		found = r.withAttempts(tx, recordsByID(tx, ids))
	})
	return found
}
