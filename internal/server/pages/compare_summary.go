package pages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/compare"
	"historyd/internal/format"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// differences puts the main ones in words.
func differences(c *compare.Comparison) templ.Component {
	var sentences []ui.Sentence
	say := func(label string, cell ui.Cell) {
		if cell.Text != "" || len(cell.Items) > 0 {
			sentences = append(sentences, ui.Sentence{{Text: label + ":", Style: ui.Strong}, cell})
		}
	}
	before, after := c.A.Figures[0].Value, c.B.Figures[0].Value
	say("Duration", words(format.Duration(before)+" → "+format.Duration(after)+" "+ratio(before, after)))
	if c.A.Operation != nil && c.A.Operation.Fingerprint != c.B.Operation.Fingerprint {
		say("Statement", words("they differ."))
	}
	if a, b := c.A.App.SparkVersion, c.B.App.SparkVersion; a != b {
		say("Spark", words(a+" → "+b))
	}
	var rows, joins []compare.Both[compare.Step]
	var onlyA, onlyB []*compare.Query
	for _, pair := range c.ByChange() {
		rows = append(rows, pair.ChangedRows()...)
		joins = append(joins, pair.ChangedJoins()...)
		if pair.B == nil {
			onlyA = append(onlyA, pair.A)
		} else if pair.A == nil {
			onlyB = append(onlyB, pair.B)
		}
	}
	say("Rows", some(rows, 3, rowsChange))
	say("Join", some(joins, 3, func(join compare.Both[compare.Step]) ui.Cell {
		return words(join.A.Name + " → " + join.B.Name + " " + format.Line(join.B.Subject, 60))
	}))
	if len(joins) == 0 {
		say("Plan", some(c.Operators, 6, func(o compare.OperatorChange) ui.Cell {
			return words(fmt.Sprintf("%s %d → %d", format.Line(o.Name, 60), o.A, o.B))
		}))
	}
	title := func(query *compare.Query) ui.Cell { return words(format.Line(query.Title, 70)) }
	say("Only in A", some(onlyA, 3, title))
	say("Only in B", some(onlyB, 3, title))
	say("Settings", some(slices.Concat(c.Settings, c.Baseline, c.Hadoop), 5, settingChange))
	return ui.Answer(sentences...)
}

func rowsChange(step compare.Both[compare.Step]) ui.Cell {
	a, b := step.A.Rows, step.B.Rows
	text := fmt.Sprintf("%s %s → %s %s", step.B.Label(), format.Count(a), format.Count(b), ratio(a, b))
	return words(strings.TrimSpace(text))
}

// settingChange leaves a long value to the table, which shows the part of it that differs.
func settingChange(change status.Change) ui.Cell {
	const longValue = 60
	switch {
	case change.After == nil:
		return mono(change.Key + " unset")
	case len(*change.After) > longValue:
		return mono(change.Key + " changed")
	default:
		return mono(change.Key + "=" + *change.After)
	}
}
