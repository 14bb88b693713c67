package plan

import (
	"cmp"
	"slices"
	"strings"

	"historyd/internal/event"
	"historyd/internal/status"
)

// Operator is a node with its figures.
type Operator struct {
	*Node
	OwnTime     int64 // core time
	IsEstimated bool  // part of OwnTime is a share of what Spark does not time
	Stages      []StageTime
	// RowsIn and RowsOut are status.None where the log does not tell.
	RowsIn, RowsOut int64
	// Adaptation is what adaptive execution changed about a join or a shuffle while the query ran, or "".
	Adaptation string

	totals map[int64]int64 // of the whole query, by accumulator
}

// StageTime is an operator's own time in one stage.
type StageTime struct {
	Stage   *status.Stage
	OwnTime int64
}

func (t StageTime) isUnfinished() bool { return t.Stage.Outcome != status.Succeeded }

func (o *Operator) outputRows() int64 {
	metric, isDeclared := o.find("number of output rows", "output rows", "rows output", "shuffle records written")
	switch {
	// A task does not report a count that is still zero.
	case isDeclared && (metric.Samples > 0 || len(o.Stages) > 0):
		return metric.Total
	// In a stage that has not run to its end, the rows that it was given tell nothing of those it has handled.
	case o.Kind.keepsRows() && !slices.ContainsFunc(o.Stages, StageTime.isUnfinished):
		return o.RowsIn
	default:
		return status.None
	}
}

// timeIn is nil if the operator did not run in the stage.
func (o *Operator) timeIn(stage *status.Stage) *StageTime {
	at, ran := slices.BinarySearchFunc(o.Stages, stage, func(in StageTime, stage *status.Stage) int {
		return compareStages(in.Stage, stage)
	})
	if !ran {
		return nil
	}
	return &o.Stages[at]
}

// TimeIn is the operator's own time in one stage.
func (o *Operator) TimeIn(stage *status.Stage) int64 {
	return cmp.Or(o.timeIn(stage), new(StageTime)).OwnTime
}

// find is the metric with the first of some names that the operator declares. Engines name the same figure differently.
func (o *Operator) find(names ...string) (metric Metric, isDeclared bool) {
	for _, name := range names {
		at := slices.IndexFunc(o.declared, func(m event.PlanMetric) bool { return metricName(m) == name })
		if at < 0 {
			continue
		}
		metric = Metric{Name: name, Type: Type(o.declared[at].Type)}
		if total, isReported := o.totals[o.declared[at].Accumulator]; isReported {
			metric.Total, metric.Samples = total, 1
		}
		return metric, true
	}
	return Metric{}, false
}

// Total is a metric's sum over tasks, by the first of some names that the operator has, or zero.
func (o *Operator) Total(names ...string) int64 {
	metric, _ := o.find(names...)
	return metric.Total
}

// Time is the milliseconds of some timers together.
func (o *Operator) Time(names ...string) (total int64) {
	for _, name := range names {
		metric, _ := o.find(name)
		total += metric.Time()
	}
	return total
}

// Files is how many files it read or wrote.
func (o *Operator) Files() int64 {
	return o.Total("number of files read", "files read", "number of files", "number of written files")
}

// Bytes is the size of the files that it read or wrote, or of what it shuffled or broadcast.
func (o *Operator) Bytes() int64 {
	return o.Total("size of files read", "written output", "shuffle bytes written", "num bytes written", "data size")
}

// Spill is the bytes that it could not keep in memory. Spark counts their size in memory, and Photon that on disk.
func (o *Operator) Spill() (bytes int64) {
	for _, metric := range o.declared {
		isSize := Type(metric.Type) == Size || strings.Contains(metric.Name, "bytes")
		if isSize && strings.Contains(metric.Name, "spill") {
			bytes = max(bytes, o.totals[metric.Accumulator])
		}
	}
	return bytes
}
