package api_test

import (
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"historyd/internal/server/api"
	"historyd/internal/server/request"
)

type parameter struct {
	schema   *openapi3.Schema
	says     string
	required bool
}

func text() *openapi3.Schema    { return openapi3.NewStringSchema() }
func id() *openapi3.Schema      { return openapi3.NewInt64Schema() }
func count() *openapi3.Schema   { return openapi3.NewInt32Schema().WithMin(0) }
func truth() *openapi3.Schema   { return openapi3.NewBoolSchema() }
func instant() *openapi3.Schema { return text().WithFormat("spark-date") }

func anyOf(words ...any) *openapi3.Schema {
	return openapi3.NewArraySchema().WithItems(text().WithEnum(words...))
}

const dates = " A date (2027-01-31) or a time (2027-01-31T09:30:00.000GMT)."

var taskStatus = parameter{schema: anyOf("RUNNING", "SUCCESS", "FAILED", "KILLED", "UNKNOWN"), says: "Only tasks in these states."}

// parameters are by name, or by a route's last segment and the name where a route has a meaning of its own.
var parameters = map[string]parameter{
	"app":          {schema: text(), says: "The application's id."},
	"attempt":      {schema: text(), says: "The attempt's id. Without it, the newest attempt."},
	"job":          {schema: id(), says: "The job's id."},
	"stage":        {schema: id(), says: "The stage's id."},
	"stageAttempt": {schema: id(), says: "The stage attempt's number, from 0."},
	"query":        {schema: id(), says: "The SQL execution's id."},
	"rdd":          {schema: id(), says: "The RDD's id."},
	"executor":     {schema: text(), says: "The executor's number, or driver."},
	"session":      {schema: text(), says: "The session's id."},

	"applications status": {schema: anyOf("completed", "running"), says: "Only applications whose newest attempt is in these states."},
	"jobs status":         {schema: anyOf("RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN"), says: "Only jobs in these states."},
	"stages status":       {schema: anyOf("ACTIVE", "COMPLETE", "FAILED", "PENDING", "SKIPPED"), says: "Only stages in these states."},
	"search status": {
		schema: text().WithEnum("SUCCEEDED", "FAILED", "CANCELED", "ABANDONED", "RUNNING"),
		says:   "Only operations with this status.",
	},
	"failures q":      {schema: text(), says: "Only failures that have all of these words."},
	"operations q":    {schema: text(), says: "Only failures that have all of these words."},
	"taskList status": taskStatus,
	"taskStatus":      taskStatus,
	"minDate":         {schema: instant(), says: "The earliest start." + dates},
	"maxDate":         {schema: instant(), says: "The latest start." + dates},
	"minEndDate":      {schema: instant(), says: "The earliest end." + dates},
	"maxEndDate":      {schema: instant(), says: "The latest end." + dates},
	"limit":           {schema: count(), says: "The most applications to list."},
	"details": {schema: truth().WithDefault(true),
		says: "Include a stage's tasks and executors, or a query's nodes and edges."},
	"stages details":  {schema: truth().WithDefault(false), says: "Include each stage's tasks and executors."},
	"withSummaries":   {schema: truth().WithDefault(false), says: "Include quantiles over tasks and over executors."},
	"planDescription": {schema: truth().WithDefault(true), says: "Include the plan's text."},
	"quantiles": {schema: text().WithFormat("quantiles"),
		says: "Up to 1,000 numbers from 0 to 1, with commas between."},
	"sortBy": {schema: text().WithEnum("ID", "runtime", "-runtime", "INCREASING_RUNTIME", "DECREASING_RUNTIME"),
		says: "The order. By default, ID."},
	"offset":          {schema: count().WithDefault(0), says: "How many to skip."},
	"length":          {schema: count().WithMin(-1).WithDefault(-1), says: "How many to list; -1 for all."},
	"sql length":      {schema: count().WithMin(-1).WithDefault(20), says: "How many to list; -1 for all."},
	"taskList length": {schema: count().WithDefault(20), says: "How many to list."},

	"userId": {schema: text(),
		says: "The session's user, as it is or in base64url. Needed where users share a session id."},
	"jobTag":           {schema: text(), says: "The operation's job tag.", required: true},
	"findings jobTag":  {schema: text(), says: "Only for the operation with this job tag."},
	"breakdown jobTag": {schema: text(), says: "Only for the operation with this job tag."},
	"executionId":      {schema: id(), says: "Only for this SQL execution."},
	"stageId":          {schema: id(), says: "Only for this stage."},
	"stageAttemptId":   {schema: count().WithDefault(0), says: "The attempt of stageId."},
	"from":             {schema: instant(), says: "The start of the period." + dates},
	"to":               {schema: instant(), says: "The end of the period, which includes it." + dates},
	"last": {schema: text().WithFormat("length-of-time"),
		says: "A period that ends now, such as 30m, 12h or 7d."},
	"cause":    {schema: text(), says: "The cause of a group of failures."},
	"user":     {schema: text(), says: "A user's exact name."},
	"number":   {schema: text(), says: "The failure's number.", required: true},
	"q":        {schema: text(), says: "An id, or a text to look for.", required: true},
	"a":        {schema: text(), says: "The first side's application.", required: true},
	"b":        {schema: text(), says: "The second side's application.", required: true},
	"aAttempt": {schema: text(), says: "The first side's attempt."},
	"bAttempt": {schema: text(), says: "The second side's attempt."},
	"aOperation": {schema: id(),
		says: "The number of the first side's operation. Without it, whole applications are compared."},
	"bOperation": {schema: id(), says: "The number of the second side's operation."},
}

var pathParameter = regexp.MustCompile(`:(\w+)`)

// describe makes the description of api.Routes.
func describe(t *testing.T, types schemas) *openapi3.T {
	types.named = openapi3.Schemas{}
	refusal := openapi3.NewResponse().WithContent(openapi3.NewContentWithSchema(text(), []string{"text/plain"})).
		WithDescription("400: a bad parameter. 401: no identity. 403: not for this reader. 404: no such thing. 503: the log cannot be read now.")
	description := &openapi3.T{
		OpenAPI: "3.0.3", Paths: openapi3.NewPaths(), Servers: openapi3.Servers{{URL: ".", Description: "/api/v1, where this description is"}},
		Info:       &openapi3.Info{Title: "historyd", Version: "1", Description: "The REST API of Spark's History Server, and historyd's own routes."},
		Components: &openapi3.Components{Schemas: types.named, Responses: openapi3.ResponseBodies{"Error": {Value: refusal}}},
	}
	for _, route := range api.Routes() {
		roots := []string{"/applications/:app", "/applications/:app/:attempt"}
		if route.Needs == request.NoApp {
			roots = []string{""}
		}
		for _, root := range roots {
			path, operation := root+route.Path, &openapi3.Operation{Summary: route.Summary}
			for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
				operation.AddParameter(describeParameter(t, path, openapi3.NewPathParameter(match[1])))
			}
			for _, name := range route.Params {
				operation.AddParameter(describeParameter(t, path, openapi3.NewQueryParameter(name)))
			}
			operation.Responses = openapi3.NewResponses(openapi3.WithName("default", refusal))
			operation.Responses.Default().Ref = "#/components/responses/Error"
			if content := contentOf(path, route, types); content != nil {
				operation.AddResponse(http.StatusOK, openapi3.NewResponse().WithDescription(route.Summary).WithContent(content))
			}
			description.AddOperation(pathParameter.ReplaceAllString(path, "{$1}"), http.MethodGet, operation)
		}
	}
	return description
}

func describeParameter(t *testing.T, path string, p *openapi3.Parameter) *openapi3.Parameter {
	known, ok := parameters[path[strings.LastIndex(path, "/")+1:]+" "+p.Name]
	if !ok {
		if known, ok = parameters[p.Name]; !ok {
			t.Fatalf("%s: nothing describes the parameter %s", path, p.Name)
		}
	}
	return p.WithSchema(known.schema).WithDescription(known.says).WithRequired(p.Required || known.required)
}

// contentOf is nil for a route that never succeeds.
func contentOf(path string, route api.Route, types schemas) openapi3.Content {
	switch {
	case strings.HasSuffix(path, ":app"):
		route.Returns = api.Application{}
	case strings.HasSuffix(path, ":attempt"):
		route.Returns = api.Attempt{}
	case route.Path == "/openapi.json":
		return openapi3.NewContentWithJSONSchema(openapi3.NewObjectSchema())
	case route.Path == "/logs":
		return openapi3.NewContentWithSchema(text().WithFormat("binary"), []string{"application/octet-stream"})
	case route.Returns == nil:
		return nil
	}
	return openapi3.NewContentWithJSONSchemaRef(types.of(reflect.TypeOf(route.Returns)))
}
