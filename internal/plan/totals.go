package plan

import (
	"fmt"
	"strings"

	"historyd/internal/event"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// stageTotals are sums over the tasks whose work counts: those that succeeded or, if the stage did not, all.
type stageTotals struct {
	byAccumulator map[int64]int64
	runTime       int64
	// offCPU is the part of runTime in which a task's thread waited, and not for a collection or a shuffle.
	offCPU int64
}

func totalsOf(view *kvstore.View, stage *status.Stage) *stageTotals {
	return kvstore.Memo(view, fmt.Sprint("totals ", stage.ID, stage.Attempt), func() (*stageTotals, int) {
		tasks := view.Tasks(stage)
		counts := make([]bool, tasks.Ended())
		for row, outcome := range tasks.Column(status.TaskOutcome, nil)[:len(counts)] {
			counts[row] = outcome == int64(status.Succeeded) || stage.Outcome != status.Succeeded
		}
		var buffer []int64
		sum := func(metric status.Metric) int64 {
			buffer = tasks.Column(metric, buffer)
			return sumWhere(buffer, counts)
		}
		totals := &stageTotals{byAccumulator: tasks.SumUpdates(counts), runTime: sum(status.RunTime)}
		if cpu := sum(status.CPUTime) / 1e6; cpu > 0 {
			totals.offCPU = max(0, totals.runTime-cpu-sum(status.GCTime)-sum(status.FetchWaitTime))
		}
		return totals, 32 * len(totals.byAccumulator)
	})
}

func sumWhere(values []int64, counts []bool) (sum int64) {
	for row, counted := range counts {
		if counted {
			sum += values[row]
		}
	}
	return sum
}

// metricName is the same in all versions. Spark 2 writes "scan time total (min, med, max)".
func metricName(metric event.PlanMetric) string {
	return strings.TrimSuffix(strings.TrimSpace(metric.Name), " total (min, med, max)")
}

// timeOf is the milliseconds of an operator's timer in one stage. isDeclared is false if it has no such timer.
func (p *Profile) timeOf(operator *Operator, name string, in *stageTotals) (time int64, isDeclared bool) {
	for _, metric := range operator.declared {
		if metricName(metric) == name && p.graph.owners[metric.Accumulator] == operator.ID {
			return Metric{Type: Type(metric.Type), Total: in.byAccumulator[metric.Accumulator]}.Time(), true
		}
	}
	return 0, false
}
