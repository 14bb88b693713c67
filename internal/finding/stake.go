package finding

import (
	"cmp"

	"historyd/internal/breakdown"
	"historyd/internal/insight"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// This file turns the time of tasks into time on the clock.

// breakdownOf is that of the subject or else of the call, query or job that a stage is part of.
func (s *subject) breakdownOf(stage *status.Stage) *breakdown.Breakdown {
	if s.time != nil {
		return s.time
	}
	if operation := s.view.Operation(stage.Owner.Operation); operation != nil && operation.Role != status.RoleStream {
		return breakdown.OfCall(s.view, insight.CallOf(s.view, operation))
	}
	if query := s.view.Query(stage.Query); query != nil {
		return breakdown.OfQuery(s.view, s.rootOf(query))
	}
	if job := s.view.Job(stage.FirstJob); job != nil {
		return breakdown.OfJob(s.view, job)
	}
	return new(breakdown.Breakdown)
}

func (s *subject) rootOf(query *status.Query) *status.Query {
	return cmp.Or(s.view.Query(query.Root), query)
}

func (s *subject) spanOf(query *status.Query) status.Span {
	return status.Span{Start: query.Start, End: query.Start + query.Duration(s.now())}
}

func (s *subject) timeOf(stage *status.Stage) breakdown.StageTime {
	if s.only != nil && !isSameStage(stage, s.only) {
		return breakdown.StageTime{}
	}
	return s.breakdownOf(stage).Of(stage)
}

func isSameStage(a, b *status.Stage) bool { return a.ID == b.ID && a.Attempt == b.Attempt }

// onTheClock is what some of a stage's core time adds to the duration.
func (s *subject) onTheClock(stage *status.Stage, coreTime int64) int64 {
	if stage.AllCoreTime() == 0 {
		return 0
	}
	return part(s.timeOf(stage).Share, min(1, float64(coreTime)/float64(stage.AllCoreTime())))
}

// tasksOnTheClock is onTheClock for a time that is summed over tasks.
func (s *subject) tasksOnTheClock(stage *status.Stage, taskTime int64) int64 {
	return s.onTheClock(stage, status.CoreTime(taskTime, stage.TaskCores))
}

// costOf is what some operators add to the duration.
func (s *subject) costOf(operators ...*plan.Operator) (total int64) {
	for _, operator := range operators {
		for _, in := range operator.Stages {
			total += s.onTheClock(in.Stage, in.OwnTime)
		}
	}
	return total
}

// spreadSaving is what a stage would gain if its work filled the cores. Tasks never pack perfectly, and run a little
// slower side by side, so it is less than the whole tail.
func (s *subject) spreadSaving(stage *status.Stage) int64 {
	const packingLoss = 0.15
	time := s.timeOf(stage)
	return time.Tail - part(time.Even, packingLoss)
}

func part(time int64, share float64) int64 { return int64(float64(time) * share) }

// working is the time from a stage's first task to its last.
func working(stage *status.Stage) int64 {
	return status.Elapsed(stage.FirstLaunch, stage.LastFinish, 0)
}

// coresFor is how many the application had when a stage ended.
func (s *subject) coresFor(stage *status.Stage) (cores int64) {
	end := max(stage.FirstLaunch, stage.LastFinish)
	for _, held := range s.view.Capacity() {
		if held.Start <= end && (held.End == 0 || held.End >= end) {
			cores += held.Cores
		}
	}
	return cores
}
