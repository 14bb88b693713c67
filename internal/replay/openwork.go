package replay

import (
	"cmp"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Spark drops events when its queue is full, and logs no end for much that is running when it stops. So each commit
// looks at the work without an end, decides whether it can still be running, and counts what it has used so far.
// All of this follows from the rows as they are, so an end that comes late after all leaves no trace of it.

// endGrace is how long work may outlast what it is part of, as a task does that is slow to notice its cancellation.
const endGrace = 10 * 60 * 1000

func (l *Listener) reviewOpenWork() {
	due := slices.Concat(l.touchedWork(), l.takeOverdueWork(), l.takeAffectedWork())
	if l.app.Ended() || l.Progress.ReviewedAsEnded {
		due = append(due, l.allOpenWork()...)
	}
	l.Progress.ReviewedAsEnded = l.app.Ended()
	for len(due) > 0 {
		slices.SortFunc(due, compareWork)
		for _, work := range slices.Compact(due) {
			switch work.Kind {
			case status.QueryWork:
				l.reviewQuery(work)
			case status.JobWork:
				l.reviewJob(work)
			case status.StageWork:
				l.reviewStage(work)
			}
		}
		due = l.takeAffectedWork()
	}
	l.reviewOpenTasks()
}

// lastSeen stands in for the end of some work, and is zero if the work may still be running.
// outerEnd is the end of what the work is part of, or zero. active is the work's own latest sign of life.
func (l *Listener) lastSeen(outerEnd, active int64) int64 {
	seen := max(outerEnd, active)
	switch {
	case outerEnd != 0 && (l.app.Ended() || l.app.Now()-seen > endGrace):
		return seen
	case l.app.Ended():
		return l.app.Now()
	default:
		return 0
	}
}

// lastSeenOf is lastSeen, and has the work reviewed again when its time of grace is over.
func (l *Listener) lastSeenOf(work status.Work, outerEnd, active int64) int64 {
	seen := l.lastSeen(outerEnd, active)
	if seen == 0 && outerEnd != 0 {
		l.reviewAfter(max(outerEnd, active)+endGrace, work)
	}
	return seen
}

// operationEnd is zero for an operation that started a stream, whose work goes on long after it.
func (l *Listener) operationEnd(number int64) int64 {
	operation := l.Operations.Peek(kvstore.ID(number))
	if operation == nil || operation.Role == status.RoleStream {
		return 0
	}
	return operation.End()
}

// watchOperationEnd is operationEnd, and has the work reviewed again when that changes.
func (l *Listener) watchOperationEnd(owner status.Owner, work status.Work) int64 {
	if owner.Operation == 0 {
		return 0
	}
	l.watchedOperations().watch(owner.Operation, work)
	return l.operationEnd(owner.Operation)
}

func (l *Listener) reviewQuery(work status.Work) {
	key := kvstore.ID(work.ID)
	query := l.Queries.Peek(key)
	if query == nil || query.End != 0 {
		return
	}
	outerEnd, active := l.watchOperationEnd(query.Owner, work), query.Start
	if query.Root != query.ID {
		l.watchedQueries().watch(query.Root, work)
		root := l.Queries.Peek(kvstore.ID(query.Root))
		if root != nil && root.End != 0 {
			outerEnd = root.End
		}
	}
	if len(query.Jobs) > 0 {
		last := query.Jobs[len(query.Jobs)-1].ID
		l.watchedJobs().watch(last, work)
		job := cmp.Or(l.Jobs.Peek(kvstore.ID(last)), new(status.Job))
		active = max(active, job.Start, job.LastActive, job.End)
	}
	seen := l.lastSeenOf(work, outerEnd, active)
	if seen != query.LastSeen {
		l.Queries.Edit(key).LastSeen = seen
	}
}

func (l *Listener) reviewJob(work status.Work) {
	key := kvstore.ID(work.ID)
	job := l.Jobs.Peek(key)
	if job == nil || job.End != 0 {
		return
	}
	var query *status.Query
	if job.Query != status.None {
		l.watchedQueries().watch(job.Query, work)
		query = l.Queries.Peek(kvstore.ID(job.Query))
	}
	var outerEnd int64
	if query != nil {
		outerEnd = query.Until()
	} else {
		outerEnd = l.watchOperationEnd(job.Owner, work)
	}
	if outerEnd < job.Start {
		outerEnd = 0 // it only carries the id of earlier work
	}
	seen := l.lastSeenOf(work, outerEnd, job.LastActive)
	if seen != job.LastSeen {
		l.Jobs.Edit(key).LastSeen = seen
	}
}

func (l *Listener) reviewStage(work status.Work) {
	key := kvstore.StageKey(work.ID, work.Attempt)
	stage := l.Stages.Peek(key)
	if stage == nil || stage.Outcome != status.Running {
		return
	}
	open := l.OpenStages.Peek(key)
	if open == nil {
		return
	}
	var outerEnd int64
	for _, id := range open.Jobs {
		l.watchedJobs().watch(id, work)
		job := cmp.Or(l.Jobs.Peek(kvstore.ID(id)), new(status.Job))
		if job.Until() == 0 {
			outerEnd = 0
			break
		}
		outerEnd = max(outerEnd, job.Until(), job.LastActive)
	}
	seen := l.lastSeenOf(work, outerEnd, max(stage.Start, stage.LastFinish))
	if seen != stage.LastSeen {
		l.Stages.Edit(key).LastSeen = seen
	}
}
