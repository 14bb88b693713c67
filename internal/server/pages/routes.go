// Package pages builds the HTML pages. A page is a function that asks for answers and adds blocks to a frame.
package pages

import (
	"errors"
	"net/http"
	"time"

	"historyd/internal/server/request"
)

// ReplayWait is how long a page waits for a replay before it shows progress instead.
const ReplayWait = 1500 * time.Millisecond

// Routes are at the root. Those that need an application are below /history/{app}[/{attempt}], at Spark's addresses.
func Routes() []request.Route {
	const open, whole = request.OpenApp, request.WholeApp
	return []request.Route{
		route("", request.NoApp, applicationsPage),
		route("/failures", request.NoApp, failuresPage),
		route("/usage", request.NoApp, usagePage),
		route("/running", request.NoApp, runningPage),
		route("/search", request.NoApp, searchPage),
		route("/compare", request.NoApp, comparePage),
		route("/logs", request.NoApp, logsPage),

		route("", open, summaryPage),
		route("/connect", open, connectPage),
		route("/connect/operations", open, operationsPage),
		route("/connect/operation", open, operationPage),
		route("/connect/sessions", open, sessionsPage),
		route("/connect/session", open, sessionPage),
		route("/sqlserver", open, movedTo("/connect")),
		route("/sqlserver/session", open, movedTo("/connect/session")),
		route("/failures", open, failuresPage),
		route("/usage", open, usagePage),
		route("/jobs", open, jobsPage),
		route("/jobs/job", open, jobPage),
		route("/stages", open, stagesPage),
		route("/stages/stage", open, stagePage),
		route("/stages/pool", open, poolPage),
		route("/SQL", open, queriesPage),
		route("/SQL/execution", open, queryPage),
		route("/StreamingQuery", open, streamsPage),
		route("/StreamingQuery/statistics", open, streamPage),
		route("/overrides", open, overridesPage),
		route("/executors", whole, executorsPage),
		route("/storage", whole, storagePage),
		route("/storage/rdd", whole, rddPage),
		route("/environment", whole, environmentPage),
	}
}

// movedTo answers one of Spark's addresses with the page that has its content here.
func movedTo(path string) func(*page) error {
	return func(p *page) error { return p.redirect(withQuery(p.links.page(path), p.Query)) }
}

func route(path string, needs request.Needs, build func(*page) error) request.Route {
	return request.Route{Path: path, Needs: needs, WithoutLog: true, Handle: func(r *request.Request) error {
		p := newPage(r, path)
		if err := p.build(build); err != nil {
			return err
		}
		return p.write()
	}}
}

// build falls back on what the ledger has, for an application whose log is gone, or for work that its log has lost.
func (p *page) build(fromLog func(*page) error) error {
	if p.App != nil && p.App.Gone {
		return keptPage(p)
	}
	err := fromLog(p)
	if problem, ok := errors.AsType[*request.Error](err); ok && problem.Status == http.StatusNotFound && p.App != nil {
		if record := p.keptRecord(); record != nil {
			p.notice(words("The part of the log that had this work is gone. This is what historyd has kept of it."))
			return keptRecordPage(p, record)
		}
	}
	return err
}
