package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"historyd/internal/format"
	"historyd/internal/plan"
)

// sides are the two inputs of a join whose rows are known, the smaller first. ok is false for any other operator.
func sides(profile *plan.Profile, join *plan.Operator) (small, large *plan.Operator, ok bool) {
	inputs := profile.InputsOf(join)
	if !join.Kind.IsJoin() || len(inputs) != 2 || min(inputs[0].RowsOut, inputs[1].RowsOut) <= 0 {
		return nil, nil, false
	}
	if inputs[0].RowsOut < inputs[1].RowsOut {
		return inputs[0], inputs[1], true
	}
	return inputs[1], inputs[0], true
}

// rowsOf is "5,000 rows of raw.customers".
func rowsOf(operator *plan.Operator) string {
	rows := format.Counted(operator.RowsOut, "row")
	if table := operator.MainTable(); table != "" {
		return rows + " of " + plan.ShortTable(table)
	}
	return rows
}

// swollen are a join and the operators after it, for as long as they have far more rows than the join was given.
func swollen(profile *plan.Profile, join *plan.Operator, given int64) []*plan.Operator {
	operators := []*plan.Operator{join}
	for at := join; at.RowsOut >= 2*given && profile.OutputOf(at) != nil; {
		at = profile.OutputOf(at)
		operators = append(operators, at)
	}
	return operators
}

// afterTooManyRows are the findings that follow from having more rows than the job was sized for.
var afterTooManyRows = []Rule{Spill, GC, Skew, SinglePartition}

func explodingJoin(s *subject, profile *plan.Profile, join *plan.Operator) *Finding {
	// Where one side has each key once, a join makes no more rows than its two sides have.
	const leastGrowth = 3
	small, large, ok := sides(profile, join)
	if !ok || join.Kind == plan.LoopJoin || join.RowsOut < leastGrowth*large.RowsOut {
		return nil
	}
	affected := swollen(profile, join, large.RowsOut)
	growth := float64(join.RowsOut) / float64(large.RowsOut)
	keys := join.Join().LeftKeys
	if small == profile.InputsOf(join)[1] {
		keys = join.Join().RightKeys
	}
	// A further condition shows that the author knew of the repeats.
	if join.Join().Condition != "" {
		keys = nil
	}
	return &Finding{
		Rule:    ExplodingJoin,
		Title:   "A join multiplied its rows",
		AtStake: part(s.costOf(affected...), 1-1/growth),
		Table:   small.MainTable(),
		Evidence: fmt.Sprintf("The join on %s made %s from %s and %s, which is %s times as many. "+
			"Both sides repeat the key.",
			format.Line(join.Join().On(), 120), format.Counted(join.RowsOut, "row"), rowsOf(large), rowsOf(small),
			format.Amount(growth)),
		Advice: "If one side should have each key once, remove its duplicates or add the missing key. " +
			"If the rows are meant, filter or aggregate before the join.",
		Fix:    withColumns("df.dropDuplicates([%s])", keys),
		like:   small.MainTable() + join.Join().On(),
		stages: stagesOf(affected...),
		causes: afterTooManyRows,
	}
}

// withColumns fills in a line of code. It is empty if any of the columns is an expression.
func withColumns(code string, columns []string) string {
	isExpression := func(name string) bool { return strings.ContainsAny(name, "( ") }
	if len(columns) == 0 || slices.ContainsFunc(columns, isExpression) {
		return ""
	}
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = strconv.Quote(name)
	}
	return fmt.Sprintf(code, strings.Join(quoted, ", "))
}
