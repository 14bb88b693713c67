package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"historyd/internal/compare"
	"historyd/internal/history"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// visible narrows an attempt to what the viewer may see of it. It is nil if that is nothing.
func (a *Answers) visible(app insight.App) *insight.App {
	scope, isVisible := a.viewer.Scope(app.Application)
	if !isVisible {
		return nil
	}
	app.Application, app.Scope = scope.Narrow(app.Application), scope
	return &app
}

func fromLedger(attempt *ledger.Attempt) insight.App {
	return insight.App{
		Application: attempt.App,
		Replayed:    attempt.Log.Replayed,
		Gone:        attempt.Gone,
		Modified:    attempt.Log.Modified,
		Problem:     attempt.Log.Problem,
	}
}

func fromHistory(item history.Item) insight.App {
	return insight.App{
		Application: item.App,
		Replayed:    item.Replayed,
		Modified:    item.Modified,
		Problem:     item.Problem,
	}
}

// merged is an application's attempts with logs and without, newest first. Each has the best summary that there is.
func merged(items []history.Item, kept []*ledger.Attempt) (apps []insight.App) {
	for _, item := range items {
		apps = append(apps, fromHistory(item))
	}
	for _, attempt := range kept {
		isSame := func(item history.Item) bool { return item.App.AttemptID == attempt.App.AttemptID }
		at := slices.IndexFunc(items, isSame)
		switch {
		case at < 0:
			app := fromLedger(attempt)
			app.Gone = true // even if the ledger has not heard so yet
			apps = append(apps, app)
		case !items[at].Replayed && attempt.Log.Replayed && items[at].App.Start == attempt.App.Start:
			// The log may have been replaced since it was recorded, so its own head says who may see it.
			summary := *attempt.App
			summary.User, summary.ACL = items[at].App.User, items[at].App.ACL
			apps[at].Application, apps[at].Replayed = &summary, true
		}
	}
	slices.SortStableFunc(apps, func(a, b insight.App) int { return status.NewestFirst(a.Application, b.Application) })
	return apps
}

// Address names an attempt as a request does.
type Address struct {
	ID        string
	AttemptID string // empty for the newest
	// FromYARN lets an attempt's number name a log that has none, since YARN's links to pages always have one.
	FromYARN bool
}

func (at Address) names(app *status.Application) bool {
	if at.AttemptID == "" || at.AttemptID == app.AttemptID {
		return true
	}
	return at.FromYARN && app.AttemptID == "" && strings.Trim(at.AttemptID, "0123456789") == ""
}

// Find is an attempt that the viewer may see, with its log or without.
func (a *Answers) Find(at Address) (*insight.App, error) {
	ctx, cancel := a.waitForReplay()
	defer cancel()
	items, err := a.history.AwaitAttempts(ctx, at.ID)
	if err != nil {
		return nil, err
	}
	// Most requests are for a log that the viewer may see whole, and need nothing of the ledger.
	for _, item := range items {
		if !at.names(item.App) {
			continue
		}
		if app := a.visible(fromHistory(item)); app != nil {
			return app, nil
		}
		break
	}
	err = fmt.Errorf("%w: %s", ErrNoSuchApp, strings.TrimSuffix(at.ID+"/"+at.AttemptID, "/"))
	for _, each := range merged(items, a.ledger.AttemptsOf(at.ID)) {
		if !at.names(each.Application) {
			continue
		}
		if app := a.visible(each); app != nil {
			return app, nil
		}
		err = a.Forbidden()
	}
	return nil, cmp.Or(a.Err(), err)
}

// Attempts are those of an application that the viewer may see, newest first.
func (a *Answers) Attempts(id string) (attempts []*insight.App) {
	for _, each := range merged(a.history.Attempts(id), a.optionalLedger().AttemptsOf(id)) {
		if app := a.visible(each); app != nil {
			attempts = append(attempts, app)
		}
	}
	return attempts
}

// Open lends an attempt's store file to use, with the application as the file has it.
func (a *Answers) Open(app *insight.App, use func(*insight.App, *kvstore.View) error) error {
	ctx, cancel := a.waitForReplay()
	defer cancel()
	var result error // kept apart, so that damage elsewhere is not blamed on this attempt
	err := a.history.Read(ctx, ledger.KeyOf(app.Application), func(file *kvstore.Attempt) error {
		// The log may have been replaced since it was listed, and its ACLs with it.
		scope, isVisible := a.viewer.Scope(&file.Progress().App)
		if !isVisible {
			return a.Forbidden()
		}
		view := file.View(scope)
		opened := *app
		opened.Application, opened.Scope, opened.Replayed = view.App, scope, true
		result = use(&opened, view)
		return view.Err()
	})
	return cmp.Or(err, result)
}

// Progress is how far an attempt's running replay has come, from 0 to 1.
func (a *Answers) Progress(app *insight.App) float64 { return a.itemOf(app).Progress }

// itemOf is the zero Item for an attempt without a log.
func (a *Answers) itemOf(app *insight.App) history.Item {
	for _, item := range a.history.Attempts(app.ID) {
		if item.App.AttemptID == app.AttemptID {
			return item
		}
	}
	return history.Item{}
}

// Side is one side of a comparison: an operation or, if that is nil, a whole application.
func (a *Answers) Side(at Address, operation *int64) (side *compare.Side, err error) {
	app, err := a.Find(at)
	if err != nil {
		return nil, err
	}
	err = a.Open(app, func(app *insight.App, view *kvstore.View) error {
		switch {
		case operation == nil && !view.Whole():
			return a.Forbidden()
		case operation == nil:
			side = compare.ApplicationSide(app, view)
		case view.Operation(*operation) == nil:
			return fmt.Errorf("%w operation: %d", ErrNotFound, *operation)
		default:
			side = compare.OperationSide(app, view, view.Operation(*operation))
		}
		return nil
	})
	return side, err
}
