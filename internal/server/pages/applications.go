package pages

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func applicationsPage(p *page) error {
	p.heading("Applications")
	if p.Query.Get("showIncomplete") == "true" { // Spark's address for the running ones
		return p.redirect(p.here("showIncomplete", "", "state", "running"))
	}
	coverage := p.noteCoverage()
	p.updateForNewLogs()
	list := applicationTable(p, p.homeOf)
	apps := p.Answers.Applications(applicationFilter(list))
	list.whenEmpty(
		"There is no application to show. Spark writes logs when spark.eventLog.enabled is true and " +
			"spark.eventLog.dir is this server's log directory. The Logs page lists the files that were found.",
	)
	if coverage.Restricted {
		list.whenEmpty("There is no application that you may see. " + howToGetRights)
	}
	var whatFinishedMeans templ.Component
	if coverage.SeesAny {
		whatFinishedMeans = ui.Paragraph(muted(finishedMeans))
	}
	var overview templ.Component
	if len(p.Query) == 0 {
		overview = p.failureOverview()
	}
	if overview == nil {
		p.add(list.showList(apps), whatFinishedMeans)
		return nil
	}
	p.heading("Overview")
	p.add(overview, section("Applications", nil, list.showList(apps), whatFinishedMeans))
	return nil
}

// failureOverview is nil if nothing has failed.
func (p *page) failureOverview() templ.Component {
	work := p.Work()
	failures := work.Failures(answer.FailureFilter{})
	if failures.Count == 0 {
		return nil
	}
	all := "All " + format.Counted(failures.Count, "failure") + ", in " + format.Counted(len(failures.Groups), "group")
	causes := failureTable(p, failures).only("Top causes", "cause", "count", "")
	causes.columns[0].class = wideColumn
	return columns(
		section("What is failing", ui.Sentence{link(all, p.site.page("/failures"))},
			causes.show(failures.Groups[:min(len(failures.Groups), shortList)])),
		section("Latest failures", ui.Sentence{link("All, newest first", p.everyFailureLink())},
			latestFailureTable(p).show(answer.Newest(work.Failed(answer.FailureFilter{}), shortList))))
}

func (p *page) stateOf(app *insight.App) string {
	if app.Replayed && app.Quiet(p.wallClock) {
		return "QUIET"
	}
	if app.Ended() && !app.Replayed || app.Gone && app.CutShort && app.Outcome() == status.Finished {
		return "ENDED" // only a replay to its end could tell how
	}
	return app.Outcome().String()
}

// applicationTable has a row for each application: its attempts, newest first.
func applicationTable(p *page, href func(*insight.App) string) *table[[]*insight.App] {
	type row = []*insight.App
	counts := func(r row) (total status.UserCounts) {
		if r[0].Connect != nil {
			total = r[0].Connect.Total()
		}
		return total
	}
	failures := func(r row) int64 { return r[0].Failures() }
	return newTable(p, "Applications", "-started",
		textColumn("name", "Application", func(r row) string { return r[0].Name }).as(mainColumn).
			shownAs(func(r row) ui.Cell { return p.applicationCell(r, href) }),
		textColumn("id", "ID", func(r row) string { return r[0].ID }).csvOnly(),
		textColumn("user", "User", func(r row) string { return r[0].User }),
		textColumn("state", "State", func(r row) string { return p.stateOf(r[0]) }).
			shownAs(func(r row) ui.Cell { return p.stateCell(r[0]) }),
		numberColumn("started", "Started", format.Instant, func(r row) int64 { return r[0].Start }),
		numberColumn("ended", "Ended", format.Instant, func(r row) int64 { return r[0].End }).csvOnly(),
		sparseColumn("duration", "Duration", format.Millis, func(r row) int64 { return r[0].Age(p.wallClock) }),
		sparseColumn("sessions", "Sessions", format.Quantity, func(r row) int64 { return counts(r).Sessions }),
		sparseColumn(
			"operations",
			"Operations",
			format.Quantity,
			func(r row) int64 { return new(counts(r)).Calls.Total() },
		),
		sparseColumn("jobs", "Jobs", format.Quantity, func(r row) int64 { return r[0].Counts.Jobs }),
		sparseColumn("failures", "Failures", format.Quantity, failures).styled(ui.Bad).
			linked(func(r row) string { return p.site.app(r[0].Application).page("/failures") }),
		textColumn("spark", "Spark", func(r row) string { return r[0].SparkVersion }),
		attemptColumn(func(r row) string { return r[0].AttemptID }),
	)
}

func (p *page) homeOf(app *insight.App) string {
	return p.site.app(app.Application).home(app.Application)
}

// applicationFilter adds the fields of a list of applications, and returns what they ask for.
func applicationFilter(t *table[[]*insight.App]) ledger.AttemptFilter {
	filter := ledger.AttemptFilter{Text: t.field(ui.Field{Name: "q", Label: "Text"})}
	if user := t.field(ui.Field{Name: "user", Label: "User", Placeholder: "exact match"}); user != "" {
		// Spaces at the ends may be pasted by accident, or be part of the name.
		filter.Users = slices.Compact([]string{user, t.Query.Get("user")})
	}
	// Quiet ones are running, as in Spark's incomplete list.
	filter.Outcome = t.outcomeChoice("state", "State", status.Running, status.Finished, status.Failed)
	filter.Kind = t.choice("kind", "Kind", ledger.Connect, ledger.Thrift, ledger.Classic)
	filter.Period = t.period()
	return filter
}

func (p *page) applicationCell(attempts []*insight.App, href func(*insight.App) string) ui.Cell {
	app := attempts[0]
	cell := ui.Cell{
		Text:  format.Line(app.Name, 120),
		Href:  href(app),
		Style: ui.Strong,
		Below: note(format.Line(app.ID, 120)),
	}
	if app.Connect != nil {
		cell.Items = ui.Sentence{{Text: serverKind(app.Connect), Style: ui.Chip}}
	}
	if app.Gone {
		cell.Items = append(cell.Items, logGoneChip)
	}
	if len(attempts) > 1 {
		cell.Below = append(
			cell.Below,
			words("· attempts"),
			some(attempts, 8, func(a *insight.App) ui.Cell { return link(cmp.Or(a.AttemptID, "–"), href(a)) }),
		)
	}
	return cell
}

func (p *page) stateCell(app *insight.App) ui.Cell {
	cell := ui.Cell{Outcome: p.stateOf(app)}
	var progress float64
	if !app.Replayed {
		progress = p.Answers.Progress(app)
	}
	switch {
	case !app.Replayed && app.Gone:
		cell.Below = note("never replayed")
	case app.Problem != "":
		cell.Below = ui.Sentence{{Text: "cannot be replayed", Href: with(p.site.page("/logs"), "app", app.ID)}}
	case !app.Replayed && progress > 0:
		cell.Below = note("replaying, " + format.Percent(int64(1000*progress), 1000))
	case !app.Replayed:
		cell.Below = note("waiting to be replayed")
	case cell.Outcome == "QUIET":
		cell.Below = ui.Sentence{words("since"), instant(app.Now())}
	case app.EndedOnFailure():
		cell.Below = note("ended on a failure")
	case app.ExitCode != 0:
		cell.Below = note("exit code " + decimal(app.ExitCode))
	case app.CutShort && app.Gone:
		cell.Below = note("no end in its log")
	case app.CutShort:
		cell.Below = note("log cut short")
	case app.Losses.Any():
		cell.Below = note("log damaged")
	}
	return cell
}
