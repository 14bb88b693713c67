package replay

import (
	"cmp"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// A log that has lost many ends has much open work, and little of it changes. So a commit reviews only the work
// that was touched, whose time of grace is over, or whose last review went by a row that has changed since.

func compareWork(a, b status.Work) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Attempt, b.Attempt))
}

func workWith(kind status.WorkKind, keys []kvstore.Key) []status.Work {
	work := make([]status.Work, len(keys))
	for i, key := range keys {
		work[i] = status.Work{Kind: kind, ID: key.A, Attempt: key.B}
	}
	return work
}

func (l *Listener) allOpenWork() []status.Work {
	return slices.Concat(
		workWith(status.QueryWork, l.OpenQueries.Keys()),
		workWith(status.JobWork, l.OpenJobs.Keys()),
		workWith(status.StageWork, l.OpenStages.Keys()),
	)
}

func (l *Listener) touchedWork() []status.Work {
	return slices.Concat(
		workWith(status.QueryWork, l.Queries.Touched()),
		workWith(status.JobWork, l.Jobs.Touched()),
		workWith(status.StageWork, l.Stages.Touched()),
	)
}

// reviewAfter has some work reviewed again once the log has passed a time.
func (l *Listener) reviewAfter(time int64, work status.Work) {
	const kindBits = 2
	l.Deadlines.Put(kvstore.Key{A: time, B: work.ID, C: work.Attempt<<kindBits | int64(work.Kind)}, &work)
}

func (l *Listener) takeOverdueWork() (overdue []status.Work) {
	for _, key := range l.Deadlines.KeysBefore(l.app.Now()) {
		overdue = append(overdue, *l.Deadlines.Delete(key))
	}
	return overdue
}

// watched is a table whose rows the review of other work goes by.
type watched struct {
	watches *kvstore.Rows[status.Watch]
	touched func() []kvstore.Key
	// figures are all that a review may read of a row, which may be absent.
	figures func(kvstore.Key) [3]int64
}

func (l *Listener) watchedOperations() watched {
	return watched{l.OperationWatches, l.Operations.Touched, func(key kvstore.Key) [3]int64 {
		return [3]int64{l.operationEnd(key.A)}
	}}
}

func (l *Listener) watchedQueries() watched {
	return watched{l.QueryWatches, l.Queries.Touched, func(key kvstore.Key) [3]int64 {
		query := l.Queries.Peek(key)
		if query == nil {
			return [3]int64{}
		}
		return [3]int64{query.Start, query.End, query.Until()}
	}}
}

func (l *Listener) watchedJobs() watched {
	return watched{l.JobWatches, l.Jobs.Touched, func(key kvstore.Key) [3]int64 {
		job := l.Jobs.Peek(key)
		if job == nil {
			return [3]int64{}
		}
		return [3]int64{max(job.Start, job.LastActive, job.End), job.LastActive, job.Until()}
	}}
}

// watch has some work reviewed again when the row with an id changes.
func (w watched) watch(id int64, work status.Work) {
	key := kvstore.ID(id)
	watch := w.watches.Peek(key)
	if watch == nil {
		watch = w.watches.Put(key, &status.Watch{Seen: w.figures(key)})
	}
	at, known := slices.BinarySearchFunc(watch.Watchers, work, compareWork)
	if !known {
		w.watches.Edit(key).Watchers = slices.Insert(watch.Watchers, at, work)
	}
}

// takeAffectedWork is the watchers of the rows that have changed. Their review has them watch again.
func (l *Listener) takeAffectedWork() (affected []status.Work) {
	for _, table := range []watched{l.watchedOperations(), l.watchedQueries(), l.watchedJobs()} {
		for _, key := range table.touched() {
			watch := table.watches.Peek(key)
			if watch != nil && watch.Seen != table.figures(key) {
				affected = append(affected, watch.Watchers...)
				table.watches.Delete(key)
			}
		}
	}
	return affected
}
