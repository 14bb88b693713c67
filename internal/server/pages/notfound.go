package pages

import (
	"strings"

	"historyd/internal/format"
	"historyd/internal/server/request"
	ui "historyd/web/templates"
)

// NotFound answers for an address that leads nowhere. If only its tab is wrong, it leads on to the application.
func NotFound(r *request.Request, message string) error {
	address := respelled(r)
	if address != "" {
		return r.Redirect(address)
	}
	// The router takes an unknown tab for an attempt's id.
	unknown := r.Param("attempt")
	attempts := r.Answers.Attempts(r.Param("app"))
	if r.App != nil || unknown == "" || len(attempts) == 0 {
		return Error(r, message)
	}
	app := attempts[0]
	p := newPage(r, "/error")
	p.heading("Not Found")
	problem := "This application has no tab or attempt called “" + format.Line(unknown, 100) + "”."
	p.add(ui.Answer(
		ui.Sentence{{Text: problem, Style: ui.Strong}},
		ui.Sentence{words("Open"), link(appName(app.Application), p.homeOf(app)), words("and choose a tab there.")},
	))
	return p.write()
}

// respelled is the right address for a request that has an application's page in the wrong case, such as
// /history/APP/sql. For any other request it is "".
func respelled(r *request.Request) string {
	const applications = "/history/"
	// The server has taken the base path and the final slash off RawPath.
	rest, found := strings.CutPrefix(r.HTTP.URL.RawPath, applications)
	if !found {
		return ""
	}
	for _, route := range Routes() {
		start := len(rest) - len(route.Path)
		if route.Needs == request.NoApp || start <= 0 {
			continue
		}
		attempt, typed := rest[:start], rest[start:]
		if typed != route.Path && strings.EqualFold(typed, route.Path) {
			return withQuery(appLinks(r.BasePath+applications+attempt).page(route.Path), r.Query)
		}
	}
	return ""
}
