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

func (v *View) seesBrief(t *timing) bool { return v.scope.Whole || v.scope.Sees(t.user.Value()) }

var runningJobBriefs = projection[status.Job, timing]{
	name:  "briefs of running jobs",
	table: jobTable,
	of: func(job *status.Job) (timing, bool) {
		return timing{unique.Make(job.Owner.User), job.Start, job.Until()}, job.State() == status.Running
	},
}

var openTaskStages = projection[status.Task, status.StageID]{
	name:  "stages of open tasks",
	table: runningTaskTable,
	of: func(task *status.Task) (status.StageID, bool) {
		return status.StageID{ID: task.Stage, Attempt: task.StageAttempt}, true
	},
}

type queryBrief struct {
	timing
	root int64
}

var queryBriefs = projection[status.Query, queryBrief]{
	name:  "briefs of queries",
	table: queryTable,
	of: func(query *status.Query) (queryBrief, bool) {
		return queryBrief{timing{unique.Make(query.Owner.User), query.Start, query.Until()}, query.Root}, true
	},
}

type stageBrief struct {
	timing
	firstLaunch, lastFinish int64
	coreTime, openCoreTime  int64
	hasRunningTasks         bool
}

// stageBriefs leave out the stages that never began, as skipped ones did not.
var stageBriefs = projection[status.Stage, stageBrief]{
	name:  "briefs of stages",
	table: stageTable,
	of: func(stage *status.Stage) (stageBrief, bool) {
		brief := stageBrief{
			timing:          timing{unique.Make(stage.Owner.User), stage.Start, stage.Until()},
			firstLaunch:     stage.FirstLaunch,
			lastFinish:      stage.LastFinish,
			coreTime:        stage.CoreTime,
			openCoreTime:    stage.OpenCoreTime,
			hasRunningTasks: stage.Tally.Running > 0,
		}
		return brief, stage.Start != 0 || stage.FirstLaunch != 0 || stage.AllCoreTime() != 0
	},
}

// OperationBrief is what an overview needs of a Connect operation. The names are those of status.Operation.
type OperationBrief struct {
	timing
	commandTime int64

	CallStart int64
	Planning  int64 // the length of analysis and planning
	HeldCores float32
	Outcome   status.Outcome
	InFetch   bool
	IsFailure bool
}

// End is when the operation got its outcome, or zero while it runs.
func (b *OperationBrief) End() int64 { return b.until }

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
			HeldCores:   float32(o.Open.Cores()),
			Outcome:     o.Outcome(),
			InFetch:     o.InFetch(),
			IsFailure:   o.IsFailure(),
		}
		return brief, o.Kind == status.KindOperation
	},
}
