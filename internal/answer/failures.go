package answer

import (
	"cmp"
	"slices"

	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// FailureFilter picks failures. The zero FailureFilter picks all.
type FailureFilter struct {
	Period status.Period
	User   string  // an exact name, unless it is empty
	Cause  *string // a group, unless it is nil
	Text   string
}

func (f FailureFilter) ofRecords(attempt *ledger.Key) ledger.RecordFilter {
	return ledger.RecordFilter{
		Attempt:      attempt,
		OnlyFailures: true,
		Period:       f.Period,
		User:         f.User,
		Cause:        f.Cause,
		Text:         f.Text,
	}
}

// failuresIn are those of an open attempt that a filter picks.
func failuresIn(app *insight.App, view *kvstore.View, f FailureFilter) (failed []insight.Record) {
	for _, operation := range view.FailedRecords() {
		record := insight.Record{Operation: operation, App: app}
		if f.Period.Has(record.Failed) &&
			(f.User == "" || record.Who() == f.User) &&
			(f.Cause == nil || record.Cause.Group == *f.Cause) &&
			mentions(view, record, f.Text) {
			failed = append(failed, record)
		}
	}
	return failed
}

// Failures groups failures by cause.
func (w Work) Failures(filter FailureFilter) *Failures {
	failures := NewFailures()
	if w.view != nil {
		failures.Extent = insight.LifeOf(w.app.Application).Within(filter.Period)
		failures.AddAttempt(w.app, w.view, filter)
		return failures.Finish()
	}
	ofRecords := filter.ofRecords(w.key())
	w.ledger.CountFailures(ofRecords, failureCounter{failures})
	failures.findLatest = func(wanted []ledger.LastOfGroup) []insight.Record {
		return w.visibleRecords(w.ledger.LastFailures(ofRecords, wanted))
	}
	return failures.Finish()
}

// Failed lists failures by when they failed.
func (w Work) Failed(filter FailureFilter) List[insight.Record] {
	if w.view == nil {
		return w.Records(filter.ofRecords(nil))
	}
	failed := failuresIn(w.app, w.view, filter)
	slices.SortStableFunc(failed, func(a, b insight.Record) int { return cmp.Compare(a.Failed, b.Failed) })
	return rowList[insight.Record]{failed, "failed"}
}
