package plan

import "strings"

// Kind is what an operator does, whichever engine runs it.
type Kind uint8

// The kinds.
const (
	Other    Kind = iota
	Plumbing      // it only hands rows on, or changes their layout in memory
	Scan
	CacheScan
	Filter
	Project
	BroadcastJoin
	ShuffleJoin
	LoopJoin // it tries every pair of rows
	Aggregate
	Sort
	Window
	Python
	Explode
	Shuffle
	Broadcast
	Subquery
	Coalesce
	Union
	Limit
	Write
)

// kindsByWord is searched in order, for the first entry with a word that the operator's name has.
var kindsByWord = []struct {
	kind  Kind
	words []string
}{
	{CacheScan, []string{"InMemoryTableScan"}},
	{Scan, []string{"Scan", "Range"}},
	{Python, []string{"Python", "InPandas", "InArrow"}},
	{Plumbing, []string{
		"AdaptiveSparkPlan", "ShuffleRead", "ShuffleCoalesce", "CoalesceBatches", "ExchangeSource", "ShuffleMapStage",
		"ResultStage", "ColumnarToRow", "RowToColumnar", "Adapter", "WriteFiles", "Reused", "CommandResult", codegen,
	}},
	{Subquery, []string{"Subquery"}},
	{LoopJoin, []string{"NestedLoopJoin", "Cartesian"}},
	{BroadcastJoin, []string{"BroadcastHashJoin"}},
	{ShuffleJoin, []string{"Join"}},
	{Broadcast, []string{"BroadcastExchange"}},
	{Shuffle, []string{"Exchange"}},
	{Write, []string{
		"Insert", "AppendData", "Overwrite", "WriteTo", "AsSelect", "SaveInto", "SaveAs", "ReplaceData", "WriteDelta",
		"WriteInto",
	}},
	{Aggregate, []string{"Agg"}},
	{Limit, []string{"Limit", "TakeOrdered", "TopN", "TopK"}},
	{Window, []string{"Window"}},
	{Sort, []string{"Sort"}},
	{Filter, []string{"Filter"}},
	{Project, []string{"Project"}},
	{Explode, []string{"Generate", "Expand"}},
	{Coalesce, []string{"Coalesce"}},
	{Union, []string{"Union"}},
}

func kindOf(name string) Kind {
	// What follows the operator's own name is a format and a table, which may have any word in it.
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "Execute "), " ")
	for _, entry := range kindsByWord {
		for _, word := range entry.words {
			if strings.Contains(name, word) {
				return entry.kind
			}
		}
	}
	return Other
}

// IsJoin reports any of the three kinds of join.
func (k Kind) IsJoin() bool { return k == BroadcastJoin || k == ShuffleJoin || k == LoopJoin }

// keepsRows reports a kind that gives out one row for each that it takes.
func (k Kind) keepsRows() bool {
	switch k {
	case Plumbing, Project, Sort, Window, Shuffle, Broadcast, Coalesce, Union, Write:
		return true
	default:
		return false
	}
}

// verbs name the kinds in a title. Those without one are left out of titles.
var verbs = map[Kind]string{
	Scan:          "scan",
	CacheScan:     "read cache",
	Filter:        "filter",
	BroadcastJoin: "join",
	ShuffleJoin:   "join",
	LoopJoin:      "nested-loop join",
	Aggregate:     "aggregate",
	Sort:          "sort",
	Window:        "window",
	Python:        "Python",
	Explode:       "explode",
	Shuffle:       "shuffle",
	Broadcast:     "broadcast",
	Coalesce:      "coalesce",
	Union:         "union",
	Limit:         "limit",
	Write:         "write",
}

// isBridge reports an operator whose input may run in another stage than the operator that takes its rows.
func (n *Node) isBridge() bool {
	switch n.Kind {
	case Shuffle, Broadcast, Subquery, CacheScan:
		return true
	default:
		return n.Kind == Plumbing && (strings.Contains(n.Name, "Exchange") || strings.Contains(n.Name, "MapStage"))
	}
}
