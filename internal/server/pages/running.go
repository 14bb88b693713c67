package pages

import (
	"historyd/internal/format"
	"historyd/internal/insight"
	ui "historyd/web/templates"
)

func runningPage(p *page) error {
	p.heading("Running now")
	p.frame.Refresh = refreshSeconds
	coverage := p.noteCoverage()
	p.noteRights(coverage)
	type row = insight.Record
	list := recordTable(p, "Running", p.site.record,
		amountColumn("cores", "Cores held", func(r row) float64 { return r.Open.Cores() }),
		textColumn("phase", "Phase", func(r row) string {
			_, last := r.Phases()
			return capitalized(last.String())
		}),
		sparseColumn("quietSince", "Log quiet since", format.Instant, func(r row) int64 {
			if r.App.Quiet(p.wallClock) {
				return r.App.Now()
			}
			return 0
		}).explained("The server has logged nothing since, and may be dead. The duration runs only to then."))
	list.without("status").order = "-duration"
	list.whenEmpty("No operation of Spark Connect or JDBC is open" + whereVisible(coverage) +
		". A stream's operation closes once the stream has started.")
	text := list.field(ui.Field{Name: "q", Label: "Text"})
	p.add(list.showList(p.Work().Running(text, p.Period())))
	p.add(ui.Paragraph(muted("Spark writes task events in batches, so the cores held can lag: a lone long job may show none until something else is logged.")))
	return nil
}
