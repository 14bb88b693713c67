package replay

import (
	"cmp"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// reviewOpenTasks takes the tasks without an end out of the rows that count them, and counts them afresh.
// Those that are filed as lost stay counted.
func (l *Listener) reviewOpenTasks() {
	ids := l.Progress.OpenTasks
	keys := l.RunningTasks.Touched()
	if l.lostTasksAffected() {
		l.unfileLostTasks()
		keys = l.RunningTasks.Keys()
	}
	for _, key := range keys {
		ids = append(ids, key.A)
	}
	slices.Sort(ids)
	for _, owner := range l.Progress.TaskOwners {
		l.uncountOpenTasks(owner)
	}

	var tasks []*status.Task
	for _, id := range slices.Compact(ids) {
		task := l.RunningTasks.Peek(kvstore.ID(id))
		if task != nil {
			l.reviewTask(task)
			tasks = append(tasks, task)
		}
	}

	l.Progress.OpenTasks = nil
	l.Progress.TaskOwners = nil
	known := map[status.TaskOwner]bool{}
	for _, task := range l.fileLostTasks(tasks) {
		l.Progress.OpenTasks = append(l.Progress.OpenTasks, task.Get(status.TaskID))
		owner := status.TaskOwner{
			Stage:    status.StageID{ID: task.Stage, Attempt: task.StageAttempt},
			Executor: task.Place.Executor,
		}
		if !known[owner] {
			known[owner] = true
			l.Progress.TaskOwners = append(l.Progress.TaskOwners, owner)
		}
	}
}

func stageKeyOf(task *status.Task) kvstore.Key {
	return kvstore.StageKey(task.Stage, task.StageAttempt)
}

// reviewTask counts a task without an end for all that it is part of.
func (l *Listener) reviewTask(task *status.Task) {
	stage := l.Stages.Edit(stageKeyOf(task))
	executor := l.Executors.Edit(kvstore.Named(task.Place.Executor))
	seen := l.taskLastSeen(task, stage, executor)
	if seen != task.LastSeen {
		l.RunningTasks.Edit(kvstore.ID(task.Get(status.TaskID))).LastSeen = seen
	}
	if executor != nil {
		executor.Tally.Count(task)
	}
	if stage != nil {
		l.countOpenTask(task, stage)
	}
}

func (l *Listener) taskLastSeen(task *status.Task, stage *status.Stage, executor *status.Executor) int64 {
	launch := task.Get(status.TaskLaunch)
	var stageEnd int64
	if stage != nil {
		stageEnd = stage.Until()
	}
	seen := l.lastSeen(stageEnd, launch)
	if stageEnd != 0 && endsItsTasks(stage) {
		seen = max(launch, stageEnd)
	}
	if executor != nil && executor.Removed != 0 && (seen == 0 || executor.Removed < seen) {
		seen = max(launch, executor.Removed)
	}
	return seen
}

// endsItsTasks reports a stage whose tasks get no time of grace.
func endsItsTasks(stage *status.Stage) bool {
	return stage.State() == status.Succeeded || stage.State() == status.NoEnd
}

// jobsCounting are those that a stage's tasks count for.
func (l *Listener) jobsCounting(stage *status.Stage) []int64 {
	open := l.OpenStages.Peek(kvstore.StageKey(stage.ID, stage.Attempt))
	if open == nil {
		return nil
	}
	return open.Jobs
}

func (l *Listener) countOpenTask(task *status.Task, stage *status.Stage) {
	launch, duration := task.Get(status.TaskLaunch), task.Duration(l.app.Now())
	coreTime := status.CoreTime(duration, stage.TaskCores)
	stage.Tally.Count(task)
	stage.OpenCoreTime += coreTime
	for _, id := range l.jobsCounting(stage) {
		if job := l.Jobs.Edit(kvstore.ID(id)); job != nil {
			job.Tally.Count(task)
		}
	}
	if job := l.Jobs.Edit(kvstore.ID(stage.FirstJob)); job != nil {
		job.OpenCoreTime += coreTime
	}
	work := l.openWorkOf(stage.Owner)
	*work = cmp.Or(*work, new(status.OpenWork))
	(*work).Usage.AddTask(launch, launch+duration, stage.TaskCores, new(status.Metrics))
	if task.State() == status.Running {
		(*work).HeldCores += stage.TaskCores
	}
}

// openWorkOf is the field that has an owner's open tasks.
func (l *Listener) openWorkOf(owner status.Owner) **status.OpenWork {
	if operation := l.operationOf(owner); operation != nil {
		return &operation.Open
	}
	return &l.app.Open
}

func (l *Listener) uncountOpenTasks(owner status.TaskOwner) {
	l.resetOpenWork(0)
	l.resetExecutor(kvstore.Named(owner.Executor))
	key := kvstore.StageKey(owner.Stage.ID, owner.Stage.Attempt)
	stage := l.Stages.Peek(key)
	if stage == nil {
		return
	}
	l.resetStage(key)
	for _, id := range stage.JobIDs {
		l.resetJob(kvstore.ID(id))
	}
	l.resetOpenWork(stage.Owner.Operation)
}

// Each reset leaves a row with no open tasks but those that are filed as lost.

func (l *Listener) resetExecutor(key kvstore.Key) {
	executor := l.Executors.Edit(key)
	if executor != nil {
		executor.Tally.Running = 0
		executor.Tally.NoEnd = l.lostIn(key, lostOfExecutor).Count
	}
}

func (l *Listener) resetStage(key kvstore.Key) {
	stage, lost := l.Stages.Edit(key), l.lostIn(key, lostOfStage)
	if stage != nil {
		stage.Tally.Running = 0
		stage.Tally.NoEnd = lost.Count
		stage.OpenCoreTime = lost.CoreTime
	}
}

func (l *Listener) resetJob(key kvstore.Key) {
	job, lost := l.Jobs.Edit(key), l.lostIn(key, lostOfJob)
	if job != nil {
		job.Tally.Running = 0
		job.Tally.NoEnd = lost.Count
		job.OpenCoreTime = lost.CoreTime
	}
}

// resetOpenWork takes operation zero for the application's other work.
func (l *Listener) resetOpenWork(operation int64) {
	if l.operationOf(status.Owner{Operation: operation}) == nil {
		operation = 0
	}
	work := l.openWorkOf(status.Owner{Operation: operation})
	*work = nil
	usage := l.lostIn(kvstore.ID(operation), lostOfOperation).Usage
	if usage.Tasks > 0 {
		usage.Profile.Busy = slices.Clone(usage.Profile.Busy)
		*work = &status.OpenWork{Usage: usage}
	}
}
