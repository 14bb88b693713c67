package pages

import (
	"cmp"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/ledger"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// These are the pages of an application whose log is gone. Every address that it had leads to one of them.

var logGoneChip = ui.Cell{Text: "log gone", Style: ui.Chip, Hint: "Its log has been removed. A summary is kept."}

// keptListPath is where the application's records are listed.
func (p *page) keptListPath() (path, name string) {
	if p.App.Connect != nil {
		return "/connect/operations", "Operations"
	}
	return "/SQL", "Queries"
}

func (p *page) addKeptTabs() {
	listPath, listName := p.keptListPath()
	_, isRecord := recordKinds[p.path]
	add := func(text, path string, count int64) {
		isCurrent := p.path == path || path == listPath && (isRecord || p.path == "/connect/session")
		target := ui.Link{Text: text, Href: p.links.page(path)}
		tab := ui.Tab{Link: target, Current: isCurrent, Count: countOrBlank(count)}
		p.frame.Tabs = append(p.frame.Tabs, tab)
	}
	add("Summary", "", 0)
	add(listName, listPath, 0)
	add("Failures", "/failures", p.App.Failures())
	add("Usage", "/usage", 0)
	p.notice(words("This application's log is gone. Its operations, queries, failures, usage and findings are kept, " +
		"but not its jobs, stages, tasks, plans or environment."))
	if p.App.Compacted || p.App.Losses.Any() {
		p.notice(words("Figures may be too low, because the log was compacted or damaged."))
	}
	if !p.App.Scope.Whole {
		p.notice(words("You see only your own sessions on this server, and their work. " +
			"The findings tell of others' work too, so they are left out."))
	}
}

func keptPage(p *page) error {
	if record := p.keptRecord(); record != nil {
		return keptRecordPage(p, record)
	}
	switch p.path {
	case "/failures":
		return failuresPage(p)
	case "/usage":
		return usagePage(p)
	case "/connect/operations", "/connect/session", "/sqlserver/session", "/SQL":
		return keptListPage(p)
	case "/connect/operation":
		return request.NotFound("unknown operation: %s", cmp.Or(p.Query.Get("jobTag"), p.Query.Get("id")))
	default:
		return keptSummaryPage(p)
	}
}

func keptSummaryPage(p *page) error {
	app := p.App
	for i := range p.frame.Tabs {
		p.frame.Tabs[i].Current = i == 0
	}
	p.heading(format.Line(app.Name, 200))
	p.frame.Outcome = p.stateOf(app)
	switch failure := p.keptEnding(); {
	case !app.Replayed:
		why := "The log was removed before historyd had replayed it, so only its start and end are known."
		p.add(ui.Answer(note(why)))
	case failure != nil:
		when := ui.Sentence{words("Failed at"), instant(failure.Failed)}
		p.add(p.endingLead(failure.Operation), p.keptFailure(failure, when))
	case app.CutShort:
		p.add(ui.Answer(ui.Sentence{words("Its log had no end, and stopped at"), instant(app.Now()), words(".")}))
	}
	var users status.UserCounts
	if app.Connect != nil {
		users = app.Connect.Total()
	}
	used := app.Untagged.With(app.Open)
	if app.Connect != nil {
		used = p.Work().Usage(answer.UsageFilter{}).Total.Used()
	}
	p.add(ui.Facts(append([]ui.Fact{
		fact("User", words(app.User)),
		fact("Spark", words(app.SparkVersion)),
		p.attemptsFact(),
		fact("Started", instant(app.Start)),
		fact("Ended", instant(app.End)),
		figure("Exit code", format.Quantity, app.ExitCode),
		durationFact(app.Duration()),
		figure("Sessions", format.Quantity, users.Sessions),
		figure("Operations", format.Quantity, users.Calls.Total()),
		figure("Jobs", format.Quantity, app.Counts.Jobs),
	}, usageFacts(used)...)...))
	p.add(p.whatFailed(), p.keptFindings())
	return nil
}

// keptFindings is nil for healthy work.
func (p *page) keptFindings() templ.Component {
	var shown []ui.Finding
	for _, f := range p.Answers.KeptFindings(p.App) {
		next := ui.Finding{
			Title:    f.Title,
			AtStake:  format.Duration(f.AtStake),
			IsCost:   f.IsCost,
			Evidence: f.Evidence,
			Advice:   f.Advice,
			Source:   f.Source,
			Fix:      f.Fix,
		}
		if f.About != "" {
			next.Title += " (" + f.About + ")"
		}
		if f.Operation != 0 {
			next.Links = []ui.Link{{Text: "Operation " + decimal(f.Operation), Href: p.links.operation(f.Operation)}}
		}
		shown = append(shown, next)
	}
	return findingSections(shown)
}

// keptEnding is the failure that the application ended on, or nil.
func (p *page) keptEnding() *ledger.Record {
	if p.App.Outcome() != status.Failed || p.App.LastFailure == 0 {
		return nil
	}
	record := p.Answers.KeptRecord(p.App, ledger.RecordName{Number: p.App.LastFailure})
	if record == nil || record.Cause == nil {
		return nil
	}
	return record
}

// keptListPage lists the application's records, or those of one session.
func keptListPage(p *page) error {
	_, name := p.keptListPath()
	p.heading(name)
	list := recordTable(p, name, p.site.record)
	filter := ledger.RecordFilter{Text: list.field(ui.Field{Name: "q", Label: "Text"}), AsCalls: true}
	filter.Outcome = list.outcomeChoice("status", "Status", status.OperationOutcomes...)
	if id := p.Query.Get("id"); id != "" {
		filter.Session, filter.User = id, p.Query.Get("user")
		p.heading(sessionName("", id))
	} else if p.App.Connect != nil {
		filter.User = list.field(ui.Field{Name: "user", Label: "User", Placeholder: "exact match"})
		if tag := list.field(ui.Field{Name: "tag", Label: "Tag"}); tag != "" {
			filter.Text = `"` + tag + `" ` + filter.Text
		}
	}
	filter.Period = list.period()
	p.add(list.whenEmpty("None is kept.").showList(p.Work().Records(filter)))
	return nil
}
