package pages

import (
	"net/url"

	"github.com/a-h/templ"

	"historyd/internal/cause"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// memoryPeaks are the sizes among status.Peaks, in order.
var memoryPeaks = []string{
	"JVM heap",
	"JVM off heap",
	"Execution, on heap",
	"Execution, off heap",
	"Storage, on heap",
	"Storage, off heap",
	"Unified, on heap",
	"Unified, off heap",
	"Direct pool",
	"Mapped pool",
	"JVM virtual",
	"JVM resident",
	"Python virtual",
	"Python resident",
	"Other virtual",
	"Other resident",
}

func executorPage(p *page, id string) error {
	p.heading("Executor " + format.Line(id, 60))
	p.frame.Crumbs = append(p.frame.Crumbs, ui.Link{Text: "Executors", Href: p.self})
	e := p.View.Executor(id)
	if e == nil {
		p.add(ui.Empty("The log does not record this executor's registration."))
		return nil
	}
	p.frame.Outcome = p.executorState(e)
	p.add(
		p.executorRemoval(e),
		p.executorFacts(e),
		section("Exclusions", note("Spark stops using an executor on which tasks keep failing."), p.exclusions(e)),
		section("Its tasks", note("By stage."), p.executorStages(e)),
		section("Peak memory", nil, peakMemory(e)),
		section("Attributes", nil, p.settingsTable("Attributes").showAny(e.Attributes)))
	return nil
}

// executorRemoval is nil for one that was not removed.
func (p *page) executorRemoval(e *status.Executor) templ.Component {
	if e.Removed == 0 {
		return nil
	}
	lead := "Removed:"
	if !e.Registered() {
		lead = "Removed before it registered with the driver:"
	}
	sentences := []ui.Sentence{{{Text: lead, Style: ui.Strong}, words(format.Shorten(e.RemoveReason, 4*maxCell))}}
	if removal := cause.RemovalOf(e.RemoveReason); removal.Meaning != "" && !removal.Routine {
		sentences = append(sentences, note("It was lost because "+removal.Meaning+"."),
			ui.Sentence{{Text: "Try:", Style: ui.Strong}, words(removal.Advice)})
	}
	return ui.Answer(sentences...)
}

func (p *page) executorFacts(e *status.Executor) templ.Component {
	return ui.Facts(
		fact("Address", mono(e.Address())),
		fact("Added", instant(e.Added)),
		fact("Removed", instant(e.Removed)),
		figure("Cores", format.Quantity, e.Cores),
		fact("Tasks", p.executorTasks(e)),
		figure("Task time", format.Millis, e.Tally.Time),
		figure("GC time in tasks", format.Millis, e.GCTime),
		p.storageMemory(e),
		figure("Disk used", format.Size, e.DiskUsed),
		figure("RDD blocks", format.Quantity, e.RDDBlocks),
		figure("Resource profile", format.Identifier, e.ResourceProfile),
		fact("Logs", logLinks(p.ExecutorLogs(e))))
}

func peakMemory(e *status.Executor) templ.Component {
	if e.Peaks.Get(status.PeakHeap) == 0 {
		return nil
	}
	var peaks []ui.Fact
	for peak, name := range memoryPeaks {
		peaks = append(peaks, figure(name, format.Size, e.Peaks[peak]))
	}
	return ui.Facts(append(peaks, figure("Total GC time", format.Millis, e.Peaks[status.PeakGCTime]))...)
}

func (p *page) executorStages(e *status.Executor) templ.Component {
	type row = insight.ExecutorStage
	tasks := func(each row) string { return p.tasksOn(each.Stage, e.ID, "") }
	return sideTable(p, "Stages", "-stage",
		numberColumn("stage", "Stage", format.Identifier, func(each row) int64 { return each.Stage.ID }).
			shownAs(func(each row) ui.Cell { return p.stageLink(each.Stage) }),
		outcomeColumn(func(each row) status.Outcome { return each.Stage.State() }),
		descriptionColumn(p, func(each row) (status.Owner, string, string) {
			return each.Stage.Owner, p.stageTitle(each.Stage), each.Stage.Name
		}, tasks),
		numberColumn(
			"tasks",
			"Tasks here",
			format.Quantity,
			func(each row) int64 { return each.Tally.Total() },
		).linked(tasks),
		sparseColumn("failed", "Failed", format.Quantity, func(each row) int64 { return each.Tally.Failed }).
			styled(ui.Bad).linked(func(each row) string { return p.tasksOn(each.Stage, e.ID, "failed") }),
		numberColumn("taskTime", "Task time", format.Millis, func(each row) int64 { return each.Tally.Time }),
	).showAny(insight.ExecutorStages(p.View, e))
}

// tasksOn is the list of a stage's tasks on one executor, with one status or with any.
func (p *page) tasksOn(stage *status.Stage, executor, state string) string {
	address := p.links.stage(stage.ID, stage.Attempt) + "&executor=" + url.QueryEscape(executor)
	if state != "" {
		address += "&status=" + state
	}
	return address + "#tasks-section"
}

func (p *page) exclusions(e *status.Executor) templ.Component {
	type row = status.Exclusion
	return sideTable(p, "Exclusions", "",
		numberColumn("time", "Time", format.Instant, func(x row) int64 { return x.Time }),
		textColumn("change", "Change", describeExclusion),
		cellColumn("From", func(x row) ui.Cell {
			if x.Stage == status.None {
				return words("The whole application")
			}
			if stage := p.View.Stage(x.Stage, x.StageAttempt); stage != nil {
				return p.stageLink(stage)
			}
			return words("Stage " + decimal(x.Stage))
		}),
		textColumn("reason", "Reason", exclusionReason).as(mainColumn).shownAs(func(x row) ui.Cell {
			cell := words(exclusionReason(x))
			if stage := p.View.Stage(x.Stage, x.StageAttempt); x.Node {
				cell.Href = with(p.self, "state", "excluded", "host", e.Hostname())
			} else if stage != nil {
				cell.Href = p.tasksOn(stage, e.ID, "failed")
			} else {
				cell.Href = "#its-tasks-section"
			}
			return cell
		}),
	).showAny(e.Exclusions)
}

func describeExclusion(x status.Exclusion) string {
	text := "Excluded"
	if x.Lifted {
		text = "No longer excluded"
	}
	if x.Node {
		text += ", with its whole host"
	}
	return text
}

func exclusionReason(x status.Exclusion) string {
	switch {
	case x.Lifted || x.Failures == 0:
		return ""
	case x.Node:
		return format.Counted(x.Failures, "executor") + " on its host had been excluded"
	default:
		return format.Counted(x.Failures, "task") + " had failed on it"
	}
}
