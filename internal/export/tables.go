package export

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"historyd/internal/answer"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/sheet"
	"historyd/internal/statement"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// The first columns of sessions and of operations are those of NVIDIA's spark-rapids-tools, so that its readers can switch.

func sessions(r *report) error {
	type row = in[*status.Session]
	return write(r, each(r, (*kvstore.View).Sessions),
		appID[*status.Session](),
		text("sessionId", func(r row) string { return r.row.ID }),
		text("userId", func(r row) string { return r.row.User }),
		moment("startTime", func(r row) int64 { return r.row.Start }),
		moment("endTime", func(r row) int64 { return r.row.End }),
		number("durationMs", func(r row) int64 { return status.Elapsed(r.row.Start, r.row.End, r.view.App.Now()) }),
		number("operationCount", func(r row) int64 { return r.row.Outcomes.Total() }),
		number("failedCount", func(r row) int64 { return r.row.Outcomes[status.Failed] }),
		text("name", func(r row) string { return r.row.Name }),
		attemptID[*status.Session]())
}

func joinIDs(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return strings.Join(texts, ";")
}

func operations(r *report) error {
	type row = in[*status.Operation]
	columns := []sheet.Column[row]{
		appID[*status.Operation](),
		text("operationId", func(r row) string { return r.row.ID }),
		text("sessionId", func(r row) string { return r.row.SessionID }),
		text("userId", func(r row) string { return r.row.User }),
		text("jobTag", func(r row) string { return r.row.Tag }),
		moment("startTime", func(r row) int64 { return r.row.Started }),
		moment("finishTime", func(r row) int64 { return r.row.Finished }),
		moment("closeTime", func(r row) int64 { return r.row.Closed }),
		moment("failTime", func(r row) int64 { return r.row.Failed }),
		moment("cancelTime", func(r row) int64 { return r.row.Canceled }),
		number("durationMs", func(r row) int64 { return r.row.Duration(r.view.App.Now()) }),
		text("status", func(r row) string { return r.row.Outcome().String() }),
		text("errorMessage", func(r row) string { return r.view.Text(r.row.Error) }),
		text("sqlIds", func(r row) string { return joinIDs(r.view.QueryIDs(r.row)) }),
		text("jobIds", func(r row) string { return joinIDs(r.view.JobIDs(r.row)) }),
	}
	for phase := range status.NumPhases {
		columns = append(columns, sheet.Column[row]{Name: phase.String() + "Ms", Number: func(r row) (int64, bool) {
			spans, _ := r.row.Phases()
			return spans[phase].Duration(), spans[phase].End != 0
		}})
	}
	return write(r, each(r, (*kvstore.View).Operations), append(columns,
		text("statement", func(r row) string { return cmp.Or(statement.Parse(r.view.Text(r.row.Statement)).SQL, r.row.Title) }),
		text("errorClass", func(r row) string { return cmp.Or(r.row.Cause, new(status.Cause)).Class }),
		text("tags", func(r row) string { return strings.Join(r.row.Tags, ";") }),
		sheet.Column[row]{Name: "producedRowCount", Number: func(r row) (int64, bool) { return *cmp.Or(r.row.Rows, new(int64)), r.row.Rows != nil }},
		number("coreTimeMs", func(r row) int64 { return r.row.Used().CoreTime }),
		attemptID[*status.Operation]())...)
}

// override is one key of one SQL execution.
type override struct {
	status.Setting
	query     *status.Query
	operation *status.Operation // empty outside Connect
}

func overridesOf(view *kvstore.View) (all []override) {
	for _, query := range view.Queries() {
		if settings := view.Settings(query.Overrides); len(settings) > 0 {
			operation := cmp.Or(view.Operation(query.Owner.Operation), new(status.Operation))
			for _, setting := range settings {
				all = append(all, override{setting, query, operation})
			}
		}
	}
	return all
}

func configs(r *report) error {
	type row = in[override]
	return write(r, each(r, overridesOf),
		appID[override](),
		number("sqlId", func(r row) int64 { return r.row.query.ID }),
		text("operationId", func(r row) string { return r.row.operation.ID }),
		text("sessionId", func(r row) string { return r.row.operation.SessionID }),
		text("userId", func(r row) string { return r.row.operation.User }),
		moment("startTime", func(r row) int64 { return r.row.query.Start }),
		text("key", func(r row) string { return r.row.Key }),
		text("value", func(r row) string { return r.row.Value }),
		text("baseline", func(r row) string {
			value, _ := r.view.Baseline(r.row.Key)
			return value
		}),
		attemptID[override]())
}

func users(r *report) error {
	used := usage.NewReport(status.Period{}, status.Period{})
	r.eachView(func(view *kvstore.View) bool {
		answer.AddUsage(used, view)
		used.Sessions = nil
		return true
	})
	type row = *usage.Consumer
	columns := []sheet.Column[row]{
		text("userId", func(c row) string { return c.User }),
		text("work", func(c row) string {
			if c.Untagged {
				return "untagged"
			}
			return "connect"
		}),
		number("operationCount", func(c row) int64 { return c.Outcomes.Total() }),
	}
	for _, outcome := range status.OperationOutcomes {
		columns = append(columns, number(strings.ToLower(outcome.String()), func(c row) int64 { return c.Outcomes[outcome] }))
	}
	for phase := range status.NumPhases {
		columns = append(columns,
			number(phase.String()+"MedianMs", func(c row) int64 { return c.Median[phase] }),
			number(phase.String()+"P95Ms", func(c row) int64 { return c.P95[phase] }))
	}
	return write(r, slices.Values(used.Finish().Users), append(columns,
		number("coreTimeMs", func(c row) int64 { return c.CoreTime }),
		number("tasks", func(c row) int64 { return c.Tasks }),
		number("inputBytes", func(c row) int64 { return c.Input }),
		number("shuffleReadBytes", func(c row) int64 { return c.ShuffleRead }),
		number("shuffleWriteBytes", func(c row) int64 { return c.ShuffleWrite }),
		number("spillBytes", func(c row) int64 { return c.Spill }),
		number("rows", func(c row) int64 { return c.Rows }),
		text("overrides", func(c row) string { return strings.Join(c.Settings().Pairs(), ";") }))...)
}

func failures(r *report) error {
	failed := answer.NewFailures()
	r.eachView(func(view *kvstore.View) bool {
		failed.AddAttempt(&insight.App{Application: view.App}, view, answer.FailureFilter{})
		return true
	})
	failed.Describe(failed.Finish().Groups)
	type row = *answer.FailureGroup
	return write(r, slices.Values(failed.Groups),
		text("cause", func(g row) string { return g.Cause }),
		number("count", func(g row) int64 { return g.Count }),
		moment("firstSeen", func(g row) int64 { return g.First }),
		moment("lastSeen", func(g row) int64 { return g.Last }),
		text("users", func(g row) string { return strings.Join(g.Users, ";") }),
		text("latestAppID", func(g row) string { return g.Latest.App.ID }),
		text("latestKind", func(g row) string { return g.Latest.Kind.String() }),
		text("latestId", func(g row) string { return g.Latest.ID }),
		text("latestError", func(g row) string { return g.Latest.Cause.Summary }))
}
