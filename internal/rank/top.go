package rank

import (
	"slices"
	"sort"
)

// Top keeps the few values with the highest scores, of any number that it is given.
// Of equal scores the later ranks higher, as in a descending Window.
type Top[T any] struct {
	limit  int
	scores []int64 // the highest first
	values []T
}

// NewTop keeps at most limit values, which is at least one.
func NewTop[T any](limit int) *Top[T] { return &Top[T]{limit: limit} }

// Add offers a value.
func (t *Top[T]) Add(score int64, value T) {
	if len(t.scores) < t.limit || score >= t.scores[t.limit-1] {
		t.insert(score, value)
	}
}

func (t *Top[T]) insert(score int64, value T) {
	at := sort.Search(len(t.scores), func(i int) bool { return t.scores[i] <= score })
	staying := min(len(t.scores), t.limit-1)
	t.scores = slices.Insert(t.scores[:staying], at, score)
	t.values = slices.Insert(t.values[:staying], at, value)
}

// Values are those that are kept, the highest first.
func (t *Top[T]) Values() []T { return t.values }
