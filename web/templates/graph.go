package templates

import (
	"fmt"
	"strconv"

	"github.com/a-h/templ"
)

// Graph is boxes in which rows flow upward, to the roots at the top.
type Graph struct {
	Label string
	Nodes []GraphNode
	Edges []GraphEdge

	Legend []Key
	Toggle Link // to the same graph with more or fewer nodes
	// HasPanel means that a node's link opens its details beside the graph. Panel is those, or nil.
	HasPanel bool
	Panel    templ.Component
}

// GraphNode is one box.
type GraphNode struct {
	ID         string // for links to it
	Title, Tag string
	Lines      []string
	Flow       string // on the edge that leaves it
	Hint, Href string
	Class      string
}

// GraphEdge leads from an input to the node that takes it. Both are indices.
type GraphEdge struct {
	From, To int
	Rows     int64 // sets its width, if it is known
}

// widthClass has a step for each thousandfold of rows.
func (e GraphEdge) widthClass() string {
	return "width-" + strconv.Itoa(min(3, (len(strconv.FormatInt(e.Rows, 10))-1)/3))
}

// In pixels.
const (
	nodeWidth, columnGap, rowGap = 250, 20, 36
	titleHeight, lineHeight      = 30, 16
	margin                       = 16
)

type drawnGraph struct {
	Width, Height int
	Boxes         []nodeBox
	Paths         []string
}

type nodeBox struct{ X, Y, Height int }

// layout gives each node a row below all that take it, and keeps each chain of first inputs in one column:
// the leftmost where it fits. So a plan reads straight down from its root, however deep it is.
type layout struct {
	inputs       [][]int
	row, column  []int
	taken        map[[2]int]bool
	rows, widest int
}

func (g *Graph) draw() drawnGraph {
	l := layout{inputs: make([][]int, len(g.Nodes)), row: make([]int, len(g.Nodes)), column: make([]int, len(g.Nodes)), taken: map[[2]int]bool{}}
	takers := make([]int, len(g.Nodes))
	for _, edge := range g.Edges {
		l.inputs[edge.To] = append(l.inputs[edge.To], edge.From)
		takers[edge.From]++
	}
	for _, node := range l.assignRows(takers) {
		if l.column[node] == 0 {
			l.placeChain(node, 1)
		}
	}

	tops := make([]int, l.rows+1)
	drawn := drawnGraph{Boxes: make([]nodeBox, len(g.Nodes)), Width: 2*margin + l.widest*(nodeWidth+columnGap) - columnGap}
	for i, node := range g.Nodes {
		drawn.Boxes[i].Height = titleHeight + lineHeight*len(node.Lines) + min(len(node.Lines), 1)*4
		tops[l.row[i]+1] = max(tops[l.row[i]+1], drawn.Boxes[i].Height+rowGap)
	}
	tops[0] = margin
	for row := range l.rows {
		tops[row+1] += tops[row]
	}
	drawn.Height = max(0, tops[l.rows]-rowGap+margin)
	for i := range g.Nodes {
		drawn.Boxes[i].X, drawn.Boxes[i].Y = margin+(l.column[i]-1)*(nodeWidth+columnGap), tops[l.row[i]]
	}
	for _, edge := range g.Edges {
		drawn.Paths = append(drawn.Paths, path(drawn.Boxes[edge.From], drawn.Boxes[edge.To], tops[l.row[edge.To]+1], l.row[edge.From]-l.row[edge.To]))
	}
	return drawn
}

// path runs only through the gaps between boxes.
func path(from, to nodeBox, nextRow, rowsApart int) string {
	const middle = nodeWidth / 2
	d := fmt.Sprintf("M%d %d", from.X+middle, from.Y)
	if rowsApart != 1 {
		d += fmt.Sprintf("V%dH%d", from.Y-rowGap/2, from.X+nodeWidth+columnGap/3)
	}
	return d + fmt.Sprintf("V%dH%dV%d", nextRow-2*rowGap/3, to.X+middle, to.Y+to.Height)
}

// assignRows returns the nodes with each after all that take it. Those on a cycle, which no real log has, come last.
func (l *layout) assignRows(takers []int) (order []int) {
	for node, count := range takers {
		if count == 0 {
			order = append(order, node)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, input := range l.inputs[order[i]] {
			l.row[input] = max(l.row[input], l.row[order[i]]+1)
			if takers[input]--; takers[input] == 0 {
				order = append(order, input)
			}
		}
	}
	for node, count := range takers {
		if l.rows = max(l.rows, l.row[node]+1); count > 0 {
			order = append(order, node)
		}
	}
	return order
}

// placeChain numbers columns from 1, so that 0 is "not placed".
func (l *layout) placeChain(head, leftmost int) {
	var chain []int
	for node := head; l.column[node] == 0; node = l.inputs[node][0] {
		if chain, l.column[node] = append(chain, node), leftmost; len(l.inputs[node]) == 0 {
			break
		}
	}
	column := leftmost
	for i := 0; i < len(chain); i++ {
		if l.taken[[2]int{l.row[chain[i]], column}] {
			column, i = column+1, -1
		}
	}
	l.widest = max(l.widest, column)
	for _, node := range chain {
		l.column[node], l.taken[[2]int{l.row[node], column}] = column, true
	}
	for i := len(chain) - 1; i >= 0; i-- {
		for _, input := range l.inputs[chain[i]] {
			if l.column[input] == 0 {
				l.placeChain(input, column+1)
			}
		}
	}
}

// LinkParents adds an edge to a node from each of its parents that is drawn. nodes has their places, by id.
func (g *Graph) LinkParents(to int, parents []int64, nodes map[int64]int) {
	for _, parent := range parents {
		if from, drawn := nodes[parent]; drawn {
			g.Edges = append(g.Edges, GraphEdge{From: from, To: to})
		}
	}
}
