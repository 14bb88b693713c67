package pages

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func sessionsPage(p *page) error {
	p.heading("Sessions")
	list := sessionTable(p).whenEmpty("No client has connected yet.")
	if p.App.Connect == nil {
		list.whenEmpty(notConnect)
	}
	p.add(list.search(func(s *status.Session, has matcher) bool { return has(s.ID) || has(s.Name) || has(s.User) }).
		filterUser(func(s *status.Session) string { return s.User }).
		filterPeriod(func(s *status.Session) (start, end int64) { return s.Start, cmp.Or(s.End, p.now) }).
		show(p.View.Sessions()))
	return nil
}

func (p *page) sessionState(s *status.Session) string {
	switch {
	case s.End != 0:
		return "CLOSED"
	case p.App.Ended():
		return "ENDED" // with the server, which logs no close
	default:
		return "ACTIVE"
	}
}

func sessionTable(p *page) *table[*status.Session] {
	type row = *status.Session
	return newTable(p, "Sessions", "-started", slices.Concat([]column[row]{
		textColumn("session", "Session", func(s row) string { return s.ID }).shownAs(func(s row) ui.Cell {
			return link(sessionName(s.Name, s.ID), p.links.session(s.ID, s.User))
		}),
		textColumn(
			"user",
			"User",
			func(s row) string { return s.User },
		).shownAs(func(s row) ui.Cell { return p.links.user(s.User) }),
		textColumn(
			"state",
			"State",
			p.sessionState,
		).shownAs(func(s row) ui.Cell { return ui.Cell{Outcome: p.sessionState(s)} }),
		numberColumn("started", "Started", format.Instant, func(s row) int64 { return s.Start }),
		numberColumn(
			"duration",
			"Duration",
			format.Millis,
			func(s row) int64 { return status.Elapsed(s.Start, s.End, p.now) },
		),
	}, tallyColumns(func(s row) *status.Tally { return &s.Calls }), []column[row]{
		timelineColumn(func(s row) []span {
			return []span{{s.Start, s.Start + status.Elapsed(s.Start, s.End, p.now), "other", "open for"}}
		}),
	})...)
}

func sessionPage(p *page) error {
	id := p.Required("id")
	matching := slices.DeleteFunc(slices.Clone(p.View.Sessions()), func(s *status.Session) bool {
		return s.ID != id || p.Query.Has("user") && s.User != p.Query.Get("user")
	})
	switch len(matching) {
	case 0:
		return request.NotFound("unknown session: %s", id)
	case 1:
	default:
		p.heading("Whose session?")
		p.add(ui.Paragraph(words("More than one user has a session with this id.")), sessionTable(p).show(matching))
		return nil
	}
	session := matching[0]
	p.heading(sessionName(session.Name, session.ID) + " of " + userName(session.User))
	p.frame.Outcome = p.sessionState(session)
	var coreTime int64
	var operations []insight.Call
	for _, call := range insight.Calls(p.View) {
		if call.Session == session.Number {
			operations = append(operations, call)
			coreTime += call.CoreTime()
		}
	}
	list := operationTable(p, timelineColumn(p.callSpans))
	list.order = "started"
	p.add(
		ui.Facts(
			fact("User", p.links.user(session.User)),
			fact("Started", instant(session.Start)),
			durationFact(status.Elapsed(session.Start, session.End, p.now)),
			figure("Operations", format.Quantity, session.Calls.Total()),
			figure("Failed", format.Quantity, session.Calls[status.Failed]),
			figure("Core time", format.Millis, coreTime),
			fact("Client", mono(session.Address)),
			fact("Session id", mono(session.ID)),
		),
		section("Operations", nil, list.whenEmpty("This session ran nothing. "+p.blindSpot()).show(operations)),
		section(
			"Config history",
			note("Spark logs settings only with a query, so a change shows at the first one after it."),
			p.configHistory(session),
		),
	)
	return nil
}

func (p *page) configHistory(session *status.Session) templ.Component {
	type row = insight.SettingChange
	verb := func(c row) string {
		switch {
		case c.Before == nil:
			return "set"
		case c.After == nil:
			return "unset"
		default:
			return "changed"
		}
	}
	history := sideTable(p, "Config history", "",
		numberColumn("time", "Seen", format.Instant, func(c row) int64 { return c.Query.Start }),
		textColumn("change", "Change", verb).styled(ui.Chip),
		settingKey(func(c row) string { return c.Key }),
		valueColumn("before", "From", notOverridden, func(c row) (string, *string) { return c.Key, c.Before }),
		valueColumn("after", "To", notOverridden, func(c row) (string, *string) { return c.Key, c.After }),
		baselineColumn(p, func(c row) string { return c.Key }),
		textColumn(
			"operation",
			"At operation",
			func(c row) string { return shortTitle(p.queryTitle(c.Query)) },
		).as(wideColumn).
			shownAs(func(c row) ui.Cell {
				operation := cmp.Or(p.operationOf(c.Query.Owner), new(status.Operation))
				return ui.Cell{
					Text:  format.Shorten(operation.Title, 70),
					Href:  p.links.operation(operation.Number),
					Below: dotted(p.links.tags(operation)),
				}
			}),
	)
	history.pageSize = defaultPageSize
	return history.whenEmpty("This session ran with the server's settings throughout.").
		show(insight.SessionHistory(p.View, session))
}
