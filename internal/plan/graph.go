// Package plan builds the graph of a SQL execution's physical plan, and works out the metrics on its nodes.
package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"historyd/internal/event"
)

// Graph is a plan with Spark's node ids, which count up in the order of Nodes. It is shared, and must not be changed.
type Graph struct {
	Nodes []*Node
	Edges []Edge

	sections []int         // by node id
	owners   map[int64]int // the node of each accumulator
}

// root is nil for an empty plan.
func (g *Graph) root() *Node {
	for _, node := range g.Nodes {
		if !node.IsCluster && node.Name != "" {
			return node
		}
	}
	return nil
}

// Edge leads from an operator to the one that takes its rows.
type Edge struct{ From, To int }

// Node is an operator, or a cluster of operators that were compiled together.
type Node struct {
	ID           int
	Name, Detail string
	Metrics      []Metric // those that were reported
	IsCluster    bool     // it has no edges
	Cluster      *Node
	Depth        int
	Kind         Kind
	Inputs       []*Node
	Output       *Node // the first that takes its rows, or nil

	declared []event.PlanMetric
}

const codegen = "WholeStageCodegen"

// CodegenID is the number of a node's cluster. Spark 2 does not number them.
func (n *Node) CodegenID() (id int64, ok bool) {
	if n.Cluster == nil {
		return 0, false
	}
	id, err := strconv.ParseInt(strings.Trim(strings.TrimPrefix(n.Cluster.Name, codegen), " ()"), 10, 64)
	return id, err == nil
}

// Metric finds a metric by name. One that was not reported is zero.
func (n *Node) Metric(name string) Metric {
	if at := slices.IndexFunc(n.Metrics, func(m Metric) bool { return m.Name == name }); at >= 0 {
		return n.Metrics[at]
	}
	return Metric{}
}

type builder struct {
	Graph
	hashes   map[*event.PlanNode]uint64
	reusable map[uint64]*Node // exchanges and subqueries, by the hash of their subtree
}

func build(root *event.PlanNode) *Graph {
	b := builder{hashes: map[*event.PlanNode]uint64{}, reusable: map[uint64]*Node{}}
	b.walk(root, nil, nil)
	b.findOwners()
	b.sections = b.sectionOf()
	return &b.Graph
}

// hash is equal for subtrees that differ only in their metrics.
func (b *builder) hash(info *event.PlanNode) uint64 {
	hash, known := b.hashes[info]
	if !known && info != nil {
		hash = xxh3.HashStringSeed(info.Detail, xxh3.HashString(info.Name))
		for _, child := range info.Children {
			hash = xxh3.HashStringSeed(strconv.FormatUint(b.hash(child), 36), hash)
		}
		b.hashes[info] = hash
	}
	return hash
}

// reuse points parent at an earlier copy of a subtree, if there is one.
func (b *builder) reuse(info *event.PlanNode, parent *Node, once bool) bool {
	earlier := b.reusable[b.hash(info)]
	if earlier != nil && parent != nil {
		if !once || !slices.Contains(parent.Inputs, earlier) {
			parent.Inputs = append(parent.Inputs, earlier)
			b.Edges = append(b.Edges, Edge{earlier.ID, parent.ID})
		}
	}
	return earlier != nil
}

func (b *builder) add(info *event.PlanNode, parent, cluster *Node) *Node {
	node := &Node{ID: len(b.Nodes), Name: strings.TrimSpace(info.Name), Detail: info.Detail, Cluster: cluster, declared: info.Metrics}
	node.Kind = kindOf(node.Name)
	if parent != nil {
		node.Depth = parent.Depth + 1
	}
	b.Nodes = append(b.Nodes, node)
	return node
}

// walk leaves out the wrappers that only mark where stages and generated code begin.
func (b *builder) walk(info *event.PlanNode, parent, cluster *Node) {
	if info == nil {
		return
	}
	var first *event.PlanNode
	if len(info.Children) > 0 {
		first = info.Children[0]
	}
	switch name := info.Name; {
	case strings.HasPrefix(name, codegen):
		cluster = b.add(info, parent, nil)
		cluster.IsCluster = true
		b.walk(first, parent, cluster)
	case name == "InputAdapter", name == "TableCacheQueryStage", name == "ResultQueryStage":
		b.walk(first, parent, nil)
	case name == "ShuffleQueryStage", name == "BroadcastQueryStage":
		if !b.reuse(first, parent, false) {
			b.walk(first, parent, nil)
		}
	case name == "Subquery" && cluster != nil:
		b.walk(info, parent, nil)
	case name == "ReusedSubquery":
		b.walk(first, parent, cluster)
	case name == "Subquery" && b.reuse(info, parent, true), name == "ReusedExchange" && b.reuse(first, parent, false):
	default:
		node := b.add(info, parent, cluster)
		if name == "Subquery" || strings.Contains(name, "Exchange") {
			b.reusable[b.hash(info)] = node
		}
		if parent != nil {
			b.Edges = append(b.Edges, Edge{node.ID, parent.ID})
			parent.Inputs = append(parent.Inputs, node)
			node.Output = parent
		}
		for _, child := range info.Children {
			b.walk(child, node, cluster)
		}
	}
}
