// Package api is /api/v1: Spark's REST API, field for field, and historyd's own routes beside it.
package api

import (
	_ "embed"

	"historyd/internal/server/request"
)

// Route is a request.Route with what openapi.json says of it.
type Route struct {
	request.Route
	Summary string
	Params  []string
	// Returns is a value of the answer's type; nil if that is not JSON.
	Returns any
}

func route[T any](
	path string,
	needs request.Needs,
	summary string,
	answer func(*request.Request) (T, error),
	params ...string,
) Route {
	handle := func(r *request.Request) error {
		value, err := answer(r)
		if err != nil {
			return err
		}
		return writeJSON(r, value)
	}
	return Route{request.Route{Path: path, Needs: needs, Handle: handle}, summary, params, *new(T)}
}

// withoutLog has the route answer from the ledger for an application whose log is gone.
func (r Route) withoutLog() Route {
	r.WithoutLog = true
	return r
}

func raw(path string, needs request.Needs, summary string, handle func(*request.Request) error) Route {
	return Route{Route: request.Route{Path: path, Needs: needs, Handle: handle}, Summary: summary}
}

// Routes are below /api/v1. Those that need an application are below /api/v1/applications/{app}[/{attempt}].
func Routes() []Route {
	const open, whole = request.OpenApp, request.WholeApp
	stageParams := []string{"details", "withSummaries", "quantiles", "taskStatus"}
	routes := []Route{
		route("/version", request.NoApp, "The version of Spark whose API this is", version),
		raw("/openapi.json", request.NoApp, "This description", describe),
		route("/applications", request.NoApp, "Applications, the last to end first", applications,
			"status", "minDate", "maxDate", "minEndDate", "maxEndDate", "limit"),
		route("", request.ListedApp, "An application, or one attempt of it", application),
		raw("/logs", request.ListedApp, "The event logs as a ZIP, with secrets masked", logs),

		keptList("/jobs", "Jobs, newest first", jobs, "status"),
		route("/jobs/:job", open, "One job", job),
		keptList("/stages", "Stage attempts, newest first", stages, append(stageParams, "status")...),
		route("/stages/:stage", open, "The attempts of one stage", stageAttempts, stageParams...),
		route("/stages/:stage/:stageAttempt", open, "One stage attempt", stage, stageParams...),
		route("/stages/:stage/:stageAttempt/taskSummary", open, "Quantiles of the successful tasks' metrics", taskSummary, "quantiles"),
		route("/stages/:stage/:stageAttempt/taskList", open, "Tasks", taskList, "offset", "length", "sortBy", "status"),
		route("/sql", open, "SQL executions, oldest first", queries, "details", "planDescription", "offset", "length"),
		route("/sql/:query", open, "One SQL execution", query, "details", "planDescription"),
		route("/sql/:query/profile", open, "What each operator of a SQL execution cost", queryProfile),
		route("/breakdown", open, "Where the time of an application, operation or query went", timeBreakdown,
			"jobTag", "executionId"),

		route("/executors", whole, "Executors that were not removed", activeExecutors),
		route("/allexecutors", whole, "All executors", allExecutors),
		raw("/executors/:executor/threads", whole, "Always 503: a log has no thread dumps", threads),
		raw("/threads", whole, "Always 503: a log has no thread dumps", threads),
		route("/allmiscellaneousprocess", whole, "Other processes", processes),
		route("/environment", whole, "The driver's configuration", environment),
		route("/storage/rdd", whole, "Cached RDDs", rdds),
		route("/storage/rdd/:rdd", whole, "One cached RDD", rdd),

		route("/connect/sessions", open, "Spark Connect sessions", sessions, "offset", "length"),
		route("/connect/sessions/:session", open, "One session", session, "userId"),
		keptList("/connect/operations", "Spark Connect operations", operations, "offset", "length"),
		route("/connect/operations/detail", open, "One operation", operation, "jobTag"),
		route("/connect/operations/runs", open, "An operation's earlier runs, and what changed", runs, "jobTag", "from", "to", "last"),
		route("/failures/detail", open, "One failure, followed to its root", explanation, "number").withoutLog(),
		route("/findings", open, "Why an application, operation, query or stage was slow", findings,
			"jobTag", "executionId", "stageId", "stageAttemptId").withoutLog(),
		route("/compare", request.NoApp, "Two operations, or two applications, side by side", comparison,
			"a", "aAttempt", "aOperation", "b", "bAttempt", "bOperation"),
	}
	for _, needs := range []request.Needs{request.NoApp, open} {
		routes = append(routes,
			route("/failures", needs, "Failures grouped by cause", failures,
				"user", "q", "from", "to", "last").withoutLog(),
			route("/failures/operations", needs, "Failures, newest first", failureList,
				"cause", "user", "q", "from", "to", "last", "offset", "length").withoutLog(),
			route("/usage", needs, "What each user and session used", clusterUsage, "from", "to", "last").withoutLog(),
			route("/running", needs, "Open operations", running, "from", "to", "last").withoutLog(),
			route("/search", needs, "Whatever has an id, or has a text's words", search,
				"q", "status", "from", "to", "last").withoutLog())
	}
	return routes
}

//go:embed openapi.json
var description []byte

func describe(r *request.Request) error {
	r.ContentType(jsonType)
	_, err := r.Write(description)
	return err
}

// Version is the answer of /version.
type Version struct {
	Spark    string `json:"spark"`
	Historyd string `json:"historyd"`
}

func version(r *request.Request) (Version, error) {
	return Version{Spark: "4.1.2", Historyd: r.Version}, nil
}
