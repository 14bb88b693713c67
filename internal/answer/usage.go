package answer

import (
	"cmp"
	"slices"
	"strings"

	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// UsageFilter says what a report of usage covers.
type UsageFilter struct {
	Period status.Period
	// SessionText picks among the sessions. Across applications, only the MaxSessions costliest of those are listed.
	SessionText string
	MaxSessions int
}

// Usage is who used the cluster in a period. The report is shared, and must not be changed.
func (w Work) Usage(filter UsageFilter) *usage.Report {
	if w.view == nil {
		return w.ledger.Usage(ledger.UsageQuery{
			Attempt:     w.key(),
			Period:      filter.Period,
			SessionText: filter.SessionText,
			MaxSessions: filter.MaxSessions,
		})
	}
	add := func() (*usage.Report, int) {
		report := usage.NewReport(filter.Period, insight.LifeOf(w.app.Application).Within(filter.Period))
		AddUsage(report, w.view)
		wanted := strings.ToLower(filter.SessionText)
		report.Sessions = slices.DeleteFunc(report.Sessions, func(c *usage.Consumer) bool {
			return !strings.Contains(strings.ToLower(c.User+" "+c.Session.ID+" "+c.Session.Name), wanted)
		})
		const consumerSize = 2 << 10
		return report.Finish(), consumerSize * (len(report.Users) + len(report.Sessions))
	}
	// Other periods are too many to keep.
	if filter.Period == (status.Period{}) && filter.SessionText == "" {
		return kvstore.Memo(w.view, "usage", add)
	}
	report, _ := add()
	return report
}

// AddUsage counts what the reader may see of an open attempt.
func AddUsage(report *usage.Report, view *kvstore.View) {
	type sessionKey struct {
		user   string
		number int64
	}
	sessions := map[sessionKey]*usage.Totals{}
	sessionOf := func(user string, number int64) *usage.Totals {
		key := sessionKey{user, number}
		if sessions[key] == nil {
			stored := cmp.Or(view.Session(number), new(status.Session))
			sessions[key] = report.AddSession(usage.Session{
				AppID:     view.App.ID,
				AttemptID: view.App.AttemptID,
				User:      user,
				ID:        stored.ID,
				Name:      stored.Name,
			})
		}
		return sessions[key]
	}
	for _, operation := range view.Operations() {
		report.AddOperation(usage.Owner{User: operation.User}, operation, sessionOf(operation.User, operation.Session))
	}
	for _, hour := range slices.Concat(view.Hours(), view.OpenHours()) {
		if hour.Key.Session == status.None {
			report.AddHour(usage.Owner{User: view.App.User, Untagged: true}, hour, nil)
		} else {
			report.AddHour(usage.Owner{User: hour.User}, hour, sessionOf(hour.User, hour.Key.Session))
		}
	}
}

// Incomplete is the newest few attempts of a period whose logs lack some of their work, and whether there are more.
func (a *Answers) Incomplete(period status.Period, limit int) (apps []*insight.App, more bool) {
	attempts := a.ledger.Incomplete(period, limit+1)
	apps, _ = a.visibleAttempts(attempts[:min(len(attempts), limit)])
	return apps, len(attempts) > limit
}
