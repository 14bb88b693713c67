package pages

import (
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/insight"
	ui "historyd/web/templates"
)

// failuresPath is in this application if the page has one, and else across all. It keeps the page's filters.
func (p *page) failuresPath(pairs ...string) string {
	if p.App != nil {
		return p.withFailureFilters(p.links.page("/failures"), pairs...)
	}
	return p.withFailureFilters(p.site.page("/failures"), pairs...)
}

func (p *page) withFailureFilters(address string, pairs ...string) string {
	for _, name := range []string{"q", "user"} {
		if value := p.Query.Get(name); value != "" && p.path == "/failures" {
			pairs = append([]string{name, value}, pairs...)
		}
	}
	return p.inPeriod(address, pairs...)
}

// everyFailureLink is the list of failures of any cause.
func (p *page) everyFailureLink() string { return p.failuresPath("by", "time") }

func causeName(group string) string {
	if group == "" {
		return "(no message)"
	}
	return group
}

func failuresPage(p *page) error {
	coverage := p.noteCoverage()
	p.updateForNewLogs()
	p.noteRights(coverage)
	filter, form := p.failureFilter()
	switch cause := p.Query.Get("cause"); {
	case p.Query.Has("cause"):
		p.heading(causeName(cause))
		filter.Cause = &cause
		return failureListPage(p, filter, form, "cause")
	case p.Query.Get("by") == "time":
		p.heading("Latest failures")
		return failureListPage(p, filter, form, "by")
	}
	failures := p.Work().Failures(filter)
	p.heading("What is failing?")
	p.action("List them by time", p.everyFailureLink())
	p.add(form.View())
	if failures.Count > 0 {
		p.add(trendChart(failures))
	}
	none := "Nothing failed in this period" + whereVisible(coverage) + "."
	if filter.User != "" || filter.Text != "" {
		none = "No failure matches these filters."
	}
	p.add(failureTable(p, failures).whenEmpty(none).show(failures.Groups))
	if blindSpot := p.blindSpot(); blindSpot != "" {
		p.add(ui.Paragraph(muted(blindSpot)))
	}
	return nil
}

// failureFilter applies before failures are grouped and counted, so that every figure on the page follows it.
func (p *page) failureFilter() (answer.FailureFilter, *ui.Form) {
	filter := answer.FailureFilter{Period: p.Period(), User: p.Query.Get("user")}
	text := p.Query.Get("q")
	filter.Text = strings.TrimSpace(text)
	fields := []ui.Field{{Name: "q", Label: "Text", Value: text}, {Name: "user", Label: "User", Value: filter.User}}
	return filter, p.periodForm(fields...)
}

func trendChart(failures *answer.Failures) templ.Component {
	var counts []float64
	for _, count := range failures.Trend {
		counts = append(counts, float64(count))
	}
	chart := timeChart("Failures", failures.Extent, seriesOf("failed", "Failures", counts))
	chart.Whole = true
	return chart.View()
}

func failureTable(p *page, failures *answer.Failures) *table[*answer.FailureGroup] {
	type row = *answer.FailureGroup
	t := newTable(p, "Failures", "-count",
		textColumn("cause", "Cause", func(g row) string { return g.Cause }).as(mainColumn).shownAs(func(g row) ui.Cell {
			cell := ui.Cell{Text: causeName(g.Cause), Href: p.failuresPath("cause", g.Cause), Style: ui.Strong}
			if summary := g.Latest.Cause.Summary; summary != g.Cause {
				cell.Below = note(format.Line(summary, 150))
			}
			return cell
		}),
		numberColumn("count", "Count", format.Quantity, func(g row) int64 { return g.Count }).
			linked(func(g row) string { return p.failuresPath("cause", g.Cause) }),
		cellColumn("Trend", func(g row) ui.Cell { return ui.Cell{Trend: g.Trend} }).as("bars"),
		textColumn("users", "Users", func(g row) string { return strings.Join(g.Users, ";") }).
			shownAs(func(g row) ui.Cell {
				return some(g.Users, 2, func(user string) ui.Cell { return p.failuresOf(user, g.Cause) })
			}),
		numberColumn("lastSeen", "Last seen", format.Instant, func(g row) int64 { return g.Last }).shownAs(func(g row) ui.Cell {
			if g.Count == 1 {
				return instant(g.Last)
			}
			return ui.Cell{Time: g.Last, Below: ui.Sentence{words("first"), instant(g.First)}}
		}),
		numberColumn("firstSeen", "First seen", format.Instant, func(g row) int64 { return g.First }).csvOnly(),
		textColumn("latest", "Latest", func(g row) string { return g.Latest.Title }).as(wideColumn).
			shownAs(func(g row) ui.Cell { return link(format.Line(g.Latest.Title, 90), p.site.record(g.Latest)) }),
	)
	t.complete = failures.Describe
	return t
}

func (p *page) failuresOf(user, cause string) ui.Cell {
	if user == "" {
		return muted(userName(user))
	}
	return link(userName(user), p.failuresPath("cause", cause, "user", user))
}

func failedAt() column[insight.Record] {
	return numberColumn("failed", "Failed", format.Instant, func(r insight.Record) int64 { return r.Failed })
}

// latestFailureTable fits half a page.
func latestFailureTable(p *page) *table[insight.Record] {
	return fixedTable(p, "Latest failures",
		cellColumn("Statement", func(r insight.Record) ui.Cell {
			return ui.Cell{Text: format.Line(r.Title, 100), Href: p.site.record(r), Below: ui.Sentence{{Text: format.Line(r.Cause.Summary, 100), Style: ui.Bad}}}
		}).as(wideColumn),
		failedAt().shownAs(func(r insight.Record) ui.Cell {
			return ui.Cell{Time: r.Failed, Below: note(format.Shorten(userName(r.Who()), 30))}
		}))
}

// failureListPage lists the failures, newest first, that one parameter of the address picked.
func failureListPage(p *page, filter answer.FailureFilter, form *ui.Form, parameter string) error {
	if p.App == nil {
		p.frame.Crumbs = []ui.Link{{Text: "Failures", Href: p.failuresPath()}}
	} else {
		p.action("On all servers", p.withFailureFilters(p.site.page("/failures"), parameter, p.Query.Get(parameter)))
	}
	p.add(form.View())
	work := p.Work()
	if failures := work.Failures(filter); failures.Count > 0 {
		users := some(failures.MostAffected(), shortList, func(user string) ui.Cell {
			if user == "" {
				return muted(userName(user))
			}
			return link(userName(user), p.here("user", user, "page", ""))
		})
		seen := failures.Seen()
		p.add(
			ui.Facts(
				figure("Failures", format.Quantity, failures.Count),
				fact("First seen", instant(seen.From)),
				fact("Last seen", instant(seen.To)),
				fact("Users, most affected first", users)),
			trendChart(failures))
	}
	list := recordTable(p, "Operations", p.site.record, failedAt()).without("status").without("started")
	list.order = "-failed"
	p.add(list.whenEmpty("No failure that you may see matches these filters.").showList(work.Failed(filter)))
	return nil
}
