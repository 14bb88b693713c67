package breakdown

import (
	"cmp"
	"math"
	"slices"

	"historyd/internal/status"
)

// rate is a figure that changes in steps, such as the cores in use. Before the first step it is zero.
type rate struct {
	steps []rateStep
}

type rateStep struct {
	time   int64
	value  float64
	before float64 // the sum over all earlier time
}

// term is a constant that a rate has for a while.
type term struct {
	status.Span
	value float64
}

// sumOf is the rate that has all the terms.
func sumOf(terms []term) *rate {
	changes := make([]rateStep, 0, 2*len(terms))
	for _, each := range terms {
		changes = append(changes, rateStep{time: each.Start, value: each.value},
			rateStep{time: each.End, value: -each.value})
	}
	slices.SortFunc(changes, func(a, b rateStep) int { return cmp.Compare(a.time, b.time) })
	sum := &rate{steps: changes[:0]}
	var value float64
	for i, change := range changes {
		value += change.value
		// What is added and taken away again may leave a trace.
		if math.Abs(value) < 1e-9 {
			value = 0
		}
		if i+1 == len(changes) || changes[i+1].time != change.time {
			sum.add(change.time, value)
		}
	}
	return sum
}

func (r *rate) add(time int64, value float64) {
	step := rateStep{time: time, value: value}
	if len(r.steps) > 0 {
		last := r.steps[len(r.steps)-1]
		step.before = last.before + last.value*float64(time-last.time)
	}
	r.steps = append(r.steps, step)
}

// inverse is one over the rate, and zero where that is zero.
func (r *rate) inverse() *rate {
	inverse := &rate{steps: make([]rateStep, 0, len(r.steps))}
	for _, step := range r.steps {
		if step.value > 0 {
			step.value = 1 / step.value
		}
		inverse.add(step.time, step.value)
	}
	return inverse
}

// stepAt is the index of the step that holds at a time, or -1.
func (r *rate) stepAt(time int64) int {
	after, _ := slices.BinarySearchFunc(r.steps, time+1, func(step rateStep, time int64) int {
		return cmp.Compare(step.time, time)
	})
	return after - 1
}

func (r *rate) sumBefore(time int64) float64 {
	at := r.stepAt(time)
	if at < 0 {
		return 0
	}
	return r.steps[at].before + r.steps[at].value*float64(time-r.steps[at].time)
}

// over is the sum over a span: of cores, that is core time.
func (r *rate) over(span status.Span) float64 { return r.sumBefore(span.End) - r.sumBefore(span.Start) }

// firstAboveZero is the first such time from one on. A rate of which nothing is known is taken to be above zero.
func (r *rate) firstAboveZero(from int64) int64 {
	if len(r.steps) == 0 {
		return from
	}
	for _, step := range r.steps[max(0, r.stepAt(from)):] {
		if step.value > 0 {
			return max(from, step.time)
		}
	}
	return math.MaxInt64
}
