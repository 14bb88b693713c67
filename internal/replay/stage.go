package replay

import (
	"bytes"
	"cmp"

	"historyd/internal/event"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// listedStage finds or makes the row of a stage attempt that an event describes. The OpenStage is nil if the
// attempt has already run: unlike Spark, which would start its row afresh, we keep what it did.
func (l *Listener) listedStage(info *event.StageInfo, job *status.Job) (*status.Stage, *status.OpenStage) {
	key := kvstore.StageKey(info.ID, info.Attempt)
	stage := l.Stages.Edit(key)
	if stage == nil {
		stage = l.Stages.Put(key, l.newStage(info))
		l.app.Counts.Stages++
	} else if stage.Outcome != status.Skipped {
		return stage, l.OpenStages.Edit(key)
	}
	stage.Outcome, stage.NumTasks = status.Pending, info.NumTasks
	if job != nil {
		stage.Owner, stage.Query = job.Owner, job.Query
	}
	return stage, l.OpenStages.Put(key, new(status.OpenStage))
}

func (l *Listener) newStage(info *event.StageInfo) *status.Stage {
	stage := &status.Stage{
		StageHead: status.StageHead{ID: info.ID, Attempt: info.Attempt, Query: status.None},
		FirstJob:  status.None, Pool: defaultPool,
		Name: l.label(info.Name), Details: l.longText(kvstore.CallSites, info.Details), ParentIDs: info.ParentIDs,
		ResourceProfile: info.ResourceProfile, TaskCores: l.taskCores(info.ResourceProfile),
		RDDIDs: make([]int64, len(info.RDDs)),
	}
	graph := status.StageGraph{RDDs: make([]status.GraphRDD, len(info.RDDs))}
	for i, rdd := range info.RDDs {
		stage.RDDIDs[i] = rdd.ID
		graph.RDDs[i] = status.GraphRDD{
			ID: rdd.ID, Name: l.label(rdd.Name), Scope: l.label(rdd.ScopeName()),
			ParentIDs: rdd.ParentIDs, Cached: status.StorageLevel(rdd.Level).Valid(),
		}
		if !bytes.HasPrefix(rdd.CallSite, []byte(`"`+status.ConnectCallSite)) {
			graph.RDDs[i].CallSite = l.label(event.Unquote(rdd.CallSite))
		}
	}
	stage.Graph = l.value(kvstore.Graphs, &graph)
	return stage
}

const defaultPool = "default"

// skipIfPending ends a stage attempt that its job did not need.
func (l *Listener) skipIfPending(key kvstore.Key) bool {
	if stage := l.Stages.Peek(key); stage == nil || stage.Outcome != status.Pending {
		return false
	}
	l.Stages.Edit(key).Outcome = status.Skipped
	l.OpenStages.Delete(key)
	return true
}

func (l *Listener) stageSubmitted(e *event.StageSubmitted) {
	info := &e.Stage
	stage, open := l.listedStage(info, nil)
	if open == nil || stage.Outcome != status.Pending {
		l.stray()
		return
	}
	stage.Outcome, stage.Description = status.Running, l.optionalLabel(e.Properties.Description)
	if e.Properties.Pool != "" {
		stage.Pool = e.Properties.Pool
	}
	l.updateStage(stage, &info.StageState)

	open.Jobs = nil
	waiting := cmp.Or(l.StageJobs.Peek(kvstore.ID(info.ID)), new(status.Numbers))
	for _, id := range waiting.Values {
		job := l.Jobs.Edit(kvstore.ID(id))
		if job == nil {
			continue
		}
		if len(open.Jobs) == 0 { // of the jobs that wait for a shared stage, the first one pays for it
			stage.Owner, stage.Query, stage.FirstJob = job.Owner, job.Query, id
		}
		open.Jobs, stage.JobIDs = append(open.Jobs, id), addOnce(stage.JobIDs, id)
		job.SucceededStages = without(job.SucceededStages, info.ID)
		job.ActiveStages++
		l.queryStageSubmitted(job, stage)
	}
	for i := range info.RDDs {
		l.trackRDD(&info.RDDs[i])
	}
}

func (l *Listener) updateStage(stage *status.Stage, state *event.StageState) {
	stage.NumTasks, stage.ShufflePush, stage.ShuffleMergers = state.NumTasks, state.ShufflePush, state.ShuffleMergers
	stage.Accumulators = l.accumulators(state.Accumulators())
	if state.Submitted != 0 {
		stage.Start = l.saw(state.Submitted)
	}
	if state.Completed != 0 {
		stage.End = l.saw(state.Completed)
	}
}

func (l *Listener) stageCompleted(e *event.StageCompleted) {
	key := kvstore.StageKey(e.Stage.ID, e.Stage.Attempt)
	stage, open := l.Stages.Edit(key), l.OpenStages.Edit(key)
	if stage == nil || open == nil {
		return // Spark itself can end an attempt twice
	}
	wasRunning, hadEnded := stage.Outcome == status.Running, ended(stage)
	l.updateStage(stage, &e.Stage)
	stage.LastSeen = 0
	switch {
	case e.Stage.FailureReason != nil:
		stage.Outcome, stage.Error = status.Failed, l.text(kvstore.Errors, *e.Stage.FailureReason)
		if !hadEnded {
			l.stageFailed(stage, open)
		}
	case e.Stage.Submitted != 0:
		stage.Outcome = status.Succeeded
		// Only a later attempt can succeed on the work of others, so the end of some task was dropped.
		if stage.Attempt == 0 && !hadEnded && stage.Done < stage.NumTasks {
			l.stray()
		}
	default:
		stage.Outcome = status.Skipped
	}
	for _, id := range open.Jobs {
		job := l.Jobs.Edit(kvstore.ID(id))
		if job == nil || hadEnded {
			continue
		}
		switch stage.Outcome {
		case status.Succeeded:
			job.SucceededStages = addOnce(job.SucceededStages, stage.ID)
		case status.Skipped:
			job.SkippedStages = addOnce(job.SkippedStages, stage.ID)
			job.SkippedTasks += stage.NumTasks
		default:
			job.FailedStages++
		}
		if wasRunning {
			lower(&job.ActiveStages, 1)
		}
	}
	for _, id := range open.Excluded {
		if executor := l.liveExecutor(id); executor != nil {
			executor.ExcludedStages = without(executor.ExcludedStages, stage.ID)
		}
	}
	if stage.Tasks.Active == 0 {
		l.OpenStages.Delete(key)
	}
}

func ended(stage *status.Stage) bool {
	return stage.Outcome == status.Succeeded || stage.Outcome == status.Failed
}

// share is an executor's part in a stage attempt.
func (l *Listener) share(stage kvstore.Key, executor string) *status.StageExecutor {
	share := l.StageExecutors.Ensure(kvstore.ShareKey(stage, executor))
	share.Executor = executor
	return share
}
