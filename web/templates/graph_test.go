package templates

import (
	"math/rand/v2"
	"testing"

	"historyd/internal/format"
)

func TestBoxesNeverOverlapAndInputsLieBelow(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		graph := &Graph{Nodes: make([]GraphNode, 1+r.IntN(40))}
		for i := range graph.Nodes {
			graph.Nodes[i].Lines = make([]string, r.IntN(6))
			for n := r.IntN(3); n > 0 && i > 0; n-- {
				graph.Edges = append(graph.Edges, GraphEdge{From: i, To: r.IntN(i)})
			}
		}
		drawn := graph.draw()
		for i, a := range drawn.Boxes {
			if a.X < 0 || a.X+nodeWidth > drawn.Width || a.Y+a.Height > drawn.Height {
				t.Fatalf("box %+v is outside %d by %d", a, drawn.Width, drawn.Height)
			}
			for _, b := range drawn.Boxes[:i] {
				if a.X == b.X && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height {
					t.Fatalf("%+v overlaps %+v", a, b)
				}
			}
		}
		for _, edge := range graph.Edges {
			if from, to := drawn.Boxes[edge.From], drawn.Boxes[edge.To]; from.Y <= to.Y+to.Height {
				t.Fatalf("input %+v is not below %+v", from, to)
			}
		}
	}
}

func TestACycleIsStillDrawn(t *testing.T) {
	graph := &Graph{Nodes: make([]GraphNode, 3), Edges: []GraphEdge{{To: 1}, {From: 1}, {From: 2, To: 2}}}
	if drawn := graph.draw(); len(drawn.Paths) != 3 || drawn.Boxes[0].X < 0 {
		t.Errorf("got %+v", drawn)
	}
}

func TestAxesHaveAFewTicksThatCoverTheirValues(t *testing.T) {
	for span := int64(1); span < 1e13; span = span*3 + 1 {
		for _, axis := range []*Axis{ClockAxis(1e12, 1e12+span, 7), ElapsedAxis(1e12, 1e12+span, 6)} {
			if n := len(axis.Ticks); n < 1 || n > 8 {
				t.Errorf("%d ticks for %d ms", n, span)
			}
		}
		for _, unit := range []format.Unit{format.Quantity, format.Millis, format.Size} {
			if ticks, top := valueTicks(float64(span), unit, true); top < float64(span) || len(ticks) < 2 || len(ticks) > 6 {
				t.Errorf("unit %d: %d ticks up to %g for %d", unit, len(ticks), top, span)
			}
		}
	}
}
