package pages

import (
	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func taskPage(p *page, stage *status.Stage) error {
	task := insight.TaskOf(p.View, stage, p.ID("task"))
	if task == nil {
		return request.NotFound("unknown task: %s", p.Query.Get("task"))
	}
	p.heading("Task " + decimal(task.Get(status.TaskID)) + ": " + shortTitle(p.stageTitle(stage)))
	p.frame.Outcome = task.State().String()
	p.frame.Crumbs = append(
		p.frame.Crumbs,
		ui.Link{Text: stageName(stage), Href: p.links.stage(stage.ID, stage.Attempt)},
	)
	p.add(p.taskEnding(stage, task), p.taskFacts(stage, task),
		section("Accumulators", nil, p.accumulators(task.Accumulators)))
	if task.Outcome() != status.Running {
		var metrics []ui.Fact
		for _, shown := range shownMetrics[1:] {
			metrics = append(metrics, figure(shown.title, shown.unit, task.Get(shown.Metric)))
		}
		p.add(section("Metrics", nil, ui.Facts(metrics...)))
	}
	return nil
}

// taskEnding is nil for a task that succeeded or is running.
func (p *page) taskEnding(stage *status.Stage, task *status.Task) templ.Component {
	switch task.State() {
	case status.Failed:
		block := p.failureBlock(insight.ExplainTask(p.View, stage, task), failedAfter(task.Duration(p.now)))
		for i := range block.Texts {
			block.Texts[i].Open = true
		}
		return block.View()
	case status.Killed:
		reason := p.View.Text(task.Error())
		lead := note("Spark killed it after " + format.Duration(task.Duration(p.now)) + ". It did not fail by itself.")
		summary := note(insight.TaskError(reason, status.Killed).Summary)
		return templ.Join(ui.Answer(lead, summary), p.text("message", "Spark's whole reason", reason).View())
	case status.NoEnd:
		return noEnd("task", task.LastSeen)
	default:
		return nil
	}
}

func (p *page) taskFacts(stage *status.Stage, task *status.Task) templ.Component {
	var logs ui.Cell
	if executor := p.View.Executor(task.Place.Executor); executor != nil {
		logs = logLinks(p.ExecutorLogs(executor))
	}
	place := fact("Index", words(decimal(task.Get(status.TaskIndex))))
	if partition, logged := task.Partition(); logged {
		place = fact("Partition", words(decimal(partition)))
	}
	return ui.Facts(append(p.ownerFacts(stage.Owner),
		fact("Stage", p.stageLink(stage)),
		place,
		figure("Retry", format.Identifier, task.Get(status.TaskAttempt)),
		fact("Executor", p.executorCell(task.Place.Executor)),
		fact("Host", words(task.Place.Host)),
		fact("Executor's logs", logs),
		fact("Locality", words(localityName(task.Get(status.TaskLocality)))),
		fact("Launched", instant(task.Get(status.TaskLaunch))),
		durationFact(task.Duration(p.now)))...)
}
