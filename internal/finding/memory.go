package finding

import (
	"fmt"

	"historyd/internal/format"
	"historyd/internal/plan"
	"historyd/internal/status"
)

func spill(s *subject, stage *status.Stage) *Finding {
	// Spark does not time spills. Sorting, compressing, writing and reading back is taken to run at this rate.
	const bytesPerMillisecond = 50_000
	disk, inMemory := stage.Metrics[status.DiskSpilled], stage.Metrics[status.MemorySpilled]
	found := &Finding{
		Rule:  Spill,
		Title: "Tasks spilled to disk",
		Evidence: fmt.Sprintf("%s did not fit in memory, and took %s on disk.",
			format.Bytes(inMemory), format.Bytes(disk)),
		Advice: "Give each core more memory, or each task less data.",
		Fix:    s.moreMemory(),
	}
	if spiller := largestSpiller(s.operatorsOf(stage)); spiller != nil {
		found.Operator, found.Table = nameOf(spiller), spiller.MainTable()
		// A native engine spills by itself, and tells only in its own metrics.
		if disk == 0 {
			disk = spiller.Spill() / int64(len(spiller.Stages))
			found.Evidence = fmt.Sprintf("%s spilled %s.", spiller.ShortName(), format.Bytes(spiller.Spill()))
		}
	}
	if disk == 0 {
		return nil
	}
	found.AtStake = s.tasksOnTheClock(stage, disk/bytesPerMillisecond)
	if shuffle := shuffleRead(s.profileOf(stage), stage); shuffle != nil && !shuffle.Partitioning().IsSingle {
		adviseSmallerPartitions(found, stage, shuffle)
	}
	found.like = found.Advice
	return found
}

// largestSpiller is nil if none of the operators spilled.
func largestSpiller(operators []*plan.Operator) (largest *plan.Operator) {
	for _, operator := range operators {
		if operator.Spill() > 0 && (largest == nil || operator.Spill() > largest.Spill()) {
			largest = operator
		}
	}
	return largest
}

func adviseSmallerPartitions(found *Finding, stage *status.Stage, shuffle *plan.Operator) {
	const factor = 4
	found.Advice = "Use more partitions, so that each fits in memory, or give each core more memory."
	switch {
	case shuffle.Partitioning().IsRequested:
		found.Fix = fmt.Sprintf("df.repartition(%d)", factor*stage.NumTasks)
	case shuffle.Total("number of partitions", "partitions") > stage.NumTasks:
		// Adaptive execution would merge more partitions again.
		each := stage.Metrics.Get(status.ShuffleReadBytes) / stage.NumTasks
		found.Fix = fmt.Sprintf("spark.sql.adaptive.advisoryPartitionSizeInBytes=%dm", max(1, each/factor/mebibyte))
	default:
		found.Fix = fmt.Sprintf("%s=%d", shufflePartitions, factor*stage.NumTasks)
	}
}

func gc(s *subject, stage *status.Stage) *Finding {
	const highPercent = 20
	// Spark counts collections from before a task is deserialized, and adds up collectors that run side by side.
	running := stage.TaskTime(stage.CoreTime)
	collecting := min(stage.Metrics[status.GCTime], running)
	if 100*collecting < highPercent*running || running == 0 {
		return nil
	}
	return &Finding{
		Rule:    GC,
		Title:   "Garbage collection slowed the tasks",
		AtStake: s.tasksOnTheClock(stage, collecting),
		Evidence: fmt.Sprintf("It took %s of their time: %s of %s.",
			format.Percent(collecting, running), format.Duration(collecting), format.Duration(running)),
		Advice: "Give the tasks more memory, cache less, or use smaller partitions.",
		Fix:    s.moreMemory(),
	}
}
