package finding

import (
	"fmt"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	"historyd/internal/plan"
)

func smallWrites(s *subject, profile *plan.Profile, write *plan.Operator) *Finding {
	// A year of daily partitions is ordinary, even if each is small.
	const manyPartitions = 400
	files, bytes := write.Files(), write.Bytes()
	if write.Kind != plan.Write || files < manyFiles/2 || bytes/files >= smallFile {
		return nil
	}
	partitions := write.Total("number of dynamic part")
	needed := max(1+bytes/goodPartition, partitions)
	found := &Finding{
		Rule:  SmallWrites,
		Title: "It wrote many small files",
		Table: write.Table(),
		Evidence: fmt.Sprintf("It wrote %s of %s on average to %s",
			format.Counted(files, "file"), format.Bytes(bytes/files), tableName(write)),
		Advice: "Write from fewer partitions, and check maxRecordsPerFile. Every reader will gain too.",
		Fix:    fmt.Sprintf("df.repartition(%d).write…", needed),
		like:   write.Table(),
		causes: []Rule{TinyTasks, SinglePartition, Skew},
	}
	switch {
	case partitions <= 1:
		found.Evidence += "."
	case files >= 2*partitions:
		found.Evidence += fmt.Sprintf(": %s in each of %s.",
			format.Count(files/partitions), format.Counted(partitions, "partition"))
		found.Advice = "Each task writes a file for every partition that it has rows of. " +
			"Repartition by the partition columns first."
		found.Fix = withColumns("df.repartition(%s).write…", write.PartitionColumns())
	case partitions >= manyPartitions:
		needed = 1 + bytes/goodPartition
		found.Evidence += ", in " + format.Counted(partitions, "partition") + "."
		found.Advice = "Partition by a column with fewer values, or not at all, and sort by this one instead."
		found.Fix = ""
	default:
		return nil
	}
	found.AtStake = part(s.costOf(write)+s.commitTime(profile, write), 1-float64(needed)/float64(files))
	return found
}

// commitTime is the driver's after a write's last task, and the time to start the tasks that wrote.
func (s *subject) commitTime(profile *plan.Profile, write *plan.Operator) (total int64) {
	stages := stagesOf(write)
	for _, stage := range stages {
		total += s.tasksOnTheClock(stage, taskOverhead(stage))
	}
	if s.only != nil || len(stages) == 0 {
		return total
	}
	span := s.spanOf(s.rootOf(profile.Query))
	s.explained = append(s.explained, span)
	return total + s.breakdownOf(stages[0]).TimeIn(span, breakdown.AfterLastTask)
}
