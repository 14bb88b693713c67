package event

import (
	"bytes"

	json "github.com/goccy/go-json"
	"github.com/zeebo/xxh3"
)

// Plan is one version of a query's physical plan. Most versions are replaced before anybody sees them,
// so the tree stays JSON until DecodePlan.
type Plan struct {
	Text LongText        `json:"physicalPlanDescription"`
	Tree json.RawMessage `json:"sparkPlanInfo"`
}

// PlanNode is an operator with its inputs.
type PlanNode struct {
	Name     string       `json:"nodeName"`
	Detail   string       `json:"simpleString"`
	Children []*PlanNode  `json:"children"`
	Metrics  []PlanMetric `json:"metrics"`
}

// PlanMetric ties an operator's metric to the accumulator that collects it.
type PlanMetric struct {
	Name        string `json:"name"`
	Accumulator int64  `json:"accumulatorId"`
	Type        string `json:"metricType"`
}

// DecodePlan decodes a Plan's Tree.
func DecodePlan(tree []byte) (*PlanNode, error) {
	root := new(PlanNode)
	return root, json.Unmarshal(tree, root)
}

// QueryStart starts a SQL execution.
type QueryStart struct {
	marker
	Plan
	ID          int64             `json:"executionId"`
	Root        *int64            `json:"rootExecutionId"`
	Time        int64             `json:"time"`
	Description string            `json:"description"`
	Details     LongText          `json:"details"`
	Overrides   map[string]string `json:"modifiedConfigs"` // nil before Spark 3.3
	Tags        []string          `json:"jobTags"`
	Group       string            `json:"jobGroupId"`
	Shape       uint64            `json:"-"` // a hash of the operators' names
}

func (d *Decoder) queryStart(line []byte) (Event, error) {
	start := new(QueryStart)
	err := d.unmarshal(line, start)
	start.Shape = shapeOf(start.Tree)
	return start, err
}

// nodeNameKey lacks the first bytes of its key, since a search is quick for a text that starts with a rare one.
// It has a bare quote, so it cannot match inside a string.
var nodeNameKey = []byte(`Name":`)

// shapeOf reads no more of a tree than its names, since most trees are never decoded.
func shapeOf(tree []byte) (hash uint64) {
	for {
		_, rest, found := bytes.Cut(tree, nodeNameKey)
		if !found {
			return hash
		}
		_, rest, _ = bytes.Cut(rest, []byte(`"`))
		var name []byte
		name, tree, _ = bytes.Cut(rest, []byte(`"`))
		hash = xxh3.HashSeed(name, hash)
	}
}

// QueryReplanned replaces the plan during adaptive execution.
type QueryReplanned struct {
	marker
	Plan
	ID int64 `json:"executionId"`
}

// QueryMetricsAdded announces the metrics of a subquery's new plan. Every metric that tasks report is kept anyway.
type QueryMetricsAdded struct {
	marker
	ID int64 `json:"executionId"`
}

// DriverUpdates are SQL metrics that the driver measured, as pairs of accumulator and value.
type DriverUpdates struct {
	marker
	ID      int64      `json:"executionId"`
	Updates [][2]int64 `json:"accumUpdates"`
}

// QueryEnd ends a SQL execution.
type QueryEnd struct {
	marker
	ID    int64   `json:"executionId"`
	Time  int64   `json:"time"`
	Error *string `json:"errorMessage"` // empty on success; nil before Spark 3.4
}
