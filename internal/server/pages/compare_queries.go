package pages

import (
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/compare"
	"historyd/internal/format"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// pairedQueries is nil if there is no more than one pair.
func (p *page) pairedQueries(c *compare.Comparison) templ.Component {
	type row = *compare.Pair
	if len(c.Pairs) < 2 {
		return nil
	}
	duration := func(key string, side *compare.Side, of func(row) *compare.Query) column[row] {
		value := func(pair row) int64 {
			if of(pair) == nil {
				return 0
			}
			return of(pair).Duration
		}
		return numberColumn(key, strings.ToUpper(key), format.Millis, value).shownAs(func(pair row) ui.Cell {
			query := of(pair)
			if query == nil {
				return muted("no match")
			}
			cell := link(format.Duration(query.Duration), p.site.app(side.App.Application).query(query.ID))
			if query.Outcome != status.Succeeded {
				cell.Below = ui.Sentence{{Outcome: query.Outcome.String()}}
			}
			return cell
		})
	}
	title := textColumn("query", "Query", func(pair row) string { return pair.Either().Title })
	t := sideTable(p, "Queries", "",
		title.as(mainColumn).linked(func(pair row) string {
			if !pair.IsPaired() {
				return ""
			}
			return p.here("pair", strconv.Itoa(slices.Index(c.Pairs, pair)+1)) + "#plan-section"
		}),
		duration("a", c.A, func(pair row) *compare.Query { return pair.A }),
		duration("b", c.B, func(pair row) *compare.Query { return pair.B }),
		textColumn("change", "What changed", whatChanged).as(wideColumn))
	about := "Paired by their tables and steps, the largest change in duration first."
	if c.A.HasMoreQueries || c.B.HasMoreQueries {
		about += " Only the first " + format.Count(compare.MaxQueries) + " of each side are compared."
	}
	return section("Queries", note(about), t.show(c.ByChange()))
}

func whatChanged(pair *compare.Pair) string {
	var changes []string
	if pair.PlanChanged() {
		changes = append(changes, "The plan")
	}
	if rows := pair.ChangedRows(); len(rows) > 0 {
		changes = append(changes, rowsChange(rows[0]).Text)
	}
	return strings.Join(changes, "; ")
}

// pairedPlans shows the pair that the address names, or else the one whose duration changed most. It may be nil.
func (p *page) pairedPlans(c *compare.Comparison) templ.Component {
	type row = compare.Both[compare.Step]
	pairs := c.ByChange()
	if number := p.Int("pair", 0, 1); number > 0 && number <= len(c.Pairs) {
		pairs = c.Pairs[number-1 : number]
	}
	at := slices.IndexFunc(pairs, (*compare.Pair).IsPaired)
	if at < 0 {
		return nil
	}
	inA := func(step row) (own, other *compare.Step) { return step.A, step.B }
	inB := func(step row) (own, other *compare.Step) { return step.B, step.A }
	t := fixedTable(p, "Plans", stepColumn("A", "−", inA), stepColumn("B", "+", inB))
	about := "Of “" + format.Line(pairs[at].Either().Title, 80) + "”. What differs is marked."
	return section("Plan", note(about), t.showAny(pairs[at].Steps))
}

func stepColumn(
	title, mark string,
	sides func(compare.Both[compare.Step]) (own, other *compare.Step),
) column[compare.Both[compare.Step]] {
	return cellColumn(title, func(step compare.Both[compare.Step]) ui.Cell {
		own, other := sides(step)
		if own == nil {
			return ui.Cell{}
		}
		cell := ui.Cell{Depth: own.Depth, Text: own.Name, Below: stepFigures(own)}
		switch {
		case other == nil:
			cell.Text, cell.Style = mark+" "+cell.Text, ui.Changed
			other = own
		case other.Name != own.Name:
			cell.Text, cell.Style = mark+" "+cell.Text, ui.Changed
		}
		cell.Items = marked(own.Subject, other.Subject, ui.Muted)
		return cell
	}).as("half")
}

func stepFigures(step *compare.Step) ui.Sentence {
	if !step.HasFigures() || step.Rows == status.None {
		return nil
	}
	var size ui.Cell
	if step.Bytes > 0 {
		size = words(format.Bytes(step.Bytes))
	}
	return dotted(words(format.Counted(step.Rows, "row")), size)
}
