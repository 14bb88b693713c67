package finding

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// startupAllowance is a wait for executors that is part of any healthy application's start.
const startupAllowance = 10_000

func waitedForCores(s *subject, stage *status.Stage) *Finding {
	launched := stage.Start + status.Elapsed(stage.Start, cmp.Or(stage.FirstLaunch, stage.Until()), s.now())
	time := s.breakdownOf(stage)
	// Stages that wait side by side wait the same seconds, so each gap counts for the stage that ended it.
	var forCores, forExecutors int64
	if stage.FirstLaunch == 0 || endsAWait(time, stage) {
		forCores = time.TimeIn(status.Span{Start: stage.Start, End: launched}, breakdown.WaitingForCores)
		forExecutors = time.TimeIn(status.Span{Start: stage.Start, End: launched}, breakdown.WaitingForExecutors)
	}
	waited := "Its first task started " + format.Duration(launched-stage.Start) + " after the stage was submitted"
	if stage.FirstLaunch == 0 {
		waited = "No task started in the " + format.Duration(launched-stage.Start) + " after the stage was submitted"
	}
	if forCores >= minExamined {
		if found := waitedForOthers(s, stage, status.Span{Start: stage.Start, End: launched}); found != nil {
			found.AtStake = forCores
			found.Evidence = waited + found.Evidence
			return found
		}
	}
	if forCores+forExecutors < startupAllowance {
		return nil
	}
	found := &Finding{
		Rule:     WaitedForCores,
		Title:    "It waited for executors",
		AtStake:  forCores + forExecutors,
		Evidence: waited + ", and nothing else was running.",
		Advice:   "Executors were still starting, or the cluster had none to give. Look at its queue or quota.",
	}
	if least := s.setting(nil, minExecutors); s.isOn(nil, dynamicAllocation) && (least == "" || least == "0") {
		found.Advice = "Dynamic allocation asks for executors only once tasks wait. Keep one ready."
		found.Fix = minExecutors + "=1"
	}
	return found
}

// endsAWait reports that the critical path begins, or goes on after a gap, with the stage's first task.
func endsAWait(time *breakdown.Breakdown, stage *status.Stage) bool {
	at, isStart := slices.BinarySearchFunc(time.Path, stage.FirstLaunch, func(step breakdown.Step, launch int64) int {
		return cmp.Compare(step.Start, launch)
	})
	return isStart && time.Path[at].Stage.ID == stage.ID
}

// waitedForOthers is nil unless other work had cores for most of a wait.
func waitedForOthers(s *subject, stage *status.Stage, wait status.Span) *Finding {
	var others float64
	var main kvstore.Holder
	for holder := range s.view.Holders(wait.Start, wait.End) {
		if holder.Stage != nil && sameWork(holder.Stage, stage) {
			continue
		}
		others += holder.CoreTime
		if holder.CoreTime > main.CoreTime {
			main = holder
		}
	}
	cores := others / float64(wait.Duration())
	if cores < 0.5 {
		return nil
	}
	holder, isLeftover := describeHolder(s.view, main.Stage, wait)
	found := &Finding{
		Rule:     WaitedForCores,
		Title:    "It waited for cores",
		HeldBy:   main.Stage,
		Evidence: fmt.Sprintf(", while %s held %s.", holder, format.Counted(int64(math.Round(cores)), "core")),
		Advice:   "Add executors, or give each user a scheduler pool. A task that has a core keeps it until it ends.",
		like:     holder,
	}
	const reaper, mode = "spark.task.reaper.enabled", "spark.scheduler.mode"
	switch {
	case isLeftover:
		found.Advice = "A task that is told to stop keeps its core until its code returns, as in a slow UDF."
		if !s.isOn(nil, reaper) && !s.isLocal() {
			found.Advice += " The task reaper bounds that, by ending its executor."
			found.Fix = reaper + "=true spark.task.reaper.killTimeout=60s"
		}
	case !strings.EqualFold(s.setting(nil, mode), "FAIR"):
		found.Advice = "Add executors, or share them fairly, with a pool for each user. " +
			"A task that has a core keeps it until it ends."
		found.Fix = mode + "=FAIR"
	}
	return found
}

// slowTaskStart is a stage whose tasks spent most of their time before they ran, as an executor's first ones do.
func slowTaskStart(s *subject, stage *status.Stage) *Finding {
	const slowStart = 3000
	overhead, tasks := taskOverhead(stage), stage.Tasks.Succeeded
	if tasks == 0 || overhead/tasks < slowStart || overhead < stage.Metrics[status.RunTime] ||
		stage.Tally.Failed+stage.Tally.Killed > 0 || stage.Metrics[status.ResultSize]/tasks > mebibyte {
		return nil
	}
	return &Finding{
		Rule:    WaitedForCores,
		Title:   "Tasks were slow to start",
		AtStake: s.tasksOnTheClock(stage, overhead),
		Evidence: fmt.Sprintf("A task took %s to be scheduled and deserialized on average, and then ran for %s.",
			format.Duration(overhead/tasks), format.Duration(stage.Metrics[status.RunTime]/tasks)),
		Advice: "A new executor first fetches jars, loads classes and starts its plugins. Keep executors between " +
			"runs, or put large jars in their image. If later tasks are as slow, look for a large closure.",
		causes: []Rule{GC},
	}
}

func sameWork(a, b *status.Stage) bool {
	return a.Owner.Operation != 0 && a.Owner.Operation == b.Owner.Operation ||
		a.Query != status.None && a.Query == b.Query ||
		len(a.JobIDs) > 0 && len(b.JobIDs) > 0 && a.JobIDs[0] == b.JobIDs[0]
}

// describeHolder also reports whether the tasks had outlived their operation for most of a wait.
func describeHolder(view *kvstore.View, stage *status.Stage, wait status.Span) (description string, leftover bool) {
	if stage == nil {
		return "other work", false
	}
	operation := view.Operation(stage.Owner.Operation)
	if operation == nil {
		return fmt.Sprintf("the tasks of stage %d (%s)",
			stage.ID, format.Line(insight.StageTitle(view, stage), 80)), false
	}
	name := format.Line(operation.Title, 80)
	if len(operation.Tags) > 0 {
		name = format.Line(operation.Tags[0], 80) + ": " + name
	}
	whose := ""
	if operation.User != "" {
		whose = format.Line(operation.User, 80) + "'s "
	}
	if operation.Stopped() != 0 && operation.Stopped() < wait.Start+wait.Duration()/2 {
		return fmt.Sprintf("the leftover tasks of %sstopped operation %d (%s) still",
			whose, operation.Number, name), true
	}
	return fmt.Sprintf("the tasks of %soperation %d (%s)", whose, operation.Number, name), false
}
