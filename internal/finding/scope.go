package finding

import (
	"cmp"
	"fmt"
	"slices"

	"historyd/internal/breakdown"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/rank"
	"historyd/internal/status"
)

const (
	// maxExamined bounds the stages, the queries and the calls that are looked into: the longest ones.
	maxExamined = 50
	// minExamined is below minStake, since like findings add up.
	minExamined = 300
)

// OfStage has the findings of the stage's query or job that are about the stage.
func OfStage(view *kvstore.View, stage *status.Stage) []Finding {
	s := &subject{view: view, stages: []*status.Stage{stage}, only: stage}
	if query := view.Query(stage.Query); query != nil {
		s.queries = []*status.Query{query}
	}
	return s.findings(stage.Duration(view.App.Now()) / minShare)
}

// OfQuery examines one SQL execution, with the queries inside it.
func OfQuery(view *kvstore.View, query *status.Query) []Finding {
	return memo(view, fmt.Sprint("query ", query.ID), func() []Finding {
		s := &subject{view: view, time: breakdown.OfQuery(view, query)}
		s.queries = append([]*status.Query{query}, view.QueriesWithin(query)...)
		for _, each := range s.queries {
			s.stages = append(s.stages, view.StagesRunBy(each.JobIDs())...)
		}
		return s.findings(s.time.Duration / minShare)
	})
}

// OfCall examines a Connect call, with its queries and stages. Of a stream it takes the first ones.
func OfCall(view *kvstore.View, call insight.Call) []Finding {
	return memo(view, fmt.Sprint("call ", call.Number), func() []Finding {
		jobs := call.JobIDs(view)
		s := &subject{
			view:    view,
			stages:  view.StagesRunBy(jobs[:min(len(jobs), insight.MaxLookedUp)]),
			queries: insight.LookUp(call.QueryIDs(view), view.Query),
			calls:   []insight.Call{call},
		}
		lasted := call.CallDuration(view.App.Now())
		if _, lastWork := call.Usage.Profile.Span(); call.Role == status.RoleStream {
			lasted = max(lasted, lastWork-call.Started)
		}
		return s.findings(lasted / minShare)
	})
}

// OfApplication examines the application as a whole, and its longest work.
func OfApplication(view *kvstore.View) []Finding {
	return memo(view, "application", func() []Finding {
		now := view.App.Now()
		s := &subject{
			view:          view,
			stages:        view.LongestStages(now, maxExamined),
			queries:       view.LongestQueries(now, maxExamined),
			isApplication: true,
		}
		// A shared server lives for weeks, which says nothing of how long its work should take.
		if view.App.Connect != nil {
			s.calls = longestCalls(view)
			return s.findings(0)
		}
		s.time = breakdown.OfApplication(view)
		return s.findings(s.time.Duration / minAppShare)
	})
}

func memo(view *kvstore.View, key string, find func() []Finding) []Finding {
	// This is about the memory of a finding, with the rows that it points to.
	const findingBytes = 8 << 10
	return kvstore.Memo(view, "findings of "+key, func() ([]Finding, int) {
		findings := slices.Clone(find())
		return findings, findingBytes * len(findings)
	})
}

func longestCalls(view *kvstore.View) []insight.Call {
	longest := rank.NewTop[int64](maxExamined)
	for number, operation := range view.OperationBriefs {
		if duration := operation.CallDuration(view.App.Now()); duration >= minStake {
			longest.Add(duration, number)
		}
	}
	return insight.CallsWith(view, longest.Values())
}

// longest are those of some stages or queries that are worth a look.
func longest[T interface{ Duration(now int64) int64 }](work []T, now int64) []T {
	long := slices.DeleteFunc(slices.Clone(work), func(each T) bool { return each.Duration(now) < minExamined })
	slices.SortStableFunc(long, func(a, b T) int { return cmp.Compare(b.Duration(now), a.Duration(now)) })
	return long[:min(len(long), maxExamined)]
}
