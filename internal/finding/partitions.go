package finding

import (
	"cmp"
	"fmt"
	"slices"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// taskOverhead is the time of a stage's tasks before and after they ran.
func taskOverhead(stage *status.Stage) int64 {
	return max(0, stage.TaskTime(stage.CoreTime)-stage.Metrics[status.RunTime])
}

// fewPartitions is a stage that had too few tasks to use the cores that were free.
func fewPartitions(s *subject, stage *status.Stage) *Finding {
	const longStage = 10_000
	cores := s.coresFor(stage)
	needed := float64(stage.NumTasks) * stage.TaskCores
	isSingle := stage.NumTasks == 1 && 2*needed <= float64(cores)
	isFew := 3*needed <= float64(cores) && working(stage) >= longStage
	if !isSingle && !isFew || 2*taskOverhead(stage) > stage.TaskTime(stage.CoreTime) || !canBeSpread(s, stage) {
		return nil
	}
	// Other work may have had the cores that this stage left.
	ran := status.Span{Start: stage.FirstLaunch, End: stage.LastFinish}
	others := s.view.CoreTimeBetween(ran.Start, ran.End, func(key kvstore.Key) bool { return key.A == stage.ID })
	if float64(cores)-others/float64(max(1, ran.Duration())) < 1.5*needed {
		return nil
	}
	found := &Finding{
		Rule:    SinglePartition,
		Title:   "One task did all the work",
		AtStake: s.spreadSaving(stage),
		Evidence: fmt.Sprintf("The stage had %s for %s.",
			format.Counted(stage.NumTasks, "task"), format.Counted(cores, "core")),
		Advice: "Repartition before this step.",
		Fix:    fmt.Sprintf("df.repartition(%d)", 2*cores),
		causes: []Rule{Spill, GC, Skew},
	}
	if !isSingle {
		found.Rule, found.Title = IdleCores, "Too few tasks to use the cores"
	}
	if operator := explainFewPartitions(s, found, stage); operator != nil {
		found.Operator, found.Table = nameOf(operator), operator.MainTable()
		found.like = fmt.Sprint(operator.Kind, found.Table, found.Advice)
	}
	return found
}

// canBeSpread is false for a stage with next to no rows, whose time is a cold start or one slow call.
func canBeSpread(s *subject, stage *status.Stage) bool {
	const fewRows = 50
	rows := stage.Metrics[status.InputRecords] + stage.Metrics[status.ShuffleReadRecords]
	operators := s.operatorsOf(stage)
	for _, operator := range operators {
		rows = max(rows, operator.RowsOut)
	}
	purpose := insight.PurposeOf(s.view, stage)
	isUsers := purpose == insight.UsersOwn || purpose == insight.FeedsBroadcast
	// A cold JVM takes a second or two over its first small table.
	const smallTable, coldStart = 100_000, 3000
	if rows < smallTable && working(stage) < coldStart {
		return false
	}
	return isUsers && (rows > fewRows || rows == 0 && len(operators) == 0)
}

// explainFewPartitions adds the reason to a finding, and returns the operator that it lies in, or nil.
func explainFewPartitions(s *subject, found *Finding, stage *status.Stage) *plan.Operator {
	operators := s.operatorsOf(stage)
	shuffle := shuffleRead(s.profileOf(stage), stage)
	coalesce := firstOfKind(operators, plan.Coalesce)
	// A coalesce changes nothing for rows that were in one partition before it.
	if coalesce != nil && (shuffle == nil || !shuffle.Partitioning().IsSingle) {
		found.Evidence += fmt.Sprintf(" coalesce(%d) also narrows all the steps before it.", stage.NumTasks)
		found.Advice = "Use repartition instead, so that only the last step runs in so few tasks."
		found.Fix = fmt.Sprintf("df.repartition(%d)", stage.NumTasks)
		return coalesce
	}
	if shuffle != nil {
		return explainNarrowShuffle(s, found, stage, shuffle)
	}
	scan := firstOfKind(operators, plan.Scan)
	switch {
	case scan == nil:
	case scan.Format() == "jdbc":
		found.Evidence += " A JDBC source is read over one connection unless it is told how to split the table."
		found.Advice = "Name a numeric or date column to split it by."
		found.Fix = fmt.Sprintf(`.options(partitionColumn="id", lowerBound=…, upperBound=…, numPartitions=%d)`,
			s.coresFor(stage))
	case cannotBeSplit(scan, stage):
		found.Evidence += fmt.Sprintf(" It read %s (%s) of %s that Spark did not split, as happens with gzip "+
			"and with multiLine.",
			format.Counted(scan.Files(), "file"), format.Bytes(scan.Bytes()), tableName(scan))
		found.Advice = "Have it written as several files, without gzip, or as Parquet. " +
			"A repartition straight after the read spreads at least the later steps."
	case scan.Files() > 0:
		found.Evidence += fmt.Sprintf(" Its input is only %s of %s, but takes long to process.",
			format.Bytes(scan.Bytes()), tableName(scan))
		found.Advice = "Repartition straight after the read."
	}
	return scan
}

// cannotBeSplit reports text files that had a task each, though Spark splits any over 4 MiB for free cores.
func cannotBeSplit(scan *plan.Operator, stage *status.Stage) bool {
	const openCost = 4 * mebibyte
	isText := slices.Contains([]string{"csv", "json", "text", "xml"}, scan.Format())
	return isText && scan.Files() == stage.NumTasks && scan.Bytes()/scan.Files() > openCost
}

func explainNarrowShuffle(s *subject, found *Finding, stage *status.Stage, shuffle *plan.Operator) *plan.Operator {
	operators, partitioning := s.operatorsOf(stage), shuffle.Partitioning()
	window := firstOfKind(operators, plan.Window)
	query := s.view.Query(stage.Query)
	switch {
	case partitioning.IsRequested:
		found.Evidence += " A repartition asked for that."
		found.Advice = "Ask for more partitions, or narrow them only for the last step."
	case partitioning.IsSingle && window != nil:
		found.Evidence += fmt.Sprintf(" The window for %s has no PARTITION BY, so all %s went to one task.",
			format.Line(window.Subject(), 60), format.Counted(shuffle.RowsOut, "row"))
		found.Advice = "Partition the window by a key. To number rows, use monotonically_increasing_id(), " +
			"and for a total, join an aggregate."
		found.Fix = `Window.partitionBy("key").orderBy(…)`
		return window
	case partitioning.IsSingle:
		found.Evidence += " A limit, or an aggregate without keys, gathers its rows in one task, and what " +
			"follows stays there."
		found.Advice = "Repartition after that step, and before the costly ones."
	case shuffle.Total("number of partitions", "partitions") > stage.NumTasks:
		const least = "spark.sql.adaptive.coalescePartitions.minPartitionSize"
		found.Evidence += " Adaptive execution merged the partitions, since it goes by their bytes and not by " +
			"their work."
		found.Advice = "Repartition by number before this step, or lower " + least + "."
	default:
		found.Evidence += fmt.Sprintf(" %s is %s.",
			shufflePartitions, cmp.Or(s.setting(query, shufflePartitions), "200"))
		found.Advice = "Raise it to at least the number of cores."
		found.Fix = fmt.Sprintf("%s=%d", shufflePartitions, 2*s.coresFor(stage))
	}
	return shuffle
}
