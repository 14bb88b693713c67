package insight

import (
	"cmp"
	"slices"
	"strconv"

	"historyd/internal/cause"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Explanation is why some work failed, from its error down to the root. Only what the log tells is set.
type Explanation struct {
	cause.Cause
	Message string // the whole error
	Trace   string // the fatal task's error, or else the fullest that the driver logged

	SQL      string        // the piece that the error points at
	Source   status.Source // the user's line that raised it
	CallSite string        // the user's line that ran the work
	// CallSiteIsNear marks the line of a Connect request, which is one that built its last step, and not its action.
	CallSiteIsNear bool

	Job   *status.Job
	Stage *status.Stage
	Task  *status.Task

	Chain  []Step // what lies behind the error, outermost first
	Advice string

	Others       []OtherFailure // the most common first
	CanceledJobs int
}

// OtherFailure is tasks of the same work that failed for another reason than the one that ended it.
type OtherFailure struct {
	*TaskFailure
	Stage *status.Stage
}

// failedWork is what Explanation is made from.
type failedWork struct {
	message, trace status.Blob
	callSite       string
	isRequest      bool
	callStack      status.Blob
	culprit        *status.Culprit
	end            int64
	jobs           []*status.Job
	stages         []*status.Stage // beyond those of jobs
}

// ExplainRecord explains an operation, or the record of any other failure.
func ExplainRecord(view *kvstore.View, record *status.Operation) *Explanation {
	work := failedWork{message: record.Error, callSite: record.CallSite, culprit: record.Culprit, end: record.Failed}
	id, _ := strconv.ParseInt(record.ID, 10, 64)
	switch record.Kind {
	case status.KindOperation:
		call := CallOf(view, record)
		work.isRequest = true
		work.jobs = LookUp(call.JobIDs(view), view.Job)
		for _, query := range LookUp(call.QueryIDs(view), view.Query) {
			if !query.Canceled {
				work.trace = cmp.Or(work.trace, query.Error)
			}
		}
	case status.KindQuery:
		if query := view.Query(id); query != nil {
			work.callStack, work.jobs = query.Details, jobsWithin(view, query)
		}
	case status.KindJob:
		if job := view.Job(id); job != nil {
			return ExplainJob(view, job)
		}
	}
	return explain(view, work)
}

// ExplainQuery explains a query that failed.
func ExplainQuery(view *kvstore.View, query *status.Query) *Explanation {
	work := failedWork{
		message:   query.Error,
		callSite:  query.CallSite,
		callStack: query.Details,
		culprit:   query.Culprit,
		end:       query.Until(),
		jobs:      jobsWithin(view, query),
	}
	if operation := view.Operation(query.Owner.Operation); operation != nil {
		work.callSite, work.isRequest = operation.CallSite, true
	}
	if query.Culprit != nil && (query.Error == 0 || query.Canceled) {
		work.message = cmp.Or(view.Job(query.Culprit.Job), new(status.Job)).Error
	}
	return explain(view, work)
}

// jobsWithin are those of a query and of the queries inside it.
func jobsWithin(view *kvstore.View, root *status.Query) []*status.Job {
	ids := root.JobIDs()
	for _, query := range view.QueriesWithin(root) {
		ids = append(ids, query.JobIDs()...)
	}
	return LookUp(ids, view.Job)
}

// ExplainJob explains a job that failed.
func ExplainJob(view *kvstore.View, job *status.Job) *Explanation {
	return explain(view, failedWork{
		message: job.Error, callStack: job.CallStack, culprit: job.Culprit, end: job.End, jobs: []*status.Job{job},
	})
}

// ExplainStage explains a stage attempt that failed.
func ExplainStage(view *kvstore.View, stage *status.Stage) *Explanation {
	return explain(view, failedWork{
		message: stage.Reason(), callStack: stage.Details, culprit: stage.Culprit, end: stage.End,
		stages: []*status.Stage{stage},
	})
}

// ExplainTask explains a task that failed.
func ExplainTask(view *kvstore.View, stage *status.Stage, task *status.Task) *Explanation {
	return explain(view, failedWork{
		message:   task.Error(),
		callStack: stage.Details,
		culprit: &status.Culprit{
			Job: status.None, Stage: stage.ID, StageAttempt: stage.Attempt, Task: task.Get(status.TaskID),
		},
	})
}

func explain(view *kvstore.View, work failedWork) *Explanation {
	culprit := cmp.Or(work.culprit, &status.Culprit{Job: status.None, Stage: status.None, Task: status.None})
	e := &Explanation{
		Message:  view.Text(work.message),
		Trace:    view.Text(work.trace),
		CallSite: cmp.Or(work.callSite, culprit.CallSite),
		Job:      view.Job(culprit.Job),
		Stage:    view.Stage(culprit.Stage, culprit.StageAttempt),
	}
	e.Cause, e.SQL = cause.Of(e.Message), cause.SQLContext(e.Message)
	if e.Job != nil && cause.IsPartial(e.Message) {
		e.Cause = cause.Of(view.Text(e.Job.Error))
	}
	e.CallSiteIsNear = work.isRequest && work.callSite != ""
	e.Source = culprit.Source
	if e.Source.Place == "" {
		e.Source = status.Source(cause.SourceOf(e.Message, view.Text(work.callStack)))
	}
	if e.Stage != nil && culprit.Task != status.None {
		e.Task = TaskOf(view, e.Stage, culprit.Task)
	}
	if e.Task != nil && e.Task.Error() != 0 {
		e.Trace = view.Text(e.Task.Error())
	}
	e.followChain(view, work.end)
	e.listOthers(view, work)
	return e
}

func (e *Explanation) listOthers(view *kvstore.View, work failedWork) {
	var ids []int64
	for _, job := range work.jobs {
		if job.State() == status.Canceled {
			e.CanceledJobs++
		}
		if job.Tally.Failed > 0 {
			ids = append(ids, slices.DeleteFunc(slices.Clone(job.StageIDs), job.Skipped)...)
		}
	}
	slices.Sort(ids)
	for _, stage := range append(view.StageAttempts(slices.Compact(ids)...), work.stages...) {
		for _, failure := range TaskFailures(view, stage) {
			isFatal := e.Task != nil && failure.Example.Get(status.TaskID) == e.Task.Get(status.TaskID)
			if failure.Outcome == status.Failed && !isFatal {
				e.Others = append(e.Others, OtherFailure{failure, stage})
			}
		}
	}
	slices.SortStableFunc(e.Others, func(a, b OtherFailure) int { return cmp.Compare(b.Count, a.Count) })
}
