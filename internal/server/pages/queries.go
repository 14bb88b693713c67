package pages

import (
	"github.com/a-h/templ"

	"historyd/internal/finding"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func (p *page) queryDuration(query *status.Query) int64 {
	return query.Duration(p.now)
}

func (p *page) querySpans(query *status.Query) []span {
	return p.lifeSpan(query.Start, query.Until(), query.State())
}

func queriesPage(p *page) error {
	p.heading("SQL executions")
	type row = *status.Query
	p.add(queryTable(p).whenEmpty(p.whyNone("SQL or DataFrame query")+" Work on RDDs is under Jobs.").
		search(func(query row, has matcher) bool { return p.workMentions(query.Owner, query.Description, has) }).
		filterOutcome(row.State, workStates...).
		filterUser(func(query row) string { return query.Owner.User }).
		filterDuration(p.queryDuration).show(p.View.Queries()))
	return nil
}

func queryTable(p *page) *table[*status.Query] {
	type row = *status.Query
	href := func(query row) string { return p.links.query(query.ID) }
	return newTable(p, "Queries", "-id",
		numberColumn("id", "Query", format.Identifier, func(query row) int64 { return query.ID }).linked(href),
		outcomeColumn(row.State),
		descriptionColumn(p, func(query row) (status.Owner, string, string) {
			if query.Root != query.ID {
				return query.Owner, query.Description, "inside query " + decimal(query.Root)
			}
			return query.Owner, query.Description, ""
		}, href),
		textColumn("user", "", func(query row) string { return query.Owner.User }).csvOnly(),
		numberColumn("started", "Started", format.Instant, func(query row) int64 { return query.Start }),
		numberColumn("duration", "Duration", format.Millis, p.queryDuration),
		sparseColumn("jobs", "Jobs", format.Quantity, func(query row) int64 { return int64(len(query.Jobs)) }).as("").
			shownAs(func(query row) ui.Cell {
				return some(
					query.Jobs,
					3,
					func(job status.QueryJob) ui.Cell { return link(decimal(job.ID), p.links.job(job.ID)) },
				)
			}),
		timelineColumn(p.querySpans).as("timeline short"),
	)
}

func queryPage(p *page) error {
	query := p.View.Query(p.ID("id"))
	if query == nil {
		return request.NotFound("unknown query execution id: %s", p.Query.Get("id"))
	}
	p.heading("Query " + decimal(query.ID) + ": " + p.shortTitle(query.Owner, query.Description))
	p.frame.Outcome = query.State().String()
	var jobs []*status.Job
	for _, id := range query.JobIDs() {
		if job := p.View.Job(id); job != nil {
			jobs = append(jobs, job)
		}
	}
	p.add(p.queryEnding(query))
	var root ui.Cell
	if query.Root != query.ID {
		root = p.queryLink(query.Root)
	}
	var coreTime int64
	for _, job := range jobs {
		coreTime += job.AllCoreTime()
	}
	graph := p.planGraph(query)
	if graph == nil {
		graph = ui.Empty("Spark logged no plan, as happens when a query fails before it is planned.")
	}
	p.add(
		ui.Facts(append(
			p.ownerFacts(query.Owner),
			fact("Inside", root),
			fact("Started", instant(query.Start)),
			durationFact(p.queryDuration(query)),
			figure("Core time", format.Millis, coreTime),
			figure("Adaptive replans", format.Quantity, query.Replans),
		)...),
		p.findings(finding.OfQuery(p.View, query)),
		section("Plan", note("Rows flow upward. Times are summed over tasks."), graph,
			p.planMetrics(query), p.textBlock("plan", "Plan as text", p.View.Text(query.PlanText))),
		section("Jobs", nil, jobTable(p).aside("Jobs").inside().showAny(jobs)),
		section(
			"Queries inside it",
			nil,
			queryTable(p).aside("Inner queries").showAny(insight.InnerQueries(p.View, query)),
		),
		p.queryOverrides(query),
		p.textBlock("call-site", "Call site", p.View.Text(query.Details)),
	)
	if len(query.Description) > 300 {
		p.add(p.textBlock("description", "Whole description", query.Description))
	}
	return nil
}

func (p *page) queryOverrides(query *status.Query) templ.Component {
	if query.Overrides == 0 {
		return nil
	}
	var batch ui.Sentence
	if query.Batch {
		batch = note("In a streaming batch, Spark sets some itself.")
	}
	return section("Overrides", batch, p.overridesTable(p.View.Settings(query.Overrides)))
}

// queryEnding is nil for a query that succeeded, or that runs with no failed job.
func (p *page) queryEnding(query *status.Query) templ.Component {
	switch query.State() {
	case status.Failed:
		where := failedAfter(p.queryDuration(query))
		if query.End == 0 {
			where = note("A job failed, and the log has no end for the query")
		}
		return p.failure(insight.ExplainQuery(p.View, query), p.likeThis(where, p.View.Record(query.Failure)))
	case status.Canceled:
		return p.canceled(p.queryDuration(query), query.Error)
	case status.NoEnd:
		return noEnd("query", query.LastSeen)
	default:
		return nil
	}
}
