// Package compare says what differs between two operations, or between two applications.
package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"historyd/internal/redact"
	"historyd/internal/status"
)

// Comparison is what differs from A to B.
type Comparison struct {
	A, B     *Side
	Settings []status.Change
	Baseline []status.Change // between the two operations' applications
	Hadoop   []status.Change
	// Masked are the keys that look the same on both sides, but have a secret that may differ.
	Masked []string

	Pairs []*Pair // in the order of A, and then those that only B has
	// Operators counts only the queries that both sides have.
	Operators []OperatorChange
}

// Pair is one query in both runs. If a side lacks it, that side is nil, and there are no steps.
type Pair struct {
	Both[Query]
	Steps []Both[Step]
}

// OperatorChange is a kind of operator that the two sides have in different numbers.
type OperatorChange struct {
	Name string
	A, B int
}

// Of holds two sides against each other. Both are operations, or both applications.
func Of(a, b *Side) *Comparison {
	c := &Comparison{A: a, B: b, Settings: a.Settings.ChangesTo(b.Settings), Pairs: pairQueries(a, b)}
	c.noteMasked(a.Settings, b.Settings)
	// A side without any has not logged them, or may not show them.
	if len(a.Baseline) > 0 && len(b.Baseline) > 0 {
		c.Baseline = slices.DeleteFunc(a.Baseline.ChangesTo(b.Baseline), func(change status.Change) bool {
			return differsEveryRun(status.Setting{Key: change.Key})
		})
	}
	if len(a.Hadoop) > 0 && len(b.Hadoop) > 0 {
		c.Hadoop = a.Hadoop.ChangesTo(b.Hadoop)
	}
	if a.App.ID != b.App.ID || a.App.AttemptID != b.App.AttemptID {
		c.noteMasked(a.Baseline, b.Baseline)
		c.noteMasked(a.Hadoop, b.Hadoop)
	}
	c.countOperators()
	return c
}

func (c *Comparison) noteMasked(a, b status.Settings) {
	for _, setting := range a {
		other, _ := b.Get(setting.Key)
		if other == setting.Value && strings.Contains(other, redact.Mask) && !slices.Contains(c.Masked, setting.Key) {
			c.Masked = append(c.Masked, setting.Key)
		}
	}
}

// pairQueries goes by the surest key first. Queries with the same key are paired in the order in which they ran.
func pairQueries(a, b *Side) (pairs []*Pair) {
	for _, query := range a.Queries {
		pairs = append(pairs, &Pair{Both: Both[Query]{A: query}})
	}
	left := slices.Clone(b.Queries)
	for level := range len(Query{}.keys) {
		for _, pair := range pairs {
			at := slices.IndexFunc(left, func(other *Query) bool { return other.keys[level] == pair.A.keys[level] })
			if pair.B == nil && at >= 0 {
				pair.B = left[at]
				left = slices.Delete(left, at, at+1)
			}
		}
	}
	// Whoever compares two operations of one query each means those two, however they differ.
	if a.Operation != nil && len(pairs) == 1 && len(b.Queries) == 1 {
		pairs[0].B, left = b.Queries[0], nil
	}
	for _, pair := range pairs {
		if pair.B != nil {
			pair.Steps = align(pair.A.Steps, pair.B.Steps, func(a, b *Step) bool { return a.role == b.role })
		}
	}
	for _, query := range left {
		pairs = append(pairs, &Pair{Both: Both[Query]{B: query}})
	}
	return pairs
}

func (c *Comparison) countOperators() {
	counts := map[string]*OperatorChange{}
	count := func(name string) *OperatorChange {
		counts[name] = cmp.Or(counts[name], &OperatorChange{Name: name})
		return counts[name]
	}
	for _, pair := range c.Pairs {
		for _, step := range pair.Steps {
			if step.A != nil {
				count(step.A.Name).A++
			}
			if step.B != nil {
				count(step.B.Name).B++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name].A != counts[name].B {
			c.Operators = append(c.Operators, *counts[name])
		}
	}
}

// IsPaired reports a query that both sides have.
func (p *Pair) IsPaired() bool { return p.A != nil && p.B != nil }

// Either is the query on the side that has it, or on B if both do.
func (p *Pair) Either() *Query { return cmp.Or(p.B, p.A) }

// Slowdown is how much longer B took. A query that a side lacks took no time there.
func (p *Pair) Slowdown() int64 {
	return cmp.Or(p.B, new(Query)).Duration - cmp.Or(p.A, new(Query)).Duration
}

// PlanChanged reports that the two ran with other operators.
func (p *Pair) PlanChanged() bool {
	return slices.ContainsFunc(p.Steps, func(step Both[Step]) bool {
		return step.A == nil || step.B == nil || step.A.Name != step.B.Name
	})
}

// ChangedJoins are those that Spark ran in another way.
func (p *Pair) ChangedJoins() []Both[Step] {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(step Both[Step]) bool {
		return step.A == nil || step.B == nil || !step.A.Kind.IsJoin() || step.A.Name == step.B.Name
	})
}

// ChangedRows are the scans, joins and writes whose rows at least doubled or halved, from the sources on.
// It has none for a query that did not succeed on both sides, whose counts stop short.
func (p *Pair) ChangedRows() (changed []Both[Step]) {
	const fewRows = 1000
	if !p.IsPaired() || p.A.Outcome != status.Succeeded || p.B.Outcome != status.Succeeded {
		return nil
	}
	for _, step := range slices.Backward(p.Steps) {
		if step.A == nil || step.B == nil || !step.A.HasFigures() {
			continue
		}
		fewer, more := min(step.A.Rows, step.B.Rows), max(step.A.Rows, step.B.Rows)
		if fewer != status.None && more >= max(fewRows, 2*fewer) {
			changed = append(changed, step)
		}
	}
	return changed
}

// ByChange are the pairs, those whose duration changed most first.
func (c *Comparison) ByChange() []*Pair {
	size := func(p *Pair) int64 { return max(p.Slowdown(), -p.Slowdown()) }
	largestFirst := func(a, b *Pair) int { return cmp.Compare(size(b), size(a)) }
	return slices.SortedStableFunc(slices.Values(c.Pairs), largestFirst)
}
