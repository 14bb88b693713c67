package ledger

import (
	"iter"
	"slices"

	"historyd/internal/status"
)

// RecordFilter picks records. The zero RecordFilter picks all.
type RecordFilter struct {
	Attempt *Key
	// Session is the id of one of User's sessions in Attempt.
	Session string
	Text    string
	User    string         // an exact name
	Outcome status.Outcome // unless it is Pending
	// Period is when a record started or, with OnlyFailures, when it failed.
	Period status.Period

	OnlyFailures bool
	Cause        *string // a group of failures

	OnlyOperations bool
	// AsCalls leaves out the spark.sql() commands that their fetches stand for.
	AsCalls bool
	// Statement, unless it is zero, keeps the runs of the statement with that fingerprint.
	Statement uint64
}

// Found is a record with its attempt.
type Found struct {
	*status.Operation
	Attempt *Attempt
}

func (t *transaction) attemptID(key Key) int64 {
	return t.number(sqlOf("SELECT id FROM attempts WHERE").thenClause(key.matches()))
}

func (r *Reader) selectRecords(tx *transaction, filter RecordFilter) *selection {
	s := &selection{table: "records", ways: r.rights.waysToWork()}
	labelSets := [][]string{r.rights.labels()}
	// With a narrower way in than the viewer's rights, those are only checked.
	if filter.Attempt != nil || filter.User != "" || filter.Statement != 0 || filter.Outcome == status.Running {
		s.ways = []clause{onlyChecked(anyOf(s.ways...))}
	}
	if filter.Attempt != nil {
		id := tx.attemptID(*filter.Attempt)
		s.require("attempt = ?", id)
		labelSets = append(labelSets, []string{attemptLabel(id)})
	}
	if filter.User != "" {
		s.require("who = ?", nameKey(filter.User))
		labelSets = append(labelSets, []string{userLabel(nameKey(filter.User))})
	}
	if filter.Session != "" {
		s.require("session = ?", sessionIdentity(filter.User, filter.Session))
	}
	if filter.Outcome != status.Pending {
		// It is written out, since a partial index serves only a condition that it can see.
		s.require("outcome = '" + filter.Outcome.String() + "'")
		labelSets = append(labelSets, []string{wordLabel(filter.Outcome.String())})
	}
	if filter.OnlyFailures {
		// The partial indexes need the last condition. SQLite seeks to the first lower bound, so the order matters.
		s.require("failed >= ? AND failed < ? AND failed > 0", filter.Period.From, filter.Period.End())
		labelSets = append(labelSets, []string{failureLabel})
	} else {
		s.startedIn(filter.Period)
	}
	if filter.Cause != nil {
		s.require("cause = ?", CauseID(*filter.Cause))
	}
	if filter.OnlyOperations {
		s.require("kind = ?", status.KindOperation.String())
	}
	if filter.AsCalls {
		s.require("in_fetch = 0")
		labelSets = append(labelSets, []string{callLabel})
	}
	if filter.Statement != 0 {
		s.require("statement <> 0 AND statement = ?", int64(filter.Statement))
	}
	s.mentioning(tx, filter.Text, labelSets...)
	hasOtherConditions := filter.Session != "" || filter.OnlyFailures || filter.OnlyOperations || filter.Statement != 0
	s.isAllLabels = !hasOtherConditions && (r.rights.all || len(labelSets[0]) > 0)
	return s
}

// CountRecords is exact up to ManyRows, and one more beyond that.
func (r *Reader) CountRecords(filter RecordFilter) (count int) {
	r.read(func(tx *transaction) { count = r.selectRecords(tx, filter).count(tx) })
	return count
}

// Order is the one value of Window.Sort that an index has for the records.
func (f RecordFilter) Order() string {
	if f.OnlyFailures {
		return "failed"
	}
	return "started"
}

func (f RecordFilter) ordering(descending bool) ordering {
	if f.OnlyFailures {
		return ordering{column: "failed", descending: descending}
	}
	return ordering{descending: descending}
}

// Records is one page of them, in the filter's Order.
func (r *Reader) Records(filter RecordFilter, window Window) (found []Found) {
	r.read(func(tx *transaction) {
		ids := r.selectRecords(tx, filter).ids(tx, filter.ordering(window.Descending), window.Offset, window.Limit)
		found = r.withAttempts(tx, recordsByID(tx, ids))
	})
	return found
}

// AllRecords yields them in the filter's Order. It reads a few at a time.
func (r *Reader) AllRecords(filter RecordFilter, newestFirst bool) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		var last *recordRow
		for more := true; more; {
			var found []Found
			more = false
			r.read(func(tx *transaction) {
				s := r.selectRecords(tx, filter)
				switch {
				case last == nil:
				case !filter.OnlyFailures:
					s.continueAfter(last.id, newestFirst)
				case newestFirst:
					s.where = slices.Insert(s.where, 0, sqlOf("(failed, t.id) < (?, ?)", last.Failed, last.id))
				default:
					s.where = slices.Insert(s.where, 0, sqlOf("(failed, t.id) > (?, ?)", last.Failed, last.id))
				}
				rows := recordsByID(tx, s.ids(tx, filter.ordering(newestFirst), 0, listStep))
				if len(rows) == listStep {
					more, last = true, rows[len(rows)-1]
				}
				found = r.withAttempts(tx, rows)
			})
			if slices.ContainsFunc(found, func(record Found) bool { return !yield(record) }) {
				return
			}
		}
	}
}

func recordsByID(tx *transaction, ids []int64) []*recordRow {
	return inOrderOf(ids, tx.records(inNumbers("id", ids)), func(row *recordRow) int64 { return row.id })
}

func (r *Reader) withAttempts(tx *transaction, rows []*recordRow) (found []Found) {
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.attempt
	}
	r.loadAttempts(tx, ids)
	for _, row := range rows {
		attempt := r.attempts[row.attempt]
		if attempt == nil {
			continue
		}
		// A log that has lost work numbers the rest anew, so an old number would lead to another record.
		if attempt.Log.FrozenUntil != 0 && row.replay != attempt.Log.Replay && !attempt.Gone {
			row.Number = 0
		}
		found = append(found, Found{row.Operation, attempt})
	}
	return found
}

// RecordName names one record of an attempt: by its number, or else by its kind with its tag or id.
type RecordName struct {
	Number  int64
	Kind    status.Kind
	TagOrID string
}

// Record is one record with its texts, or nil.
func (r *Reader) Record(key Key, name RecordName) (found *Record) {
	r.read(func(tx *transaction) {
		condition := sqlOf("identity = ?", identityOf(name.Kind, name.TagOrID))
		if name.Number != 0 {
			condition = sqlOf("number = ?", name.Number)
		}
		condition = allOf(sqlOf("attempt = ?", tx.attemptID(key)), condition, anyOf(r.rights.waysToWork()...))
		for _, row := range tx.records(condition.then("ORDER BY replay LIMIT 1")) {
			found = &Record{row.Operation, *fromJSON[Texts](tx, row.texts)}
		}
	})
	return found
}
