package pages

import (
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/compare"
	"historyd/internal/format"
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
		p.pairedQueries(comparison),
		section(
			title,
			note("Only those that differ."),
			p.changeTable(title, absent).whenEmpty("They are the same.").show(comparison.Settings),
			p.changeTable("Server settings", "not set on the server").showAny(comparison.Baseline),
			maskedNote(comparison.Masked),
		),
		section("Hadoop properties", nil, p.changeTable("Hadoop properties", "not set").showAny(comparison.Hadoop)),
		section("Times and totals", figuresNote(comparison), p.figureTable(a, b)),
		p.pairedPlans(comparison),
	)
	return nil
}

func sideOf(name string, s *compare.Side) []string {
	if s.Operation == nil {
		return side(name, s.App.Application, 0)
	}
	return side(name, s.App.Application, s.Operation.Number)
}

func (p *page) sideSection(name string, s *compare.Side) templ.Component {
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

func (p *page) figureTable(a, b *compare.Side) templ.Component {
	type row = [2]compare.Figure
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

func (p *page) changeTable(caption, absent string) *table[status.Change] {
	type row = status.Change
	missing := func(string) ui.Cell { return muted(absent) }
	value := func(key, title string, sides func(row) (own, other *string)) column[row] {
		plain := valueColumn(key, title, missing, func(c row) (string, *string) {
			own, _ := sides(c)
			return c.Key, own
		})
		return plain.shownAs(func(c row) ui.Cell {
			const short = 40
			own, other := sides(c)
			if own == nil || other == nil || max(len(*own), len(*other)) <= short {
				return plain.cellOf(c)
			}
			return ui.Cell{Items: marked(*own, *other, ui.Mono)}
		})
	}
	return sideTable(p, caption, "",
		settingKey(func(c row) string { return c.Key }),
		value("a", "A", func(c row) (own, other *string) { return c.Before, c.After }),
		value("b", "B", func(c row) (own, other *string) { return c.After, c.Before }))
}

// marked is a text with what another lacks set off.
func marked(text, other string, plain ui.Style) (cells ui.Sentence) {
	const mostPieces = 40
	pieces := compare.Differences(text, other)
	for _, piece := range pieces[:min(len(pieces), mostPieces)] {
		cell := ui.Cell{Text: format.Shorten(piece.Text, maxCell), Style: plain}
		if piece.Differs {
			cell.Style = ui.Changed
		}
		cells = append(cells, cell)
	}
	if len(pieces) > mostPieces {
		cells = append(cells, muted("…"))
	}
	return cells
}

// maskedNote is nil if no value is masked.
func maskedNote(keys []string) templ.Component {
	if len(keys) == 0 {
		return nil
	}
	const mostKeys = 200
	label := format.Counted(len(keys), "masked value") + " cannot be compared"
	return ui.Folded("masked", label, false, ui.Paragraph(some(keys, mostKeys, mono)))
}

func figuresNote(c *compare.Comparison) ui.Sentence {
	text := "Input is what tasks report, which can be far less than the files that they scanned."
	if c.A.HasMoreQueries || c.B.HasMoreQueries {
		text += " Rows and files are those of the compared queries alone."
	}
	return note(text)
}
