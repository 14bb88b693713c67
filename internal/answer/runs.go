package answer

import (
	"cmp"
	"slices"

	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// maxRuns is how many earlier runs are listed.
const maxRuns = 10

// Runs is the same user's earlier runs of an operation's statement.
type Runs struct {
	Earlier  []insight.Record // newest first
	LastGood *insight.Record
	// Similar means that Spark cut the statement short, so the runs agree only as far as it was logged.
	Similar bool
	// Changes lead from the last good run's overrides to this one's. They are known only if both logged theirs.
	Changes      []status.Change
	ChangesKnown bool
}

// Runs finds the earlier runs of a call of an open attempt, on any server.
func (a *Answers) Runs(app *insight.App, view *kvstore.View, call insight.Call, period status.Period) Runs {
	operation := call.Operation
	runs := Runs{Similar: operation.Cut}
	if operation.Statement == 0 {
		return runs
	}
	period.To = min(cmp.Or(period.To, call.CallStart()), call.CallStart())
	found := slices.DeleteFunc(a.candidateRuns(app, view, operation, period), func(r insight.Record) bool {
		return r.Tag == operation.Tag || r.User != operation.User || r.InFetch() || r.OnlyPrepared()
	})
	slices.SortStableFunc(found, func(a, b insight.Record) int {
		return cmp.Or(cmp.Compare(b.Started, a.Started), cmp.Compare(a.App.ID, b.App.ID), cmp.Compare(a.Tag, b.Tag))
	})
	found = slices.CompactFunc(found, func(a, b insight.Record) bool { return a.Tag == b.Tag && a.App.ID == b.App.ID })
	runs.Earlier = found[:min(len(found), maxRuns)]
	at := slices.IndexFunc(found, func(r insight.Record) bool { return r.Outcome() == status.Succeeded })
	if at < 0 {
		return runs
	}
	runs.LastGood = &found[at]
	settings, borrowed := insight.OverridesOf(view, operation)
	if runs.LastGood.Overrides != nil && (operation.Overrides != nil || borrowed != nil) {
		runs.Changes, runs.ChangesKnown = runs.LastGood.Overrides.ChangesTo(settings), true
	}
	return runs
}

// candidateRuns have the newest runs of a statement in a period, and the newest good one, with some more.
func (a *Answers) candidateRuns(
	app *insight.App, view *kvstore.View, of *status.Operation, period status.Period,
) (found []insight.Record) {
	reader := a.optionalLedger()
	filter := ledger.RecordFilter{Statement: of.Fingerprint, User: of.User, Period: period}
	for _, outcome := range []status.Outcome{status.Pending, status.Succeeded} {
		filter.Outcome = outcome
		newest := reader.Records(filter, ledger.Window{Descending: true, Limit: maxRuns + 1})
		found = append(found, a.visibleRecords(newest)...)
	}
	if reader.Err() == nil && a.itemOf(app).Recorded {
		return found
	}
	// A page does not wait for the ledger to have its own application.
	for _, operation := range view.Operations() {
		if operation.Fingerprint == of.Fingerprint && period.Has(operation.Started) {
			found = append(found, insight.Record{Operation: operation, App: app})
		}
	}
	return found
}
