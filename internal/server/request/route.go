// Package request turns an HTTP request into questions for one viewer. It reads the parameters, finds the
// application that the address names, and holds an answer back until it is known to be right.
package request

import (
	"errors"
	"fmt"
	"net/http"

	"historyd/internal/answer"
	"historyd/internal/history"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
)

// Needs is what a route reads.
type Needs uint8

// What routes read. All but the first are registered under an application's address.
const (
	NoApp     Needs = iota
	ListedApp       // an application, without waiting for its replay
	OpenApp         // its store file, as far as the reader may see it
	WholeApp        // its store file, for a reader who may see all of it
)

// Route is one address.
type Route struct {
	Path   string
	Needs  Needs
	Handle func(*Request) error
	// WithoutLog has Handle called for an application whose log is gone too. The request then has no View.
	WithoutLog bool
}

// Error is an answer other than success.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// NotFound is a 404.
func NotFound(format string, args ...any) error {
	return &Error{http.StatusNotFound, fmt.Sprintf(format, args...)}
}

// tries is how often a request is tried while what it reads is found damaged, or gone.
const tries = 3

// Serve runs a route. If it returns an error and r.Sent is false, the caller can still answer.
func (r *Request) Serve(route Route) (err error) {
	if r.badQuery != nil {
		return r.badQuery
	}
	for range tries {
		r.reset()
		err = r.serve(route)
		if r.Sent() || !errors.Is(err, kvstore.ErrDamaged) && !errors.Is(err, history.ErrGone) {
			break
		}
	}
	return err
}

func (r *Request) serve(route Route) error {
	handle := func() error {
		err := route.Handle(r)
		// A failed read or a bad parameter is the cause of whatever else went wrong.
		if cause := r.fault(); cause != nil {
			return cause
		}
		if err != nil {
			return err
		}
		return r.finish()
	}
	if route.Needs == NoApp {
		return handle()
	}
	app, err := r.Answers.Find(r.address(r.Param("app"), r.Param("attempt")))
	if err != nil {
		return err
	}
	r.App = app
	switch {
	case route.Needs == WholeApp && !app.Scope.Whole:
		return r.Answers.Forbidden()
	case app.Gone && !route.WithoutLog:
		return fmt.Errorf("%w: %s: %w", answer.ErrNoSuchApp, app.ID, history.ErrGone)
	case app.Gone, route.Needs == ListedApp:
		return handle()
	}
	return r.Answers.Open(app, func(opened *insight.App, view *kvstore.View) error {
		r.App, r.View = opened, view
		if route.Needs == WholeApp && !view.Whole() {
			return r.Answers.Forbidden()
		}
		return handle()
	})
}

func (r *Request) address(id, attemptID string) answer.Address {
	isPage := r.Wait != 0
	return answer.Address{ID: id, AttemptID: attemptID, FromYARN: isPage}
}

// Work is that of the route's application, if it has one, and else of all.
func (r *Request) Work() answer.Work {
	if r.App != nil {
		return r.Answers.WorkOf(r.App, r.View)
	}
	return r.Answers.AllWork()
}
