package replay

import (
	"slices"
	"strings"

	"historyd/internal/cause"
	"historyd/internal/event"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

func (l *Listener) queryStart(e *event.QueryStart) {
	key := kvstore.ID(e.ID)
	if l.Queries.Peek(key) != nil {
		l.stray()
		return
	}
	query := l.Queries.Put(key, &status.Query{
		QueryHead:   status.QueryHead{ID: e.ID, Root: e.ID, Start: l.saw(e.Time), Shape: e.Shape},
		Description: l.label(e.Description), Details: l.longText(kvstore.QueryDetails, e.Details),
	})
	if early := l.EarlyJobs.Delete(key); early != nil {
		query.Jobs = early.Jobs
	}
	l.app.Counts.Queries++
	l.OpenQueries.Put(key, &status.Number{Value: e.ID})
	l.plans[e.ID] = &e.Plan
	if e.Root != nil && *e.Root >= 0 && *e.Root != e.ID {
		query.Root = *e.Root
		if root := l.Queries.Edit(kvstore.ID(query.Root)); root != nil {
			root.Inner++
			l.app.Counts.InnerQueries++
		}
	}
	var overrides *status.Settings
	if e.Overrides != nil {
		overrides = new(l.settings(e.Overrides))
		query.Overrides = l.value(kvstore.Configs, overrides)
	}
	runID := batchRunID(e)
	query.Batch = runID != ""
	if query.Root == query.ID {
		l.workWentOn(query.Batch)
	}

	operation := l.taggedOperation(e.Tags)
	if operation == nil {
		operation = l.statementOfQuery(query, e.Group)
	}
	if operation != nil {
		l.assignQuery(query, operation, overrides)
	} else {
		query.Owner = l.streamOwner(runID)
	}
	l.noteTables(query.Owner, e.Text)
}

// assignQuery makes a query part of an operation. overrides is nil if Spark logged none.
func (l *Listener) assignQuery(query *status.Query, operation *status.Operation, overrides *status.Settings) {
	query.Owner, query.Session = ownerOf(operation), operation.Session
	query.Batch = query.Batch || operation.Role == status.RoleStream
	l.OperationQueries.Put(kvstore.Key{A: operation.Number, B: query.ID}, &status.Number{Value: query.ID})
	statementBegan(operation, query.Start)
	operation.Queries++
	if operation.Queries == 1 {
		operation.Overrides = overrides
	}
	if overrides == nil || query.Batch {
		return
	}
	if name, ok := overrides.Get("spark.app.name"); ok {
		l.nameSession(operation, name)
	}
}

// batchRunID is the run of the stream that a query is a batch of, or "". Every version of Spark states it in the description.
func batchRunID(e *event.QueryStart) string {
	_, rest, _ := strings.Cut(e.Description, "runId = ")
	const uuidLength = 36
	if len(rest) <= uuidLength || !strings.Contains(rest, "batch = ") {
		return ""
	}
	return rest[:uuidLength]
}

func (l *Listener) queryReplanned(e *event.QueryReplanned) {
	if query := l.Queries.Edit(kvstore.ID(e.ID)); query != nil {
		query.Replans++
		l.plans[e.ID] = &e.Plan
	}
}

func (l *Listener) storePlan(id int64) {
	plan, query := l.plans[id], l.Queries.Edit(kvstore.ID(id))
	delete(l.plans, id)
	if plan == nil || query == nil {
		return
	}
	query.PlanText, query.Plan = l.longText(kvstore.PlanTexts, plan.Text), l.json(kvstore.Plans, plan.Tree)
}

func (l *Listener) driverUpdates(e *event.DriverUpdates) {
	if query := l.runningQuery(e.ID); query != nil {
		for _, update := range e.Updates {
			query.Driver = append(query.Driver, status.Update{Accumulator: update[0], Value: update[1]})
		}
	}
}

// runningQuery is nil for a query that has ended, since its metrics are then final.
func (l *Listener) runningQuery(id int64) *status.Query {
	if id == status.None {
		return nil
	}
	if query := l.Queries.Edit(kvstore.ID(id)); query != nil && query.End == 0 {
		return query
	}
	return nil
}

func (l *Listener) queryEnd(e *event.QueryEnd) {
	query := l.runningQuery(e.ID)
	if query == nil {
		return // Spark logs an end without a start when a query fails early
	}
	query.End, query.LastSeen = l.saw(e.Time), 0
	l.OpenQueries.Delete(kvstore.ID(e.ID))
	l.storePlan(e.ID)
	for i := range query.Stages {
		query.Stages[i].To = l.storedTasks(query.Stages[i].ID, query.Stages[i].Attempt)
	}
	switch {
	case e.Error == nil:
	case *e.Error == "":
		query.Verdict, query.Canceled = status.Succeeded, false
		l.withdrawFailure(query.Failure)
	default:
		query.Verdict, query.Error = status.Failed, l.text(kvstore.Errors, *e.Error)
		query.Canceled = cause.IsCancellation(*e.Error)
		if query.Batch && !query.Canceled {
			query.Culprit = l.culpritIfQuoted(query.Culprit, query.Error)
		}
		if !query.Canceled {
			l.queryFailed(query, *e.Error, query.End)
		}
	}
	if query.Root == query.ID && query.State() == status.Succeeded {
		l.workWentOn(query.Batch)
	}
}

func (l *Listener) storedTasks(id, attempt int64) int64 {
	if stage := l.Stages.Peek(kvstore.StageKey(id, attempt)); stage != nil {
		return stage.Stored
	}
	return 0
}

// queryOf is where a job is listed: its query, or a stand-in until that starts, since planning can run jobs.
func (l *Listener) queryOf(job *status.Job) *status.Query {
	if query := l.Queries.Edit(kvstore.ID(job.Query)); query != nil {
		return query
	}
	return l.EarlyJobs.Ensure(kvstore.ID(job.Query))
}

func (l *Listener) queryJobStarted(job *status.Job, stages []event.StageInfo) {
	if job.Query == status.None {
		return
	}
	query := l.queryOf(job)
	query.Jobs = append(query.Jobs, status.QueryJob{ID: job.ID, Outcome: status.Running})
	if query.Start == 0 || query.End != 0 {
		return
	}
	for i := range stages {
		// As in Spark, a job that lists a stage again starts its metrics afresh.
		counted := status.QueryStage{ID: stages[i].ID, NumTasks: stages[i].NumTasks, From: l.storedTasks(stages[i].ID, 0)}
		if known := queryStage(query, counted.ID); known != nil {
			*known = counted
		} else {
			query.Stages = append(query.Stages, counted)
		}
	}
}

func queryStage(query *status.Query, id int64) *status.QueryStage {
	if at := slices.IndexFunc(query.Stages, func(s status.QueryStage) bool { return s.ID == id }); at >= 0 {
		return &query.Stages[at]
	}
	return nil
}

// queryStageSubmitted makes a stage's latest attempt the one whose metrics count.
func (l *Listener) queryStageSubmitted(job *status.Job, stage *status.Stage) {
	if query := l.runningQuery(job.Query); query != nil {
		if counted := queryStage(query, stage.ID); counted != nil && counted.Attempt != stage.Attempt {
			counted.Attempt, counted.From = stage.Attempt, 0
		}
	}
}

func (l *Listener) queryJobEnded(job *status.Job, message string) {
	if job.Query == status.None {
		return
	}
	query := l.queryOf(job)
	if at := slices.IndexFunc(query.Jobs, func(j status.QueryJob) bool { return j.ID == job.ID }); at >= 0 {
		query.Jobs[at].Outcome = job.Outcome
	}
	if query.Verdict == status.Pending {
		// Adaptive execution drops a job that it no longer needs without a reason, and goes on with the others.
		succeeded := func(j status.QueryJob) bool { return j.Outcome == status.Succeeded }
		wasDropped := job.Canceled && cause.CanceledWithoutReason(message) && slices.ContainsFunc(query.Jobs, succeeded)
		query.Canceled = job.Canceled && !wasDropped
	}
}
