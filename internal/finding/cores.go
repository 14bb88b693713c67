package finding

import (
	"cmp"
	"fmt"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Short waits and idle spells are part of any healthy application's start.
const (
	startupAllowance = 10_000
	minIdleCoreTime  = 4 * 60_000
)

func waitedForCores(view *kvstore.View, stage *status.Stage) *Finding {
	wait := status.Elapsed(stage.Start, cmp.Or(stage.FirstLaunch, stage.Until()), view.App.Now())
	if wait < minStake {
		return nil
	}
	var own, others float64
	var main kvstore.Holder
	for holder := range view.Holders(stage.Start, stage.Start+wait) {
		if holder.Stage != nil && sameWork(holder.Stage, stage) {
			own += holder.CoreTime
		} else if others += holder.CoreTime; holder.CoreTime > main.CoreTime {
			main = holder
		}
	}
	waited := "Its first task started " + format.Duration(wait) + " after the stage was submitted"
	if stage.FirstLaunch == 0 {
		waited = "No task started in the " + format.Duration(wait) + " after the stage was submitted"
	}
	switch {
	case own > others:
		return nil // stages of one query queue behind each other by design
	case others >= float64(wait)/2:
		holder, leftover := describeHolder(view, main.Stage)
		advice := "Add executors, or share them with spark.scheduler.mode=FAIR and a pool for each user."
		if leftover {
			advice = "A task that is told to stop keeps its core until its code returns, as in a slow UDF. spark.task.reaper.enabled and spark.task.reaper.killTimeout bound that, by ending its executor."
		}
		return &Finding{
			Rule: WaitedForCores, Title: "It waited for cores", AtStake: wait, HeldBy: main.Stage,
			Evidence: fmt.Sprintf("%s, while %s held %s.", waited, holder, format.Counted(max(1, int64(others/float64(wait)+0.5)), "core")),
			Advice:   advice,
		}
	case wait >= startupAllowance:
		return &Finding{
			Rule: WaitedForCores, Title: "It waited for executors", AtStake: wait, Evidence: waited + ", and nothing else was running.",
			Advice: "Executors were still starting, or the cluster had none to give. Keep some with spark.dynamicAllocation.minExecutors.",
		}
	default:
		return nil
	}
}

func sameWork(a, b *status.Stage) bool {
	return a.Owner.Operation != 0 && a.Owner.Operation == b.Owner.Operation || a.Query != status.None && a.Query == b.Query ||
		len(a.JobIDs) > 0 && len(b.JobIDs) > 0 && a.JobIDs[0] == b.JobIDs[0]
}

// describeHolder also reports whether the tasks had outlived their operation.
func describeHolder(view *kvstore.View, stage *status.Stage) (description string, leftover bool) {
	if stage == nil {
		return "other work", false
	}
	operation := view.Operation(stage.Owner.Operation)
	if operation == nil {
		return fmt.Sprintf("the tasks of stage %d (%s)", stage.ID, format.Line(stage.Title(), 80)), false
	}
	name := format.Line(operation.Title, 80)
	if len(operation.Tags) > 0 {
		name = format.Line(operation.Tags[0], 80) + ": " + name
	}
	whose := ""
	if operation.User != "" {
		whose = format.Line(operation.User, 80) + "'s "
	}
	if operation.Stopped() != 0 && (operation.Stopped() < stage.LastFinish || stage.Tally.Running > 0) {
		return fmt.Sprintf("the leftover tasks of %sstopped operation %d (%s) still", whose, operation.Number, name), true
	}
	return fmt.Sprintf("the tasks of %soperation %d (%s)", whose, operation.Number, name), false
}

// tooFewTasks is a long stage that could not use the cores that were free.
func tooFewTasks(view *kvstore.View, stage *status.Stage) *Finding {
	const longStage = 10_000
	if working(stage) < longStage {
		return nil
	}
	var cores float64
	for _, executor := range view.Executors() {
		if executor.Added <= stage.FirstLaunch && (executor.Removed == 0 || executor.Removed >= stage.LastFinish) {
			cores += float64(executor.Cores)
		}
	}
	needed := float64(stage.NumTasks) * stage.TaskCores
	if needed > cores/3 {
		return nil
	}
	others := view.CoreTimeBeside(stage) / float64(working(stage))
	if free := cores - others; needed <= free/3 {
		return &Finding{
			Rule: IdleCores, Title: "Too few tasks to use the cores", AtStake: int64(float64(working(stage)) * (1 - needed/free)),
			Evidence: fmt.Sprintf("The stage had %s, and %.0f cores were free.", format.Counted(stage.NumTasks, "task"), free),
			Advice:   "Repartition before this step. A gzip file, coalesce(1) and a window without PARTITION BY each force a single task.",
		}
	}
	return nil
}

func idleCores(view *kvstore.View) *Finding {
	cores := insight.CoresOf(view)
	idle := cores.AllocatedTime - cores.UsedTime
	if idle < minIdleCoreTime || 3*cores.UsedTime > cores.AllocatedTime {
		return nil
	}
	return &Finding{
		Rule: IdleCores, Title: "Cores sat idle", AtStake: int64(float64(view.App.Duration()) * float64(idle) / float64(cores.AllocatedTime)),
		Evidence: cores.Utilisation(),
		Advice:   "To end sooner, look at what the driver does between jobs, and at stages with few tasks. To pay less, ask for fewer executors, or set spark.dynamicAllocation.enabled.",
	}
}
