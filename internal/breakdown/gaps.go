package breakdown

import (
	"cmp"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// layer is something that was going on. Where several were, the first in this list explains the time.
type layer uint8

const (
	runningTasks layer = iota
	awaitingFirstTask
	planningQuery
	betweenJobs
	transferring
	endingQuery
	planningOperation
	inOperation
	starting
	betweenBatches
	numLayers
)

var kindOfLayer = [numLayers]Kind{
	planningQuery:     Planning,
	betweenJobs:       Driver,
	transferring:      Transfer,
	endingQuery:       AfterLastTask,
	planningOperation: Planning,
	inOperation:       Driver,
	starting:          WaitingForExecutors,
	betweenBatches:    Idle,
}

// mark is where a layer begins, or ends.
type mark struct {
	time   int64
	layer  layer
	change int8
}

func (w *work) mark(layer layer, span status.Span) {
	if span.End > span.Start {
		w.marks = append(w.marks, mark{span.Start, layer, 1}, mark{span.End, layer, -1})
	}
}

// markQueries divides each outermost query at its first stage and at its last task.
func (w *work) markQueries(runs []run) {
	roots := make(map[int64]int64, len(w.queries))
	for _, query := range w.queries {
		roots[query.ID] = query.Root
	}
	busy := make(map[int64]status.Span, len(w.queries))
	for _, each := range runs {
		root, isKnown := roots[each.stage.Query]
		if isKnown {
			start := each.stage.Start()
			busy[root] = status.Span{Start: min(start, cmp.Or(busy[root].Start, start)), End: max(busy[root].End, each.End)}
		}
	}
	for _, query := range w.queries {
		if query.Root != query.ID {
			continue
		}
		whole := w.span(query.Start(), query.End())
		stages, ranStages := busy[query.ID]
		if !ranStages {
			w.mark(betweenJobs, whole) // It is a command that the driver runs by itself.
			continue
		}
		if query.End() == 0 {
			stages.End = whole.End // More jobs may come.
		}
		w.mark(planningQuery, overlap(whole, status.Span{Start: whole.Start, End: stages.Start}))
		w.mark(betweenJobs, overlap(whole, stages))
		w.mark(endingQuery, overlap(whole, status.Span{Start: stages.End, End: whole.End}))
	}
}

// gaps names all the time in the windows in which no task ran.
func (w *work) gaps(capacity *rate) (gaps []Gap) {
	slices.SortFunc(w.marks, func(a, b mark) int { return cmp.Compare(a.time, b.time) })
	var open [numLayers]int
	next := 0
	for _, window := range w.windows {
		for at := window.Start; at < window.End; {
			for ; next < len(w.marks) && w.marks[next].time <= at; next++ {
				open[w.marks[next].layer] += int(w.marks[next].change)
			}
			span := status.Span{Start: at, End: window.End}
			if next < len(w.marks) {
				span.End = min(span.End, w.marks[next].time)
			}
			at = span.End
			switch top := slices.IndexFunc(open[:], func(count int) bool { return count > 0 }); {
			case top < 0:
				gaps = addGap(gaps, Gap{Span: span, Kind: w.unmarked, IsOutsideWork: true})
			case layer(top) == awaitingFirstTask:
				gaps = w.addWait(gaps, span, capacity)
			case layer(top) != runningTasks:
				gaps = addGap(gaps, Gap{Span: span, Kind: kindOfLayer[top]})
			}
		}
	}
	return gaps
}

// addWait tells what a stage that was submitted had to wait for.
func (w *work) addWait(gaps []Gap, span status.Span, capacity *rate) []Gap {
	// The driver takes up to this long to prepare a stage. An executor can be listed before it takes tasks.
	const longestPreparation = 3000
	came := min(span.End, capacity.firstAboveZero(span.Start))
	gaps = addGap(gaps, Gap{Span: status.Span{Start: span.Start, End: came}, Kind: WaitingForExecutors})
	rest := Gap{Span: status.Span{Start: came, End: span.End}, Kind: Driver}
	noneOfThem := func(kvstore.Key) bool { return false }
	switch {
	case rest.Duration() < worthALook:
	case 2*w.view.CoreTimeBetween(rest.Start, rest.End, noneOfThem) >= float64(rest.Duration()):
		rest.Kind = WaitingForCores
	case rest.Duration() > longestPreparation:
		rest.Kind = WaitingForExecutors
	}
	return addGap(gaps, rest)
}

func addGap(gaps []Gap, gap Gap) []Gap {
	if gap.End <= gap.Start {
		return gaps
	}
	if len(gaps) > 0 {
		last := &gaps[len(gaps)-1]
		if last.End == gap.Start && last.Kind == gap.Kind && last.IsOutsideWork == gap.IsOutsideWork {
			last.End = gap.End
			return gaps
		}
	}
	return append(gaps, gap)
}
