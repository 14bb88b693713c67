package pages

import (
	"net/http"

	"historyd/internal/format"
	"historyd/internal/server/request"
	ui "historyd/web/templates"
)

// Error writes a page that says what went wrong, and what to do.
func Error(r *request.Request, message string) error {
	p := newPage(r, "/error")
	advice := ui.Sentence{words("The server's own log has more. If it lasts, tell whoever runs historyd.")}
	switch r.Status {
	case http.StatusBadRequest:
		advice = ui.Sentence{words("Correct that part of the address, or go back.")}
	case http.StatusUnauthorized:
		advice = ui.Sentence{words("Open historyd through your organisation's sign-on proxy.")}
	case http.StatusForbidden:
		advice = ui.Sentence{words("Ask the application's owner to add you to spark.ui.view.acls, or ask an admin of historyd.")}
	case http.StatusNotFound:
		advice = ui.Sentence{
			words("Check the address, or search for the id above. If a log should be here,"), link("the Logs page", p.site.page("/logs")), words("says what became of each file."),
		}
	case http.StatusServiceUnavailable:
		advice = ui.Sentence{words("historyd will try again by itself."), link("The Logs page", p.site.page("/logs")), words("has the state of each file.")}
	}
	p.heading(http.StatusText(r.Status))
	p.add(ui.Answer(ui.Sentence{{Text: format.Shorten(message, maxCell), Style: ui.Strong}}, advice))
	return p.write()
}

// Replaying writes a page that stands in for another until its application is replayed.
func Replaying(r *request.Request) error {
	p := newPage(r, "/replaying")
	p.frame.Refresh, p.frame.Waiting = 1, true
	if r.App == nil {
		p.heading("Reading the logs")
		p.add(ui.Paragraph(words("historyd is still reading the log directory. This page opens by itself when it is ready.")))
		return p.write()
	}
	p.heading("Replaying the log")
	progress := r.Answers.Progress(r.App)
	done := format.Percent(int64(1000*progress), 1000) + " done. This page opens by itself when it is ready."
	p.add(ui.Progress(progress), ui.Paragraph(words(done)))
	return p.write()
}
