package insight

import (
	"cmp"
	"slices"
	"strings"

	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// internalPlaces are where Spark finds itself called from when Python, a thread pool or a server is the caller.
var internalPlaces = []string{
	"MethodAccessorImpl.java:", "DirectMethodHandleAccessor.java:", "<unknown>:", "ThreadPoolExecutor.java:",
	"CompletableFuture.java:", "FutureTask.java:", "Future.scala:", "SQLExecution.scala:", "AccessController.java:",
	"LexicalThreadLocal.scala:", "PythonRDD.scala:",
}

// SaysNothing reports a name or description that is only one of Spark's own call sites.
func SaysNothing(name string) bool {
	action, place, isCallSite := strings.Cut(name, " at ")
	isInternal := func(internal string) bool { return strings.Contains(place, internal) }
	return name == "" ||
		strings.HasPrefix(name, status.ConnectCallSite) ||
		strings.HasPrefix(name, "$anonfun$") ||
		strings.HasPrefix(strings.ToLower(name), "broadcast exchange") ||
		isCallSite && !strings.Contains(action, " ") && slices.ContainsFunc(internalPlaces, isInternal)
}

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

// actionOf is what is left of a call site that says nothing: "count" of "count at <unknown>:0". It may be empty.
func actionOf(name string) string {
	action, _, isCallSite := strings.Cut(name, " at ")
	if !isCallSite || strings.ContainsAny(action, "$ ") {
		return ""
	}
	return action
}

// QueryTitle is a query's own description if that says anything, and else its statement or what its plan does.
func QueryTitle(view *kvstore.View, query *status.Query) string {
	if !SaysNothing(query.Description) {
		return query.Description
	}
	if statement := statementOf(view, query.Owner, query.Description); statement != "" {
		return statement
	}
	title, action := plan.Title(view, query), actionOf(query.Description)
	// A chain of steps does not tell a count from a show.
	if strings.HasPrefix(title, "scan ") && !strings.Contains(title, "write") && action != "" && action != "sql" {
		return title + " → " + strings.TrimSuffix(action, "String")
	}
	return cmp.Or(title, action, "SQL query")
}

// JobTitle is a job's own description if that says anything, and else that of its statement or its last stage.
func JobTitle(view *kvstore.View, job *status.Job) string {
	if !SaysNothing(job.Title()) {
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
	return cmp.Or(actionOf(job.Name), "Job without a name")
}

// StageTitle says what a stage does, unless the user has described its job. All stages of a job share its call site.
func StageTitle(view *kvstore.View, stage *status.Stage) string {
	query := view.Query(stage.Query)
	isDescribed := !SaysNothing(stage.Title()) && stage.Title() != stage.Name
	if isDescribed || query == nil && !SaysNothing(stage.Title()) {
		return stage.Title()
	}
	switch PurposeOf(view, stage) {
	case InfersSchema:
		return "infer the schema of text files"
	case ReadsFooters:
		return "read the schema of files"
	}
	if query == nil {
		return cmp.Or(stepsOfRDDs(view.StageGraph(stage)), actionOf(stage.Name), "Stage without a name")
	}
	if title := plan.StageTitle(view, query, stage); title != "" {
		return title
	}
	return QueryTitle(view, query)
}

// stepsOfRDDs is for a stage without a plan.
func stepsOfRDDs(graph status.StageGraph) string {
	const most = 5
	var steps []string
	for _, rdd := range slices.SortedFunc(slices.Values(graph.RDDs), func(a, b status.GraphRDD) int { return cmp.Compare(a.ID, b.ID) }) {
		if step := strings.TrimSpace(rdd.Scope); step != "" && !strings.HasPrefix(step, "WholeStageCodegen") {
			steps = append(steps, step)
		}
	}
	steps = slices.Compact(steps)
	return strings.Join(steps[:min(len(steps), most)], " → ")
}
