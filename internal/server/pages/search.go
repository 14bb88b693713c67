package pages

import (
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/status"
	"historyd/internal/usage"
	ui "historyd/web/templates"
)

func searchPage(p *page) error {
	text := p.Query.Get("q")
	p.frame.SearchText = text
	p.heading("Search")
	coverage := p.noteCoverage()
	if user := p.Query.Get("user"); user != "" {
		return userOperationsPage(p, coverage, user)
	}
	if strings.TrimSpace(text) == "" {
		p.add(ui.Empty("Paste the id of an operation, session or application, or a job tag, in the box above to go " +
			"straight there. Or paste an error, or type a user, tag or table, to list what mentions it."))
		return nil
	}
	records, outcome := matchTable(p)
	found := p.Work().Search(answer.SearchFilter{Text: text, Period: p.Period(), Outcome: outcome, AsCalls: true})
	if address := p.onlyMatch(found); address != "" {
		return p.redirect(address)
	}
	p.heading("Search for “" + format.Line(text, 100) + "”")
	p.add(p.periodForm().View())
	var instead ui.Sentence
	if found.Instead != "" {
		instead = ui.Sentence{words("None has all of that text. These have"), mono(format.Line(found.Instead, 200))}
	}
	sections := present([]templ.Component{
		section("Sessions", nil, p.sessionMatches(found.Sessions)),
		section("Applications", nil, applicationTable(p, p.homeOf).aside("Applications").showAnyList(found.Apps)),
		section("Operations, queries and failures", instead, records.showAnyList(found.Records)),
	})
	if len(sections) == 0 {
		p.add(ui.Empty("Nothing has all of these words" + whereVisible(coverage) + ". " +
			"The search covers ids, names, users, tags, tables, statements and errors."))
	}
	p.add(sections...)
	return nil
}

// onlyMatch is the page of the one thing that has the id that was searched for, or "".
func (p *page) onlyMatch(found answer.Matches) string {
	if !found.Exact {
		return ""
	}
	apps, records := answer.Newest(found.Apps, 2), answer.Newest(found.Records, 2)
	switch {
	case len(apps) == 1:
		return p.homeOf(apps[0][0])
	case len(records) == 1:
		return p.site.record(records[0])
	case len(found.Sessions) == 1:
		return p.site.session(found.Sessions[0])
	default:
		return ""
	}
}

func (p *page) sessionMatches(sessions []usage.Session) templ.Component {
	type row = usage.Session
	return sideTable(p, "Sessions", "",
		textColumn("session", "Session", func(s row) string { return s.ID }).shownAs(func(s row) ui.Cell {
			return ui.Cell{Text: sessionName(s.Name, s.ID), Href: p.site.session(s), Below: note(format.Line(s.ID, 60))}
		}),
		textColumn("user", "User", func(s row) string { return s.User }),
		textColumn("application", "Application", func(s row) string { return s.AppID }),
	).showAny(sessions)
}

// matchTable also returns the outcome that its filter asks for.
func matchTable(p *page) (*table[insight.Record], status.Outcome) {
	t := recordTable(p, "Matches", p.site.record)
	return t, t.outcomeChoice("status", "Status", status.OperationOutcomes...)
}

// userOperationsPage lists one user's operations and queries, in all applications.
func userOperationsPage(p *page, coverage answer.Coverage, user string) error {
	p.heading("Operations of " + userName(user))
	list, outcome := matchTable(p)
	list.whenEmpty("This user started no operation in this period" + whereVisible(coverage) + ".")
	records := p.Work().Records(ledger.RecordFilter{User: user, Period: p.Period(), Outcome: outcome, AsCalls: true})
	p.add(p.periodForm().View(), list.showList(records))
	return nil
}
