package pages

import (
	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// compareWith is a link with a text. For a run that only the ledger has, it says so.
func (p *page) compareWith(text string, earlier insight.Record, operation *status.Operation) ui.Cell {
	if !canCompare(earlier) {
		return logGoneChip
	}
	return link(text, p.site.compare(
		side("a", earlier.App.Application, earlier.Number),
		side("b", p.App.Application, operation.Number),
	))
}

// lastGoodRun says what changed since a failed or slow operation last went well.
func (p *page) lastGoodRun(operation *status.Operation, runs answer.Runs) templ.Component {
	const slowerRatio, slowerBy = 1.5, 1000
	good := runs.LastGood
	if good == nil {
		return nil
	}
	took, tookThen := operation.CallDuration(p.now), good.CallDuration(0)
	lead := "It worked before:"
	if !operation.IsFailure() {
		if lead = "It was faster before:"; float64(took) < slowerRatio*float64(tookThen) || took-tookThen < slowerBy {
			return nil
		}
	}
	name, match := "operation "+decimal(good.Number), "the same statement"
	if good.Number == 0 {
		name = "an operation"
	}
	if len(good.Tags) > 0 {
		name += " (" + format.Line(good.Tags[0], 60) + ")"
	}
	if runs.Similar {
		match = "a similar statement (Spark cut it short in the log)"
	}
	first := ui.Sentence{
		{
			Text:  lead,
			Style: ui.Strong,
		},
		link(name, p.site.record(*good)),
		words("ran " + match + " at"),
		instant(good.CallStart()),
		words("and succeeded in " + format.Duration(tookThen)),
	}
	var had, added []status.Change
	for _, change := range runs.Changes {
		if change.Before != nil {
			had = append(had, change)
		}
		if change.After != nil {
			added = append(added, change)
		}
	}
	const listed = 6
	if len(had) > 0 {
		first = append(
			first,
			words("with"),
			some(had, listed, func(c status.Change) ui.Cell { return mono(c.Key + "=" + *c.Before) }),
		)
	}
	second := ui.Sentence{
		words("This run has"),
		some(added, listed, func(c status.Change) ui.Cell { return mono(c.Key + "=" + *c.After) }),
		words("."),
	}
	switch {
	case !runs.ChangesKnown:
		second = note("Spark logged no settings for one of the two.")
	case len(runs.Changes) == 0 && good.App.ID != p.App.ID:
		second = note("The overrides are the same, but that was another server, whose settings may differ.")
	case len(runs.Changes) == 0:
		second = note("The overrides are the same, so look at the data, or at what else was running.")
	case len(added) == 0 && len(had) == 1:
		second = note("This run does not have that setting.")
	case len(added) == 0:
		second = note("This run does not have those settings.")
	}
	return ui.Answer(
		append(first, words(".")),
		append(second, p.compareWith("Compare the two", *good, operation)),
	)
}

func runsNote(runs answer.Runs) ui.Sentence {
	if runs.Similar {
		return note("By the same user. Spark cut the statement short, so they are similar, and may not be the same.")
	}
	return note("Of the same statement, by the same user.")
}

func (p *page) earlierRuns(operation *status.Operation, runs answer.Runs) templ.Component {
	return recordTable(
		p,
		"",
		p.site.record,
		cellColumn(
			"Compare",
			func(r insight.Record) ui.Cell { return p.compareWith("with this run", r, operation) },
		),
	).aside("Earlier runs").showAny(runs.Earlier)
}
