package pages

import (
	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

const finishedMeans = "Finished does not mean succeeded: only that an application ended, " +
	"and that its last work had not failed. " +
	"An error in the driver's own code, outside any query or job, may leave no trace in the log."

// applicationEnding says how an application ended. It is nil while it runs, and for a server that just stopped.
func (p *page) applicationEnding() templ.Component {
	app, ending := p.App, insight.EndingOf(p.View)
	switch {
	case ending.Failure != nil:
		return p.applicationFailure(ending.Failure)
	case app.ExitCode != 0:
		return ui.Answer(note("The driver exited with code " + decimal(app.ExitCode) + "."))
	case len(ending.Interrupted) > 0 && !app.CutShort:
		return p.interruption(ending)
	case app.Completed() && app.Connect == nil:
		return ui.Paragraph(muted(finishedMeans))
	default:
		return nil
	}
}

func (p *page) interruption(ending insight.Ending) templ.Component {
	jobs := some(ending.Interrupted, shortList, func(job *status.Job) ui.Cell { return p.jobLink(job.ID) })
	lead := ui.Sentence{{Text: "It stopped with work unfinished:", Style: ui.Strong}, jobs, words(".")}
	why := note("The log does not say why. It may have been killed, or its driver may have failed.")
	if stage := ending.FailedStage; stage != nil {
		summary := insight.ExplainStage(p.View, stage).Summary
		why = ui.Sentence{words("Before that,"), p.stageLink(stage), words("had failed: " + summary)}
	}
	return ui.Answer(lead, why)
}

func (p *page) applicationFailure(record *status.Operation) templ.Component {
	explanation := insight.ExplainRecord(p.View, record)
	if record.Kind == status.KindApplication {
		return p.failure(explanation, p.likeThis(failedAfter(p.App.Duration()), record))
	}
	where := ui.Sentence{words("Failed at"), instant(record.Failed)}
	return templ.Join(p.endingLead(record), p.failure(explanation, p.likeThis(where, record)))
}

// endingLead says how an application's last failure has to do with its end. It is nil if that is only its exit code.
func (p *page) endingLead(record *status.Operation) templ.Component {
	if record.Kind == status.KindApplication {
		return nil
	}
	name := record.Kind.String() + " " + format.Shorten(record.ID, 12)
	work := link(name, p.site.record(insight.Record{Operation: record, App: p.App}))
	if p.App.ExitCode != 0 {
		return ui.Answer(ui.Sentence{
			{Text: "The driver exited with code " + decimal(p.App.ExitCode) + ".", Style: ui.Strong},
			words("Its last work,"), work, words(", had failed."),
		})
	}
	return ui.Answer(ui.Sentence{
		{Text: "It ended on a failure.", Style: ui.Strong}, words("Its last work,"), work,
		words(", failed, and then it stopped. That it failed as a whole is an inference: no exit code says so."),
	})
}
