package finding

import (
	"cmp"
	"fmt"
	"strings"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
)

// With fewer tasks for each core than manyWaves, even fewer would end no sooner.
const manyWaves = 5

func tinyTasks(s *subject, stage *status.Stage) *Finding {
	// Of a task's run, up to fixedRun goes to setting up its operators, however few rows it has.
	const manyTasks, tinyRun, fixedRun = 200, 50, 10
	tasks, running := stage.Tasks.Succeeded, stage.Metrics[status.RunTime]
	if tasks < manyTasks || running/tasks >= tinyRun || insight.PurposeOf(s.view, stage) == insight.ListsFiles {
		return nil
	}
	cores := max(1, s.coresFor(stage))
	spread := insight.TaskSpread(s.view, stage, []status.Metric{status.RunTime}, []float64{0.5})
	if tasks < manyWaves*cores || spread == nil {
		return nil
	}
	overhead := taskOverhead(stage) + min(running, tasks*min(fixedRun, spread[status.RunTime][0]))
	each := format.Duration(running / tasks)
	if running < tasks {
		each = "under 1 ms"
	}
	bytes := stage.Metrics[status.InputBytes] + stage.Metrics.Get(status.ShuffleReadBytes)
	enough := max(2*cores, bytes/goodPartition)
	found := &Finding{
		Rule:    TinyTasks,
		Title:   "The tasks were tiny",
		AtStake: part(s.tasksOnTheClock(stage, overhead), 1-float64(enough)/float64(tasks)),
		Evidence: fmt.Sprintf("%s ran for %s each on average, and %s of their time went on starting and "+
			"finishing them.",
			format.Counted(tasks, "task"), each, format.Percent(taskOverhead(stage), taskOverhead(stage)+running)),
		Advice: "Ask for fewer partitions where the data is made or read.",
		Fix:    fmt.Sprintf("df.coalesce(%d)", enough),
	}
	adviseOnTinyShuffle(s, found, stage, enough)
	found.like = found.Advice
	return found
}

func adviseOnTinyShuffle(s *subject, found *Finding, stage *status.Stage, enough int64) {
	shuffle := shuffleRead(s.profileOf(stage), stage)
	if shuffle == nil {
		return
	}
	query := s.view.Query(stage.Query)
	found.Operator, found.Table = nameOf(shuffle), shuffle.MainTable()
	found.Fix = fmt.Sprintf("%s=%d", shufflePartitions, enough)
	found.Advice = fmt.Sprintf("%s is %s. Lower it.",
		shufflePartitions, cmp.Or(s.setting(query, shufflePartitions), "200"))
	switch {
	case shuffle.Partitioning().IsRequested:
		found.Advice = "A repartition asked for that many. Ask for fewer."
		found.Fix = fmt.Sprintf("df.repartition(%d)", enough)
	case s.isOff(query, adaptive) && !query.Batch:
		found.Advice = strings.TrimSuffix(found.Advice, ".") + ", or turn " + adaptive +
			" back on, which merges small partitions."
	}
}

// tinyStatePartitions is a stream that commits far more partitions of state than its rows need.
func tinyStatePartitions(s *subject, stage *status.Stage) *Finding {
	const fewRows = 1000
	tasks, cores := stage.Tasks.Succeeded, max(1, s.coresFor(stage))
	rows := stage.Metrics[status.ShuffleReadRecords]
	if tasks < manyWaves*cores || rows > fewRows*tasks {
		return nil
	}
	for _, operator := range s.operatorsOf(stage) {
		committing := operator.Time("time to commit changes")
		if committing == 0 || 2*committing < stage.Metrics[status.RunTime] {
			continue
		}
		return &Finding{
			Rule:     TinyTasks,
			Title:    "A stream has too many partitions of state",
			AtStake:  part(s.timeOf(stage).Share, 1-float64(cores)/float64(tasks)),
			Operator: nameOf(operator),
			Evidence: fmt.Sprintf("A batch of %s committed %s, which took %s of its tasks' time.",
				format.Counted(rows, "row"), format.Counted(tasks, "partition"),
				format.Percent(min(committing, stage.Metrics[status.RunTime]), stage.Metrics[status.RunTime])),
			Advice: "Use about one for each core. The checkpoint fixes their number, so the stream must start " +
				"again with a new one, and loses its state.",
			Fix: fmt.Sprintf("%s=%d", shufflePartitions, cores),
		}
	}
	return nil
}
