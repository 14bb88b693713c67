package replay

import (
	"slices"

	"historyd/internal/event"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

func (l *Listener) taskStart(e *event.TaskStart) {
	task := &e.Task
	id, launch := kvstore.ID(task.Figures[status.TaskID]), l.saw(task.Figures[status.TaskLaunch])
	if l.RunningTasks.Peek(id) != nil {
		l.stray()
		return
	}
	l.RunningTasks.Put(id, task)
	if executor := l.liveExecutor(task.Place.Executor); executor != nil {
		executor.Tasks.Active++
		executor.StartedTasks++
	}
	key := kvstore.StageKey(task.Stage, task.StageAttempt)
	stage := l.Stages.Edit(key)
	if stage == nil {
		return
	}
	open := l.OpenStages.Peek(key)
	if open == nil {
		return
	}
	stage.Tasks.Active++
	stage.Localities[task.Figures[status.TaskLocality]]++
	if stage.FirstLaunch == 0 || launch < stage.FirstLaunch {
		stage.FirstLaunch = launch
	}
	stage.LastLaunch = max(stage.LastLaunch, launch)
	if task.Figures[status.TaskSpeculative] != 0 {
		speculative(stage).Active++
	}
	for _, id := range open.Jobs {
		if job := l.Jobs.Edit(kvstore.ID(id)); job != nil {
			job.Tasks.Active++
			job.LastActive = max(job.LastActive, launch)
		}
	}
}

func speculative(stage *status.Stage) *status.TaskCounts {
	if stage.Speculative == nil {
		stage.Speculative = new(status.TaskCounts)
	}
	return stage.Speculative
}

func (l *Listener) taskGettingResult(e *event.TaskGettingResult) {
	if task := l.RunningTasks.Edit(kvstore.ID(e.TaskID)); task != nil {
		task.Figures[status.TaskResultFetch] = e.Time
		l.touchStageOf(task)
	}
}

// taskEnding is a TaskEnd with what the listener has worked out about it.
type taskEnding struct {
	*event.TaskEnd
	started        bool // its start was seen, and no earlier end
	launch, finish int64
	duration       int64
	sample         [status.NumPeaks]int64
}

// count moves the counters that stages, jobs and executors all have.
func (e *taskEnding) count(counts *status.TaskCounts) {
	counts.Ended(e.Counted)
	if !e.Resubmitted {
		lower(&counts.Active, 1)
	}
}

// tally counts the end as the list of tasks shows it.
func (e *taskEnding) tally(tally *status.TaskTally) {
	if e.started {
		tally.Count(&e.Task)
	} else if e.Resubmitted {
		tally.Resubmitted++
	}
}

func (l *Listener) taskEnd(end *event.TaskEnd) {
	task := &end.Task
	e := taskEnding{TaskEnd: end, launch: task.Figures[status.TaskLaunch], duration: task.Figures[status.TaskDuration], sample: end.Peaks.Sample()}
	e.finish = l.saw(e.launch + e.duration)
	running := l.RunningTasks.Delete(kvstore.ID(task.Figures[status.TaskID]))
	if running != nil {
		e.started = true
		l.touchStageOf(running)
	}
	key := kvstore.StageKey(task.Stage, task.StageAttempt)
	stage := l.Stages.Edit(key)
	if !e.started && !e.Resubmitted || stage == nil {
		l.stray()
	}
	l.executorTaskEnded(&e)
	if stage == nil {
		return
	}
	e.tally(&stage.Tally)
	fresh := false
	if open := l.OpenStages.Edit(key); open != nil {
		fresh = l.stageTaskEnded(&e, key, stage, open)
	}
	if e.started {
		task.Figures[status.TaskError] = int64(l.text(kvstore.Errors, e.Error))
		task.Accumulators = l.accumulators(task.Accumulators)
		l.Chunks.Ensure(key.Child(stage.Stored/status.ChunkTasks)).Append(task, e.Updates)
		stage.Stored++
	}
	if e.started || fresh { // any other end may be a repeat
		l.charge(&e, stage)
	}
}

// stageTaskEnded reports whether the task is the first to succeed for its partition.
func (l *Listener) stageTaskEnded(e *taskEnding, key kvstore.Key, stage *status.Stage, open *status.OpenStage) (fresh bool) {
	task, index := &e.Task, e.Task.Figures[status.TaskIndex]
	share := l.share(key, task.Place.Executor)
	e.count(&stage.Tasks)
	e.count(&share.Tasks)
	e.tally(&share.Tally)
	if task.Figures[status.TaskSpeculative] != 0 {
		e.count(speculative(stage))
	}
	share.TaskTime += e.duration
	if e.started {
		stage.Metrics.Add(task.Metrics())
		share.Metrics.Add(task.Metrics())
	}
	stage.Peaks.Raise(&e.sample)
	share.Peaks.Raise(&e.sample)
	if fresh = e.Counted == status.Succeeded && open.Done.Add(index); fresh {
		stage.Done++
	}
	l.countKill(e, &stage.KillReasons)
	for _, id := range open.Jobs {
		if job := l.Jobs.Edit(kvstore.ID(id)); job != nil {
			e.count(&job.Tasks)
			l.countKill(e, &job.KillReasons)
			e.tally(&job.Tally)
			job.LastActive = max(job.LastActive, e.finish)
			if fresh {
				l.countDone(job, task)
			}
		}
	}
	if stage.Tasks.Active == 0 && ended(stage) {
		l.OpenStages.Delete(key)
	}
	return fresh
}

// countDone counts a task that succeeded, unless an earlier attempt of its stage had finished the same.
func (l *Listener) countDone(job *status.Job, task *status.Task) {
	listed := new(status.JobStage)
	if open := l.OpenJobs.Edit(kvstore.ID(job.ID)); open != nil {
		if at := slices.IndexFunc(open.Stages, func(s status.JobStage) bool { return s.ID == task.Stage }); at >= 0 {
			listed = &open.Stages[at]
		}
	}
	index := task.Get(status.TaskIndex)
	if listed.Done.Add(index) {
		job.Done++
	}
	partition, logged := task.Partition()
	if !logged {
		partition = index
	}
	if listed.Computed.Add(partition) {
		job.Computed++
		listed.NumComputed++
	}
}

func (l *Listener) countKill(e *taskEnding, reasons *map[string]int64) {
	if e.Counted != status.Killed {
		return
	}
	if *reasons == nil {
		*reasons = map[string]int64{}
	}
	(*reasons)[l.label(e.Error)]++
}

// charge books a task's use of the cluster to its stage and to whoever owns that.
func (l *Listener) charge(e *taskEnding, stage *status.Stage) {
	coreTime := status.CoreTime(e.duration, stage.TaskCores)
	stage.CoreTime += coreTime
	stage.LastFinish = max(stage.LastFinish, e.finish)
	stage.Profile.Add(e.launch, e.finish, stage.TaskCores)
	switch e.Counted {
	case status.Succeeded:
		stage.LongestTask = max(stage.LongestTask, e.duration)
	case status.Failed:
		stage.WastedTime += coreTime
	}
	if job := l.Jobs.Edit(kvstore.ID(stage.FirstJob)); job != nil {
		job.CoreTime += coreTime
	}
	usage := &l.app.Untagged
	session, user := int64(status.None), ""
	if operation := l.operationOf(stage.Owner); operation != nil {
		usage = &operation.Usage
		session, user = operation.Session, operation.User
	}
	usage.AddTask(e.launch, e.finish, stage.TaskCores, e.Task.Metrics())
	status.BookTask(e.launch, e.finish, stage.TaskCores, e.Task.Metrics(), func(start int64) *status.HourOfWork {
		key := status.HourKey{Session: session, Start: start}
		hour := l.Hours.Ensure(kvstore.HourKey(key))
		hour.Key, hour.User = key, user
		return hour
	})
}

func (l *Listener) executorTaskEnded(e *taskEnding) {
	executor := l.Executors.Edit(kvstore.Named(e.Task.Place.Executor))
	if executor == nil {
		return
	}
	e.tally(&executor.Tally)
	if executor.Removed != 0 {
		return // Spark's own totals stop at the removal
	}
	e.count(&executor.Tasks)
	executor.TaskTime += e.duration
	executor.Peaks.Raise(&e.sample)
	if metrics := e.Task.Metrics(); !e.Resubmitted {
		executor.GCTime += metrics[status.GCTime]
		executor.Input += metrics[status.InputBytes]
		executor.ShuffleRead += metrics.Get(status.ShuffleReadBytes)
		executor.ShuffleWrite += metrics[status.ShuffleWriteBytes]
	}
}
