package ledger

import (
	"bytes"
	"slices"

	"historyd/internal/status"
	"historyd/internal/usage"
)

// Hour is what one session's tasks used in one hour.
type Hour struct {
	*status.HourOfWork
	SessionID string
}

// The values of the column hours.part. Any other is the replay that a row was kept from, negated for lost tasks.
const (
	endedTasks int64 = 0
	openTasks  int64 = 1
	lostTasks  int64 = -1
)

// hourRow is an hour with its place in the ledger.
type hourRow struct {
	*status.HourOfWork
	attempt, part, replay, audience int64
	session                         int64  // its identity, or zero outside any operation
	who                             string // as a key
}

func (r *hourRow) matches() clause {
	return sqlOf("attempt = ? AND part = ? AND session = ? AND start = ?", r.attempt, r.part, r.session, r.Key.Start)
}

func (r *hourRow) owner() usage.Owner { return usage.Owner{User: r.who, Untagged: r.session == 0} }

func (t *transaction) eachHour(condition clause, visit func(*hourRow)) {
	var next hourRow
	var body []byte
	query := sqlOf("SELECT attempt, part, replay, audience, session, who, body FROM hours WHERE").thenClause(condition)
	t.each(query, func() {
		row := next
		row.HourOfWork = new(status.HourOfWork)
		t.unpack(body, row.HourOfWork)
		visit(&row)
	}, &next.attempt, &next.part, &next.replay, &next.audience, &next.session, &next.who, &body)
}

func (t *transaction) hours(condition clause) (found []*hourRow) {
	t.eachHour(condition, func(row *hourRow) { found = append(found, row) })
	return found
}

func newHourRow(attempt *Attempt, hour Hour, part int64) *hourRow {
	row := &hourRow{
		HourOfWork: hour.HourOfWork,
		attempt:    attempt.id,
		part:       part,
		replay:     attempt.Log.Replay,
		audience:   attempt.audience,
		who:        nameKey(attempt.App.User),
	}
	if part != endedTasks {
		row.HourOfWork = hour.After(attempt.Log.FrozenUntil)
	}
	if hour.Key.Session != status.None {
		row.session = sessionIdentity(hour.User, hour.SessionID)
		row.who = nameKey(hour.User)
	}
	return row
}

func (b *batch) putHour(attempt *Attempt, hour Hour, part int64) *hourRow {
	row := newHourRow(attempt, hour, part)
	if row.session != 0 {
		b.sessionOf(attempt, hour.User, hour.SessionID)
	}
	for _, old := range b.hours(row.matches()) {
		sameOwner := old.audience == row.audience && old.who == row.who
		if sameOwner && old.replay == row.replay && bytes.Equal(pack(old), pack(row)) {
			return row
		}
		b.removeHour(old)
	}
	if len(row.Minutes) > 0 || row.CoreTime() > 0 {
		b.addHour(row)
	}
	return row
}

// putEndedHours leaves out the tasks that the ledger had before their log lost its earlier work.
func (b *batch) putEndedHours(attempt *Attempt, update *Update) {
	hours, frozenUntil := update.Hours, attempt.Log.FrozenUntil
	isEarly := func(hour Hour) bool { return hour.Key.Start <= frozenUntil }
	if frozenUntil != 0 && slices.ContainsFunc(hours, isEarly) {
		hours = append(slices.DeleteFunc(slices.Clone(hours), isEarly), update.HoursEndedAfter(frozenUntil)...)
	}
	for _, hour := range hours {
		b.putHour(attempt, hour, endedTasks)
	}
}

// replaceOpenHours writes what the running tasks have used, which each commit of a store file works out afresh.
func (b *batch) replaceOpenHours(attempt *Attempt, hours []Hour) {
	type place struct{ session, start int64 }
	current := map[place]bool{}
	for _, hour := range hours {
		row := b.putHour(attempt, hour, openTasks)
		current[place{row.session, row.Key.Start}] = true
	}
	stored := b.hours(sqlOf("attempt = ? AND part = ?", attempt.id, openTasks))
	isCurrent := func(r *hourRow) bool { return current[place{r.session, r.Key.Start}] }
	for _, old := range slices.DeleteFunc(stored, isCurrent) {
		b.removeHour(old)
	}
}

func (b *batch) addHour(row *hourRow) {
	b.exec(insertInto("hours", "",
		field{"attempt", row.attempt},
		field{"part", row.part},
		field{"session", row.session},
		field{"start", row.Key.Start},
		field{"replay", row.replay},
		field{"audience", row.audience},
		field{"who", row.who},
		field{"body", pack(row)}))
	b.countHour(row, 1)
}

func (b *batch) removeHour(row *hourRow) {
	b.exec(sqlOf("DELETE FROM hours WHERE").thenClause(row.matches()))
	b.countHour(row, -1)
}

// countHour passes an hour on to the sums that it is part of. A sign of -1 takes it out.
func (b *batch) countHour(row *hourRow, sign int64) {
	start := row.Key.Start
	rollup := b.usageIn(start, row.audience, row.owner())
	rollup.Totals.AddHour(row.HourOfWork, status.Period{}, sign)
	for i, coreTime := range row.Cores.Busy {
		from, _ := row.Cores.Slot(i)
		rollup.AddCoreTime((from-start)/status.Minute, sign*coreTime)
	}
	if row.session != 0 {
		session := b.session(sessionKey{row.attempt, row.session})
		session.totalsIn(start).AddHour(row.HourOfWork, status.Period{}, sign)
		session.workedDuring(start, start+status.Hour-1)
	}
}
