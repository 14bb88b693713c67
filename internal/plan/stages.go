package plan

import (
	"iter"
	"slices"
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
func (g *Graph) nodesThatRan(reported iter.Seq[int64]) []bool {
	ran := make([]bool, len(g.Nodes))
	sectionRan := make([]bool, len(g.Nodes))
	for accumulator := range reported {
		id, isKnown := g.owners[accumulator]
		if !isKnown {
			continue
		}
		ran[id] = true
		if section := g.sections[id]; section >= 0 {
			sectionRan[section] = true
		}
	}
	for id, section := range g.sections {
		if section >= 0 && sectionRan[section] {
			ran[id] = true
		}
	}
	return ran
}

// findOwners gives each accumulator to the first node that declares it. A subtree that is used several times
// can stand in the plan several times, and must count once.
func (g *Graph) findOwners() {
	var declared int
	for _, node := range g.Nodes {
		declared += len(node.declared)
	}
	g.owners = make(map[int64]int, declared)
	for _, node := range slices.Backward(g.Nodes) {
		for _, metric := range node.declared {
			g.owners[metric.Accumulator] = node.ID
		}
	}
}
