package pages

import (
	"cmp"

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

func operationPage(p *page) error {
	var asked *status.Operation
	if p.Query.Has("jobTag") {
		asked = p.View.OperationByTag(p.Query.Get("jobTag"))
	} else {
		asked = p.View.Operation(p.ID("id"))
	}
	if asked == nil {
		return request.NotFound("unknown operation: %s", cmp.Or(p.Query.Get("jobTag"), p.Query.Get("id")))
	}
	call := insight.CallOf(p.View, asked)
	work := p.workOf(call)
	p.heading(call.Title)
	p.frame.Outcome = call.Outcome().String()
	if session := p.links.sessionOf(call.Operation); session.Text != "" {
		p.frame.Crumbs = append(p.frame.Crumbs, ui.Link{Text: session.Text, Href: session.Href})
	}
	p.action("Compare with…", p.site.compare(side("a", p.App.Application, call.Number), nil))
	runs := p.Answers.Runs(p.App, p.View, call, p.Period())
	batches := queryTable(p).aside("Batches").showAny(work.laterBatches)
	time := breakdown.OfCall(p.View, call)
	operators, graph := p.operationPlan(work)
	p.add(
		p.callEnding(call),
		p.lastGoodRun(call.Operation, runs),
		p.callFacts(call),
		whereTheTimeWent(time, call.End() == 0),
		p.findings(finding.OfCall(p.View, call)),
		operators,
		section("Waterfall", waterfallNote(call), p.waterfall(p.phaseSteps(call, work.jobs), work, time)),
		section("Later batches", p.streamLinks(call.Operation), batches),
		columns(p.statementSection(call), p.operationOverrides(call)),
		graph,
		section("Earlier runs", runsNote(runs), p.earlierRuns(call.Operation, runs)),
		ui.Facts(fact("Operation id", mono(asked.ID)), jobTagFact(asked)))
	return nil
}

func jobTagFact(operation *status.Operation) ui.Fact {
	if operation.Thrift {
		return ui.Fact{} // its job group is its id
	}
	return fact("Job tag", mono(operation.Tag))
}

// callEnding is nil for a call that succeeded or is running.
func (p *page) callEnding(call insight.Call) templ.Component {
	_, phase := call.Phases()
	after := phase.String() + ", after " + format.Duration(p.callDuration(call))
	switch outcome := call.Outcome(); {
	case outcome == status.Canceled:
		return ui.Answer(note("It was canceled during " + after + ": the client interrupted it, or went away."))
	case outcome == status.Abandoned && p.App.CutShort && call.Abandoned == p.App.Now():
		return ui.Answer(note("The log stops during " + after + ", so it has no outcome for it."))
	case outcome == status.Abandoned:
		return ui.Answer(note("Its session or server ended during " + after + ", so Spark logged no outcome."))
	case outcome != status.Failed:
		return nil
	case call.Cause.Canceled:
		return ui.Answer(
			note("Its client got an error during "+after+", because its work was canceled. It did not fail by itself."),
			note("Spark's reason: "+call.Cause.Summary))
	default:
		return p.failure(
			insight.ExplainRecord(p.View, call.Operation),
			p.likeThis(note("Failed in "+after), call.Operation),
		)
	}
}

func (p *page) callFacts(call insight.Call) templ.Component {
	var rows, held ui.Cell
	if call.Rows != nil {
		rows = words(format.Count(*call.Rows))
	}
	if cores := call.Open.Cores(); cores > 0 {
		held = words(format.Amount(cores))
	}
	return ui.Facts(append([]ui.Fact{
		fact("User", p.links.user(call.User)),
		fact("Session", p.links.sessionOf(call.Operation)),
		fact("Tags", p.links.tags(call.Operation)),
		fact("Started", instant(call.CallStart())),
		durationFact(p.callDuration(call)),
		fact("Rows produced", rows),
		fact("Cores held", held),
	}, usageFacts(call.Used())...)...)
}

func (p *page) streamLinks(operation *status.Operation) (links ui.Sentence) {
	if operation.Role == status.RoleStream {
		for _, stream := range p.View.Streams() {
			if stream.Owner.Operation == operation.Number {
				links = append(
					links,
					link("Rates and state of "+format.Line(stream.Title(), 60), p.links.stream(stream.RunID)),
				)
			}
		}
	}
	return links
}

// operationOverrides are those of a call's last operation or, if only its first ran a query, of that.
func (p *page) operationOverrides(call insight.Call) templ.Component {
	first, operation := call.Operations()[0], call.Operation
	if operation.Overrides == nil && first.Overrides != nil {
		operation = first
	}
	settings, borrowed := insight.OverridesOf(p.View, operation)
	switch {
	case operation.Role == status.RoleStream && operation.Overrides != nil:
		return section(
			"Overrides",
			note("Of its first batch, where Spark sets some itself."),
			p.overridesTable(settings),
		)
	case operation.Overrides != nil:
		return section("Overrides", nil, p.overridesTable(settings))
	case borrowed != nil:
		return section("Overrides", ui.Sentence{
			words("It ran no query, so Spark logged none. These are the session's last, from"),
			link("operation "+decimal(borrowed.Number), p.links.operation(borrowed.Number)),
			words("."),
		}, p.overridesTable(settings))
	default:
		return section(
			"Overrides",
			nil,
			ui.Empty("Unknown: Spark logs them only with a query, and this session had run none."),
		)
	}
}

// operationPlan is that of the query that did the most work. Both are nil if there is none.
func (p *page) operationPlan(work *operationWork) (operators, graph templ.Component) {
	query := plan.MainQuery(p.View, work.queries)
	if query == nil {
		return nil, nil
	}
	profile := plan.ProfileOf(p.View, query)
	if graph = p.planGraph(profile); graph == nil {
		return nil, nil
	}
	all := ui.Sentence{link("All metrics of query "+decimal(query.ID), p.links.query(query.ID))}
	text := p.textBlock("plan", "Plan as text", p.View.Text(query.PlanText))
	return p.costliestOperators(profile), section("Plan", all, graph, text)
}
