package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// builtInSaving is the share of a UDF's time that a built-in function is taken to save.
const builtInSaving = 0.8

// slowCall is far above the microseconds that it takes to hand a row to Python.
const slowCall = 2

func pythonUDF(s *subject, profile *plan.Profile, udf *plan.Operator) *Finding {
	// Starting Python's workers takes a second or two, which is all the time of a function with few rows.
	const fewRows = 100_000
	starting := udf.Time("time to start Python workers", "time to initialize Python workers")
	isColdStart := udf.RowsIn < fewRows && 2*starting > udf.OwnTime && starting < 10*minStake
	if udf.Kind != plan.Python || isColdStart || profile.Query.State() == status.Failed {
		return nil
	}
	names := cmp.Or(format.Line(strings.Join(udf.Functions(), ", "), 80), "the function")
	found := &Finding{Rule: PythonUDF, AtStake: part(s.costOf(udf), builtInSaving), Table: udf.MainTable(), like: names}
	rows := "every row"
	if udf.RowsIn > 0 {
		rows = format.Counted(udf.RowsIn, "row")
	}
	share := format.Percent(min(udf.OwnTime, part(profile.CoreTime, 0.99)), profile.CoreTime)
	found.Evidence = fmt.Sprintf("Python ran %s on %s, for an estimated %s of the query's core time.",
		names, rows, share)
	switch {
	case udf.CallsPythonByRow() && udf.RowsIn > 0 && udf.OwnTime >= slowCall*udf.RowsIn:
		found.Title = "A Python UDF was slow for each row"
		found.Evidence += fmt.Sprintf(" That is %s a call.", format.Duration(udf.OwnTime/udf.RowsIn))
		found.Advice = "The time is in the function, and not in calling it. Look there for a request, " +
			"or for something that it sets up each time. mapInPandas can do that once for a batch."
	case udf.CallsPythonByRow():
		found.Title = "A Python UDF ran row by row"
		found.Advice = "Use built-in functions if they can do the same. Or else make it a pandas UDF, " +
			"which takes a batch of rows at a time."
		found.Fix = "@F.pandas_udf(returnType)"
	case strings.Contains(udf.Name, "Groups"):
		found.Title = "Python ran once for each group"
		found.Advice = "Each group becomes a pandas DataFrame of its own, which is slow for many small groups. " +
			"Use a built-in aggregate or a window if one can do the same."
	// A pandas UDF is the cure for the others, so it is named only where it is most of a long query.
	case 2*udf.OwnTime >= profile.CoreTime && found.AtStake >= 5*minStake:
		found.Title = "A pandas UDF took most of the time"
		found.Advice = "Use built-in functions if they can do the same. Or else work on whole Series in it, " +
			"without apply() or a loop."
	default:
		return nil
	}
	return found
}

// pythonRDD is a DataFrame that was turned into an RDD for a Python function.
func pythonRDD(s *subject, stage *status.Stage) *Finding {
	rdds := s.view.StageGraph(stage).RDDs
	isPython := func(rdd status.GraphRDD) bool { return rdd.Name == "PythonRDD" }
	isFromDataFrame := func(rdd status.GraphRDD) bool { return strings.HasPrefix(rdd.CallSite, "javaToPython") }
	if !slices.ContainsFunc(rdds, isPython) || !slices.ContainsFunc(rdds, isFromDataFrame) {
		return nil
	}
	// Handing a row to Python takes microseconds. Any more is the function's own work, which the user needs.
	const rowsPerMillisecond = 20
	rows := stage.Metrics[status.InputRecords] + stage.Metrics[status.ShuffleReadRecords]
	if rows < rowsPerMillisecond*stage.Metrics[status.RunTime] {
		return nil
	}
	return &Finding{
		Rule:     PythonUDF,
		Title:    "A DataFrame's rows went through Python as an RDD",
		AtStake:  part(s.timeOf(stage).Share, builtInSaving),
		Evidence: "The stage pickled " + format.Counted(rows, "row") + " for a function on df.rdd.",
		Advice:   "Stay with DataFrame functions, which also let Spark skip columns. Or else use mapInPandas.",
	}
}
