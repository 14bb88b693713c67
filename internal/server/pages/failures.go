package pages

import (
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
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
	source := p.Here()
	p.notePending(source)
	p.updateForNewLogs()
	p.noteRights(source)
	filter, form := p.failureFilter()
	switch cause := p.Query.Get("cause"); {
	case p.Query.Has("cause"):
		p.heading(causeName(cause))
		filter.Cause = &cause
		return failureListPage(p, source.Failed(filter), form, "cause")
	case p.Query.Get("by") == "time":
		p.heading("Latest failures")
		return failureListPage(p, source.Failed(filter), form, "by")
	}
	failures := source.Failures(filter)
	p.heading("What is failing?")
	p.action("List them by time", p.everyFailureLink())
	p.add(form.View())
	if failures.Count > 0 {
		counts := make([]float64, insight.TrendSlots)
		for _, group := range failures.Groups {
			for slot, count := range group.Trend {
				counts[slot] += float64(count)
			}
		}
		p.add(trendChart(failures.Extent, counts))
	}
	none := "Nothing failed in this period" + whereVisible(source) + "."
	if filter.User != "" || filter.Mentions != nil {
		none = "No failure matches these filters."
	}
	p.add(failureTable(p).whenEmpty(none).show(failures.Groups))
	if blindSpot := p.blindSpot(); blindSpot != "" {
		p.add(ui.Paragraph(muted(blindSpot)))
	}
	return nil
}

// failureFilter applies before failures are grouped and counted, so that every figure on the page follows it.
func (p *page) failureFilter() (insight.FailureFilter, *ui.Form) {
	filter := insight.FailureFilter{Period: p.Period(), User: p.Query.Get("user")}
	text := p.Query.Get("q")
	if wanted := strings.TrimSpace(text); wanted != "" {
		has := containing(wanted)
		filter.Mentions = func(record insight.Record) bool { return p.recordMentions(record, has) }
	}
	fields := []ui.Field{{Name: "q", Label: "Text", Value: text}, {Name: "user", Label: "User", Value: filter.User}}
	return filter, p.periodForm(fields...)
}

func trendChart(extent status.Period, counts []float64) templ.Component {
	chart := timeChart("Failures", extent, seriesOf("failed", "Failures", counts))
	chart.Whole = true
	return chart.View()
}

func failureTable(p *page) *table[*insight.FailureGroup] {
	type row = *insight.FailureGroup
	return newTable(p, "Failures", "-count",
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
func failureListPage(p *page, failed []insight.Record, form *ui.Form, parameter string) error {
	if p.App == nil {
		p.frame.Crumbs = []ui.Link{{Text: "Failures", Href: p.failuresPath()}}
	} else {
		p.action("On all servers", p.withFailureFilters(p.site.page("/failures"), parameter, p.Query.Get(parameter)))
	}
	p.add(form.View())
	if len(failed) > 0 {
		counts := map[string]int{}
		for _, record := range failed {
			counts[record.Who()]++
		}
		users := slices.Sorted(maps.Keys(counts))
		slices.SortStableFunc(users, func(a, b string) int { return counts[b] - counts[a] })
		p.add(ui.Facts(
			figure("Failures", format.Quantity, int64(len(failed))), fact("First seen", instant(failed[len(failed)-1].Failed)), fact("Last seen", instant(failed[0].Failed)),
			fact("Users, most affected first", some(users, shortList, func(user string) ui.Cell {
				if user == "" {
					return muted(userName(user))
				}
				return link(userName(user), p.here("user", user, "page", ""))
			}))),
			trendChart(insight.Trend(failed, p.Period(), chartSlots)))
	}
	list := recordTable(p, "Operations", p.site.record, failedAt()).without("status").without("started")
	list.order = "-failed"
	p.add(list.whenEmpty("No failure that you may see matches these filters.").show(failed))
	return nil
}
