package replay

import (
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// A task whose end was lost would be counted again at every commit. So once time can no longer change it, it is
// filed: what it adds to each row is summed in LostTasks, and it is left out of reviews. If an event then touches
// its stage, or its executor comes or goes, all filed tasks are reviewed again. Readers cannot tell the difference.

// unfiledTasks is how many of the newest lost tasks stay under review, since those are the ones whose ends may come.
const unfiledTasks = 32

// The key of a LostTasks is that of the row that it adds to, with one of these.
const (
	lostOfStage = iota
	lostOfJob
	lostOfExecutor
	lostOfOperation
)

func (l *Listener) lostIn(key kvstore.Key, kind int64) status.LostTasks {
	lost := l.LostTasks.Peek(key.Child(kind))
	if lost == nil {
		return status.LostTasks{}
	}
	return *lost
}

// fileLostTasks takes tasks that have just been reviewed, oldest first, and returns those that it did not file.
func (l *Listener) fileLostTasks(tasks []*status.Task) (unfiled []*status.Task) {
	lost := 0
	for _, task := range slices.Backward(tasks) {
		isLost := l.isLost(task)
		if isLost {
			lost++
		}
		if isLost && lost > unfiledTasks {
			l.fileLostTask(task)
		} else {
			unfiled = append(unfiled, task)
		}
	}
	return unfiled
}

func (l *Listener) isLost(task *status.Task) bool {
	stage := l.Stages.Peek(stageKeyOf(task))
	if task.State() != status.NoEnd || stage == nil || stage.Until() == 0 {
		return false
	}
	// An operation whose start is still to come does not know its session yet.
	operation := l.Operations.Peek(kvstore.ID(stage.Owner.Operation))
	if operation != nil && operation.Session == 0 {
		return false
	}
	return endsItsTasks(stage) || l.app.Now()-max(stage.Until(), task.Get(status.TaskLaunch)) > endGrace
}

func (l *Listener) fileLostTask(task *status.Task) {
	stage := l.Stages.Peek(stageKeyOf(task))
	launch, duration := task.Get(status.TaskLaunch), task.Duration(l.app.Now())
	coreTime := status.CoreTime(duration, stage.TaskCores)

	ofStage := l.LostTasks.Ensure(stageKeyOf(task).Child(lostOfStage))
	ofStage.Count++
	ofStage.CoreTime += coreTime
	for _, id := range l.jobsCounting(stage) {
		l.LostTasks.Ensure(kvstore.ID(id).Child(lostOfJob)).Count++
	}
	l.LostTasks.Ensure(kvstore.ID(stage.FirstJob).Child(lostOfJob)).CoreTime += coreTime

	executorKey := kvstore.Named(task.Place.Executor)
	ofExecutor := l.LostTasks.Ensure(executorKey.Child(lostOfExecutor))
	ofExecutor.Count++
	executor := l.Executors.Peek(executorKey)
	if executor != nil {
		ofExecutor.Added, ofExecutor.Removed = executor.Added, executor.Removed
	}

	number, session, user := int64(0), int64(status.None), ""
	operation := l.operationOf(stage.Owner)
	if operation != nil {
		number, session, user = operation.Number, operation.Session, operation.User
	}
	ofOperation := l.LostTasks.Ensure(kvstore.ID(number).Child(lostOfOperation))
	ofOperation.Usage.AddTask(launch, launch+duration, stage.TaskCores, new(status.Metrics))
	finish := launch + duration
	status.BookTask(launch, finish, stage.TaskCores, new(status.Metrics), func(start int64) *status.HourOfWork {
		key := status.HourKey{Session: session, Start: start}
		hour := l.LostHours.Ensure(kvstore.HourKey(key))
		hour.Key, hour.User = key, user
		return hour
	})
}

// touchStageOf makes sure that a change to a task is noticed, even if the task is filed.
func (l *Listener) touchStageOf(task *status.Task) {
	if task.LastSeen != 0 {
		l.Stages.Edit(stageKeyOf(task))
	}
}

func (l *Listener) lostTasksAffected() bool {
	for _, key := range l.Stages.Touched() {
		if l.lostIn(key, lostOfStage).Count > 0 {
			return true
		}
	}
	for _, key := range l.Executors.Touched() {
		executor, lost := l.Executors.Peek(key), l.lostIn(key, lostOfExecutor)
		if lost.Count > 0 && (executor.Added != lost.Added || executor.Removed != lost.Removed) {
			return true
		}
	}
	return false
}

// unfileLostTasks takes the filed tasks out of all the rows that count them.
func (l *Listener) unfileLostTasks() {
	keys := l.LostTasks.Keys()
	for _, key := range keys {
		l.LostTasks.Delete(key)
	}
	for _, key := range keys {
		row := key.Child(0)
		switch key.C {
		case lostOfStage:
			l.resetStage(row)
		case lostOfJob:
			l.resetJob(row)
		case lostOfExecutor:
			l.resetExecutor(row)
		case lostOfOperation:
			l.resetOpenWork(row.A)
		}
	}
	for _, key := range l.LostHours.Keys() {
		l.LostHours.Delete(key)
	}
}
