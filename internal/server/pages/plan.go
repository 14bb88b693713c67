package pages

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/plan"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// maxGraphNodes is how many boxes a graph has at most.
const maxGraphNodes = 2000

// costClasses colour an operator by its share of the query's core time, the highest first.
var costClasses = []struct {
	ui.Key
	leastPercent int64
}{
	{ui.Key{Class: "cost-3", Name: "from 20%"}, 20},
	{ui.Key{Class: "cost-2", Name: "from 5%"}, 5},
	{ui.Key{Class: "cost-1", Name: "from 1% of the core time"}, 1},
}

func costClass(operator *plan.Operator, profile *plan.Profile) string {
	for _, class := range costClasses {
		if operator.OwnTime > 0 && 100*operator.OwnTime >= class.leastPercent*profile.CoreTime {
			return class.Class
		}
	}
	return ""
}

func (p *page) graph(graph *ui.Graph) templ.Component {
	p.frame.HasGraph = true
	return graph.View()
}

// chosenOperator is the one that the address names, or nil.
func (p *page) chosenOperator(profile *plan.Profile) *plan.Operator {
	id := p.Int("node", -1, 0)
	if id < 0 || id >= len(profile.Operators) || profile.Operators[id].IsCluster {
		return nil
	}
	return profile.Operators[id]
}

// hereWithOperator is this page, with an operator's details open.
func (p *page) hereWithOperator(operator *plan.Operator) string {
	return p.here("node", strconv.Itoa(operator.ID)) + "#operator"
}

// planGraph is nil for a query without a plan.
func (p *page) planGraph(profile *plan.Profile) templ.Component {
	chosen, showsAll := p.chosenOperator(profile), p.Bool("plumbing", false)
	graph := &ui.Graph{Label: "Plan", HasPanel: true}
	boxes := map[*plan.Operator]int{}
	var drawn []*plan.Operator
	var folded, leftOut int
	for _, operator := range profile.Operators {
		switch {
		case operator.IsCluster || operator.Name == "":
		case !showsAll && operator != chosen && profile.IsMinor(operator):
			folded++
		case len(drawn) >= maxGraphNodes && operator != chosen:
			leftOut++
		default:
			boxes[operator] = len(drawn)
			drawn = append(drawn, operator)
			graph.Nodes = append(graph.Nodes, p.operatorBox(operator, profile, operator == chosen))
		}
	}
	if len(drawn) == 0 {
		return nil
	}
	for to, operator := range drawn {
		for _, input := range drawnInputs(profile, operator, boxes) {
			graph.Edges = append(graph.Edges, ui.GraphEdge{From: boxes[input], To: to, Rows: input.RowsOut})
			if input.RowsOut != status.None {
				graph.Nodes[boxes[input]].Flow = format.Counted(input.RowsOut, "row")
			}
		}
	}
	p.addGraphTools(graph, profile, folded, showsAll)
	if chosen != nil {
		graph.Panel = p.operatorPanel(profile, chosen)
	}
	if leftOut > 0 {
		rest := fmt.Sprintf("%s are not drawn. The plan's text has them all.", format.Counted(leftOut, "more operator"))
		return templ.Join(p.graph(graph), ui.Paragraph(muted(rest)))
	}
	return p.graph(graph)
}

func (p *page) addGraphTools(graph *ui.Graph, profile *plan.Profile, folded int, showsAll bool) {
	if profile.OperatorTime > 0 {
		for _, class := range slices.Backward(costClasses) {
			graph.Legend = append(graph.Legend, class.Key)
		}
	}
	if showsAll {
		graph.Toggle = ui.Link{Text: "Fold minor steps away", Href: p.here("plumbing", "") + "#plan-section"}
	} else if folded > 0 {
		text := "Show " + format.Counted(folded, "minor step")
		graph.Toggle = ui.Link{Text: text, Href: p.here("plumbing", "true") + "#plan-section"}
	}
}

// drawnInputs passes over the operators that are folded away, each of which has one input.
func drawnInputs(
	profile *plan.Profile,
	operator *plan.Operator,
	boxes map[*plan.Operator]int,
) (inputs []*plan.Operator) {
	for _, node := range operator.Inputs {
		for {
			input := profile.Operators[node.ID]
			if _, isDrawn := boxes[input]; isDrawn {
				inputs = append(inputs, input)
				break
			}
			if len(node.Inputs) != 1 {
				break
			}
			node = node.Inputs[0]
		}
	}
	return inputs
}

func (p *page) operatorBox(operator *plan.Operator, profile *plan.Profile, isChosen bool) ui.GraphNode {
	subject := operator.Subject()
	box := ui.GraphNode{
		ID:    fmt.Sprint("operator-", operator.ID),
		Title: operator.ShortName(),
		Hint:  operator.ShortName() + " " + subject,
		Href:  p.hereWithOperator(operator),
		Class: costClass(operator, profile),
	}
	if table := operator.Table(); table != "" {
		subject = plan.ShortTable(table)
	}
	if subject != "" {
		box.Lines = []string{subject}
	}
	if box.Class != "" {
		box.Tag = format.Percent(operator.OwnTime, profile.CoreTime)
		line := ownTime(operator, operator.OwnTime).Text
		if operator.Spill() > 0 {
			line += ", spilled " + format.Bytes(operator.Spill())
		}
		box.Lines = append(box.Lines, line)
	}
	if operator.Adaptation != "" {
		box.Class += " adapted"
		box.Lines = append(box.Lines, "AQE "+operator.Adaptation)
	}
	if isChosen {
		box.Class += " chosen"
	}
	return box
}

func (p *page) operatorPanel(profile *plan.Profile, operator *plan.Operator) templ.Component {
	var adaptation ui.Cell
	if operator.Adaptation != "" {
		adaptation = words("It " + operator.Adaptation + ".")
	}
	facts := ui.Facts(
		fact("Own time", ownTime(operator, operator.OwnTime)),
		fact("Rows in", rowsCell(operator.RowsIn)),
		fact("Rows out", rowsCell(operator.RowsOut)),
		fact("Stage", p.stagesOfOperator(operator)),
		fact("Adaptive execution", adaptation))
	detail := p.text("operator-text", "As Spark describes it", operator.Detail)
	detail.Open = true
	blocks := present([]templ.Component{facts, detail.View(), p.operatorMetrics(profile.Query, operator.Node)})
	return ui.Panel(operator.ShortName(), p.here("node", "")+"#operator", blocks...)
}

// adaptations is nil if adaptive execution changed nothing.
func (p *page) adaptations(profile *plan.Profile) templ.Component {
	type row = *plan.Operator
	changed := slices.DeleteFunc(slices.Clone(profile.Operators), func(o row) bool { return o.Adaptation == "" })
	if len(changed) == 0 {
		return nil
	}
	list := fixedTable(p, "Adaptations",
		operatorColumn(p.hereWithOperator),
		cellColumn("What changed", func(o row) ui.Cell { return words(o.Adaptation) }).as(wideColumn))
	label := "Adaptive execution (AQE) changed " + format.Counted(len(changed), "step")
	return ui.Folded("adaptations", label, false, list.show(changed))
}
