package invariants_test

import (
	"fmt"
	"net/url"

	"historyd/internal/server/api"
)

func (a *attempt) checkTime() {
	a.checkBreakdown("")
	for _, operation := range get[[]api.Operation](a, "/connect/operations?length=45") {
		a.checkBreakdown("?jobTag=" + url.QueryEscape(operation.JobTag))
	}
	for _, query := range get[[]api.Query](a, "/sql?length=45&details=false&planDescription=false") {
		a.checkBreakdown(fmt.Sprint("?executionId=", query.ID))
		a.checkProfile(query.ID)
	}
}

func (a *attempt) checkBreakdown(of string) {
	time := get[api.Breakdown](a, "/breakdown"+of)
	var parts, end int64
	for _, part := range time.Parts {
		parts += part.Duration
	}
	a.equal("the parts of the breakdown"+of, parts, time.Duration)
	for _, step := range time.CriticalPath {
		if step.StartTime < end || step.Duration <= 0 || step.Tail < 0 || step.Tail > step.Duration {
			a.Errorf("the critical path%s has %+v after %d", of, step, end)
		}
		end = step.StartTime + step.Duration
	}
	if time.Cores != nil && (*time.WithHalfTheCores < time.Duration || *time.WithTwiceTheCores > time.Duration) {
		a.Errorf("%s: fewer cores would be quicker, or more would be slower", of)
	}
	for _, found := range get[[]api.Finding](a, "/findings"+of) {
		// The findings of an operation that started a stream are about the stream's batches.
		if found.TimeAtStake > time.Duration && found.ExecutionID == nil {
			a.Errorf("%s has more at stake than the %d ms of %s", found.Rule, time.Duration, of)
		}
	}
}

func (a *attempt) checkProfile(query int64) {
	profile := get[api.Profile](a, fmt.Sprintf("/sql/%d/profile", query))
	var own int64
	for i, node := range profile.Nodes {
		own += node.OwnTime
		if node.OwnTime < 0 || i > 0 && node.OwnTime > profile.Nodes[i-1].OwnTime {
			a.Errorf("query %d: %+v is out of order", query, node)
		}
	}
	if own > profile.CoreTime {
		a.Errorf("query %d: its operators have %d ms of its %d", query, own, profile.CoreTime)
	}
}
