package replay

import (
	"slices"
	"strings"

	"historyd/internal/cause"
	"historyd/internal/event"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

func (l *Listener) jobStart(e *event.JobStart) {
	key := kvstore.ID(e.ID)
	if l.Jobs.Peek(key) != nil {
		l.stray()
		return
	}
	tags := e.Properties.Tags()
	job := l.Jobs.Put(key, &status.Job{
		JobHead: status.JobHead{
			ID:      e.ID,
			Outcome: status.Running,
			Start:   l.saw(e.Time),
			Query:   e.Properties.Query(),
		},
		StageIDs:    e.StageIDs,
		Description: l.optionalLabel(e.Properties.Description), Group: l.optionalLabel(e.Properties.Group),
		Tags: kvstore.Shelve(l.Writer, kvstore.Tags, strings.Join(tags, ",")),
	})
	l.app.Counts.Jobs++
	if job.Query == status.None {
		l.workWentOn(l.streamOf(job) != nil)
	}
	for _, id := range job.StageIDs {
		waiting := l.StageJobs.Ensure(kvstore.ID(id))
		waiting.Values = addOnce(waiting.Values, e.ID)
	}
	operation := l.taggedOperation(tags)
	if operation == nil && job.Group != nil {
		operation = l.statementInGroup(*job.Group)
	}
	if operation != nil {
		if operation.Thrift {
			l.statementRanJob(operation, job)
		}
		job.Owner = ownerOf(operation)
		l.OperationJobs.Put(kvstore.Key{A: operation.Number, B: e.ID}, &status.Number{Value: e.ID})
	} else if job.Group != nil {
		job.Owner = l.streamOwner(*job.Group)
	}

	open, lastStage := l.OpenJobs.Put(key, new(status.OpenJob)), int64(-1)
	for i := range e.Stages {
		info := &e.Stages[i]
		if info.Completed == 0 {
			job.NumTasks += info.NumTasks
		}
		stage, openStage := l.listedStage(info, job)
		if info.ID > lastStage {
			lastStage, job.Name, job.CallStack = info.ID, stage.Name, stage.Details
		}
		stage.JobIDs = addOnce(stage.JobIDs, e.ID)
		if openStage != nil {
			openStage.Jobs = append(openStage.Jobs, e.ID)
		}
		open.Stages = append(open.Stages, status.JobStage{ID: info.ID, Attempt: info.Attempt, NumTasks: info.NumTasks, Reused: openStage == nil})
	}
	l.queryJobStarted(job, e.Stages)
}

func (l *Listener) jobEnd(e *event.JobEnd) {
	key := kvstore.ID(e.ID)
	open, job := l.OpenJobs.Delete(key), l.Jobs.Edit(key)
	if open == nil || job == nil {
		l.stray()
		return
	}
	for _, id := range job.StageIDs {
		waiting := l.StageJobs.Ensure(kvstore.ID(id))
		waiting.Values = without(waiting.Values, e.ID)
		if len(waiting.Values) == 0 {
			l.StageJobs.Delete(kvstore.ID(id))
		}
	}
	job.End, job.Outcome, job.LastSeen = l.saw(e.Time), status.Succeeded, 0
	for _, listed := range open.Stages {
		if listed.Reused || l.skipIfPending(kvstore.StageKey(listed.ID, listed.Attempt)) {
			job.SkippedStages = addOnce(job.SkippedStages, listed.ID)
			job.SkippedTasks += listed.NumTasks
			job.Recomputed += listed.NumComputed
		}
	}
	message := e.Result.Exception.Message
	if fatal := l.fatalError(open); fatal != 0 && cause.CanceledByShutdown(message) {
		message = l.Text(fatal)
	}
	if !e.Succeeded() {
		job.Outcome, job.Error = status.Failed, l.text(kvstore.Errors, message)
		job.Canceled = cause.IsCancellation(message)
	}
	switch state := job.State(); {
	case state == status.Failed:
		job.Culprit = l.jobCulprit(job, open)
		l.app.Counts.FailedJobs++
		l.jobFailed(job, message)
	case state == status.Succeeded && job.Query == status.None:
		l.workWentOn(l.streamOf(job) != nil)
	}
	l.queryJobEnded(job, message)
}

func addOnce[T comparable](set []T, item T) []T {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

func without[T comparable](set []T, item T) []T {
	return slices.DeleteFunc(set, func(other T) bool { return other == item })
}
