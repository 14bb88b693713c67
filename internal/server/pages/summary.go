package pages

import (
	"cmp"
	"strconv"

	"historyd/internal/finding"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func summaryPage(p *page) error {
	app := p.App
	if !p.View.Whole() {
		return p.redirect(p.links.page("/connect"))
	}
	p.heading(format.Line(app.Name, 200))
	p.frame.Outcome = p.stateOf(app)
	p.action("Compare with…", p.site.compare(side("a", app.Application, 0), nil))
	p.action("Download the log", p.site.download(app.Application))

	var attempts ui.Cell
	if all := p.Attempts(app.ID); len(all) > 1 {
		attempts = some(all, 20, func(other *insight.App) ui.Cell {
			if other.AttemptID == app.AttemptID {
				return ui.Cell{Text: other.AttemptID + " (this one)", Style: ui.Strong}
			}
			return link(cmp.Or(other.AttemptID, "–"), p.homeOf(other))
		})
	}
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
	source, cores := p.Here(), insight.CoresOf(p.View)
	p.add(p.applicationEnding())
	p.add(ui.Facts(append([]ui.Fact{
		fact("User", words(app.User)),
		fact("Spark", words(app.SparkVersion)),
		fact("Attempts", attempts),
		fact("Started", instant(app.Start)),
		fact("Ended", instant(app.End)),
		fact("Exit code", exitCode),
		durationFact(app.Age(p.wallClock)),
		fact("Jobs", jobs),
	}, usageFacts(&source.Usage(status.Period{}).Total.Usage)...)...))

	if !app.Ended() {
		p.add(section(
			"Running jobs",
			ui.Sentence{link("All", with(p.links.page("/jobs"), "status", "running"))},
			jobTable(p).only("Running jobs", "id", "description", "started", "duration", "tasks").
				showAny(p.View.LongestRunningJobs(p.now, shortList)),
		))
	}
	groups := source.Failures(insight.FailureFilter{}).Groups
	p.add(
		section(
			"What failed",
			ui.Sentence{link("All failures", p.links.page("/failures"))},
			failureTable(p).only("Top causes").showAny(groups[:min(len(groups), shortList)]),
		),
	)
	if cores.AllocatedTime > 0 {
		p.add(section("Cores", note(cores.Utilisation()), coresChart(cores)))
	}
	p.add(p.findings(finding.OfApplication(p.View)))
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
				showAny(p.View.LongestQueries(p.now, shortList)),
		),
		section("Slowest stages", ui.Sentence{link("All", with(p.links.page("/stages"), "sort", "-duration"))},
			stageTable(p).only("Slowest stages", "id", "status", "description", "duration", "tasks").showAny(stages))))
	return nil
}
