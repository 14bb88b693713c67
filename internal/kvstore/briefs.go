package kvstore

import (
	"unique"

	"historyd/internal/status"
)

// A brief is the few figures of a row that an overview goes by. It takes about a tenth of the row's memory,
// so the briefs of a large server fit in the budget where its rows do not.

// timing is what all briefs have.
type timing struct {
	user         unique.Handle[string]
	start, until int64
}

func (t *timing) duration(now int64) int64 { return status.Elapsed(t.start, t.until, now) }

// Start is when the work began.
func (t *timing) Start() int64 { return t.start }

// End is when the work got its outcome, or zero while it runs.
func (t *timing) End() int64 { return t.until }

func (v *View) seesBrief(t *timing) bool { return v.scope.Whole || v.scope.Sees(t.user.Value()) }

var runningJobBriefs = projection[status.JobHead, timing]{
	name:  "briefs of running jobs",
	table: jobHeads,
	of: func(job *status.JobHead) (timing, bool) {
		return timing{unique.Make(job.Owner.User), job.Start, job.Until()}, job.State() == status.Running
	},
}

var stoppedJobs = projection[status.JobHead, int64]{
	name:  "jobs that were canceled or have no end",
	table: jobHeads,
	of:    func(job *status.JobHead) (int64, bool) { return job.ID, job.Canceled || job.State() == status.NoEnd },
}

// JobBrief is what an overview needs of a job that is no part of a query.
type JobBrief struct {
	timing
	ID   int64
	Name unique.Handle[string]
}

var plainJobBriefs = projection[status.JobHead, JobBrief]{
	name:  "briefs of jobs without a query",
	table: jobHeads,
	of: func(job *status.JobHead) (JobBrief, bool) {
		if job.Query != status.None {
			return JobBrief{}, false
		}
		when := timing{unique.Make(job.Owner.User), job.Start, job.Until()}
		return JobBrief{timing: when, ID: job.ID, Name: unique.Make(job.Name)}, true
	},
}

var openTaskStages = projection[status.Task, status.StageID]{
	name:  "stages of open tasks",
	table: runningTaskTable,
	of: func(task *status.Task) (status.StageID, bool) {
		return status.StageID{ID: task.Stage, Attempt: task.StageAttempt}, true
	},
}

// QueryBrief is what an overview needs of a SQL execution. The names are those of status.Query.
type QueryBrief struct {
	timing
	ID, Root int64
	Session  int64
	Shape    uint64
	Batch    bool
}

// BriefOfQuery is for a reader that has the row.
func BriefOfQuery(query *status.QueryHead) QueryBrief {
	return QueryBrief{
		timing:  timing{unique.Make(query.Owner.User), query.Start, query.Until()},
		ID:      query.ID,
		Root:    query.Root,
		Session: query.Session,
		Shape:   query.Shape,
		Batch:   query.Batch,
	}
}

var queryBriefs = projection[status.QueryHead, QueryBrief]{
	name:  "briefs of queries",
	table: queryHeads,
	of:    func(query *status.QueryHead) (QueryBrief, bool) { return BriefOfQuery(query), true },
}

// StageBrief is what an overview needs of a stage attempt. The names are those of status.Stage.
type StageBrief struct {
	timing
	ID, Attempt             int64
	Query                   int64
	FirstLaunch, LastLaunch int64
	LastFinish              int64
	LongestTask             int64
	CoreTime, OpenCoreTime  int64
	HasRunningTasks         bool
}

// BriefOfStage is for a reader that has the row.
func BriefOfStage(stage *status.StageHead) StageBrief {
	return StageBrief{
		timing:          timing{unique.Make(stage.Owner.User), stage.Start, stage.Until()},
		ID:              stage.ID,
		Attempt:         stage.Attempt,
		Query:           stage.Query,
		FirstLaunch:     stage.FirstLaunch,
		LastLaunch:      stage.LastLaunch,
		LastFinish:      stage.LastFinish,
		LongestTask:     stage.LongestTask,
		CoreTime:        stage.CoreTime,
		OpenCoreTime:    stage.OpenCoreTime,
		HasRunningTasks: stage.Tally.Running > 0,
	}
}

// stageBriefs leave out the stages that never began, as skipped ones did not.
var stageBriefs = projection[status.StageHead, StageBrief]{
	name:  "briefs of stages",
	table: stageHeads,
	of: func(stage *status.StageHead) (StageBrief, bool) {
		return BriefOfStage(stage), stage.Start != 0 || stage.FirstLaunch != 0 || stage.AllCoreTime() != 0
	},
}

// OperationBrief is what an overview needs of a Connect operation. The names are those of status.Operation.
type OperationBrief struct {
	timing
	commandTime int64

	CallStart int64
	Planning  int64 // the length of analysis and planning
	Transfer  int64 // when that began, or zero
	HeldCores float32
	Outcome   status.Outcome
	InFetch   bool
	IsFailure bool
}

// CallDuration is the operation's duration, with that of the command before it if it is a fetch.
func (b *OperationBrief) CallDuration(now int64) int64 { return b.commandTime + b.duration(now) }

var operationBriefs = projection[status.Operation, OperationBrief]{
	name:  "briefs of operations",
	table: operationTable,
	of: func(o *status.Operation) (OperationBrief, bool) {
		phases, _ := o.Phases()
		brief := OperationBrief{
			timing:      timing{unique.Make(o.User), o.Started, o.End()},
			commandTime: o.CommandTime,
			CallStart:   o.CallStart(),
			Planning:    phases[status.Analysis].Duration() + phases[status.Planning].Duration(),
			Transfer:    phases[status.Transfer].Start,
			HeldCores:   float32(o.Open.Cores()),
			Outcome:     o.Outcome(),
			InFetch:     o.InFetch(),
			IsFailure:   o.IsFailure(),
		}
		return brief, o.Kind == status.KindOperation
	},
}
