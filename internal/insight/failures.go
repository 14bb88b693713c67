package insight

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// TrendSlots is how many equal parts of the period a trend has.
const TrendSlots = 24

// latestFailures is how many failures are kept beside the groups.
const latestFailures = 5

// FailureGroup is the failures that have one cause.
type FailureGroup struct {
	Cause       string
	Count       int64
	First, Last int64
	Users       []string
	Trend       []int64
	Latest      Record
}

// Failures is what failed in a period.
type Failures struct {
	Groups []*FailureGroup // the largest first
	Latest []Record        // the last few of any cause, newest first
	Count  int64
	Extent status.Period // of the trends
}

// Who is the Connect user, or for other work the application's.
func (r Record) Who() string {
	if r.User == "" && r.Tag == "" {
		return r.App.User
	}
	return r.User
}

// FailureFilter picks failures. The zero FailureFilter picks all.
type FailureFilter struct {
	Period   status.Period
	User     string            // an exact name, unless it is empty
	Cause    *string           // a group, unless it is nil
	Mentions func(Record) bool // unless it is nil
}

func (f FailureFilter) picks(record Record) bool {
	return record.IsFailure() && f.Period.Has(record.Failed) &&
		(f.User == "" || record.Who() == f.User) &&
		(f.Cause == nil || record.Cause.Group == *f.Cause) &&
		(f.Mentions == nil || f.Mentions(record))
}

func (s *Source) failures(filter FailureFilter) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for record := range s.All(filter.Period, kvstore.Failures) {
			if filter.picks(record) && !yield(record) {
				return
			}
		}
	}
}

// Failures groups failures by cause.
func (s *Source) Failures(filter FailureFilter) *Failures {
	if filter.User != "" || filter.Cause != nil || filter.Mentions != nil {
		return s.groupFailures(filter)
	}
	return memo(s, "failures", filter.Period, func() *Failures { return s.groupFailures(filter) })
}

func (s *Source) groupFailures(filter FailureFilter) *Failures {
	failures := &Failures{Extent: s.Extent(filter.Period)}
	groups, affected := map[string]*FailureGroup{}, map[[2]string]bool{}
	for record := range s.failures(filter) {
		cause := kvstore.ByCause.Of(record.Operation)
		group := groups[cause]
		if group == nil {
			group = &FailureGroup{Cause: cause, First: record.Failed, Trend: make([]int64, TrendSlots)}
			groups[cause] = group
		}
		failures.Count++
		if at, _ := slices.BinarySearchFunc(failures.Latest, record, lastFailedFirst); at < latestFailures {
			failures.Latest = slices.Insert(failures.Latest[:min(len(failures.Latest), latestFailures-1)], at, record)
		}
		group.Count++
		group.Trend[failures.Extent.Slot(record.Failed, TrendSlots)]++
		if group.First = min(group.First, record.Failed); record.Failed > group.Last {
			group.Last, group.Latest = record.Failed, record
		}
		if key := [2]string{cause, record.Who()}; !affected[key] {
			affected[key], group.Users = true, append(group.Users, record.Who())
		}
	}
	failures.Groups = slices.SortedFunc(maps.Values(groups), func(a, b *FailureGroup) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Last, a.Last), cmp.Compare(a.Cause, b.Cause))
	})
	for _, group := range failures.Groups {
		slices.Sort(group.Users)
	}
	return failures
}

func lastFailedFirst(a, b Record) int { return cmp.Compare(b.Failed, a.Failed) }

// Failed lists failures, newest first.
func (s *Source) Failed(filter FailureFilter) []Record {
	return slices.SortedStableFunc(s.failures(filter), lastFailedFirst)
}

// Trend counts failures over the part of a period in which their applications were alive.
func Trend(failed []Record, period status.Period, slots int) (extent status.Period, counts []float64) {
	for _, record := range failed {
		extent = extent.Including(cmp.Or(record.App.Start, record.Failed), record.App.Now())
	}
	extent, counts = extent.Within(period), make([]float64, slots)
	for _, record := range failed {
		counts[extent.Slot(record.Failed, slots)]++
	}
	return extent, counts
}
