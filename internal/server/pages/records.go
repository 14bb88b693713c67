package pages

import (
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// recordTable lists operations and failures from any application.
func recordTable(p *page, caption string, href func(insight.Record) string, more ...column[insight.Record]) *table[insight.Record] {
	type row = insight.Record
	now := func(r row) int64 { return r.App.Clock(p.wallClock) }
	all := []column[row]{
		outcomeColumn(func(r row) status.Outcome { return r.Outcome() }),
		textColumn("statement", "Statement", func(r row) string { return r.Title }).as(mainColumn).shownAs(func(r row) ui.Cell {
			return statementCell(p.site.app(r.App.Application), r.Operation, href(r))
		}),
		textColumn("user", "User", row.Who).shownAs(func(r row) ui.Cell {
			if links := p.site.app(r.App.Application); r.Kind == status.KindOperation {
				return userAndSession(links, r.Operation)
			}
			return words(r.Who())
		}),
		textColumn("application", "Application", func(r row) string { return r.App.ID }).shownAs(func(r row) ui.Cell {
			id := note(format.Line(r.App.ID, 40))
			cell := ui.Cell{Text: format.Line(r.App.Name, 40), Href: p.homeOf(r.App), Below: id}
			if r.App.Gone {
				cell.Below = append(cell.Below, logGoneChip)
			}
			return cell
		}),
		numberColumn("started", "Started", format.Instant, func(r row) int64 { return r.CallStart() }),
		numberColumn("duration", "Duration", format.Millis, func(r row) int64 { return r.CallDuration(now(r)) }),
		textColumn("kind", "Kind", func(r row) string { return r.Kind.String() }).csvOnly(),
		textColumn("id", "ID", func(r row) string { return r.ID }).csvOnly(),
		textColumn("error", "Error", func(r row) string { return summaryOf(r.Operation) }).csvOnly(),
	}
	attempt := attemptColumn(func(r row) string { return r.App.AttemptID })
	t := newTable(p, caption, "-started", append(append(all, more...), attempt)...)
	if p.App != nil && (p.path == "/failures" || p.App.Gone) {
		t.without("application")
	}
	return t
}
