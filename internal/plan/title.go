package plan

import (
	"cmp"
	"fmt"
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

// Title says what a query did, from its plan or from that of the write inside it.
func Title(view *kvstore.View, query *status.Query) string {
	titleOf := func(each *status.Query) string {
		return Structure(view, each).title(query.Description, func() string { return view.Text(each.PlanText) })
	}
	// The outer commands of a write know the table's name, where the innermost may know only its folder.
	const isWrite, deepestWrite = "write ", 4
	own := titleOf(query)
	if strings.HasPrefix(own, isWrite) {
		return own
	}
	inner := view.QueriesWithin(query)
	for _, each := range inner[:min(len(inner), deepestWrite)] {
		if title := titleOf(each); strings.HasPrefix(title, isWrite) {
			return title
		}
	}
	return own
}

// TitleOfTree is Title for a plan that is at hand as Spark's JSON and as text.
func TitleOfTree(description string, tree []byte, text string) string {
	return decode(tree).title(description, func() string { return text })
}

func (g *Graph) title(description string, planText func() string) string {
	root, action := g.root(), ActionOf(description)
	switch {
	case root == nil:
		return cmp.Or(action, "SQL query")
	case g.writeTitle() != "":
		return g.writeTitle()
	case len(root.Inputs) == 0 && root.Kind != Scan:
		return cmp.Or(commandTitle(root, planText()), action, "SQL query")
	case action == "" || action == "sql" || root.Kind == Write:
		return cmp.Or(root.Steps(), "SQL query")
	default:
		// The steps alone do not tell a count from a show.
		return joinSteps([]string{root.Steps(), strings.TrimSuffix(action, "String")})
	}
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
func (g *Graph) writeTitle() string {
	for _, node := range g.Nodes {
		if node.Kind == Write && node.Table() != "" {
			return node.step()
		}
	}
	return ""
}

// commandTitle looks for the table in the plan's text, since the tree has no arguments for a command.
func commandTitle(command *Node, planText string) string {
	table := plainTable(quotedTable.FindString(planText[:min(len(planText), maxArguments)]))
	if command.Kind == Write {
		return "write" + labelled(" ", table)
	}
	return commandWords(command.Name) + labelled(" ", table)
}

// StageTitle says what a stage of a query did. It is empty until a task of it has ended.
func StageTitle(view *kvstore.View, query *status.Query, stage *status.Stage) string {
	return kvstore.Memo(view, fmt.Sprint("title of stage ", stage.ID, stage.Attempt), func() (string, int) {
		title := stageTitle(view, query, stage)
		return title, len(title)
	})
}

func stageTitle(view *kvstore.View, query *status.Query, stage *status.Stage) string {
	graph := Structure(view, query)
	ran := graph.nodesThatRan(slices.Values(view.SomeAccumulators(stage)))
	top := slices.IndexFunc(graph.Nodes, func(node *Node) bool { return ran[node.ID] && !node.IsCluster })
	if top < 0 {
		return ""
	}
	var steps []string
	if above := graph.Nodes[top].Output; above != nil && above.Kind == Broadcast {
		steps = append(steps, above.step())
	}
	for node := graph.Nodes[top]; node != nil && ran[node.ID]; node = node.mainInput() {
		isRead := len(steps) > 0 || stage.Metrics[status.ShuffleWriteBytes] == 0
		if node.Kind == Shuffle && isRead && (node.mainInput() == nil || !ran[node.mainInput().ID]) {
			steps = append(steps, "read shuffle"+labelled(" of ", ShortTable(node.MainTable())))
			break
		}
		steps = append(steps, node.step())
	}
	slices.Reverse(steps)
	return joinSteps(steps)
}
