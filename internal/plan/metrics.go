package plan

import (
	"fmt"
	"slices"
	"strings"

	"historyd/internal/event"
	"historyd/internal/kvstore"
	"historyd/internal/rank"
	"historyd/internal/status"
)

// Structure is a query's graph without metrics. A plan that cannot be decoded has no nodes.
func Structure(view *kvstore.View, query *status.Query) *Graph {
	return kvstore.Memo(view, fmt.Sprint("structure ", query.Plan), func() (*Graph, int) {
		tree := view.Bytes(query.Plan)
		return decode(tree), 2 * len(tree)
	})
}

func decode(tree []byte) *Graph {
	root, err := event.DecodePlan(tree)
	if err != nil {
		return new(Graph)
	}
	return build(root)
}

// Measured is a query's graph with all its metrics.
func Measured(view *kvstore.View, query *status.Query) *Graph {
	return kvstore.Memo(view, fmt.Sprint("plan ", query.ID), func() (*Graph, int) {
		graph := measure(view, query)
		return graph, 2 << 10 * len(graph.Nodes)
	})
}

func measure(view *kvstore.View, query *status.Query) *Graph {
	graph := *Structure(view, query)
	graph.Nodes = slices.Clone(graph.Nodes)
	reports := reportsOf(view, query)
	for i, bare := range graph.Nodes {
		graph.Nodes[i] = new(*bare)
		graph.Nodes[i].Metrics = reports.metricsOf(bare)
	}
	return &graph
}

// MetricsOf are those that Measured has for one node.
func MetricsOf(view *kvstore.View, query *status.Query, node *Node) []Metric {
	return reportsOf(view, query).metricsOf(node)
}

// reports are the stages and the driver's values for each of a query's accumulators.
type reports struct {
	stages  map[int64][]*stageRows
	driver  map[int64][]int64
	samples samples
}

func reportsOf(view *kvstore.View, query *status.Query) *reports {
	found := &reports{stages: map[int64][]*stageRows{}, driver: map[int64][]int64{}}
	for _, counted := range inSparkOrder(query.Stages) {
		if rows := countedRows(view, query, counted); rows != nil {
			for _, accumulator := range rows.tasks.Accumulators() {
				found.stages[accumulator] = append(found.stages[accumulator], rows)
			}
		}
	}
	for _, update := range query.Driver {
		found.driver[update.Accumulator] = append(found.driver[update.Accumulator], update.Value)
	}
	return found
}

func (r *reports) metricsOf(node *Node) (metrics []Metric) {
	for _, declared := range node.declared {
		r.samples.reset()
		for _, rows := range r.stages[declared.Accumulator] {
			r.samples.addTasks(rows, declared.Accumulator)
		}
		r.samples.addDriver(r.driver[declared.Accumulator])
		if len(r.samples.values) > 0 {
			metrics = append(metrics, r.samples.summary(strings.TrimSpace(declared.Name), Type(declared.Type)))
		}
	}
	return metrics
}

// stageRows are the tasks of a stage attempt that count toward a query's metrics.
type stageRows struct {
	tasks        *status.TaskSet
	numTasks     int
	rows         []int32
	ids, indices []int64
}

// countedRows takes each partition's tasks up to its first success.
func countedRows(view *kvstore.View, query *status.Query, counted status.QueryStage) *stageRows {
	stage := view.Stage(counted.ID, counted.Attempt)
	if stage == nil || stage.Stored == 0 {
		return nil
	}
	tasks := view.Tasks(stage)
	to := tasks.Ended()
	if query.End != 0 {
		to = min(to, int(counted.To))
	}
	found := &stageRows{
		tasks: tasks, numTasks: int(min(max(counted.NumTasks, 0), status.MaxTaskIndex)), rows: make([]int32, 0, to),
		ids: tasks.Column(status.TaskID, nil), indices: tasks.Column(status.TaskIndex, nil),
	}
	outcomes, done := tasks.Column(status.TaskOutcome, nil), make([]bool, found.numTasks)
	for row := int(counted.From); row < to; row++ {
		if index := found.indices[row]; index >= 0 && index < int64(found.numTasks) && !done[index] {
			found.rows, done[index] = append(found.rows, int32(row)), outcomes[row] == int64(status.Succeeded)
		}
	}
	return found
}

// samples gathers one metric: a value for each partition of each stage that reported it, and the driver's.
type samples struct {
	values, buffer []int64
	highest        int64
	where          *TaskRef
}

func (s *samples) reset() { s.values, s.where = s.values[:0], nil }

func (s *samples) addTasks(stage *stageRows, accumulator int64) {
	s.buffer = stage.tasks.Updates(accumulator, s.buffer)
	start, highestRow := len(s.values), int32(-1)
	s.values = slices.Grow(s.values, stage.numTasks)[:start+stage.numTasks]
	clear(s.values[start:]) // a partition that reported nothing counts as zero
	for _, row := range stage.rows {
		if value := s.buffer[row]; value != status.Unreported {
			s.values[start+int(stage.indices[row])] = value
			if highestRow < 0 || value > s.buffer[highestRow] {
				highestRow = row
			}
		}
	}
	if highestRow < 0 {
		s.values = s.values[:start]
	} else if s.where == nil || s.buffer[highestRow] > s.highest {
		s.highest, s.where = s.buffer[highestRow], &TaskRef{stage.tasks.Stage, stage.tasks.Attempt, stage.ids[highestRow]}
	}
}

func (s *samples) addDriver(values []int64) {
	if s.values = append(s.values, values...); len(values) > 0 && slices.Max(values) > s.highest {
		s.where = nil
	}
}

func (s *samples) summary(name string, kind Type) Metric {
	metric := Metric{Name: name, Type: kind, MaxAt: s.where}
	values := s.values
	if kind.spread() {
		// Spark starts sizes and times at -1, and averages at 0, to mean "not measured".
		values = slices.DeleteFunc(values, func(value int64) bool { return value < 0 || value == 0 && kind == Average })
	}
	for _, value := range values {
		metric.Total += value
	}
	if metric.Samples = len(values); kind.spread() {
		spread := rank.Quantiles(values, 0, 0.5, 1)
		metric.Min, metric.Median, metric.Max = spread[0], spread[1], spread[2]
	}
	return metric
}
