package plan

import (
	"slices"

	"historyd/internal/event"
)

// Spark does not log which stage runs an operator. But a stage's tasks report the metrics of its operators, and an
// operator without metrics runs where its neighbours do: a section is the operators between bridges, such as shuffles.

// sectionOf numbers each node's section. A bridge is in none, and has -1.
func (g *Graph) sectionOf() []int {
	sections := make([]int, len(g.Nodes))
	for _, node := range g.Nodes {
		switch {
		case node.isBridge():
			sections[node.ID] = -1
		case node.Output == nil || node.Output.isBridge():
			sections[node.ID] = node.ID
		default:
			sections[node.ID] = sections[node.Output.ID]
		}
		if node.Cluster != nil && !node.isBridge() {
			sections[node.Cluster.ID] = sections[node.ID]
		}
	}
	return sections
}

// nodesThatRan tells, by node id, which ran in a stage whose tasks reported some accumulators.
func (g *Graph) nodesThatRan(isReported func(accumulator int64) bool) []bool {
	ran := make([]bool, len(g.Nodes))
	sectionRan := make([]bool, len(g.Nodes))
	for _, node := range g.Nodes {
		ran[node.ID] = slices.ContainsFunc(node.own, func(m event.PlanMetric) bool { return isReported(m.Accumulator) })
		if section := g.sections[node.ID]; ran[node.ID] && section >= 0 {
			sectionRan[section] = true
		}
	}
	for _, node := range g.Nodes {
		if section := g.sections[node.ID]; section >= 0 && sectionRan[section] {
			ran[node.ID] = true
		}
	}
	return ran
}

// keepOwnMetrics gives each accumulator to the first node that declares it. A subtree that is used several times
// can stand in the plan several times, and must count once.
func (g *Graph) keepOwnMetrics() {
	seen := map[int64]bool{}
	for _, node := range g.Nodes {
		for _, metric := range node.declared {
			if !seen[metric.Accumulator] {
				seen[metric.Accumulator] = true
				node.own = append(node.own, metric)
			}
		}
	}
}
