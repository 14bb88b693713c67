package breakdown

import (
	"cmp"
	"math"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// run is a stage from its first task to its last. Its span is empty if it ran none.
type run struct {
	status.Span
	stage *kvstore.StageBrief
	cores float64 // on average
}

func keyOf(stage *kvstore.StageBrief) kvstore.Key { return kvstore.StageKey(stage.ID, stage.Attempt) }

func (w *work) runOf(stage *kvstore.StageBrief) run {
	whole := w.span(cmp.Or(stage.Start(), stage.FirstLaunch), stage.End())
	if stage.FirstLaunch == 0 {
		return run{Span: status.Span{Start: whole.End, End: whole.End}, stage: stage}
	}
	tasks := status.Span{Start: stage.FirstLaunch, End: stage.LastFinish}
	coreTime := stage.CoreTime + stage.OpenCoreTime
	if stage.HasRunningTasks || stage.OpenCoreTime > 0 {
		tasks.End = max(tasks.End, w.span(stage.FirstLaunch, stage.End()).End)
	}
	// Tasks that outlive their stage hold up nothing of this work.
	return run{Span: overlap(tasks, whole), stage: stage, cores: float64(coreTime) / float64(max(1, tasks.Duration()))}
}

// worthALook is the shortest time for which it pays to find out whether other work had the cores.
const worthALook = 100

// handOver is the longest that the driver usually takes from the end of one stage to the first task of the next.
const handOver = 500

// criticalPath walks back from the end. Before a stage comes the one whose end let it start: the last that ended
// just before. If none did, it is one that was still running, which had the cores or ran beside a pause.
func criticalPath(runs []run, window status.Span) (path []Step) {
	var clipped []run
	for _, each := range runs {
		if each.Span = overlap(each.Span, window); each.End > each.Start {
			clipped = append(clipped, each)
		}
	}
	slices.SortFunc(clipped, func(a, b run) int {
		return cmp.Or(cmp.Compare(b.End, a.End), cmp.Compare(a.Start, b.Start))
	})
	running := run{Span: status.Span{Start: math.MaxInt64}} // of those that end later, the first to start
	for at, next := window.End, 0; ; {
		for ; next < len(clipped) && clipped[next].End > at; next++ {
			if clipped[next].Start < running.Start {
				running = clipped[next]
			}
		}
		lastEnd := window.Start
		if next < len(clipped) {
			lastEnd = clipped[next].End
		}
		var step Step
		switch {
		case running.Start < at && at > lastEnd && (at-lastEnd > handOver || next == len(clipped)):
			step = Step{Span: status.Span{Start: max(running.Start, lastEnd), End: at}, Stage: running.stage}
			// A stage that was near its end was handing its cores on, so the path goes through all of it.
			if running.End-at < at-running.Start {
				step.Start = running.Start
			}
		case next < len(clipped):
			step = Step{Span: clipped[next].Span, Stage: clipped[next].stage}
		default:
			slices.Reverse(path)
			return path
		}
		path = append(path, step)
		at = step.Start
	}
}

func (w *work) breakDown() *Breakdown {
	b := &Breakdown{stages: make(map[kvstore.Key]*StageTime, len(w.stages))}
	runs := make([]run, 0, len(w.stages))
	terms := make([]term, 0, len(w.stages))
	times := make([]StageTime, len(w.stages))
	for i, stage := range w.stages {
		if b.stages[keyOf(stage)] != nil {
			continue
		}
		b.stages[keyOf(stage)] = &times[i]
		next := w.runOf(stage)
		runs = append(runs, next)
		terms = append(terms, term{next.Span, next.cores})
		w.mark(awaitingFirstTask, status.Span{Start: cmp.Or(stage.Start(), next.Start), End: next.Start})
	}
	used, capacity := sumOf(terms), capacityOf(w.view)
	perCore := used.inverse()
	for _, window := range w.windows {
		b.Duration += window.Duration()
		b.Path = append(b.Path, criticalPath(runs, window)...)
		for _, each := range runs {
			share := each.cores * perCore.over(overlap(each.Span, window))
			b.stages[keyOf(each.stage)].Share += int64(math.Round(share))
		}
	}
	var onPath int64
	for i := range b.Path {
		step := &b.Path[i]
		w.divide(step, b, used.over(step.Span), capacity.over(step.Span))
		w.mark(runningTasks, step.Span)
		b.addStep(step)
		b.Cores += capacity.over(step.Span)
		onPath += step.Duration()
	}
	b.Cores /= float64(max(1, onPath))
	w.markQueries(runs)
	b.Gaps = w.gaps(capacity)
	for _, gap := range b.Gaps {
		b.Parts[gap.Kind] += gap.Duration()
	}
	b.estimateOtherClusters()
	return b
}

// capacityOf is the cores that the application had.
func capacityOf(view *kvstore.View) *rate {
	return kvstore.Memo(view, "capacity", func() (*rate, int) {
		var terms []term
		for _, held := range view.Capacity() {
			// The end is far beyond any time that is asked about.
			const kept = 1 << 50
			span := status.Span{Start: held.Start, End: max(held.Start, cmp.Or(held.End, kept))}
			terms = append(terms, term{span, float64(held.Cores)})
		}
		return sumOf(terms), 64 * len(terms)
	})
}

// divide splits a step by how much of the core time on offer its work used.
func (w *work) divide(step *Step, b *Breakdown, used, offered float64) {
	length := step.Duration()
	if offered <= used {
		step.Even = length
		return
	}
	step.Even = int64(math.Round(float64(length) * used / offered))
	// Other work held this one up only while it had tasks that were not yet launched.
	queued := overlap(step.Span, status.Span{Start: step.Start, End: step.Stage.LastLaunch})
	if !w.hasAllStages && queued.Duration() >= worthALook && length-step.Even >= worthALook {
		isOwn := func(key kvstore.Key) bool { return b.stages[key] != nil }
		others := w.view.CoreTimeBetween(queued.Start, queued.End, isOwn)
		step.Queued = min(length-step.Even, int64(float64(length)*others/offered))
	}
	step.Tail = length - step.Even - step.Queued
}

func (b *Breakdown) addStep(step *Step) {
	b.Parts[EvenWork] += step.Even
	b.Parts[WaitingForCores] += step.Queued
	b.Parts[Tail] += step.Tail
	stage := b.stages[keyOf(step.Stage)]
	stage.OnPath += step.Duration()
	stage.Even += step.Even
	stage.Tail += step.Tail
}

// estimateOtherClusters scales the time in which cores were short. The driver's time stays, and no step gets
// shorter than its longest task.
func (b *Breakdown) estimateOtherClusters() {
	waited := b.Parts[WaitingForCores]
	half, twice := b.Duration, b.Duration
	for _, step := range b.Path {
		length, full := step.Duration(), step.Even+step.Queued
		longest := min(length, step.Stage.LongestTask)
		// Of tasks that did not succeed, or still run, any may have lasted throughout.
		if longest == 0 || step.Stage.OpenCoreTime > 0 {
			longest = length
		}
		// The tail of a task that ran throughout is room for the work that no longer fits beside it.
		half += max(length, 2*full+step.Tail*(length-longest)/length) - length
		twice += max(longest, full/2+step.Tail) - length
		waited -= step.Queued
	}
	b.WithHalfTheCores = half + waited
	b.WithTwiceTheCores = twice - waited/2
}
