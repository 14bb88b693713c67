package pages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func comparePage(p *page) error {
	p.heading("Compare")
	if !p.Query.Has("a") {
		p.add(ui.Empty("Open an operation or an application's summary, and choose “Compare with…”."))
		return nil
	}
	if !p.Query.Has("b") {
		return choosePage(p)
	}
	comparison, err := p.Comparison()
	if err != nil {
		return err
	}
	a, b := comparison.A, comparison.B
	p.heading("What changed from A to B?")
	p.action("Swap A and B", p.site.compare(sideOf("a", b), sideOf("b", a)))
	title, absent := "Overrides", "not overridden"
	if a.Operation == nil {
		title, absent = "Spark properties", "not set"
	}
	p.add(
		columns(p.sideSection("A", a), p.sideSection("B", b)),
		differences(comparison),
		section(
			title,
			note("Only those that differ."),
			p.changeTable(title, absent).whenEmpty("They are the same.").show(comparison.Settings),
			p.changeTable("Server settings", "not set on the server").showAny(comparison.Baseline),
		),
		section("Times and task totals", nil, p.figureTable(a, b)),
		section("Plan", note("Operators that only one side has are marked."), p.planPairs(comparison.Plan)),
	)
	return nil
}

func sideOf(name string, s *insight.Side) []string {
	if s.Operation == nil {
		return side(name, s.App.Application, 0)
	}
	return side(name, s.App.Application, s.Operation.Number)
}

func (p *page) sideSection(name string, s *insight.Side) templ.Component {
	links, app := p.site.app(s.App.Application), link(appName(s.App.Application), p.homeOf(s.App))
	if s.Operation == nil {
		return section(
			name,
			nil,
			ui.Paragraph(app),
			ui.Facts(
				fact("User", words(s.App.User)),
				fact("Started", instant(s.App.Start)),
				fact("Spark", words(s.App.SparkVersion)),
			),
		)
	}
	o := s.Operation
	return section(name, ui.Sentence{app}, ui.Paragraph(link(o.Title, links.operation(o.Number))), ui.Facts(
		fact("Status", ui.Cell{Outcome: o.Outcome().String()}),
		fact("User", links.user(o.User)),
		fact("Tags", links.tags(o)),
		fact("Started", instant(o.CallStart())),
		fact("Error", words(format.Line(summaryOf(o), 200))),
	))
}

// differences puts the main ones in words.
func differences(c *insight.Comparison) templ.Component {
	before, after := c.A.Figures[0].Value, c.B.Figures[0].Value
	sentences := []ui.Sentence{
		{
			{Text: "Duration:", Style: ui.Strong},
			words(format.Duration(before) + " → " + format.Duration(after) + " " + ratio(before, after)),
		},
	}
	if c.A.Operation != nil && c.A.Operation.Fingerprint != c.B.Operation.Fingerprint {
		sentences = append(sentences, ui.Sentence{{Text: "Statement:", Style: ui.Strong}, words("they differ.")})
	}
	var dropped, added []string
	for _, operator := range c.Operators {
		if joins := strings.Contains(operator.Name, "Join") ||
			operator.Name == "CartesianProduct"; joins &&
			operator.A > operator.B {
			dropped = append(dropped, operator.Name)
		} else if joins {
			added = append(added, operator.Name)
		}
	}
	if len(dropped) > 0 && len(added) > 0 {
		sentences = append(
			sentences,
			ui.Sentence{
				{Text: "Join:", Style: ui.Strong},
				mono(strings.Join(dropped, ", ")),
				words("→"),
				mono(strings.Join(added, ", ")),
			},
		)
	} else if len(c.Operators) > 0 {
		sentences = append(
			sentences,
			ui.Sentence{{Text: "Plan:", Style: ui.Strong}, some(c.Operators, 6, func(o insight.OperatorChange) ui.Cell {
				return words(fmt.Sprintf("%s %d → %d", format.Line(o.Name, 60), o.A, o.B))
			})},
		)
	}
	if changes := slices.Concat(c.Settings, c.Baseline); len(changes) > 0 {
		sentences = append(
			sentences,
			ui.Sentence{{Text: "Settings:", Style: ui.Strong}, some(changes, 5, func(change status.Change) ui.Cell {
				if change.After == nil {
					return mono(change.Key + " unset")
				}
				return mono(format.Line(change.Key+"="+*change.After, 120))
			})},
		)
	}
	return ui.Answer(sentences...)
}

func ratio(a, b int64) string {
	switch {
	case a == b || a == 0 || b == 0:
		return ""
	case b >= 2*a:
		return fmt.Sprintf("(%.1f×)", float64(b)/float64(a))
	default:
		return fmt.Sprintf("(%+.0f%%)", 100*float64(b-a)/float64(a))
	}
}

func (p *page) changeTable(caption, absent string) *table[status.Change] {
	missing := func(string) ui.Cell { return muted(absent) }
	return sideTable(p, caption, "",
		settingKey(func(c status.Change) string { return c.Key }),
		valueColumn("a", "A", missing, func(c status.Change) (string, *string) { return c.Key, c.Before }),
		valueColumn("b", "B", missing, func(c status.Change) (string, *string) { return c.Key, c.After }))
}

func (p *page) figureTable(a, b *insight.Side) templ.Component {
	type row = [2]insight.Figure
	var rows []row
	for i, figure := range a.Figures {
		if figure.Value != 0 || b.Figures[i].Value != 0 {
			rows = append(rows, row{figure, b.Figures[i]})
		}
	}
	value := func(name string, side int) column[row] {
		return numberColumn(strings.ToLower(name), name, format.Quantity, func(r row) int64 { return r[side].Value }).
			shownAs(func(r row) ui.Cell { return words(r[side].Unit.Of(r[side].Value)) })
	}
	return sideTable(p, "Figures", "",
		textColumn("figure", "Figure", func(r row) string { return r[0].Name }),
		value("A", 0),
		value("B", 1),
		cellColumn(
			"Change",
			func(r row) ui.Cell { return words(strings.Trim(ratio(r[0].Value, r[1].Value), "()")) },
		).as("number"),
	).show(rows)
}

func (p *page) planPairs(pairs []insight.PlanPair) templ.Component {
	half := func(title, mark string, sides func(insight.PlanPair) (own, other *insight.PlanLine)) column[insight.PlanPair] {
		return cellColumn(title, func(pair insight.PlanPair) ui.Cell {
			own, other := sides(pair)
			if own == nil {
				return ui.Cell{}
			}
			cell := ui.Cell{
				Depth: own.Depth,
				Text:  format.Line(own.Name, 80),
				Items: ui.Sentence{muted(format.Line(own.Detail, 70))},
			}
			if other == nil {
				cell.Text, cell.Style = mark+" "+cell.Text, ui.Changed
			}
			return cell
		}).as("half")
	}
	return fixedTable(p, "Plans",
		half("A", "−", func(pair insight.PlanPair) (own, other *insight.PlanLine) { return pair.A, pair.B }),
		half("B", "+", func(pair insight.PlanPair) (own, other *insight.PlanLine) { return pair.B, pair.A }),
	).showAny(pairs)
}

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
