package insight

import (
	"historyd/internal/kvstore"
	"historyd/internal/rank"
	"historyd/internal/status"
)

// CallOverview is a server's calls at a glance.
type CallOverview struct {
	Count int
	// Started counts the calls of each outcome that started in each part of the application's life.
	Started [status.NumOutcomes][]float64

	Running        []Call // those that hold the most cores
	LatestFailures []Call
	Slowest        []Call
}

// LifeOf is the period that an application's charts cover. It is never empty.
func LifeOf(app *status.Application) status.Period {
	return status.Period{From: app.Start, To: max(app.Now(), app.Start+1)}
}

// OverviewOfCalls divides the application's life into parts, and has at most listed calls in each list.
func OverviewOfCalls(view *kvstore.View, now int64, parts, listed int) *CallOverview {
	overview := new(CallOverview)
	for outcome := range overview.Started {
		overview.Started[outcome] = make([]float64, parts)
	}
	life := LifeOf(view.App)
	running := rank.NewTop[int64](listed)
	failures := rank.NewTop[int64](listed)
	slowest := rank.NewTop[int64](listed)
	for number, call := range view.OperationBriefs {
		if call.InFetch {
			continue
		}
		overview.Count++
		overview.Started[call.Outcome][life.Slot(call.CallStart, parts)]++
		slowest.Add(call.CallDuration(now), number)
		if call.IsFailure {
			failures.Add(call.End(), number)
		}
		if call.Outcome == status.Running {
			const thousandths = 1000 // A task can hold a fraction of a core.
			running.Add(int64(call.HeldCores*thousandths), number)
		}
	}
	overview.Running = CallsWith(view, running.Values())
	overview.LatestFailures = CallsWith(view, failures.Values())
	overview.Slowest = CallsWith(view, slowest.Values())
	return overview
}

// CallsWith are the calls that some operations are part of, each once.
func CallsWith(view *kvstore.View, numbers []int64) (calls []Call) {
	seen := map[int64]bool{}
	for _, operation := range LookUp(numbers, view.Operation) {
		call := CallOf(view, operation)
		if !seen[call.Number] {
			seen[call.Number] = true
			calls = append(calls, call)
		}
	}
	return calls
}
