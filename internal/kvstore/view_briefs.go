package kvstore

import (
	"iter"

	"historyd/internal/rank"
	"historyd/internal/status"
)

// These reads choose rows by their briefs, and decode only those.

// OperationBriefs yields the number and the brief of each Connect operation, oldest first.
func (v *View) OperationBriefs(yield func(int64, *OperationBrief) bool) {
	for key, brief := range operationBriefs.read(v).all {
		if v.seesBrief(&brief.timing) && !yield(key.A, brief) {
			return
		}
	}
}

// StageBriefs yields those of the stage attempts that began, by id.
func (v *View) StageBriefs(yield func(*StageBrief) bool) {
	for _, brief := range stageBriefs.read(v).all {
		if v.seesBrief(&brief.timing) && !yield(brief) {
			return
		}
	}
}

// QueryBriefs yields those of the SQL executions, by id.
func (v *View) QueryBriefs(yield func(*QueryBrief) bool) {
	for _, brief := range queryBriefs.read(v).all {
		if v.seesBrief(&brief.timing) && !yield(brief) {
			return
		}
	}
}

// PlainJobBriefs yields those of the jobs that are no part of a query, by id.
func (v *View) PlainJobBriefs(yield func(*JobBrief) bool) {
	for _, brief := range plainJobBriefs.read(v).all {
		if v.seesBrief(&brief.timing) && !yield(brief) {
			return
		}
	}
}

// StartOfLatest is the time from which no more than some stages, and as many operations, have begun.
// It is zero if the application has no more than that.
func (v *View) StartOfLatest(count int) int64 {
	var start int64
	if stages := stageBriefs.read(v); stages.count > count {
		start = stages.fromEnd(count).start
	}
	if operations := operationBriefs.read(v); operations.count > count {
		start = max(start, operations.fromEnd(count).start)
	}
	return start
}

// StoppedJobs are those that were canceled or have no end, by id.
func (v *View) StoppedJobs() []*status.Job {
	var keys []Key
	for key := range stoppedJobs.read(v).all {
		keys = append(keys, key)
	}
	return some(v, jobTable, keys, jobUser)
}

// LongestRunningJobs are at most limit of those that are running, the longest first.
func (v *View) LongestRunningJobs(now int64, limit int) []*status.Job {
	longest := rank.NewTop[Key](limit)
	for key, brief := range runningJobBriefs.read(v).all {
		if v.seesBrief(brief) {
			longest.Add(brief.duration(now), key)
		}
	}
	return some(v, jobTable, longest.Values(), jobUser)
}

// LongestStages are at most limit of those that started, the longest first.
func (v *View) LongestStages(now int64, limit int) []*status.Stage {
	longest := rank.NewTop[Key](limit)
	for key, brief := range stageBriefs.read(v).all {
		if brief.start != 0 && v.seesBrief(&brief.timing) {
			longest.Add(brief.duration(now), key)
		}
	}
	return some(v, stageTable, longest.Values(), stageUser)
}

// LongestQueries are at most limit, the longest first.
func (v *View) LongestQueries(now int64, limit int) []*status.Query {
	return v.longestQueries(now, limit, always)
}

// LongestOuterQueries leaves out those that ran inside another.
func (v *View) LongestOuterQueries(now int64, limit int) []*status.Query {
	return v.longestQueries(now, limit, func(brief *QueryBrief) bool { return brief.Root == brief.ID })
}

func (v *View) longestQueries(now int64, limit int, wanted func(*QueryBrief) bool) []*status.Query {
	longest := rank.NewTop[Key](limit)
	for brief := range v.QueryBriefs {
		if wanted(brief) {
			longest.Add(brief.duration(now), ID(brief.ID))
		}
	}
	return some(v, queryTable, longest.Values(), queryUser)
}

// QueriesWithin are those that a root ran, by id.
func (v *View) QueriesWithin(root *status.Query) (inner []*status.Query) {
	if root.Inner == 0 {
		return nil
	}
	// They mostly follow their root closely, and the root knows how many there are.
	const nearby = 200
	for id := root.ID + 1; id <= root.ID+root.Inner+nearby; id++ {
		if query := v.Query(id); query != nil && query.Root == root.ID {
			inner = append(inner, query)
		}
		if int64(len(inner)) >= root.Inner {
			return inner
		}
	}
	var keys []Key
	for key, brief := range queryBriefs.read(v).all {
		if brief.Root == root.ID && key.A != root.ID {
			keys = append(keys, key)
		}
	}
	return some(v, queryTable, keys, queryUser)
}

func some[T any](v *View, t table[T], keys []Key, user func(*T) string) (rows []*T) {
	for _, key := range keys {
		row := one(v, t, key, user)
		if row != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// OperationsFrom streams the Connect operations, oldest first, without the first few.
func (v *View) OperationsFrom(offset int) iter.Seq[*status.Operation] {
	return func(yield func(*status.Operation) bool) {
		from, found := keyAt(v, operationBriefs, offset, func(brief *OperationBrief) *timing { return &brief.timing })
		if !found {
			return
		}
		for record := range each(v, operationTable, walk{from: from}, operationUser) {
			if record.Kind == status.KindOperation && !yield(record) {
				return
			}
		}
	}
}

// QueriesFrom streams the SQL executions by id, without the first few.
func (v *View) QueriesFrom(offset int) iter.Seq[*status.Query] {
	from, found := keyAt(v, queryBriefs, offset, func(brief *QueryBrief) *timing { return &brief.timing })
	if !found {
		return func(func(*status.Query) bool) {}
	}
	return each(v, queryTable, walk{from: from}, queryUser)
}

// keyAt is where to start so as to pass over some of the rows in scope.
func keyAt[T, V any](v *View, briefs projection[T, V], offset int, timingOf func(*V) *timing) (Key, bool) {
	if offset == 0 {
		return Key{}, true
	}
	for key, brief := range briefs.read(v).all {
		if !v.seesBrief(timingOf(brief)) {
			continue
		}
		if offset == 0 {
			return key, true
		}
		offset--
	}
	return Key{}, false
}
