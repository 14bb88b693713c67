package finding

import (
	"fmt"
	"strings"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/plan"
	"historyd/internal/status"
)

const (
	// skewRatio is how many times the median a task must take, or read, to stand out.
	skewRatio = 3
	// An executor's first tasks are slow while its JVM warms up, so without uneven data it takes more to be worth a word.
	minStragglerStake = 5 * minStake
)

// straggler is the task of a stage that ran longest, beside the median one.
type straggler struct {
	*status.Task
	took, usual           int64
	records, usualRecords int64
}

// stragglerOf goes by run time, since time spent deserializing or waiting to be scheduled is no skew.
// It is nil if no task succeeded.
func stragglerOf(s *subject, stage *status.Stage) *straggler {
	// Just under a half, so that of two tasks the quicker is the usual one.
	const median = 0.499
	metrics := []status.Metric{status.RunTime, status.ShuffleReadRecords, status.InputRecords}
	usual := insight.TaskSpread(s.view, stage, metrics, []float64{median})
	if usual == nil {
		return nil
	}
	tasks := s.view.Tasks(stage)
	longest := insight.TaskQuery{
		Outcomes:   []status.Outcome{status.Succeeded},
		Sort:       status.RunTime,
		Descending: true,
		Limit:      1,
	}
	rows, _ := longest.Select(tasks)
	found := &straggler{
		Task:         tasks.Tasks(rows)[0],
		usual:        usual[status.RunTime][0],
		usualRecords: usual[status.ShuffleReadRecords][0] + usual[status.InputRecords][0],
	}
	found.took = found.Get(status.RunTime)
	for _, task := range tasks.Running {
		if stage.State() == status.Running && task.State() == status.Running && task.Duration(s.now()) > found.took {
			found.Task, found.took = task, task.Duration(s.now())
		}
	}
	found.records = found.Get(status.ShuffleReadRecords) + found.Get(status.InputRecords)
	return found
}

func skew(s *subject, stage *status.Stage) *Finding {
	saving := s.spreadSaving(stage)
	if stage.NumTasks < 2 || saving < minExamined || stage.Tally.Running == 0 && stage.LongestTask < minStake {
		return nil
	}
	slowest := stragglerOf(s, stage)
	if slowest == nil || slowest.took < skewRatio*slowest.usual {
		return nil
	}
	found := &Finding{
		Rule:    Skew,
		AtStake: min(saving, slowest.took-slowest.usual),
		Evidence: fmt.Sprintf("Task %d ran for %s, and the median task for %s.",
			slowest.Get(status.TaskID), format.Duration(slowest.took), format.Duration(slowest.usual)),
		causes: []Rule{Spill, GC, IdleCores},
	}
	if slowest.records > 0 {
		found.Evidence += fmt.Sprintf(" It read %s, and the median task %s.",
			format.Counted(slowest.records, "record"), format.Count(slowest.usualRecords))
	}
	const fewestTasks = 3
	switch {
	case slowest.records > skewRatio*slowest.usualRecords:
		found.Title = "One task had far more data than the rest"
		adviseOnUnevenData(s, found, stage, slowest)
	case found.AtStake < minStragglerStake || stage.Tasks.Succeeded < fewestTasks:
		return nil
	case slowest.Outcome() == status.Running:
		found.Title = "One task is running far longer than the rest"
		found.Evidence = fmt.Sprintf("Task %d has run for %s on executor %s, and the median task took %s.",
			slowest.Get(status.TaskID), format.Duration(slowest.took), slowest.Place.Executor,
			format.Duration(slowest.usual))
		found.Advice = "Spark logs what it read only when it ends. Look for a hot key, or take a thread dump of " +
			"the executor in Spark's live pages."
	default:
		found.Title = "One task ran far longer than the rest"
		found.Evidence += " It ran on executor " + slowest.Place.Executor + "."
		found.Advice = "Look for rows that are costly to process, or for a slow host."
		if !s.isOn(nil, "spark.speculation") && !s.isLocal() {
			found.Advice += " Speculation runs such a task again elsewhere."
			found.Fix = "spark.speculation=true"
		}
	}
	found.like = found.Advice
	return found
}

func adviseOnUnevenData(s *subject, found *Finding, stage *status.Stage, slowest *straggler) {
	operators := s.operatorsOf(stage)
	if slowest.Get(status.InputRecords) > slowest.Get(status.ShuffleReadRecords) {
		found.Advice = "Look for a file that cannot be split, such as a gzip, or for uneven partitions of " +
			"the source. Repartition straight after reading."
		found.Fix = fmt.Sprintf("df.repartition(%d)", 2*max(1, s.coresFor(stage)))
		if scan := firstOfKind(operators, plan.Scan); scan != nil {
			found.Operator, found.Table = nameOf(scan), scan.Table()
			if isColumnarScan(scan) {
				found.Advice = "The rows that it reads lie in few files or row groups, as after a filter on " +
					"sorted data. Repartition before the costly steps."
			}
		}
		return
	}
	found.Advice = "Look for a hot key, such as null or a default. Handle it apart, or add a salt to it."
	shuffle := shuffleRead(s.profileOf(stage), stage)
	if shuffle == nil {
		return
	}
	keys := shuffle.Partitioning().Keys
	found.Operator, found.Table = nameOf(shuffle), shuffle.MainTable()
	found.Fix = withColumns(`df.groupBy(%s).count().orderBy(F.desc("count")).show()`, keys)
	if len(keys) > 0 {
		found.Evidence += " The rows were dealt out by " + format.Line(strings.Join(keys, ", "), 80) + "."
	}
	const skewJoin = "spark.sql.adaptive.skewJoin.enabled"
	query := s.view.Query(stage.Query)
	for _, setting := range []string{adaptive, skewJoin} {
		if firstOfKind(operators, plan.ShuffleJoin) != nil && s.isOff(query, setting) {
			found.Advice += " Adaptive execution can split it in a join, but " + setting + " is off."
			found.Fix = setting + "=true"
			return
		}
	}
}
