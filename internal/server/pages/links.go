package pages

import (
	"net/url"
	"strconv"

	"historyd/internal/insight"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// Every address in a page is built here, so that text from a log is always escaped in it.

// siteLinks is the base path.
type siteLinks string

func (s siteLinks) page(path string) string {
	if path == "" {
		return string(s) + "/"
	}
	return string(s) + path
}

// appLinks is the address of an attempt.
type appLinks string

func attemptPath(app *status.Application) string {
	if app.AttemptID == "" {
		return url.PathEscape(app.ID)
	}
	return url.PathEscape(app.ID) + "/" + url.PathEscape(app.AttemptID)
}

func (s siteLinks) app(app *status.Application) appLinks {
	return appLinks(string(s) + "/history/" + attemptPath(app))
}

func (s siteLinks) download(app *status.Application) string {
	return string(s) + "/api/v1/applications/" + attemptPath(app) + "/logs"
}

// record is the page of an operation, or of the job, query or stream that failed.
func (s siteLinks) record(record insight.Record) string {
	links := s.app(record.App.Application)
	switch record.Kind {
	case status.KindJob:
		return with(links.page("/jobs/job"), "id", record.ID)
	case status.KindQuery:
		return with(links.page("/SQL/execution"), "id", record.ID)
	case status.KindStream:
		return links.stream(record.ID)
	case status.KindApplication:
		return links.home(record.App.Application)
	default:
		if record.Number == 0 {
			return with(links.page("/connect/operation"), "jobTag", record.Tag)
		}
		return links.operation(record.Number)
	}
}

func (s siteLinks) session(session usage.Session) string {
	return s.app(&status.Application{ID: session.AppID, AttemptID: session.AttemptID}).session(session.ID, session.User)
}

// side is the parameters that name one side of a comparison. operation is zero for a whole application.
func side(name string, app *status.Application, operation int64) []string {
	pairs := []string{name, app.ID}
	if app.AttemptID != "" {
		pairs = append(pairs, name+"Attempt", app.AttemptID)
	}
	if operation != 0 {
		pairs = append(pairs, name+"Operation", decimal(operation))
	}
	return pairs
}

func (s siteLinks) compare(a, b []string) string { return with(s.page("/compare"), append(a, b...)...) }

func (a appLinks) page(path string) string { return string(a) + path + "/" }

// home is where an application opens.
func (a appLinks) home(app *status.Application) string {
	if app.Connect != nil {
		return a.page("/connect")
	}
	return a.page("")
}

func (a appLinks) numbered(path string, id int64) string { return a.page(path) + "?id=" + decimal(id) }

func (a appLinks) operation(number int64) string { return a.numbered("/connect/operation", number) }
func (a appLinks) job(id int64) string           { return a.numbered("/jobs/job", id) }
func (a appLinks) query(id int64) string         { return a.numbered("/SQL/execution", id) }
func (a appLinks) rdd(id int64) string           { return a.numbered("/storage/rdd", id) }
func (a appLinks) executor(id string) string     { return with(a.page("/executors"), "id", id) }
func (a appLinks) pool(name string) string       { return with(a.page("/stages/pool"), "poolname", name) }
func (a appLinks) stream(runID string) string {
	return with(a.page("/StreamingQuery/statistics"), "id", runID)
}

func (a appLinks) stage(id, attempt int64) string {
	return a.numbered("/stages/stage", id) + "&attempt=" + decimal(attempt)
}

// operator is a node in a query's plan.
func (a appLinks) operator(query int64, node int) string {
	return a.query(query) + "&node=" + strconv.Itoa(node) + "#operator"
}

func (a appLinks) task(stage, attempt, id int64) string {
	return a.stage(stage, attempt) + "&task=" + decimal(id)
}

func (a appLinks) session(id, user string) string {
	return with(a.page("/connect/session"), "id", id, "user", user)
}

// operations is the list, with filters as pairs of name and value.
func (a appLinks) operations(filters ...string) string {
	return with(a.page("/connect/operations"), filters...)
}

// with adds a query, as pairs of name and value, to an address that has none.
func with(address string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	return withQuery(address, query)
}

func withQuery(address string, query url.Values) string {
	if len(query) == 0 {
		return address
	}
	return address + "?" + query.Encode()
}

// external is an address from a log, if it is safe to link to, and else "".
func external(address string) string {
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return ""
	}
	return address
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
