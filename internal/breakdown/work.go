package breakdown

import (
	"cmp"
	"fmt"
	"slices"

	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// work is what a breakdown is made from.
type work struct {
	view *kvstore.View
	// windows are the time to account for. A spark.sql() call has two.
	windows []status.Span
	stages  []*kvstore.StageBrief
	queries []*kvstore.QueryBrief
	marks   [numLayers]marks
	// unmarked is the kind of the time about which the log says nothing.
	unmarked Kind
	// hasAllStages is true if no other work can have held cores.
	hasAllStages bool
}

// span runs to the log's last event for work that has not ended. What has happened since, the log does not tell.
func (w *work) span(start, end int64) status.Span {
	return status.Span{Start: start, End: start + status.Elapsed(start, end, w.view.App.Now())}
}

func memo(view *kvstore.View, key string, describe func(*work)) *Breakdown {
	return kvstore.Memo(view, "breakdown of "+key, func() (*Breakdown, int) {
		w := &work{view: view, unmarked: Driver}
		describe(w)
		found := w.breakDown()
		return found, 256*len(w.stages) + 32*len(found.Gaps)
	})
}

// OfApplication covers the application's life.
func OfApplication(view *kvstore.View) *Breakdown {
	return ofApplicationFrom(view, view.App.Start)
}

// recentWork is how many stages, or operations, OfRecentWork covers at most.
const recentWork = 3000

// OfRecentWork is OfApplication or, for a long log that still grows, covers only its latest work.
// Such a log is asked again after every append, which must not cost more the longer it gets.
func OfRecentWork(view *kvstore.View) *Breakdown {
	from := view.App.Start
	if !view.App.Ended() {
		from = max(from, view.StartOfLatest(recentWork))
	}
	return ofApplicationFrom(view, from)
}

func ofApplicationFrom(view *kvstore.View, from int64) *Breakdown {
	return memo(view, fmt.Sprint("application from ", from), func(w *work) {
		w.windows = []status.Span{w.span(from, view.App.End)}
		isLateEnough := func(end int64) bool { return end == 0 || end >= from }
		for stage := range view.StageBriefs {
			if isLateEnough(stage.End()) {
				w.stages = append(w.stages, stage)
			}
		}
		for query := range view.QueryBriefs {
			if isLateEnough(query.End()) {
				w.queries = append(w.queries, query)
			}
		}
		w.hasAllStages = view.Whole()
		for _, stream := range view.Streams() {
			w.mark(betweenBatches, w.span(stream.Start, stream.End))
		}
		if view.App.Connect == nil {
			w.markStart()
			return
		}
		w.unmarked = Idle
		for _, operation := range view.OperationBriefs {
			if !isLateEnough(operation.End()) {
				continue
			}
			whole := w.span(operation.Start(), operation.End())
			w.mark(inOperation, whole)
			w.mark(planningOperation, status.Span{Start: whole.Start, End: whole.Start + operation.Planning})
			if operation.Transfer != 0 {
				w.mark(transferring, status.Span{Start: operation.Transfer, End: whole.End})
			}
		}
	})
}

// markStart takes the time before the first executor for a wait, up to the first work.
// On most clusters, Spark holds the program back until executors have come.
func (w *work) markStart() {
	capacity := w.view.Capacity()
	if len(capacity) == 0 {
		return
	}
	end := slices.MinFunc(capacity, func(a, b kvstore.HeldCores) int { return cmp.Compare(a.Start, b.Start) }).Start
	if len(w.queries) > 0 {
		end = min(end, w.queries[0].Start())
	}
	w.mark(starting, status.Span{Start: w.view.App.Start, End: end})
}

// OfCall covers the call's own duration. The later batches of a stream that it started are no part of that.
func OfCall(view *kvstore.View, call insight.Call) *Breakdown {
	return memo(view, fmt.Sprint("call ", call.Number), func(w *work) {
		if call.Command != nil {
			w.windows = []status.Span{{Start: call.Command.Started, End: call.Command.Started + call.CommandTime}}
		}
		last := w.span(call.Started, call.End())
		w.windows = append(w.windows, last)
		layers := [status.NumPhases]layer{planningOperation, planningOperation, inOperation, transferring}
		for _, phase := range call.Timeline(view.App.Now()) {
			w.mark(layers[phase.Phase], phase.Span)
		}
		for _, id := range call.QueryIDs(view) {
			query := view.Query(id)
			if query == nil || query.Start > last.End {
				break
			}
			w.queries = append(w.queries, new(kvstore.BriefOfQuery(&query.QueryHead)))
		}
		for _, id := range call.JobIDs(view) {
			job := view.Job(id)
			if job == nil || job.Start > last.End {
				break
			}
			w.addStagesOf(job)
		}
	})
}

// OfQuery covers a SQL execution, with the queries inside it.
func OfQuery(view *kvstore.View, query *status.Query) *Breakdown {
	return memo(view, fmt.Sprint("query ", query.ID), func(w *work) {
		w.windows = []status.Span{w.span(query.Start, query.Until())}
		for _, each := range append([]*status.Query{query}, view.QueriesWithin(query)...) {
			brief := kvstore.BriefOfQuery(&each.QueryHead)
			brief.Root = query.ID
			w.queries = append(w.queries, &brief)
			for _, id := range each.JobIDs() {
				if job := view.Job(id); job != nil {
					w.addStagesOf(job)
				}
			}
		}
	})
}

// OfJob covers a job that is no part of a query.
func OfJob(view *kvstore.View, job *status.Job) *Breakdown {
	return memo(view, fmt.Sprint("job ", job.ID), func(w *work) {
		w.windows = []status.Span{w.span(job.Start, job.Until())}
		w.addStagesOf(job)
	})
}

// addStagesOf also takes a stage that another job started, since this one had to wait for it too.
func (w *work) addStagesOf(job *status.Job) {
	for _, stage := range w.view.StageAttempts(job.StageIDs...) {
		if stage.Start != 0 && (stage.Until() == 0 || stage.Until() >= job.Start) {
			w.stages = append(w.stages, new(kvstore.BriefOfStage(&stage.StageHead)))
		}
	}
}
