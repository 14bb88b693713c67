package ledger

import (
	"iter"
	"math"
	"slices"

	"historyd/internal/status"
)

// AttemptFilter picks applications. The zero AttemptFilter picks all.
type AttemptFilter struct {
	Text    string
	Users   []string       // exact names, of which the owner is one
	Outcome status.Outcome // unless it is Pending
	Kind    string
	Period  status.Period // in which it was alive
	// OnlyWhole leaves out the servers on which the viewer sees only their own work.
	OnlyWhole    bool
	OnlyWithLogs bool
}

// attemptOrders are the values of Window.Sort for applications.
var attemptOrders = map[string]ordering{
	"started":    {},
	"name":       {column: "name", index: "attempts_by_name"},
	"user":       {column: "owner", index: "attempts_by_owner"},
	"state":      {column: "outcome", index: "attempts_by_outcome"},
	"duration":   {column: "duration", index: "attempts_by_duration"},
	"jobs":       {column: "jobs", index: "attempts_by_jobs"},
	"failures":   {column: "failures", index: "attempts_by_failures"},
	"operations": {column: "operations", index: "attempts_by_operations"},
}

// CanSortApplications reports whether an index has that order of what the viewer sees.
func (r *Reader) CanSortApplications(sort string) bool {
	_, known := attemptOrders[sort]
	// The counts of a server include other users' work.
	isCount := sort == "jobs" || sort == "failures" || sort == "operations"
	return known && (r.viewer.Admin || !isCount)
}

// isNewestOf holds for an attempt t if its application has no newer one that meets a condition.
func isNewestOf(condition clause) clause {
	return sqlOf("(retried = 0 OR NOT EXISTS (SELECT 1 FROM attempts WHERE app_id = t.app_id AND id > t.id AND").
		thenClause(condition).then("))")
}

func (r *Reader) selectAttempts(period status.Period) *selection {
	s := &selection{table: "attempts", ways: r.rights.waysToAttempts()}
	s.startedIn(status.Period{To: period.To})
	if period.From != 0 {
		first := firstID(period.From - status.Day)
		s.aliveSince = &aliveSince{period.From, "last_event", sqlOf("id >= ?", first), first}
	}
	return s
}

// selectApplications has one attempt of each application.
func (r *Reader) selectApplications(tx *transaction, filter AttemptFilter) *selection {
	s := r.selectAttempts(filter.Period)
	newer := anyOf(r.rights.waysToAttempts()...)
	if s.endID != 0 {
		newer = newer.then("AND id < ?", s.endID)
	}
	s.where = append(s.where, isNewestOf(newer))
	if filter.OnlyWhole {
		s.where = append(s.where, r.rights.waysToAttempts()[0])
	}
	if filter.OnlyWithLogs {
		s.require("gone + 0 = 0")
	}
	labelSets := [][]string{r.rights.labels()}
	if len(filter.Users) > 0 {
		s.where = append(s.where, inTexts("owner", nameKeys(filter.Users)))
		var owners []string
		for _, owner := range nameKeys(filter.Users) {
			owners = append(owners, ownerLabel(owner))
		}
		labelSets = append(labelSets, owners)
	}
	// Only the narrowest condition may use its index. Most applications are classic, and have finished.
	hasWayIn := len(filter.Users) > 0
	require := func(condition clause, isNarrow bool) {
		if hasWayIn || !isNarrow {
			condition = onlyChecked(condition)
		}
		hasWayIn = hasWayIn || isNarrow
		s.where = append(s.where, condition)
	}
	if filter.Kind != "" {
		require(sqlOf("kind = ?", filter.Kind), filter.Kind != Classic)
		labelSets = append(labelSets, []string{wordLabel(filter.Kind)})
	}
	if filter.Outcome != status.Pending {
		require(sqlOf("outcome = ?", filter.Outcome.String()), filter.Outcome != status.Finished)
		labelSets = append(labelSets, []string{wordLabel(filter.Outcome.String())})
	}
	s.mentioning(tx, filter.Text, labelSets...)
	return s
}

func nameKeys(names []string) (keys []string) {
	for _, name := range names {
		keys = append(keys, nameKey(name))
	}
	return keys
}

// CountApplications is exact up to ManyRows, and one more beyond that.
func (r *Reader) CountApplications(filter AttemptFilter) (count int) {
	r.read(func(tx *transaction) { count = r.selectApplications(tx, filter).count(tx) })
	return count
}

// Applications is one page of them. Each has its attempts, newest first.
func (r *Reader) Applications(filter AttemptFilter, window Window) (applications [][]*Attempt) {
	r.read(func(tx *transaction) {
		order := attemptOrders[window.Sort]
		order.descending = window.Descending
		ids := r.selectApplications(tx, filter).ids(tx, order, window.Offset, window.Limit)
		applications = r.withOtherAttempts(tx, attemptsByID(tx, ids))
	})
	return applications
}

func attemptsByID(tx *transaction, ids []int64) []*Attempt {
	return inOrderOf(ids, tx.attempts(inNumbers("id", ids)), func(a *Attempt) int64 { return a.id })
}

// listStep is how many rows of a long list are read at once.
const listStep = 500

// AllApplications yields them in the order of their starts. It reads a few at a time.
func (r *Reader) AllApplications(filter AttemptFilter, newestFirst bool) iter.Seq[[]*Attempt] {
	return func(yield func([]*Attempt) bool) {
		var last int64
		for more := true; more; {
			var applications [][]*Attempt
			more = false
			r.read(func(tx *transaction) {
				s := r.selectApplications(tx, filter)
				s.continueAfter(last, newestFirst)
				ids := s.ids(tx, ordering{descending: newestFirst}, 0, listStep)
				if len(ids) == listStep {
					more, last = true, ids[len(ids)-1]
				}
				applications = r.withOtherAttempts(tx, attemptsByID(tx, ids))
			})
			if slices.ContainsFunc(applications, func(attempts []*Attempt) bool { return !yield(attempts) }) {
				return
			}
		}
	}
}

func (r *Reader) withOtherAttempts(tx *transaction, attempts []*Attempt) (applications [][]*Attempt) {
	for _, attempt := range attempts {
		if attempt.retried {
			applications = append(applications, r.attemptsOf(tx, attempt.App.ID))
		} else {
			applications = append(applications, []*Attempt{attempt})
		}
	}
	return applications
}

func (r *Reader) attemptsOf(tx *transaction, id string) []*Attempt {
	return newestFirst(tx.attempts(allOf(sqlOf("app_id = ?", nameKey(id)), anyOf(r.rights.waysToAttempts()...))))
}

func newestFirst(attempts []*Attempt) []*Attempt {
	slices.SortFunc(attempts, func(a, b *Attempt) int { return status.NewestFirst(a.App, b.App) })
	return attempts
}

// AttemptsOf are all of an application's, newest first. The caller must check who may see each,
// since it has to tell a reader without the right from one who asks for nothing that exists.
func (r *Reader) AttemptsOf(id string) (attempts []*Attempt) {
	r.read(func(tx *transaction) { attempts = newestFirst(tx.attempts(sqlOf("app_id = ?", nameKey(id)))) })
	return attempts
}

// Findings are those that were kept of an attempt.
func (r *Reader) Findings(key Key) (findings []Finding) {
	r.read(func(tx *transaction) {
		for _, attempt := range tx.attempts(allOf(key.matches(), r.rights.waysToAttempts()[0])) {
			findings = *fromJSON[[]Finding](tx, attempt.findings)
		}
	})
	return findings
}

// LogFilter picks among the applications that have logs. An application with several attempts is always picked.
type LogFilter struct {
	Running, Completed bool
	Started, Ended     status.Period // Ended is for the completed ones
}

// ApplicationsWithLogs yields them in Spark's order: the last to end first, and the running ones last.
func (r *Reader) ApplicationsWithLogs(filter LogFilter) iter.Seq[[]*Attempt] {
	var states []clause
	if filter.Running {
		states = append(states, sqlOf("ended = 0"))
	}
	if filter.Completed {
		from := max(1, filter.Ended.From)
		states = append(states, sqlOf("ended + 0 >= ? AND ended + 0 < ?", from, filter.Ended.End()))
	}
	started := sqlOf("id + 0 >= ? AND id + 0 < ?", firstID(filter.Started.From), firstID(filter.Started.End())+1)
	wanted := anyOf(sqlOf("retried = 1"), allOf(started, anyOf(states...)))
	return func(yield func([]*Attempt) bool) {
		after := sqlOf("ended <= ?", int64(math.MaxInt64))
		for more := true; more; {
			var applications [][]*Attempt
			more = false
			r.read(func(tx *transaction) {
				listed := allOf(sqlOf("gone = 0"), anyOf(r.rights.waysToAttempts()...))
				query := sqlOf("SELECT id FROM attempts t" + tx.engine.using("attempts_with_logs") + " WHERE").
					thenClause(allOf(listed, after, wanted, isNewestOf(listed)))
				ids := tx.numbers(query.then("ORDER BY ended DESC, app_id DESC LIMIT ?", listStep))
				attempts := attemptsByID(tx, ids)
				if len(attempts) == listStep {
					last := attempts[len(attempts)-1].App
					more, after = true, sqlOf("(ended, app_id) < (?, ?)", last.End, nameKey(last.ID))
				}
				applications = r.withOtherAttempts(tx, attempts)
			})
			for _, attempts := range applications {
				attempts = slices.DeleteFunc(attempts, func(a *Attempt) bool { return a.Gone })
				if len(attempts) > 0 && !yield(attempts) {
					return
				}
			}
		}
	}
}
