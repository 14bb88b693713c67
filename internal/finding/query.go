package finding

import (
	"fmt"
	"slices"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/rank"
	"historyd/internal/status"
)

func planFindings(view *kvstore.View, query *status.Query) (findings []Finding) {
	if len(query.Driver) == 0 {
		return nil
	}
	for _, node := range plan.Outline(view, query).Nodes {
		for _, found := range []*Finding{smallFiles(view, query, node), hugeBroadcast(node)} {
			if found != nil {
				found.Query, found.AtStake = query, min(found.AtStake, queryDuration(view, query))
				findings = append(findings, *found)
			}
		}
	}
	return findings
}

func smallFiles(view *kvstore.View, query *status.Query, scan *plan.Node) *Finding {
	const manyFiles, smallFile = 500, 1 << 20
	files, bytes := scan.Metric("number of files read").Total, scan.Metric("size of files read")
	if files < manyFiles || bytes.Samples == 0 || bytes.Total/files >= smallFile {
		return nil
	}
	// With files this small, opening them is nearly all that the stage which scans them does.
	stake, measured := scan.Metric("metadata time").Time(), plan.Measured(view, query)
	if scanning := measured.Nodes[scan.ID].Metric("number of output rows").MaxAt; scanning != nil {
		if stage := view.Stage(scanning.Stage, scanning.Attempt); stage != nil && measured.Nodes[scan.ID].Metric("scan time").Samples > 0 {
			stake += onTheClock(stage, measured.Nodes[scan.ID].Metric("scan time").Time())
		} else if stage != nil {
			stake += working(stage) / 2
		}
	}
	return &Finding{
		Rule: SmallFiles, Title: "It read many small files", AtStake: stake,
		Evidence: fmt.Sprintf("%s read %s of %s on average.", format.Line(scan.Name, 80), format.Counted(files, "file"), format.Bytes(bytes.Total/files)),
		Advice:   "Compact the table into files of 100 MiB or more, and partition it by fewer columns.",
	}
}

func hugeBroadcast(node *plan.Node) *Finding {
	const huge = 128 << 20
	size := node.Metric("data size").Total
	took := node.Metric("time to collect").Time() + node.Metric("time to build").Time() + node.Metric("time to broadcast").Time()
	if size < huge || took == 0 {
		return nil
	}
	return &Finding{
		Rule: HugeBroadcast, Title: "It broadcast a huge table", AtStake: took,
		Evidence: fmt.Sprintf("The driver collected %s and sent it to every executor, which took %s.", format.Bytes(size), format.Duration(took)),
		Advice:   "Drop the broadcast hint, lower spark.sql.autoBroadcastJoinThreshold, or select fewer columns before the join.",
	}
}

// minPlanning is above what a server's first query takes while its JVM warms up.
const minPlanning = 4000

const planningAdvice = "Long chains of withColumn or union make huge plans: use one select, or checkpoint part of the way. Listing many files or partitions also counts here."

// longestPlanned are the calls in which longPlanning is most likely to find something.
func longestPlanned(view *kvstore.View) []insight.Call {
	longest := rank.NewTop[int64](insight.MaxLookedUp)
	for number, operation := range view.OperationBriefs {
		// A call has up to two operations, which may share its planning between them.
		if operation.Planning >= minPlanning/2 {
			longest.Add(operation.Planning, number)
		}
	}
	return insight.CallsWith(view, slices.Sorted(slices.Values(longest.Values())))
}

func longPlanning(view *kvstore.View, call insight.Call) *Finding {
	if call.CallDuration(view.App.Now()) < minPlanning {
		return nil
	}
	var spans []status.Span
	var total int64
	for _, operation := range call.Operations() {
		phases, _ := operation.Phases()
		for _, span := range phases[:status.Execution] {
			spans = append(spans, span)
			total += span.Duration()
		}
	}
	if total < minPlanning {
		return nil
	}
	// Some calls, such as show(), run their jobs inside analysis.
	jobs, inJobs := insight.LookUp(call.JobIDs(view), view.Job), int64(0)
	for _, span := range spans {
		inJobs += insight.TimeInJobs(jobs, span)
	}
	if total-inJobs < minPlanning {
		return nil
	}
	evidence := "Analysis and planning took " + format.Duration(total-inJobs)
	if inJobs > 0 {
		evidence += ", apart from the " + format.Duration(inJobs) + " of jobs that ran inside them"
	}
	return &Finding{
		Rule: LongPlanning, Title: "Planning took long", AtStake: total - inJobs, Operation: call.Operation,
		Evidence: evidence + ".", Advice: planningAdvice,
	}
}

// slowStart is the driver's time between a query's start and its first job.
func slowStart(view *kvstore.View, query *status.Query) []Finding {
	if len(query.Jobs) == 0 {
		return nil
	}
	job := view.Job(query.Jobs[0].ID)
	if job == nil || job.Start-query.Start < minPlanning {
		return nil
	}
	operation := view.Operation(query.Owner.Operation)
	if operation != nil && longPlanning(view, insight.CallOf(view, operation)) != nil {
		return nil // it says the same
	}
	return []Finding{{
		Rule: LongPlanning, Title: "Planning took long", AtStake: job.Start - query.Start, Query: query, Advice: planningAdvice,
		Evidence: fmt.Sprintf("The driver worked for %s before the query's first job.", format.Duration(job.Start-query.Start)),
	}}
}
