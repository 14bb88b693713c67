package pages

import (
	"cmp"
	"strconv"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/finding"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	ui "historyd/web/templates"
)

func summaryPage(p *page) error {
	app := p.App
	if !p.View.Whole() {
		return p.redirect(p.links.page("/connect"))
	}
	// The findings take as long as all the rest of the page.
	defer p.View.Prepare(func(view *kvstore.View) { finding.OfApplication(view) })()
	p.heading(format.Line(app.Name, 200))
	p.frame.Outcome = p.stateOf(app)
	p.action("Compare with…", p.site.compare(side("a", app.Application, 0), nil))
	p.action("Download the log", p.site.download(app.Application))

	var exitCode ui.Cell
	if app.ExitCode != 0 {
		exitCode = ui.Cell{Text: strconv.FormatInt(app.ExitCode, 10), Style: ui.Bad}
	}
	jobs := link(format.Count(app.Counts.Jobs), p.links.page("/jobs"))
	if app.Counts.FailedJobs > 0 {
		jobs.Items = ui.Sentence{
			words("·"),
			{
				Text:  format.Count(app.Counts.FailedJobs) + " failed",
				Href:  with(p.links.page("/jobs"), "status", "failed"),
				Style: ui.Bad,
			},
		}
	}
	cores := insight.CoresOf(p.View)
	p.add(p.applicationEnding())
	p.add(ui.Facts(append([]ui.Fact{
		fact("User", words(app.User)),
		fact("Spark", words(app.SparkVersion)),
		p.attemptsFact(),
		fact("Started", instant(app.Start)),
		fact("Ended", instant(app.End)),
		fact("Exit code", exitCode),
		durationFact(app.Age(p.wallClock)),
		fact("Jobs", jobs),
	}, usageFacts(insight.TotalUsage(p.View))...)...))

	time, timeSection := p.applicationTime()
	p.add(timeSection)
	if !app.Ended() {
		p.add(section(
			"Running jobs",
			ui.Sentence{link("All", with(p.links.page("/jobs"), "status", "running"))},
			jobTable(p).only("Running jobs", "id", "description", "started", "duration", "tasks").
				showAny(p.View.LongestRunningJobs(p.now, shortList)),
		))
	}
	p.add(p.whatFailed(), p.findings(finding.OfApplication(p.View)))
	if app.Connect == nil {
		p.add(p.criticalPath(time))
	}
	if cores.AllocatedTime > 0 {
		p.add(section("Cores", note(cores.Utilisation()), coresChart(cores)))
	}
	if app.Counts.Jobs == 0 {
		p.add(ui.Empty(p.whyNone("job")))
		return nil
	}

	stages := p.View.LongestStages(p.now, shortList)
	p.add(columns(
		section(
			"Slowest queries",
			ui.Sentence{link("All", with(p.links.page("/SQL"), "sort", "-duration"))},
			queryTable(p).only("Slowest queries", "id", "status", "description", "duration").
				showAny(p.View.LongestOuterQueries(p.now, shortList)),
		),
		section("Slowest stages", ui.Sentence{link("All", with(p.links.page("/stages"), "sort", "-duration"))},
			stageTable(p).only("Slowest stages", "id", "status", "description", "duration", "tasks").showAny(stages))))
	return nil
}

// attemptsFact is left out for an application with one attempt.
func (p *page) attemptsFact() ui.Fact {
	all := p.Answers.Attempts(p.App.ID)
	if len(all) < 2 {
		return ui.Fact{}
	}
	return fact("Attempts", some(all, 20, func(other *insight.App) ui.Cell {
		if other.AttemptID == p.App.AttemptID {
			return ui.Cell{Text: other.AttemptID + " (this one)", Style: ui.Strong}
		}
		return link(cmp.Or(other.AttemptID, "–"), p.homeOf(other))
	}))
}

// whatFailed is nil if nothing did.
func (p *page) whatFailed() templ.Component {
	failures := p.Work().Failures(answer.FailureFilter{})
	causes := failureTable(p, failures).only("Top causes")
	return section("What failed", ui.Sentence{link("All failures", p.links.page("/failures"))},
		causes.showAny(failures.Groups[:min(len(failures.Groups), shortList)]))
}
