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

// FailureGroup is the failures that have one cause.
type FailureGroup struct {
	Count       int64
	First, Last int64
	Trend       []int64

	// These are set by Failures.Describe, since there may be far more groups than are shown.
	Cause  string
	Users  []string
	Latest insight.Record

	id    int64
	users status.Bits // by their numbers
}

// affectedUser is somebody whose work failed.
type affectedUser struct {
	number, count int64
}

// Failures is what failed in a period.
type Failures struct {
	Groups []*FailureGroup // the largest first
	Count  int64
	Trend  []int64
	Extent status.Period // of the trends

	byID      map[int64]*FailureGroup
	lastGroup *FailureGroup // the ledger's counts come cause by cause
	byUser    map[string]*affectedUser
	// findLatest is set if the groups come from the ledger.
	findLatest func([]ledger.LastOfGroup) []insight.Record
}

// NewFailures starts with none.
func NewFailures() *Failures {
	return &Failures{
		Trend:  make([]int64, TrendSlots),
		byID:   map[int64]*FailureGroup{},
		byUser: map[string]*affectedUser{},
	}
}

// AddAttempt counts the failures of an open attempt.
func (f *Failures) AddAttempt(app *insight.App, view *kvstore.View, filter FailureFilter) {
	for _, record := range failuresIn(app, view, filter) {
		cause := ledger.CauseID(record.Cause.Group)
		one := ledger.FailureCount{Cause: cause, Count: 1, First: record.Failed, Last: record.Failed}
		if group := f.add(f.user(record.Who()), one); group.Last == record.Failed {
			group.Cause, group.Latest = record.Cause.Group, record
		}
	}
}

func (f *Failures) user(name string) *affectedUser {
	if f.byUser[name] == nil {
		f.byUser[name] = &affectedUser{number: int64(len(f.byUser))}
	}
	return f.byUser[name]
}

func (f *Failures) add(user *affectedUser, count ledger.FailureCount) *FailureGroup {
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
	user.count += count.Count
	group.users.Add(user.number)
	group.Count += count.Count
	group.First = min(group.First, count.First)
	group.Last = max(group.Last, count.Last)
	// Failures that could not be told apart are shared between the slots of their first and their last.
	if count.Count > 1 {
		group.Trend[f.Extent.Slot(count.First, TrendSlots)] += count.Count / 2
	}
	group.Trend[f.Extent.Slot(count.Last, TrendSlots)] += count.Count - count.Count/2
	return group
}

// failureCounter takes the ledger's counts.
type failureCounter struct{ failures *Failures }

func (c failureCounter) Begin(extent status.Period) { c.failures.Extent = extent }

func (c failureCounter) Splits(first, last int64) bool {
	extent := c.failures.Extent
	return first != last && extent.Slot(first, TrendSlots) != extent.Slot(last, TrendSlots)
}

func (c failureCounter) CounterOf(name string) func(ledger.FailureCount) {
	user := c.failures.user(name)
	return func(count ledger.FailureCount) { c.failures.add(user, count) }
}

// Finish puts the groups in order.
func (f *Failures) Finish() *Failures {
	f.Groups = slices.SortedFunc(maps.Values(f.byID), func(a, b *FailureGroup) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Last, a.Last), cmp.Compare(a.id, b.id))
	})
	for _, group := range f.Groups {
		for slot, count := range group.Trend {
			f.Trend[slot] += count
		}
	}
	return f
}

// Describe gives some of the groups their Cause, Users and Latest.
func (f *Failures) Describe(groups []*FailureGroup) {
	var wanted []ledger.LastOfGroup
	names := slices.Sorted(maps.Keys(f.byUser))
	for _, group := range groups {
		group.Users = nil
		for _, name := range names {
			if group.users.Has(f.byUser[name].number) {
				group.Users = append(group.Users, name)
			}
		}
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
func (f *Failures) MostAffected() (names []string) {
	for name, user := range f.byUser {
		if user.count > 0 {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(f.byUser[b].count, f.byUser[a].count), cmp.Compare(a, b))
	})
	return names
}

// Seen is when the first and the last of the failures were.
func (f *Failures) Seen() (seen status.Period) {
	for _, group := range f.Groups {
		seen = seen.Including(group.First, group.Last)
	}
	return seen
}
