// Package insight works out the answers that lie within one application: why work failed, how it compares with other
// work, and what its tasks did.
package insight

import (
	"historyd/internal/kvstore"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// App is an attempt that a viewer may see.
type App struct {
	*status.Application // narrowed to Scope
	Scope               kvstore.Scope

	Replayed bool   // else it has only what the head and tail of its log say
	Gone     bool   // its log is, and only the ledger has it
	Modified int64  // when its log last changed
	Problem  string // why it cannot be replayed
}

// Record is an operation, a query or a failure of other work, with its application.
type Record struct {
	*status.Operation
	App *App
}

// Who is the Connect user or, for other work, the application's.
func (r Record) Who() string { return r.Operation.Who(r.App.Application) }

// TotalUsage is what all the tasks that the reader may see have used.
func TotalUsage(view *kvstore.View) *status.Usage {
	var totals usage.Totals
	for _, hours := range [][]*status.HourOfWork{view.Hours(), view.OpenHours()} {
		for _, hour := range hours {
			totals.AddHour(hour, status.Period{}, 1)
		}
	}
	return totals.Used()
}
