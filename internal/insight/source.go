// Package insight answers questions that span operations: what is failing, what changed, who uses the
// cluster, and where something is. Pages, the API and the export command all ask here.
package insight

import (
	"slices"

	"historyd/internal/access"
	"historyd/internal/history"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// App is an attempt that a viewer may see.
type App struct {
	*status.Application // narrowed to Scope
	Item                *history.Item
	Scope               kvstore.Scope
}

// Visible is an attempt as a viewer may see it, or nil.
func Visible(item *history.Item, viewer access.Viewer) *App {
	scope, visible := viewer.Scope(item.App)
	if !visible {
		return nil
	}
	return &App{scope.Narrow(item.App), item, scope}
}

// Record is an operation, or a failure of other work, with its application.
type Record struct {
	*status.Operation
	App *App
}

// Source is the records that one viewer may see, of one attempt or of all. After a failed read it yields
// no more, and sets Err.
type Source struct {
	Apps []*App
	// Pending counts the attempts whose records are still to come.
	Pending int
	// Restricted means that there may be attempts which the viewer may not see.
	Restricted bool
	Err        error

	history *history.History
	listing *history.Listing
	viewer  string
	open    *App // the one that view reads
	view    *kvstore.View
}

// Across is the records of every attempt.
func Across(h *history.History, listing *history.Listing, viewer access.Viewer) *Source {
	source := &Source{history: h, listing: listing, viewer: viewer.Key(), Restricted: !viewer.Admin}
	for _, attempts := range listing.Apps {
		for _, item := range attempts {
			if app := Visible(item, viewer); app != nil {
				if source.Apps = append(source.Apps, app); !item.Catalogued && item.Problem == "" {
					source.Pending++
				}
			}
		}
	}
	return source
}

// Within is the records of one open attempt.
func Within(app *App, view *kvstore.View) *Source {
	return &Source{Apps: []*App{app}, open: app, view: view}
}

// Including has an open attempt read from its own file while the catalog does not have it yet.
func (s *Source) Including(app *App, view *kvstore.View) *Source {
	if !app.Item.Catalogued {
		s.open, s.view = app, view
	}
	return s
}

// Of yields one attempt's matching records, newest first.
func (s *Source) Of(app *App, filter kvstore.Filter) func(yield func(Record) bool) {
	return func(yield func(Record) bool) {
		if s.open != nil && app.ID == s.open.ID && app.AttemptID == s.open.AttemptID {
			for _, operation := range slices.Backward(s.view.Records()) {
				if filter.Matches(operation) && !yield(Record{operation, app}) {
					return
				}
			}
		} else if s.Err == nil {
			s.Err = s.history.Operations(app.Item, app.Scope, filter, func(o *status.Operation) bool { return yield(Record{o, app}) })
		}
	}
}

// All yields the matching records of the attempts that were alive during a period.
func (s *Source) All(period status.Period, filter kvstore.Filter) func(yield func(Record) bool) {
	return func(yield func(Record) bool) {
		for _, app := range s.Apps {
			if !period.Overlaps(app.Start, app.Now()) {
				continue
			}
			for record := range s.Of(app, filter) {
				if !yield(record) {
					return
				}
			}
		}
	}
}

// memo keeps an answer about all time until its source changes. Other periods are too many to keep.
func memo[T any](s *Source, question string, period status.Period, answer func() T) T {
	if period != (status.Period{}) {
		return answer()
	}
	if s.listing == nil {
		return kvstore.Memo(s.view, question, func() (T, int) { return answer(), 1 << 20 })
	}
	key := question + s.viewer
	if kept, ok := s.listing.Memo.Load(key); ok {
		return kept.(T)
	}
	result := answer()
	if s.Err == nil {
		s.listing.Memo.Store(key, result)
	}
	return result
}

// ByApplication groups the attempts of each application, newest first.
func (s *Source) ByApplication() (applications [][]*App) {
	for start, end := 0, 0; start < len(s.Apps); start = end {
		for end < len(s.Apps) && s.Apps[end].ID == s.Apps[start].ID {
			end++
		}
		applications = append(applications, s.Apps[start:end:end])
	}
	return applications
}
