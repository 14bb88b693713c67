package pages

import (
	"slices"

	"historyd/internal/answer"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	ui "historyd/web/templates"
)

// choosePage lists what side A can be compared with.
func choosePage(p *page) error {
	a, err := p.Side("a")
	if err != nil {
		return err
	}
	p.heading("Compare with…")
	p.add(p.sideSection("A", a))
	if a.Operation == nil {
		list := applicationTable(p, func(app *insight.App) string {
			return p.site.compare(sideOf("a", a), side("b", app.Application, 0))
		})
		filter := applicationFilter(list)
		filter.OnlyWhole, filter.OnlyWithLogs = true, true
		p.add(section("Choose B", nil, list.showList(p.Answers.Applications(filter))))
		return nil
	}
	candidates := func(filter ledger.RecordFilter) []insight.Record {
		filter.OnlyOperations, filter.AsCalls = true, true
		newest := answer.Newest(p.Work().Records(filter), answer.MaxMatches)
		return slices.DeleteFunc(newest, func(r insight.Record) bool {
			isA := r.Tag == a.Operation.Tag && r.App.ID == a.App.ID
			return isA || r.OnlyPrepared() || !canCompare(r)
		})
	}
	href := func(r insight.Record) string {
		return p.site.compare(sideOf("a", a), side("b", r.App.Application, r.Number))
	}
	var runs []insight.Record
	if a.Operation.Fingerprint != 0 {
		runs = candidates(ledger.RecordFilter{Statement: a.Operation.Fingerprint})
	}
	all := recordTable(p, "Operations", href)
	text := all.field(ui.Field{Name: "q", Label: "Statement, user, tag or table"})
	p.add(
		section("Choose B among runs of the same statement", nil, recordTable(p, "", href).aside("Runs").showAny(runs)),
		section("Choose B among the newest operations", nil, all.show(candidates(ledger.RecordFilter{Text: text}))))
	return nil
}

// canCompare reports that a log still has the record, since a comparison reads its plans.
func canCompare(record insight.Record) bool { return !record.App.Gone && record.Number != 0 }
