package breakdown

import (
	"cmp"
	"math"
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

// marks are the times at which a layer begins, and those at which it ends. Each list is nearly in order already.
type marks struct{ starts, ends []int64 }

// skipTo drops the marks up to a time. It returns whether the layer is open then, and the time of its next mark.
func (m *marks) skipTo(time int64) (isOpen bool, next int64) {
	next = math.MaxInt64
	for _, times := range [...]*[]int64{&m.starts, &m.ends} {
		for len(*times) > 0 && (*times)[0] <= time {
			*times = (*times)[1:]
		}
		if len(*times) > 0 {
			next = min(next, (*times)[0])
		}
	}
	return len(m.ends) > len(m.starts), next
}

func (w *work) mark(layer layer, span status.Span) {
	if span.End > span.Start {
		w.marks[layer].starts = append(w.marks[layer].starts, span.Start)
		w.marks[layer].ends = append(w.marks[layer].ends, span.End)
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
			busy[root] = status.Span{
				Start: min(start, cmp.Or(busy[root].Start, start)),
				End:   max(busy[root].End, each.End),
			}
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
	for _, each := range w.marks {
		slices.Sort(each.starts)
		slices.Sort(each.ends)
	}
	for _, window := range w.windows {
		for at := window.Start; at < window.End; {
			top, until := w.topLayerAt(at)
			span := status.Span{Start: at, End: min(until, window.End)}
			at = span.End
			switch top {
			case runningTasks:
			case awaitingFirstTask:
				gaps = w.addWait(gaps, span, capacity)
			case numLayers:
				gaps = addGap(gaps, Gap{Span: span, Kind: w.unmarked, IsOutsideWork: true})
			default:
				gaps = addGap(gaps, Gap{Span: span, Kind: kindOfLayer[top]})
			}
		}
	}
	return gaps
}

// topLayerAt is numLayers if none is open. It also tells until when that holds at least. Times must not go back.
func (w *work) topLayerAt(time int64) (top layer, until int64) {
	until = math.MaxInt64
	for ; top < numLayers; top++ {
		isOpen, next := w.marks[top].skipTo(time)
		until = min(until, next)
		if isOpen {
			break
		}
	}
	return top, until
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
