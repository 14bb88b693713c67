package ledger

import (
	"database/sql"
	"slices"

	"golang.org/x/sync/errgroup"

	"historyd/internal/status"
	"historyd/internal/usage"
)

// UsageQuery asks who used the cluster.
type UsageQuery struct {
	Attempt *Key
	Period  status.Period
	// SessionText picks among the sessions, and MaxSessions is how many of the costliest are listed.
	SessionText string
	MaxSessions int
}

// usageSum is a report while it is being added up.
type usageSum struct {
	*Reader
	tx     *transaction
	query  UsageQuery
	report *usage.Report

	// whole is the hours that come from rollups, and rest has what each session did outside them.
	whole span
	rest  map[sessionKey]*usage.Totals
}

// Usage adds up a period.
func (r *Reader) Usage(query UsageQuery) *usage.Report {
	report := usage.NewReport(query.Period, query.Period)
	r.read(func(tx *transaction) {
		report.Extent = r.extentOf(tx, query.Attempt, query.Period)
		sum := usageSum{Reader: r, tx: tx, query: query, report: report, rest: map[sessionKey]*usage.Totals{}}
		sum.addUsers()
		sum.addSessions()
	})
	report.Finish().KeepSessions(query.MaxSessions)
	return report
}

func (s *usageSum) visible() clause { return anyOf(s.rights.waysToWork()...) }

func (s *usageSum) addUsers() {
	period, extent := s.report.Period, s.report.Extent
	if s.query.Attempt != nil {
		s.addOneByOne(span{period.From, period.End()}, sqlOf("attempt = ?", s.tx.attemptID(*s.query.Attempt)))
		return
	}
	cover := coverOf(period, extent)
	if s.isBrief(extent) {
		cover.whole, cover.runs = span{}, nil
		cover.rest = []span{{extent.From, extent.End()}}
	}
	s.whole = cover.whole
	for _, rest := range cover.rest {
		s.addOneByOne(rest, allOf())
	}
	s.addRollups(cover.runs)
}

// isBrief reports an extent whose chart needs slots of less than a minute, and that has little enough in it.
func (s *usageSum) isBrief(extent status.Period) bool {
	if extent.To-extent.From > usage.CoreSlots*status.Minute {
		return false
	}
	records := sqlOf("SELECT 1 FROM records WHERE id >= ? AND id < ?", firstID(extent.From), firstID(extent.End()))
	hours := sqlOf("SELECT 1 FROM hours WHERE start > ? AND start <= ?", extent.From-status.Hour, extent.To)
	return s.tx.countUpTo(records)+s.tx.countUpTo(hours) < ManyRows/4
}

func (s *usageSum) restOf(key sessionKey) *usage.Totals {
	if s.rest[key] == nil {
		s.rest[key] = new(usage.Totals)
	}
	return s.rest[key]
}

// addOneByOne counts the operations and hours of a span, which has no hour in common with any other that is added.
func (s *usageSum) addOneByOne(during span, condition clause) {
	var attempt int64
	var who, body string
	operations := sqlOf("SELECT attempt, who, body FROM records WHERE kind = ? AND id >= ? AND id < ? AND",
		status.KindOperation.String(), firstID(during.start), firstID(during.end))
	s.tx.each(operations.thenClause(allOf(condition, onlyChecked(s.visible()))), func() {
		operation := fromJSON[status.Operation](s.tx, body)
		session := s.restOf(sessionKey{attempt, sessionIdentity(operation.User, operation.SessionID)})
		s.report.AddOperation(usage.Owner{User: shownName(who)}, operation, session)
	}, &attempt, &who, &body)

	hours := sqlOf("start > ? AND start < ?", during.start-status.Hour, during.end)
	s.tx.eachHour(allOf(hours, condition, s.visible()), func(row *hourRow) {
		var session *usage.Totals
		if row.session != 0 {
			session = s.restOf(sessionKey{row.attempt, row.session})
		}
		s.report.AddHour(usage.Owner{User: shownName(row.who), Untagged: row.session == 0}, row.HourOfWork, session)
	})
}

// packedRollup is a row of usage_rollups.
type packedRollup struct {
	usageKey
	body []byte
}

// addRollups adds up on another core while it reads, since each takes about as long.
func (s *usageSum) addRollups(runs []run) {
	const readAhead = 256
	rows := make(chan packedRollup, readAhead)
	var summing errgroup.Group
	summing.Go(func() (err error) {
		var rollup usage.Rollup
		for row := range rows {
			if err == nil {
				_, err = rollup.UnmarshalMsg(row.body)
			}
			if err == nil {
				row.owner.User = shownName(row.owner.User)
				s.report.AddRollup(row.owner, &rollup, row.start, row.hours*status.Hour)
			}
		}
		return err
	})
	var row packedRollup
	query := sqlOf("SELECT start, who, untagged, body FROM usage_rollups WHERE")
	for _, run := range runs {
		row.hours = run.hours
		s.tx.each(query.thenClause(allOf(run.matches(), s.visible())), func() { rows <- row },
			&row.start, &row.owner.User, &row.owner.Untagged, &row.body)
	}
	close(rows)
	s.tx.failToDecode(summing.Wait())
}

// addSessions goes down the sessions by their whole core time, which none can exceed in the period,
// until no later one could be among the costliest.
func (s *usageSum) addSessions() {
	sessions := s.selectSessions(s.tx, s.query.Attempt, s.query.SessionText, s.report.Period)
	order := ordering{column: "core_time", descending: true, index: "sessions_by_core_time"}
	most := s.query.MaxSessions
	if most == 0 {
		return
	}
	var coreTimes []int64 // of those that are listed, in ascending order
	for offset, step := 0, most+most/4+1; ; offset, step = offset+step, 2*step {
		ids := sessions.ids(s.tx, order, offset, step)
		for _, row := range sessionsByID(s.tx, ids) {
			if len(coreTimes) > most && row.totals.CoreTime <= coreTimes[len(coreTimes)-most] {
				return
			}
			totals := s.totalsOf(row)
			if !totals.Empty() {
				*s.report.AddSession(row.Session) = *totals
				at, _ := slices.BinarySearch(coreTimes, totals.CoreTime)
				coreTimes = slices.Insert(coreTimes, at, totals.CoreTime)
			}
		}
		if len(ids) < step {
			return
		}
	}
}

// totalsOf is what a session did in the period.
func (s *usageSum) totalsOf(row *sessionRow) *usage.Totals {
	if s.report.Period.Has(row.firstWork) && s.report.Period.Has(row.lastWork) {
		return &row.totals
	}
	totals := s.restOf(row.key)
	var packed sql.RawBytes
	var hour usage.Totals
	query := sqlOf("SELECT totals FROM session_hours WHERE attempt = ? AND session = ? AND start >= ? AND start < ?",
		row.key.attempt, row.key.identity, s.whole.start, s.whole.end)
	s.tx.each(query, func() {
		s.tx.unpack(packed, &hour)
		totals.Add(&hour)
	}, &packed)
	return totals
}
