package plan

import (
	"slices"
	"strings"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// maxSteps is how many steps a title has. A longer one loses its middle.
const maxSteps = 6

func joinSteps(steps []string) string {
	steps = slices.Compact(slices.DeleteFunc(steps, func(step string) bool { return step == "" }))
	if len(steps) > maxSteps {
		steps = slices.Concat(steps[:maxSteps/2], []string{"…"}, steps[len(steps)-maxSteps/2+1:])
	}
	return strings.Join(steps, " → ")
}

// Title says what a query did, from its plan or from that of the write inside it. It is empty if there is no plan.
func Title(view *kvstore.View, query *status.Query) string {
	graph := Structure(view, query)
	if title := writeTitle(graph); title != "" {
		return title
	}
	for _, inner := range view.QueriesWithin(query) {
		if title := writeTitle(Structure(view, inner)); title != "" {
			return title
		}
	}
	root := graph.root()
	if root == nil {
		return ""
	}
	if len(root.Inputs) == 0 && root.Kind != Scan {
		return commandTitle(root, view.Bytes(query.PlanText))
	}
	return root.Steps()
}

// Steps says what an operator and those that feed it do, as a title does.
func (n *Node) Steps() string {
	var steps []string
	for node := n; node != nil; node = node.mainInput() {
		// Nearly every step of a query needs one of these, so they tell no query from another.
		if node.Kind != Shuffle && (node.Kind != Sort || strings.Contains(node.Detail, "], true")) {
			steps = append(steps, node.step())
		}
	}
	slices.Reverse(steps)
	return joinSteps(steps)
}

// writeTitle is empty unless the plan names a table or path that it writes.
func writeTitle(graph *Graph) string {
	for _, node := range graph.Nodes {
		if node.Kind == Write && node.Table() != "" {
			return node.step()
		}
	}
	return ""
}

// commandTitle looks for the table in the plan's text, since the tree has no arguments for a command.
func commandTitle(command *Node, planText []byte) string {
	table := plainTable(string(quotedTable.Find(planText[:min(len(planText), maxArguments)])))
	if command.Kind == Write {
		return "write" + labelled(" ", table)
	}
	return commandWords(command.Name) + labelled(" ", table)
}

// StageTitle says what a stage of a query did. It is empty until a task of it has ended.
func StageTitle(view *kvstore.View, query *status.Query, stage *status.Stage) string {
	graph := Structure(view, query)
	reported := view.SomeAccumulators(stage)
	ran := graph.nodesThatRan(func(accumulator int64) bool { return slices.Contains(reported, accumulator) })
	top := slices.IndexFunc(graph.Nodes, func(node *Node) bool { return ran[node.ID] && !node.IsCluster })
	if top < 0 {
		return ""
	}
	var steps []string
	if above := graph.Nodes[top].Output; above != nil && above.Kind == Broadcast {
		steps = append(steps, above.step())
	}
	for node := graph.Nodes[top]; node != nil && ran[node.ID]; node = node.mainInput() {
		if node.Kind == Shuffle && (node.mainInput() == nil || !ran[node.mainInput().ID]) && len(steps) > 0 {
			steps = append(steps, "read shuffle"+labelled(" of ", ShortTable(node.MainTable())))
			break
		}
		steps = append(steps, node.step())
	}
	slices.Reverse(steps)
	return joinSteps(steps)
}
