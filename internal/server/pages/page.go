package pages

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/server/request"
	"historyd/internal/status"
	"historyd/web/static"
	ui "historyd/web/templates"
)

// refreshSeconds is how often the pages of a running application update themselves.
const refreshSeconds = 3

// page is a request with the page that is being built for it.
type page struct {
	*request.Request
	frame ui.Page
	site  siteLinks
	links appLinks // of the request's application
	path  string   // of the route
	self  string   // the page's address, without its query

	wallClock int64
	now       int64 // what the application's unfinished work is measured up to

	// instead is set by a block that the request asks for by itself: a table as CSV, or a whole text.
	instead       func() error
	operations    map[int64]*status.Operation
	allOperations []*status.Operation
}

func newPage(r *request.Request, path string) *page {
	p := &page{Request: r, site: siteLinks(r.BasePath), path: path, wallClock: time.Now().UnixMilli()}
	p.self = p.site.page(path)
	p.frame = ui.Page{
		Home: p.site.page(""), Search: p.site.page("/search"),
		Asset: func(name string) string { return r.BasePath + "/static/" + name + "?v=" + static.Version() },
	}
	if len(r.Viewer.Names) > 0 {
		p.frame.Viewer = r.Viewer.Names[0]
	}
	for _, tab := range []ui.Link{{Text: "Applications"}, {Text: "Failures", Href: "/failures"}, {Text: "Usage", Href: "/usage"}, {Text: "Running now", Href: "/running"}, {Text: "Logs", Href: "/logs"}} {
		p.frame.Nav = append(p.frame.Nav, ui.Tab{Link: ui.Link{Text: tab.Text, Href: p.site.page(tab.Href)}, Current: r.App == nil && tab.Href == path})
	}
	if r.App != nil {
		p.links, p.now = p.site.app(r.App.Application), r.App.Clock(p.wallClock)
		p.self = p.links.page(path)
		p.frame.Crumbs = []ui.Link{{Text: "Applications", Href: p.frame.Home}, {Text: appName(r.App.Application), Href: p.links.home(r.App.Application)}}
	}
	if r.View != nil {
		p.addTabs()
		p.addAppNotices()
	} else if r.App != nil && r.App.Gone {
		p.addKeptTabs()
	}
	return p
}

func appName(app *status.Application) string {
	name := format.Line(app.Name, 80)
	if name != app.ID {
		name += " (" + format.Line(app.ID, 80) + ")"
	}
	if app.AttemptID != "" {
		name += ", attempt " + format.Line(app.AttemptID, 20)
	}
	return name
}

func (p *page) addTabs() {
	app, whole, connect := p.App, p.View.Whole(), p.App.Connect != nil
	var users status.UserCounts
	if connect {
		users = app.Connect.Total()
	}
	for _, tab := range []struct {
		text, path string
		shown      bool
		count      int64
		also       string // the path of a page below it
	}{
		{serverKind(app.Connect), "/connect", connect, 0, ""},
		{"Operations", "/connect/operations", connect, users.Calls.Total(), "/connect/operation"},
		{"Sessions", "/connect/sessions", connect, users.Sessions, "/connect/session"},
		{"Summary", "", whole, 0, ""},
		{"Failures", "/failures", true, app.Failures(), ""},
		{"Usage", "/usage", connect, 0, ""},
		{"Jobs", "/jobs", true, app.Counts.Jobs, "/jobs/"},
		{"Stages", "/stages", true, app.Counts.Stages, "/stages/"},
		{"SQL", "/SQL", true, app.Counts.Queries - app.Counts.InnerQueries, "/SQL/"},
		{"Streaming", "/StreamingQuery", app.Counts.Streams > 0 || !whole, app.Counts.Streams, "/StreamingQuery/"},
		{"Executors", "/executors", whole, 0, ""},
		{"Storage", "/storage", whole, 0, "/storage/"},
		{"Overrides", "/overrides", true, 0, ""},
		{"Environment", "/environment", whole, 0, ""},
	} {
		below := tab.also != "" && p.path != tab.path && strings.HasPrefix(p.path, tab.also)
		link := ui.Link{Text: tab.text, Href: p.links.page(tab.path)}
		if below {
			p.frame.Crumbs = append(p.frame.Crumbs, link)
		}
		if tab.shown {
			p.frame.Tabs = append(p.frame.Tabs, ui.Tab{Link: link, Current: below || p.path == tab.path, Count: countOrBlank(tab.count)})
		}
	}
}

func (p *page) heading(text string) { p.frame.Heading = text }

func (p *page) notice(cells ...ui.Cell) { p.frame.Notices = append(p.frame.Notices, cells) }

func (p *page) action(text, href string) {
	p.frame.Actions = append(p.frame.Actions, ui.Link{Text: text, Href: href})
}

// add appends blocks. A nil one is left out.
func (p *page) add(blocks ...templ.Component) {
	p.frame.Blocks = append(p.frame.Blocks, present(blocks)...)
}

func present(blocks []templ.Component) (kept []templ.Component) {
	for _, block := range blocks {
		if block != nil {
			kept = append(kept, block)
		}
	}
	return kept
}

// section is blocks under a heading, or nil if all of them are.
func section(title string, note ui.Sentence, blocks ...templ.Component) templ.Component {
	if blocks = present(blocks); len(blocks) == 0 {
		return nil
	}
	id := strings.Join(strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return r < 'a' || r > 'z' }), "-")
	return ui.Section(id+"-section", title, note, blocks...)
}

func columns(blocks ...templ.Component) templ.Component {
	if blocks = present(blocks); len(blocks) == 0 {
		return nil
	}
	return ui.Columns(blocks...)
}

// maxText is how much of a long text a page holds. The rest is a download.
const maxText = 200 << 10

// text is a long text behind a label. id is unique in the page.
func (p *page) text(id, label, text string) ui.Text {
	block := ui.Text{ID: id, Label: label, Text: format.Shorten(text, maxText)}
	if len(text) > maxText {
		block.Whole = p.here("text", id)
	}
	if p.Query.Get("text") == id {
		p.instead = func() error {
			p.Attach("text/plain; charset=utf-8", id+".txt")
			_, err := io.WriteString(p, text)
			return err
		}
	}
	return block
}

// textBlock is nil for an empty text.
func (p *page) textBlock(id, label, text string) templ.Component {
	if text == "" {
		return nil
	}
	return p.text(id, label, text).View()
}

// here is this page's address with some parameters changed, as pairs of name and value. An empty value removes one.
func (p *page) here(pairs ...string) string {
	query := url.Values{}
	for name, values := range p.Query {
		query[name] = values
	}
	for i := 0; i < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return withQuery(p.self, query)
}

func (p *page) write() error {
	if p.instead != nil {
		return p.instead()
	}
	p.frame.Title = fmt.Sprintf("%s · historyd", format.Line(p.frame.Heading, 70))
	if p.App != nil && p.frame.Heading != p.App.Name {
		p.frame.Title = fmt.Sprintf("%s · %s", format.Line(p.frame.Heading, 70), format.Line(p.App.Name, 50))
	}
	p.ContentType("text/html; charset=utf-8")
	return ui.Layout(&p.frame).Render(p.HTTP.Context(), p)
}

func (p *page) redirect(address string) error {
	p.instead = func() error { return p.Redirect(address) }
	return nil
}
