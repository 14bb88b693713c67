package pages

import (
	"cmp"
	"fmt"
	"slices"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// shortList is how many rows an overview shows of a longer list.
const shortList = 5

// chartSlots is how many bars a chart of counts has.
const chartSlots = 60

const notConnect = "This application is not a Spark Connect server, and no Thrift client has used it, " +
	"so it has no sessions or operations. Its work is under Jobs and SQL."

// serverKind is Spark's name for the tab of a server.
func serverKind(server *status.Connect) string {
	if server.OnlyThrift() {
		return "JDBC/ODBC"
	}
	return "Connect"
}

// blindSpot names the errors that Spark Connect does not log. It is "" on a page of any other application.
func (p *page) blindSpot() string {
	if p.App != nil && (p.App.Connect == nil || p.App.Connect.OnlyThrift()) {
		return ""
	}
	return "Errors from df.schema, df.columns and explain() are not here: Spark logs no operation for them."
}

func (p *page) whyNoOperations() string {
	switch {
	case p.App.Connect == nil:
		return notConnect
	case !p.View.Whole():
		return "You have run nothing on this server. " + p.blindSpot()
	default:
		return "No client has run anything on this server yet. " + p.blindSpot()
	}
}

func connectPage(p *page) error {
	p.heading(format.Line(p.App.Name, 200))
	if p.App.Connect == nil {
		p.add(ui.Empty(notConnect))
		return nil
	}
	p.frame.Outcome = p.stateOf(p.App)
	p.add(p.applicationEnding())
	total := p.App.Connect.Total()
	calls := insight.OverviewOfCalls(p.View, p.now, chartSlots, shortList)
	var address ui.Cell
	if p.App.Connect.Port != 0 {
		address = mono(fmt.Sprintf("sc://%s:%d", p.App.Connect.Host, p.App.Connect.Port))
	}
	facts := []ui.Fact{
		fact("Address", address),
		fact("Spark", words(p.App.SparkVersion)),
		fact("Started", instant(p.App.Start)),
		durationFact(p.App.Age(p.wallClock)),
		fact("Sessions", link(format.Count(total.Sessions), p.links.page("/connect/sessions"))),
		fact("Operations", link(format.Count(total.Calls.Total()), p.links.operations())),
	}
	for _, outcome := range status.OperationOutcomes[1:] {
		facts = append(
			facts,
			fact(
				outcomeName(outcome),
				link(countOrBlank(total.Calls[outcome]), p.links.operations("status", classOf(outcome))),
			),
		)
	}
	p.add(ui.Facts(facts...))
	if calls.Count == 0 {
		p.add(ui.Empty(p.whyNoOperations()))
		return nil
	}

	chart := stackedByOutcome("Operations started", insight.LifeOf(p.App.Application), calls.Started)
	chart.Whole = true
	list := func(caption string, more ...column[insight.Call]) *table[insight.Call] {
		t := fixedTable(
			p,
			caption,
			slices.Concat(
				[]column[insight.Call]{p.statementColumn(), p.userColumn(), operationStart(), p.operationDuration()},
				more,
				[]column[insight.Call]{p.phaseColumn()},
			)...)
		t.legend = phaseKeys
		return t
	}
	held := amountColumn("cores", "Cores held", func(c insight.Call) float64 { return c.Open.Cores() })
	slowestLinks := ui.Sentence{link("All, by duration", p.links.operations("sort", "-duration"))}
	if p.View.Whole() {
		slowestLinks = dotted(slowestLinks[0], link("Cores, and why it was slow", p.links.page("")))
	}
	p.add(chart.View(),
		section("Running now", ui.Sentence{link("All", p.links.operations("status", "running"))},
			list("Running now", held).showAny(calls.Running)),
		section("Latest failures", ui.Sentence{link("All, by cause", p.links.page("/failures"))},
			list("Latest failures").whenEmpty("No operation has failed. "+p.blindSpot()).show(calls.LatestFailures)),
		section("Slowest operations", slowestLinks, list("Slowest operations").show(calls.Slowest)))

	type row = status.UserCounts
	users := sideTable(p, "Users", "-operations", append([]column[row]{
		textColumn("user", "User", func(u row) string { return u.User }).as(mainColumn).
			shownAs(func(u row) ui.Cell { return p.links.user(u.User) }),
		numberColumn(
			"sessions",
			"Sessions",
			format.Quantity,
			func(u row) int64 { return u.Sessions },
		).linked(func(u row) string {
			if u.User == "" {
				return "" // an empty name is no filter
			}
			return with(p.links.page("/connect/sessions"), "user", u.User)
		}),
	}, tallyColumns(func(u row) *status.Tally { return &u.Calls })...)...)
	p.add(section(
		"Users",
		ui.Sentence{link("What each used", p.links.page("/usage"))},
		users.show(
			slices.DeleteFunc(
				slices.Clone(p.App.Connect.Users),
				func(u row) bool { return cmp.Or(u.Sessions, u.Outcomes.Total()) == 0 },
			),
		),
	))
	return nil
}
