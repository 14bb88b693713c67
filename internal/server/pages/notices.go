package pages

import (
	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// noteCoverage says what an answer across applications lacks. For one application's page it does nothing.
func (p *page) noteCoverage() answer.Coverage {
	if p.App != nil {
		return answer.Coverage{}
	}
	coverage := p.Answers.Coverage()
	if coverage.NotRecording {
		text := "The ledger cannot be written, so this page lacks the newest work. The server's own log says why."
		p.notice(words(text))
	} else if coverage.Pending > 0 {
		p.frame.Refresh = refreshSeconds
		p.notice(words("Not counted yet: " + format.Counted(coverage.Pending, "application") +
			" still to be replayed, newest first. One that you open goes to the front."))
	}
	if len(coverage.DamagedLedgers) > 0 {
		p.notice(words("The ledger was damaged and begun again, so applications whose logs were gone by then are "+
			"missing. This notice stays until the damaged file is moved away:"), some(coverage.DamagedLedgers, 3, mono))
	}
	return coverage
}

const howToGetRights = "You see the applications that you own or whose spark.ui.view.acls name you, and your own " +
	"Connect and JDBC sessions. Ask an application's owner, or an admin of historyd, for more."

// noteRights says that an answer across applications has only what the reader may see.
func (p *page) noteRights(coverage answer.Coverage) {
	switch {
	case !coverage.Restricted:
	case !coverage.SeesAny:
		p.notice(words("There is no application that you may see. " + howToGetRights))
	case coverage.SeesOnlyOwnWork:
		p.notice(words("On some servers you see only your own sessions, so other users' work is missing here."))
	}
}

// whereVisible ends a sentence that says that there is nothing.
func whereVisible(coverage answer.Coverage) string {
	if coverage.Restricted {
		return ", among the work that you may see"
	}
	return ""
}

// noteIncomplete says that totals across applications rest on logs that lack some of their work.
func (p *page) noteIncomplete(period status.Period) {
	if p.App != nil {
		return // its own notices say so
	}
	const named = 3
	incomplete, more := p.Answers.Incomplete(period, named)
	if len(incomplete) == 0 {
		return
	}
	linkTo := func(app *insight.App) ui.Cell { return link(format.Line(app.ID, 60), p.homeOf(app)) }
	names := some(incomplete, named, linkTo)
	if more {
		names.Items = append(names.Items, muted("and more"))
	}
	p.notice(words("These figures may be too low. A log was compacted, cut short or damaged:"), names)
}

func (p *page) addAppNotices() {
	app := p.App
	if app.Quiet(p.wallClock) {
		p.notice(words("This application has logged no end, and nothing since"), instant(app.Now()),
			words(". Its driver may be idle, or dead."))
	}
	if !app.Completed() {
		p.frame.Refresh = refreshSeconds
	}
	if app.CutShort {
		p.notice(words("This log is finished, but stops at"), instant(app.Now()),
			words(", before the application's end. What was running then has no outcome, and later work is missing."))
	}
	if app.Compacted {
		p.notice(
			words("This log was compacted: Spark removed the jobs, stages, tasks, queries and executors that had " +
				"ended by then. Counts and usage here are too low, and failures may lack their cause."),
		)
	}
	if app.Losses.Any() {
		notice := ui.Sentence{words("Figures may be incomplete: " + app.Losses.String() + ".")}
		if p.View.Whole() {
			notice = append(notice, link("See the log's state", with(p.site.page("/logs"), "app", app.ID)))
		}
		p.notice(notice...)
	}
	if app.Problem != "" && p.View.Whole() {
		p.notice(words("This is as of the last replay. The latest one failed: " + app.Problem))
	}
	if !p.View.Whole() {
		p.notice(words("You see only your own sessions on this server, and their work."))
	}
}
