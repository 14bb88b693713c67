package finding

import (
	"fmt"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// A few constants or parameters are often joined to every row on purpose.
const fewRowsToLoopOver, fewRowsToCross = 32, 99

func nestedLoopJoin(s *subject, profile *plan.Profile, join *plan.Operator) *Finding {
	const fewPairs = 1e6
	if join.Kind != plan.LoopJoin {
		return nil
	}
	small, large, ok := sides(profile, join)
	if !ok {
		return unfinishedLoopJoin(s, profile, join)
	}
	if isSmallSide(small, join) || profile.Pairs(join) < fewPairs {
		return nil
	}
	affected := swollen(profile, join, large.RowsOut)
	found := &Finding{
		Rule:     NestedLoopJoin,
		Title:    "A join tried every pair of rows",
		AtStake:  part(s.costOf(affected...), 1-1/float64(min(small.RowsOut, 20))),
		Table:    small.MainTable(),
		Evidence: fmt.Sprintf("Each of %s met each of %s.", rowsOf(large), rowsOf(small)),
		like:     small.MainTable(),
		stages:   stagesOf(affected...),
		causes:   afterTooManyRows,
	}
	if tried := profile.RowsThatTriedAll(join); tried != profile.InputsOf(join)[0].RowsOut {
		found.Evidence = fmt.Sprintf("Each of %s without a match met each of %s.",
			format.Counted(tried, "row"), rowsOf(profile.InputsOf(join)[1]))
	}
	adviseOnLoopJoin(found, join)
	return found
}

func isSmallSide(side, join *plan.Operator) bool {
	return side.RowsOut <= fewRowsToLoopOver || side.RowsOut <= fewRowsToCross && join.Join().Condition == ""
}

// unfinishedLoopJoin is one whose tasks were stopped, or still run, and so have reported no rows.
func unfinishedLoopJoin(s *subject, profile *plan.Profile, join *plan.Operator) *Finding {
	const manyRows = 1000
	broadcast := firstOfKind(profile.InputsOf(join), plan.Broadcast)
	isDone := func(stage *status.Stage) bool { return stage.Outcome == status.Succeeded }
	open := slices.DeleteFunc(slices.Clone(profile.Stages), isDone)
	// With several open stages, or a failure, the time may have gone to something else.
	if broadcast == nil || broadcast.RowsOut < manyRows || len(open) != 1 || open[0].State() == status.Failed {
		return nil
	}
	runsTheJoin := func(rdd status.GraphRDD) bool {
		return rdd.Scope == join.Name || join.Cluster != nil && rdd.Scope == join.Cluster.Name
	}
	if !slices.ContainsFunc(s.view.StageGraph(open[0]).RDDs, runsTheJoin) {
		return nil
	}
	found := &Finding{
		Rule:    NestedLoopJoin,
		Title:   "A join was trying every pair of rows",
		AtStake: s.timeOf(open[0]).Share,
		Table:   broadcast.MainTable(),
		Stage:   open[0],
		Evidence: fmt.Sprintf("The stage that has not finished compares each of its rows with each of %s. "+
			"The log does not tell how far it came.", rowsOf(broadcast)),
	}
	adviseOnLoopJoin(found, join)
	return found
}

func adviseOnLoopJoin(found *Finding, join *plan.Operator) {
	condition := join.Join().Condition
	switch {
	case condition == "":
		found.Evidence += " The join has no condition."
		found.Advice = "If the two sides share a key, join on it. If every pair is meant, aggregate each side first."
	case strings.Contains(condition, " OR isnull("):
		found.Evidence += " It is a NOT IN, which must allow for nulls: " + format.Line(condition, 160) + "."
		found.Advice = "If neither side has nulls, NOT EXISTS or an anti join gives the same rows."
	case strings.Contains(condition, " OR "):
		found.Evidence += " Spark cannot hash a condition with OR: " + format.Line(condition, 160) + "."
		found.Advice = "Join once for each alternative, leave out the pairs that an earlier one matched, " +
			"and take the union."
	default:
		found.Evidence += " Its condition has no equality to hash on: " + format.Line(condition, 160) + "."
		found.Advice = "Add an equality. For a range, give both sides a bucket, and join on that as well."
		found.Fix = "a.join(b, (a.bucket == b.bucket) & condition)"
	}
}
