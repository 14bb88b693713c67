package status

import (
	"cmp"
	"slices"
)

//msgp:tuple Job JobHead

// JobHead is the part of a Job that overviews go by. It comes first in the row, so that it can be read alone.
type JobHead struct {
	ID         int64
	Owner      Owner
	Query      int64 // or None
	Name       string
	Outcome    Outcome // in Spark's words, for which a canceled job has failed
	Canceled   bool
	Start, End int64
	LastSeen   int64 // stands in for an end that the log lacks
}

// Job is one Spark job.
type Job struct {
	JobHead
	Description *string
	Group       *string
	Tags        Blob // sorted, joined by commas
	CallStack   Blob // the long form of Name
	Error       Blob
	Culprit     *Culprit // nil unless it failed by itself
	LastActive  int64    // the latest launch or finish of its tasks

	StageIDs                     []int64
	SucceededStages              []int64
	SkippedStages                []int64
	ActiveStages, FailedStages   int64
	NumTasks, SkippedTasks, Done int64 // Done is as Spark counts, by the index within a stage attempt
	Computed                     int64 // distinct partitions that succeeded
	Recomputed                   int64 // those of them in stages that it had skipped at first
	Tasks                        TaskCounts
	Tally                        TaskTally
	KillReasons                  map[string]int64
	CoreTime                     int64 // of ended tasks, in the stages that it was the first to need
	OpenCoreTime                 int64 // of its other tasks, so far
}

// State is the job's outcome as pages show it.
func (j *JobHead) State() Outcome { return state(j.Outcome, j.Canceled, j.LastSeen) }

// Until is the end, or what stands in for it. It is zero while the job runs.
func (j *JobHead) Until() int64 { return cmp.Or(j.End, j.LastSeen) }

// Duration runs to now while the job runs.
func (j *JobHead) Duration(now int64) int64 { return Elapsed(j.Start, j.Until(), now) }

// AllCoreTime includes the tasks that have not ended.
func (j *Job) AllCoreTime() int64 { return j.CoreTime + j.OpenCoreTime }

// Skipped reports a stage of the job that it did not run.
func (j *Job) Skipped(stage int64) bool { return slices.Contains(j.SkippedStages, stage) }

// NeededTasks is how many partitions the job had to compute. Of one that succeeded, the rest were there already.
func (j *Job) NeededTasks() int64 {
	if j.Outcome == Succeeded {
		return j.Computed
	}
	return max(j.Computed, j.NumTasks-j.SkippedTasks+j.Recomputed)
}

// ConnectCallSite begins the name that Spark gives to all work of a Connect operation. The rest is the start of
// the raw request, so it is no use as a title.
const ConnectCallSite = "Spark Connect - "

// Title is the job's description, or else its call site.
func (j *Job) Title() string { return title(j.Description, j.Name) }

func title(description *string, name string) string {
	if description != nil && *description != "" {
		return *description
	}
	return name
}
