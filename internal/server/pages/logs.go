package pages

import (
	"strings"

	"historyd/internal/format"
	"historyd/internal/history"
	ui "historyd/web/templates"
)

func logsPage(p *page) error {
	p.heading("Logs")
	p.updateForNewLogs()
	type row = *history.LogReport
	appID := func(r row) string {
		if r.Head == nil {
			return ""
		}
		return r.Head.ID
	}
	reports := p.Answers.Logs()
	var states []string
	for _, state := range history.LogStates {
		states = append(states, string(state))
	}
	list := newTable(p, "Logs", "-modified",
		textColumn("state", "State", func(r row) string { return string(r.State) }).shownAs(func(r row) ui.Cell { return ui.Cell{Outcome: strings.ToUpper(string(r.State))} }),
		textColumn("file", "File", func(r row) string { return r.Name }).as(wideColumn).shownAs(func(r row) ui.Cell {
			cell := ui.Cell{Text: r.Name, Below: note(r.Dir)}
			if r.InProgress {
				cell.Items = ui.Sentence{{Text: "in progress", Style: ui.Chip}}
			}
			return cell
		}),
		textColumn("directory", "Directory", func(r row) string { return r.Dir }).csvOnly(),
		textColumn("application", "Application", appID).optional().linked(func(r row) string {
			if r.Head == nil {
				return ""
			}
			return p.site.app(r.Head.Application()).page("")
		}),
		numberColumn("size", "Size", format.Size, func(r row) int64 { return r.Size }),
		numberColumn("modified", "Modified", format.Instant, func(r row) int64 { return max(0, r.Modified) }),
		textColumn("cause", "What could not be read, and why", func(r row) string { return strings.Join(r.Causes(), "\n") }).optional().as(mainColumn).shownAs(func(r row) (cell ui.Cell) {
			for _, cause := range r.Causes() {
				cell.Items = append(cell.Items, ui.Cell{Text: cause, Style: ui.Line})
			}
			return cell
		}),
		sparseColumn("unusedEvents", "Unused events", format.Quantity, func(r row) int64 {
			return r.UnusedEvents
		}).explained("Events of kinds that historyd has no use for, such as a vendor's. They are no loss."),
	).search(func(r row, has matcher) bool { return has(r.Name) || has(r.Dir) || has(appID(r)) }).
		filterExact("app", "Application id", func(r row, wanted string) bool { return appID(r) == wanted }).
		filterChoice("state", "State", func(r row) string { return string(r.State) }, states...)
	p.add(list.whenEmpty("There is no file to show. Check that spark.eventLog.dir is the directory that historyd was started with.").show(reports))
	return nil
}
