package answer

import (
	"cmp"
	"slices"
	"strings"

	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// Work is the operations, failures and usage of one attempt, or of all.
// An attempt that is open is read from its own file, so that its pages never wait for the ledger.
type Work struct {
	*Answers
	app  *insight.App  // nil for all
	view *kvstore.View // nil unless that is open
}

// AllWork is that of every attempt. Just after the start it waits a moment for the first replays.
func (a *Answers) AllWork() Work {
	a.history.AwaitFirstReplays(a.ctx)
	return Work{Answers: a}
}

// WorkOf is that of one attempt. view is nil if its log is gone.
func (a *Answers) WorkOf(app *insight.App, view *kvstore.View) Work { return Work{a, app, view} }

// key is nil for the work of all attempts.
func (w Work) key() *ledger.Key {
	if w.app == nil {
		return nil
	}
	return new(ledger.KeyOf(w.app.Application))
}

// Pending counts the attempts whose work is still to come.
func (w Work) Pending() int {
	if w.app != nil {
		return 0
	}
	return w.ledger.Coverage().Pending
}

// Records are those that a filter picks, from the ledger.
func (w Work) Records(filter ledger.RecordFilter) List[insight.Record] {
	filter.Attempt = w.key()
	return recordList{w.Answers, filter}
}

// Running is the operations that are open now, and started in a period.
func (w Work) Running(text string, period status.Period) List[insight.Record] {
	if w.view == nil {
		return w.Records(ledger.RecordFilter{Text: text, Period: period, Outcome: status.Running, OnlyOperations: true})
	}
	var running []insight.Record
	for _, operation := range w.view.Operations() {
		record := insight.Record{Operation: operation, App: w.app}
		if operation.Outcome() == status.Running && period.Has(operation.Started) && mentions(w.view, record, text) {
			running = append(running, record)
		}
	}
	slices.SortStableFunc(running, func(a, b insight.Record) int { return cmp.Compare(a.Started, b.Started) })
	return rowList[insight.Record]{running, "started"}
}

// mentions reports that a record of an open attempt has each word of a text, in any case.
func mentions(view *kvstore.View, record insight.Record, text string) bool {
	if text == "" {
		return true
	}
	texts := slices.Concat(record.Tables, record.Tags, []string{
		record.Title, record.ID, record.Who(), record.App.ID, record.App.Name,
		view.Text(record.Readable), view.Text(record.Error),
	})
	if record.Cause != nil {
		texts = append(texts, record.Cause.Group, record.Cause.Summary, record.Source())
	}
	all := strings.ToLower(strings.Join(texts, "\n"))
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, `"`, " ")))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
}

// KeptRecord is what the ledger has of one of an attempt's records, or nil.
func (a *Answers) KeptRecord(app *insight.App, name ledger.RecordName) *ledger.Record {
	record := a.ledger.Record(ledger.KeyOf(app.Application), name)
	if record == nil || !app.Scope.Sees(record.User) {
		return nil
	}
	return record
}

// KeptFindings are those of a whole attempt, as the ledger has them.
func (a *Answers) KeptFindings(app *insight.App) []ledger.Finding {
	return a.ledger.Findings(ledger.KeyOf(app.Application))
}
