// Package breakdown gives each millisecond of an application, a call or a query to exactly one part, and finds the
// stages that its end had to wait for. docs/slow.md has the model.
package breakdown

import (
	"cmp"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Kind is a part of a duration.
type Kind uint8

// The parts, in the order in which they are shown.
const (
	WaitingForExecutors Kind = iota
	Driver
	Planning
	WaitingForCores
	EvenWork
	Tail
	AfterLastTask
	Transfer
	Idle
	NumKinds
)

func (k Kind) String() string {
	return [...]string{
		"waiting-for-executors", "driver", "planning", "waiting-for-cores", "stage-work", "stage-tail",
		"after-last-task", "transfer", "idle",
	}[k]
}

// Breakdown is where some work's time went. It is shared, and must not be changed.
type Breakdown struct {
	Duration int64
	Parts    [NumKinds]int64 // they add up to Duration
	Path     []Step          // the critical path, in order
	Gaps     []Gap           // the time in which none of its tasks ran, in order

	// Cores is the average of those that the application had along the path. It is zero if the log does not tell.
	Cores float64
	// These estimate the duration on other clusters, with the same tasks.
	WithHalfTheCores, WithTwiceTheCores int64

	stages map[kvstore.Key]*StageTime
}

// Step is a time for which the work's end waited on one stage.
type Step struct {
	status.Span
	Stage *kvstore.StageBrief
	// These add up to the span. Even is how long its tasks would take if they filled every core, Queued is for how
	// long other work had the cores, and Tail is the rest, in which cores stood free.
	Even, Queued, Tail int64
}

// Gap is a time in which none of the work's tasks ran.
type Gap struct {
	status.Span
	Kind Kind
	// IsOutsideWork is true if no query or operation was open, so that Spark had been asked for nothing.
	IsOutsideWork bool
}

// StageTime is what one stage adds to the duration.
type StageTime struct {
	// Share is its part of the time in which tasks ran. Stages that ran side by side share by the cores they used.
	Share int64
	// These are sums over its steps on the critical path.
	OnPath, Even, Tail int64
}

// Of is zero for a stage that is no part of the work, or that ran no task.
func (b *Breakdown) Of(stage *status.Stage) StageTime {
	return *cmp.Or(b.stages[kvstore.StageKey(stage.ID, stage.Attempt)], new(StageTime))
}

// GapsIn are the parts of the gaps that lie in a span.
func (b *Breakdown) GapsIn(span status.Span) (gaps []Gap) {
	first, _ := slices.BinarySearchFunc(b.Gaps, span.Start+1, func(gap Gap, time int64) int {
		return cmp.Compare(gap.End, time)
	})
	for _, gap := range b.Gaps[first:] {
		if gap.Start >= span.End {
			break
		}
		gap.Span = overlap(gap.Span, span)
		gaps = append(gaps, gap)
	}
	return gaps
}

// TimeIn is how much of a span went to gaps of one kind.
func (b *Breakdown) TimeIn(span status.Span, kind Kind) (total int64) {
	for _, gap := range b.GapsIn(span) {
		if gap.Kind == kind {
			total += gap.Duration()
		}
	}
	return total
}

// overlap has no duration if there is none.
func overlap(a, b status.Span) status.Span {
	start := max(a.Start, b.Start)
	return status.Span{Start: start, End: max(start, min(a.End, b.End))}
}

// LongestSteps are at most limit steps of the path, in order.
func (b *Breakdown) LongestSteps(limit int) []Step {
	steps := slices.Clone(b.Path)
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(b.Duration(), a.Duration()) })
	steps = steps[:min(len(steps), limit)]
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.Start, b.Start) })
	return steps
}
