package pages

import (
	"fmt"

	"github.com/a-h/templ"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	ui "historyd/web/templates"
)

var partNames = [breakdown.NumKinds]struct{ name, hint string }{
	breakdown.WaitingForExecutors: {"Waiting for executors", "There were none that could take a task."},
	breakdown.Driver: {"The driver, between jobs",
		"No task ran: your own code, or Spark's, ran on the driver."},
	breakdown.Planning:        {"Planning", "Spark analysed and planned a query, before its first job."},
	breakdown.WaitingForCores: {"Waiting for cores", "Other work had the cores."},
	breakdown.EvenWork: {"Stages: even work",
		"How long the tasks would have taken if they had filled every core."},
	breakdown.Tail:          {"Stages: tail", "Cores stood free while the last tasks, or too few, ran."},
	breakdown.AfterLastTask: {"After the last task", "The driver gathered the result, or committed the files."},
	breakdown.Transfer:      {"Transfer", "The client fetched the result, and released it."},
	breakdown.Idle:          {"Idle", "Nothing was asked of it."},
}

// timeBar is nil for work that took no time.
func timeBar(time *breakdown.Breakdown) templ.Component {
	whole := time.Duration
	// A server is idle for most of its life, which would leave no room for the rest.
	leavesIdleOut := 2*time.Parts[breakdown.Idle] > whole
	if leavesIdleOut {
		whole -= time.Parts[breakdown.Idle]
	}
	var shares []ui.Share
	var before int64
	for kind, duration := range time.Parts {
		if duration == 0 || leavesIdleOut && breakdown.Kind(kind) == breakdown.Idle {
			continue
		}
		shares = append(shares, ui.Share{
			Key:     ui.Key{Class: breakdown.Kind(kind).String(), Name: partNames[kind].name},
			From:    float64(before) / float64(whole),
			To:      float64(before+duration) / float64(whole),
			Amount:  format.Duration(duration),
			Percent: format.Percent(duration, whole),
			Hint:    partNames[kind].hint,
		})
		before += duration
	}
	if len(shares) == 0 {
		return nil
	}
	return ui.Shares(shares)
}

// timeNote says what the bar leaves out, or else what other cores would do.
func timeNote(time *breakdown.Breakdown) ui.Sentence {
	const worthSaying = 1000
	idle := time.Parts[breakdown.Idle]
	switch {
	case 2*idle > time.Duration:
		return note(fmt.Sprintf("It was idle for %s of %s. This is the rest.",
			format.Duration(idle), format.Duration(time.Duration)))
	case idle > 0 || time.Cores == 0 || time.Duration < worthSaying:
		return nil
	}
	cores := "It had " + format.Amount(time.Cores) + " cores"
	if time.Cores == 1 {
		return note(fmt.Sprintf("It had 1 core. With two it would take about %s.",
			format.Duration(time.WithTwiceTheCores)))
	}
	return note(fmt.Sprintf("%s. With half of them it would take about %s, and with twice as many %s.",
		cores, format.Duration(time.WithHalfTheCores), format.Duration(time.WithTwiceTheCores)))
}

// whereTheTimeWent has no estimate for other cores while the work runs.
func whereTheTimeWent(time *breakdown.Breakdown, isRunning bool) templ.Component {
	about := timeNote(time)
	if isRunning {
		about = note("Of the " + format.Duration(time.Duration) + " up to the log's last event.")
	}
	return section("Where the time went", about, timeBar(time))
}

func (p *page) applicationTime() (*breakdown.Breakdown, templ.Component) {
	time := breakdown.OfRecentWork(p.View)
	if time.Duration < p.App.Duration() {
		about := note("Of the last " + format.Duration(time.Duration) + " of the log, which is long and still growing.")
		if time.Parts[breakdown.Idle] > 0 {
			about = append(about, timeNote(time)...)
		}
		return time, section("Where the time went", about, timeBar(time))
	}
	return time, whereTheTimeWent(time, !p.App.Ended() && p.App.Connect == nil)
}

// criticalPath is the longest steps of an application's.
func (p *page) criticalPath(time *breakdown.Breakdown) templ.Component {
	var steps []step
	for _, each := range time.LongestSteps(2 * shortList) {
		stage := p.View.Stage(each.Stage.ID, each.Stage.Attempt)
		if stage == nil {
			continue
		}
		label := p.stageLink(stage)
		label.Items = ui.Sentence{muted(format.Line(p.planStepsOf(stage), 60))}
		tail := each.End - each.Tail
		steps = append(steps, step{label: label, outcome: stage.State().String(), spans: []span{
			{each.Start, tail, breakdown.EvenWork.String(), "even work"},
			{tail, each.End, breakdown.Tail.String(), "tail"},
		}})
	}
	if len(steps) < 2 {
		return nil
	}
	t := p.stepTable("Critical path", steps)
	t.axis = ui.ElapsedAxis(p.App.Start, p.App.Now(), 6)
	t.legend = []ui.Key{
		{Class: breakdown.EvenWork.String(), Name: "Even work"},
		{Class: breakdown.Tail.String(), Name: "Tail"},
	}
	return section("Critical path", note("The longest of the stages that the end had to wait for."), t.show(steps))
}
