package insight

import (
	"cmp"
	"slices"
	"strings"

	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// statementOf is the title of the operation that a request's work belongs to, or "".
func statementOf(view *kvstore.View, owner status.Owner, name string) string {
	if !strings.HasPrefix(name, status.ConnectCallSite) {
		return ""
	}
	if operation := view.Operation(owner.Operation); operation != nil {
		return operation.Title
	}
	return ""
}

// QueryTitle is a query's own description if that says anything, and else its statement or what its plan does.
func QueryTitle(view *kvstore.View, query *status.Query) string {
	if !plan.SaysNothing(query.Description) {
		return query.Description
	}
	if statement := statementOf(view, query.Owner, query.Description); statement != "" {
		return statement
	}
	return plan.Title(view, query)
}

// JobTitle is a job's own description if that says anything, and else that of its statement or its last stage.
func JobTitle(view *kvstore.View, job *status.Job) string {
	if !plan.SaysNothing(job.Title()) {
		return job.Title()
	}
	if statement := statementOf(view, job.Owner, job.Title()); statement != "" {
		return statement
	}
	if len(job.StageIDs) > 0 {
		if stage := view.Stage(slices.Max(job.StageIDs), 0); stage != nil {
			return StageTitle(view, stage)
		}
	}
	return cmp.Or(plan.ActionOf(job.Name), "Job without a name")
}

// StageTitle says what a stage does, unless the user has described its job. All stages of a job share its call site.
func StageTitle(view *kvstore.View, stage *status.Stage) string {
	query := view.Query(stage.Query)
	isDescribed := !plan.SaysNothing(stage.Title()) && stage.Title() != stage.Name
	if isDescribed || query == nil && !plan.SaysNothing(stage.Title()) {
		return stage.Title()
	}
	switch PurposeOf(view, stage) {
	case InfersSchema:
		return "infer the schema of text files"
	case ReadsFooters:
		return "read the schema of files"
	}
	if query == nil {
		return cmp.Or(stepsOfRDDs(view.StageGraph(stage)), plan.ActionOf(stage.Name), "Stage without a name")
	}
	if title := plan.StageTitle(view, query, stage); title != "" {
		return title
	}
	return "part of: " + QueryTitle(view, query)
}

// stepsOfRDDs is for a stage without a plan.
func stepsOfRDDs(graph status.StageGraph) string {
	const most = 5
	var steps []string
	oldestFirst := func(a, b status.GraphRDD) int { return cmp.Compare(a.ID, b.ID) }
	for _, rdd := range slices.SortedFunc(slices.Values(graph.RDDs), oldestFirst) {
		if step := strings.TrimSpace(rdd.Scope); step != "" && !strings.HasPrefix(step, "WholeStageCodegen") {
			steps = append(steps, step)
		}
	}
	steps = slices.Compact(steps)
	return strings.Join(steps[:min(len(steps), most)], " → ")
}

// OuterQueries leaves out those that ran inside another, so that a write and its inner queries are one row.
func OuterQueries(view *kvstore.View) []*status.Query {
	all := view.Queries()
	isListed := func(id int64) bool {
		_, found := slices.BinarySearchFunc(all, id, func(q *status.Query, id int64) int {
			return cmp.Compare(q.ID, id)
		})
		return found
	}
	var outer []*status.Query
	for _, query := range all {
		if query.Root == query.ID || !isListed(query.Root) {
			outer = append(outer, query)
		}
	}
	return outer
}
