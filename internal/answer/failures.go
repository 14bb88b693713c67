package answer

import (
	"cmp"
	"maps"
	"slices"

	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// TrendSlots is how many equal parts of the extent a trend has.
const TrendSlots = 24

// FailureFilter picks failures. The zero FailureFilter picks all.
type FailureFilter struct {
	Period status.Period
	User   string  // an exact name, unless it is empty
	Cause  *string // a group, unless it is nil
	Text   string
}

func (f FailureFilter) ofRecords(attempt *ledger.Key) ledger.RecordFilter {
	return ledger.RecordFilter{
		Attempt:      attempt,
		OnlyFailures: true,
		Period:       f.Period,
		User:         f.User,
		Cause:        f.Cause,
		Text:         f.Text,
	}
}

// failuresIn are those of an open attempt that a filter picks.
func failuresIn(app *insight.App, view *kvstore.View, f FailureFilter) (failed []insight.Record) {
	for _, operation := range view.FailedRecords() {
		record := insight.Record{Operation: operation, App: app}
		if f.Period.Has(record.Failed) &&
			(f.User == "" || record.Who() == f.User) &&
			(f.Cause == nil || record.Cause.Group == *f.Cause) &&
			mentions(view, record, f.Text) {
			failed = append(failed, record)
		}
	}
	return failed
}

// FailureGroup is the failures that have one cause.
type FailureGroup struct {
	Count       int64
	First, Last int64
	Users       []string
	Trend       []int64

	// These are set by Failures.Describe, since there may be far more groups than are shown.
	Cause  string
	Latest insight.Record

	id int64
}

// Failures is what failed in a period.
type Failures struct {
	Groups []*FailureGroup // the largest first
	Count  int64
	ByUser map[string]int64
	Trend  []int64
	Extent status.Period // of the trends

	byID      map[int64]*FailureGroup
	lastGroup *FailureGroup // the ledger's counts come cause by cause
	// findLatest is set if the groups come from the ledger.
	findLatest func([]ledger.LastOfGroup) []insight.Record
}

// NewFailures starts with none.
func NewFailures() *Failures {
	return &Failures{ByUser: map[string]int64{}, Trend: make([]int64, TrendSlots), byID: map[int64]*FailureGroup{}}
}

// Failures groups failures by cause.
func (w Work) Failures(filter FailureFilter) *Failures {
	failures := NewFailures()
	if w.view != nil {
		failures.Extent = insight.LifeOf(w.app.Application).Within(filter.Period)
		failures.AddAttempt(w.app, w.view, filter)
		return failures.Finish()
	}
	ofRecords := filter.ofRecords(w.key())
	w.ledger.CountFailures(ofRecords, failureCounter{failures})
	failures.findLatest = func(wanted []ledger.LastOfGroup) []insight.Record {
		return w.visibleRecords(w.ledger.LastFailures(ofRecords, wanted))
	}
	return failures.Finish()
}

// AddAttempt counts the failures of an open attempt.
func (f *Failures) AddAttempt(app *insight.App, view *kvstore.View, filter FailureFilter) {
	for _, record := range failuresIn(app, view, filter) {
		one := ledger.FailureCount{Cause: ledger.CauseID(record.Cause.Group), Count: 1, First: record.Failed, Last: record.Failed}
		if group := f.add(record.Who(), one); group.Last == record.Failed {
			group.Cause, group.Latest = record.Cause.Group, record
		}
	}
}

func (f *Failures) add(user string, count ledger.FailureCount) *FailureGroup {
	group := f.lastGroup
	if group == nil || group.id != count.Cause {
		group = f.byID[count.Cause]
	}
	if group == nil {
		group = &FailureGroup{id: count.Cause, First: count.First, Trend: make([]int64, TrendSlots)}
		f.byID[count.Cause] = group
	}
	f.lastGroup = group
	f.Count += count.Count
	f.ByUser[user] += count.Count
	group.Count += count.Count
	group.First = min(group.First, count.First)
	group.Last = max(group.Last, count.Last)
	// Failures that could not be told apart are shared between the slots of their first and their last.
	group.Trend[f.Extent.Slot(count.First, TrendSlots)] += count.Count / 2
	group.Trend[f.Extent.Slot(count.Last, TrendSlots)] += count.Count - count.Count/2
	if len(group.Users) == 0 || group.Users[len(group.Users)-1] != user {
		group.Users = append(group.Users, user)
	}
	return group
}

// failureCounter takes the ledger's counts.
type failureCounter struct{ failures *Failures }

func (c failureCounter) Begin(extent status.Period) { c.failures.Extent = extent }

func (c failureCounter) Splits(first, last int64) bool {
	extent := c.failures.Extent
	return first != last && extent.Slot(first, TrendSlots) != extent.Slot(last, TrendSlots)
}

func (c failureCounter) Count(user string, count ledger.FailureCount) { c.failures.add(user, count) }

// Finish puts the groups in order.
func (f *Failures) Finish() *Failures {
	f.Groups = slices.SortedFunc(maps.Values(f.byID), func(a, b *FailureGroup) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Last, a.Last), cmp.Compare(a.id, b.id))
	})
	for _, group := range f.Groups {
		slices.Sort(group.Users)
		group.Users = slices.Compact(group.Users)
		for slot, count := range group.Trend {
			f.Trend[slot] += count
		}
	}
	return f
}

// Describe gives some of the groups their Cause and their Latest.
func (f *Failures) Describe(groups []*FailureGroup) {
	var wanted []ledger.LastOfGroup
	for _, group := range groups {
		if group.Latest.Operation == nil {
			wanted = append(wanted, ledger.LastOfGroup{Cause: group.id, Failed: group.Last})
			group.Latest = removedFailure
		}
	}
	if len(wanted) == 0 {
		return
	}
	for _, record := range f.findLatest(wanted) {
		group := f.byID[ledger.CauseID(record.Cause.Group)]
		group.Cause, group.Latest = record.Cause.Group, record
	}
}

// removedFailure stands in for one that was removed after it was counted, a moment ago.
var removedFailure = insight.Record{
	Operation: &status.Operation{Kind: status.KindApplication, Title: "(just removed)", Cause: new(status.Cause)},
	App:       &insight.App{Application: new(status.Application)},
}

// MostAffected are the users, those with the most failures first.
func (f *Failures) MostAffected() []string {
	return slices.SortedFunc(maps.Keys(f.ByUser), func(a, b string) int {
		return cmp.Or(cmp.Compare(f.ByUser[b], f.ByUser[a]), cmp.Compare(a, b))
	})
}

// Seen is when the first and the last of the failures were.
func (f *Failures) Seen() (seen status.Period) {
	for _, group := range f.Groups {
		seen = seen.Including(group.First, group.Last)
	}
	return seen
}

// Failed lists failures by when they failed.
func (w Work) Failed(filter FailureFilter) List[insight.Record] {
	if w.view == nil {
		return w.Records(filter.ofRecords(nil))
	}
	failed := failuresIn(w.app, w.view, filter)
	slices.SortStableFunc(failed, func(a, b insight.Record) int { return cmp.Compare(a.Failed, b.Failed) })
	return rowList[insight.Record]{failed, "failed"}
}
