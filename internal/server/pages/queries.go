package pages

import (
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/breakdown"
	"historyd/internal/finding"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/plan"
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
		search(p.queryMentions).
		filterOutcome(row.State, workStates...).
		filterUser(func(query row) string { return query.Owner.User }).
		filterDuration(p.queryDuration).show(insight.OuterQueries(p.View)))
	return nil
}

func (p *page) queryMentions(query *status.Query, has matcher) bool {
	if p.workMentions(query.Owner, query.Description, func() string { return p.queryTitle(query) }, has) {
		return true
	}
	return slices.ContainsFunc(p.View.QueriesWithin(query), func(inner *status.Query) bool {
		return has(p.title(inner.Owner, inner.Description))
	})
}

// allJobs are a query's, with those of the queries inside it.
func (p *page) allJobs(query *status.Query) []int64 {
	ids := query.JobIDs()
	for _, inner := range p.View.QueriesWithin(query) {
		ids = append(ids, inner.JobIDs()...)
	}
	return ids
}

func queryTable(p *page) *table[*status.Query] {
	type row = *status.Query
	href := func(query row) string { return p.links.query(query.ID) }
	return newTable(p, "Queries", "-id",
		numberColumn("id", "Query", format.Identifier, func(query row) int64 { return query.ID }).linked(href),
		outcomeColumn(row.State),
		descriptionColumn(p, func(query row) (status.Owner, string, string) {
			if query.Root != query.ID {
				return query.Owner, p.queryTitle(query), "inside query " + decimal(query.Root)
			}
			if query.Inner > 0 {
				return query.Owner, p.queryTitle(query), "with " + format.Counted(query.Inner, "query") + " inside it"
			}
			return query.Owner, p.queryTitle(query), ""
		}, href).sortedInLongListsBy(p, func(q row) (status.Owner, string) { return q.Owner, q.Description }),
		textColumn("user", "", func(query row) string { return query.Owner.User }).csvOnly(),
		numberColumn("started", "Started", format.Instant, func(query row) int64 { return query.Start }),
		numberColumn("duration", "Duration", format.Millis, p.queryDuration),
		sparseColumn("jobs", "Jobs", format.Quantity, func(query row) int64 {
			return int64(len(p.allJobs(query)))
		}).as("").
			shownAs(func(query row) ui.Cell {
				return some(p.allJobs(query), 3, func(id int64) ui.Cell { return link(decimal(id), p.links.job(id)) })
			}),
		timelineColumn(p.querySpans).as("timeline short"),
	)
}

func queryPage(p *page) error {
	query := p.View.Query(p.ID("id"))
	if query == nil {
		return request.NotFound("unknown query execution id: %s", p.Query.Get("id"))
	}
	p.heading("Query " + decimal(query.ID) + ": " + shortTitle(p.queryTitle(query)))
	p.frame.Outcome = query.State().String()
	inner := p.View.QueriesWithin(query)
	work := p.workIn(query, inner[:min(len(inner), insight.MaxLookedUp)])
	time := breakdown.OfQuery(p.View, query)
	profile := plan.ProfileOf(p.View, plan.MainQuery(p.View, append([]*status.Query{query}, work.queries...)))
	p.add(
		p.queryEnding(query),
		p.queryFacts(query, work),
		whereTheTimeWent(time, query.Until() == 0),
		p.findings(finding.OfQuery(p.View, query)),
		p.costliestOperators(profile),
		p.planSection(query, profile),
		section("Waterfall", nil, p.waterfall(nil, work, time)),
		p.queryOverrides(query),
		p.textBlock("call-site", "Call site", p.View.Text(query.Details)),
	)
	if len(query.Description) > 300 {
		p.add(p.textBlock("description", "Whole description", query.Description))
	}
	return nil
}

func (p *page) queryFacts(query *status.Query, work *operationWork) templ.Component {
	var root ui.Cell
	if query.Root != query.ID {
		root = p.queryLink(query.Root)
	}
	var coreTime int64
	for _, job := range work.jobs {
		coreTime += job.AllCoreTime()
	}
	return ui.Facts(append(
		p.ownerFacts(query.Owner),
		fact("Inside", root),
		fact("Started", instant(query.Start)),
		durationFact(p.queryDuration(query)),
		figure("Core time", format.Millis, coreTime),
		figure("Adaptive replans", format.Quantity, query.Replans),
	)...)
}

// planSection shows the profile of the query or, if one inside it did the work, of that.
func (p *page) planSection(query *status.Query, profile *plan.Profile) templ.Component {
	graph := p.planGraph(profile)
	if graph == nil {
		graph = ui.Empty("Spark logged no plan, as happens when a query fails before it is planned.")
	}
	about := note("Rows flow upward. Drag to move, and zoom with Ctrl and the wheel.")
	var ownText templ.Component
	if profile.Query.ID != query.ID {
		about = append(about, words("This is the plan of"), p.queryLink(profile.Query.ID),
			words(", which ran inside it."))
		ownText = p.textBlock("outer-plan", "This query's own plan as text", p.View.Text(query.PlanText))
	}
	text := p.textBlock("plan", "Plan as text", p.View.Text(profile.Query.PlanText))
	return section("Plan", about, graph, p.adaptations(profile), p.planMetrics(profile.Query), text, ownText)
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
