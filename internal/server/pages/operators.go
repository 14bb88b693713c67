package pages

import (
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/plan"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

const estimateHint = "Spark does not time this operator by itself. It has a share of its stage's time, " +
	"by its rows and kind."

// ownTime is empty if there is none.
func ownTime(operator *plan.Operator, time int64) ui.Cell {
	switch {
	case time == 0:
		return ui.Cell{}
	case operator.IsEstimated:
		return ui.Cell{Text: "≈ " + format.Duration(time), Hint: estimateHint}
	default:
		return words(format.Duration(time))
	}
}

func rowsCell(rows int64) ui.Cell {
	if rows == status.None {
		return ui.Cell{}
	}
	return words(format.Count(rows))
}

func (p *page) stagesOfOperator(operator *plan.Operator) ui.Cell {
	return some(operator.Stages, 3, func(in plan.StageTime) ui.Cell {
		return link(decimal(in.Stage.ID), p.links.stage(in.Stage.ID, in.Stage.Attempt))
	})
}

func operatorColumn(href func(*plan.Operator) string) column[*plan.Operator] {
	name := func(operator *plan.Operator) string { return operator.ShortName() + " " + operator.Subject() }
	return textColumn("operator", "Operator", name).as(mainColumn).shownAs(func(operator *plan.Operator) ui.Cell {
		return ui.Cell{
			Text:  operator.ShortName(),
			Href:  href(operator),
			Items: ui.Sentence{muted(format.Line(operator.Subject(), 110))},
		}
	})
}

// operatorColumns show each operator's part of some core time.
func operatorColumns(
	href func(*plan.Operator) string,
	time func(*plan.Operator) int64,
	whole int64,
) []column[*plan.Operator] {
	type row = *plan.Operator
	rows := func(key, title string, count func(row) int64) column[row] {
		return sparseColumn(key, title, format.Quantity, func(o row) int64 { return max(0, count(o)) })
	}
	share := func(o row) ui.Cell {
		percent := format.Percent(time(o), whole)
		bar := ui.Bar{To: float64(time(o)) / float64(max(1, whole)), Class: "execution", Hint: percent}
		return ui.Cell{Track: &ui.Track{Label: percent, Bars: []ui.Bar{bar}}}
	}
	return []column[row]{
		operatorColumn(href),
		numberColumn("ownTime", "Own time", format.Millis, time).shownAs(func(o row) ui.Cell {
			return ownTime(o, time(o))
		}),
		cellColumn("Share", func(o row) ui.Cell { return words(format.Percent(time(o), whole)) }).as("number"),
		cellColumn("", share).as("bars"),
		rows("rowsIn", "Rows in", func(o row) int64 { return o.RowsIn }),
		rows("rowsOut", "Rows out", func(o row) int64 { return o.RowsOut }),
		sparseColumn("size", "Bytes", format.Size, row.Bytes),
		sparseColumn("spill", "Spill", format.Size, row.Spill).
			explained("As the operator reports it. Spark counts the size in memory, which is more than that on disk."),
	}
}

// costliestOperators is nil if no operator has any time.
func (p *page) costliestOperators(profile *plan.Profile) templ.Component {
	type row = *plan.Operator
	operators := slices.DeleteFunc(profile.Costliest(), func(o row) bool { return o.OwnTime == 0 })
	if len(operators) == 0 {
		return nil
	}
	columns := operatorColumns(p.hereWithOperator, func(o row) int64 { return o.OwnTime }, profile.CoreTime)
	t := sideTable(p, "Operators", "-ownTime", append(columns, cellColumn("Stage", p.stagesOfOperator))...)
	t.pageSize = 8
	return section("Costliest operators", operatorsNote(operators, profile.OperatorTime, profile.CoreTime),
		t.show(operators))
}

func operatorsNote(operators []*plan.Operator, accounted, coreTime int64) ui.Sentence {
	text := "Of " + format.Duration(coreTime) + " of core time."
	const mostlyAccounted = 0.9
	if float64(accounted) < mostlyAccounted*float64(coreTime) {
		text += " " + format.Percent(coreTime-accounted, coreTime) +
			" went to no operator, but to starting tasks, to failed or unfinished ones, or to the engine."
	}
	if slices.ContainsFunc(operators, func(o *plan.Operator) bool { return o.IsEstimated }) {
		text += " ≈ marks an estimate."
	}
	return note(text)
}

// stageOperators is nil for a stage that is no part of a query.
func (p *page) stageOperators(stage *status.Stage) templ.Component {
	type row = *plan.Operator
	query := p.View.Query(stage.Query)
	if query == nil {
		return nil
	}
	profile := plan.ProfileOf(p.View, query)
	time := func(o row) int64 { return o.TimeIn(stage) }
	operators := profile.InStage(stage)
	var accounted int64
	for _, operator := range operators {
		accounted += time(operator)
	}
	operators = slices.DeleteFunc(operators, profile.IsMinor)
	href := func(o row) string { return p.links.operator(query.ID, o.ID) }
	t := sideTable(p, "Operators", "-ownTime", operatorColumns(href, time, stage.AllCoreTime())...)
	t.pageSize = 8
	return section("Operators", operatorsNote(operators, accounted, stage.AllCoreTime()), t.showAny(operators))
}
