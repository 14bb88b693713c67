package answer

import (
	"iter"
	"slices"
	"time"

	"historyd/internal/insight"
	"historyd/internal/ledger"
)

// List is rows that may be far too many to read at once. A filter has been applied to all of them.
type List[T any] interface {
	// Count stops at ledger.ManyRows, and is then not exact.
	Count() (count int, isExact bool)
	// Order is the time that All goes by.
	Order() string
	// CanSort reports whether Page can give an order.
	CanSort(order string) bool
	Page(window ledger.Window) []T
	All(newestFirst bool) iter.Seq[T]
}

// Newest is the first rows of a list.
func Newest[T any](list List[T], limit int) []T {
	return list.Page(ledger.Window{Sort: list.Order(), Descending: true, Limit: limit})
}

func counted(count int) (int, bool) { return min(count, ledger.ManyRows), count <= ledger.ManyRows }

// rowList is rows that are at hand, oldest first.
type rowList[T any] struct {
	rows  []T
	order string
}

func (l rowList[T]) Count() (int, bool)        { return len(l.rows), true }
func (l rowList[T]) Order() string             { return l.order }
func (l rowList[T]) CanSort(order string) bool { return order == l.order }

func (l rowList[T]) Page(window ledger.Window) (page []T) {
	for i := window.Offset; i < len(l.rows) && len(page) < window.Limit; i++ {
		if window.Descending {
			page = append(page, l.rows[len(l.rows)-1-i])
		} else {
			page = append(page, l.rows[i])
		}
	}
	return page
}

func (l rowList[T]) All(newestFirst bool) iter.Seq[T] {
	return slices.Values(l.Page(ledger.Window{Descending: newestFirst, Limit: len(l.rows)}))
}

// converted yields the rows that convert accepts.
func converted[From, To any](rows iter.Seq[From], convert func(From) (To, bool)) iter.Seq[To] {
	return func(yield func(To) bool) {
		for row := range rows {
			if next, ok := convert(row); ok && !yield(next) {
				return
			}
		}
	}
}

// applicationList has the attempts of each application, newest first.
type applicationList struct {
	*Answers
	filter ledger.AttemptFilter
}

// Applications are those with logs and those without.
func (a *Answers) Applications(filter ledger.AttemptFilter) List[[]*insight.App] {
	return applicationList{a, filter}
}

func (l applicationList) Count() (int, bool)        { return counted(l.ledger.CountApplications(l.filter)) }
func (l applicationList) Order() string             { return "started" }
func (l applicationList) CanSort(order string) bool { return l.ledger.CanSortApplications(order) }

func (l applicationList) Page(window ledger.Window) [][]*insight.App {
	return slices.Collect(converted(slices.Values(l.ledger.Applications(l.filter, window)), l.visibleAttempts))
}

func (l applicationList) All(newestFirst bool) iter.Seq[[]*insight.App] {
	return converted(l.ledger.AllApplications(l.filter, newestFirst), l.visibleAttempts)
}

// visibleAttempts holds each attempt against its own ACLs, whatever the ledger's query has let through.
func (a *Answers) visibleAttempts(attempts []*ledger.Attempt) (apps []*insight.App, isVisible bool) {
	for _, attempt := range attempts {
		if app := a.visible(fromLedger(attempt)); app != nil {
			apps = append(apps, app)
		}
	}
	return apps, len(apps) > 0
}

// ApplicationsWithLogs yields those that Spark's own list would have, in its order and by its filters.
func (a *Answers) ApplicationsWithLogs(filter ledger.LogFilter) iter.Seq[[]*insight.App] {
	a.history.AwaitFirstListing(a.ctx)
	canBeRunning := filter.Ended.To == 0 || filter.Ended.To > time.Now().UnixMilli()
	filter.Running = filter.Running && canBeRunning
	return converted(a.ledger.ApplicationsWithLogs(filter), func(attempts []*ledger.Attempt) ([]*insight.App, bool) {
		apps, isVisible := a.visibleAttempts(attempts)
		if !isVisible {
			return nil, false
		}
		isCompleted := apps[0].Completed()
		inRange := func(app *insight.App) bool {
			return filter.Started.Has(app.Start) && (!isCompleted || filter.Ended.Has(app.End))
		}
		hasState := isCompleted && filter.Completed || !isCompleted && filter.Running
		return apps, hasState && slices.ContainsFunc(apps, inRange)
	})
}

type recordList struct {
	*Answers
	filter ledger.RecordFilter
}

func (l recordList) Count() (int, bool)        { return counted(l.ledger.CountRecords(l.filter)) }
func (l recordList) Order() string             { return l.filter.Order() }
func (l recordList) CanSort(order string) bool { return order == l.Order() }

func (l recordList) Page(window ledger.Window) []insight.Record {
	return l.visibleRecords(l.ledger.Records(l.filter, window))
}

func (l recordList) All(newestFirst bool) iter.Seq[insight.Record] {
	return converted(l.ledger.AllRecords(l.filter, newestFirst), l.visibleRecord)
}

// visibleRecord holds a record against its attempt's own ACLs, whatever the ledger's query has let through.
func (a *Answers) visibleRecord(found ledger.Found) (insight.Record, bool) {
	app := a.visible(fromLedger(found.Attempt))
	return insight.Record{Operation: found.Operation, App: app}, app != nil && app.Scope.Sees(found.User)
}

func (a *Answers) visibleRecords(found []ledger.Found) []insight.Record {
	return slices.Collect(converted(slices.Values(found), a.visibleRecord))
}
