package insight

import (
	"cmp"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// maxRuns is how many earlier runs are listed.
const maxRuns = 10

// Runs is the same user's earlier runs of an operation's statement.
type Runs struct {
	Earlier  []Record // newest first
	LastGood *Record
	// Similar means that Spark cut the statement short, so the runs agree only as far as it was logged.
	Similar bool
	// Changes lead from the last good run's overrides to this one's. They are known only if both logged theirs.
	Changes      []status.Change
	ChangesKnown bool
}

// Runs finds a call's earlier runs.
func (s *Source) Runs(view *kvstore.View, call Call, period status.Period) Runs {
	operation := call.Operation
	runs := Runs{Similar: operation.Cut}
	if operation.Statement == 0 {
		return runs
	}
	period.To = min(cmp.Or(period.To, call.CallStart()), call.CallStart())
	filter := kvstore.Filter{Field: kvstore.ByStatement, Value: kvstore.ByStatement.Of(operation)}
	for _, app := range s.Apps {
		if app.Connect == nil || !period.Overlaps(app.Start, app.Now()) {
			continue
		}
		taken, good := 0, false
		for record := range s.Of(app, filter) {
			isRun := record.Tag != operation.Tag && !record.InFetch() && !record.OnlyPrepared()
			if !isRun || record.User != operation.User || !period.Has(record.CallStart()) {
				continue
			}
			if taken++; taken <= maxRuns {
				runs.Earlier = append(runs.Earlier, record)
			}
			if !good && record.Outcome() == status.Succeeded {
				if good = true; runs.LastGood == nil || record.Started > runs.LastGood.Started {
					runs.LastGood = &record
				}
			}
			if good && taken >= maxRuns {
				break
			}
		}
	}
	slices.SortStableFunc(runs.Earlier, func(a, b Record) int { return cmp.Compare(b.Started, a.Started) })
	runs.Earlier = runs.Earlier[:min(len(runs.Earlier), maxRuns)]
	if good := runs.LastGood; good != nil && good.Overrides != nil {
		if settings, borrowed := OverridesOf(view, operation); operation.Overrides != nil || borrowed != nil {
			runs.Changes, runs.ChangesKnown = good.Overrides.ChangesTo(settings), true
		}
	}
	return runs
}
