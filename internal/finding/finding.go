// Package finding says why work was slow. Each rule weighs its evidence as time at stake, and stays silent
// unless that is a noticeable part of what the reader is looking at.
package finding

import (
	"cmp"
	"fmt"
	"slices"

	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Rule names a kind of finding.
type Rule string

// The rules.
const (
	WaitedForCores Rule = "waited-for-cores"
	Skew           Rule = "skew"
	Spill          Rule = "spill"
	GC             Rule = "gc"
	TinyTasks      Rule = "tiny-tasks"
	SmallFiles     Rule = "small-files"
	HugeBroadcast  Rule = "huge-broadcast"
	LostExecutors  Rule = "lost-executors"
	OutOfMemory    Rule = "out-of-memory"
	Retries        Rule = "retries"
	IdleCores      Rule = "idle-cores"
	LongPlanning   Rule = "long-planning"
)

// Finding is one reason for slowness.
type Finding struct {
	Rule     Rule
	Title    string
	Evidence string
	Advice   string
	AtStake  int64 // about how much sooner the work would have ended

	// What it is about; all are unset for the whole application.
	Stage     *status.Stage
	Query     *status.Query
	Operation *status.Operation

	// HeldBy is the work that held the cores, if the reader may see it.
	HeldBy *status.Stage
}

const (
	// minStake is the least that a person would act on.
	minStake = 1000
	// Of an operation, query or stage, a finding must explain one part in minShare; of an application, one in minAppShare.
	minShare, minAppShare = 10, 100
	// maxExamined bounds the stages and the queries that are looked into: the longest ones.
	maxExamined = 50
	maxFindings = 10
)

// The rules, by what they look at. Each returns nil when it has nothing to say.
var (
	stageRules = []func(*kvstore.View, *status.Stage) *Finding{waitedForCores, skew, spill, gc, tinyTasks, failedTasks, tooFewTasks}
	queryRules = []func(*kvstore.View, *status.Query) []Finding{planFindings, slowStart}
)

// OfStage examines one stage attempt.
func OfStage(view *kvstore.View, stage *status.Stage) []Finding {
	return ranked(examine(view, []*status.Stage{stage}, nil), stageDuration(view, stage)/minShare)
}

// OfQuery examines one SQL execution, with its stages.
func OfQuery(view *kvstore.View, query *status.Query) []Finding {
	ids := make([]int64, len(query.Stages))
	for i, stage := range query.Stages {
		ids[i] = stage.ID
	}
	return ranked(examine(view, view.StageAttempts(ids...), []*status.Query{query}), queryDuration(view, query)/minShare)
}

// OfCall examines a Connect call, with its queries and stages. Of a stream it takes the first ones.
func OfCall(view *kvstore.View, call insight.Call) []Finding {
	var stages []*status.Stage
	for _, job := range insight.LookUp(call.JobIDs(view), view.Job) {
		for _, stage := range view.StageAttempts(job.StageIDs...) {
			if stage.Owner == job.Owner {
				stages = append(stages, stage)
			}
		}
	}
	findings := examine(view, stages, insight.LookUp(call.QueryIDs(view), view.Query))
	lasted := call.CallDuration(view.App.Now())
	if _, lastWork := call.Usage.Profile.Span(); call.Role == status.RoleStream {
		lasted = max(lasted, lastWork-call.Started)
	}
	if found := longPlanning(view, call); found != nil {
		findings = append(findings, *found)
	}
	return ranked(findings, lasted/minShare)
}

// OfApplication examines the application as a whole, and its longest work.
func OfApplication(view *kvstore.View) []Finding {
	return kvstore.Memo(view, "findings", func() ([]Finding, int) {
		now := view.App.Now()
		findings := examine(view, view.LongestStages(now, maxExamined), view.LongestQueries(now, maxExamined))
		for _, call := range longestPlanned(view) {
			if found := longPlanning(view, call); found != nil {
				findings = append(findings, *found)
			}
		}
		if found := idleCores(view); found != nil {
			findings = append(findings, *found)
		}
		// A shared server lives for weeks, which says nothing of how long its work should take.
		var atLeast int64
		if view.App.Connect == nil {
			atLeast = view.App.Duration() / minAppShare
		}
		findings = slices.Clone(ranked(findings, atLeast))
		return findings, findingBytes * len(findings)
	})
}

// findingBytes is about the memory of a finding, with the rows that it points to.
const findingBytes = 4 << 10

func examine(view *kvstore.View, stages []*status.Stage, queries []*status.Query) (findings []Finding) {
	seen := map[kvstore.Key]bool{}
	for _, stage := range longest(view, stages, stageDuration) {
		if key := kvstore.StageKey(stage.ID, stage.Attempt); !seen[key] {
			seen[key] = true
			ofStage := kvstore.Memo(view, fmt.Sprint("findings ", key), func() ([]Finding, int) {
				found := examineStage(view, stage)
				return found, findingBytes * len(found)
			})
			findings = append(findings, ofStage...)
		}
	}
	for _, query := range longest(view, queries, queryDuration) {
		for _, rule := range queryRules {
			findings = append(findings, rule(view, query)...)
		}
	}
	return findings
}

func examineStage(view *kvstore.View, stage *status.Stage) (findings []Finding) {
	for _, rule := range stageRules {
		if found := rule(view, stage); found != nil && found.AtStake >= stageDuration(view, stage)/minShare {
			found.Stage = stage
			findings = append(findings, *found)
		}
	}
	return findings
}

func stageDuration(view *kvstore.View, stage *status.Stage) int64 {
	return stage.Duration(view.App.Now())
}

func queryDuration(view *kvstore.View, query *status.Query) int64 {
	return query.Duration(view.App.Now())
}

func longest[T any](view *kvstore.View, work []T, duration func(*kvstore.View, T) int64) (long []T) {
	for _, each := range work {
		if duration(view, each) >= minStake {
			long = append(long, each)
		}
	}
	slices.SortStableFunc(long, func(a, b T) int { return cmp.Compare(duration(view, b), duration(view, a)) })
	return long[:min(len(long), maxExamined)]
}

func ranked(findings []Finding, atLeast int64) []Finding {
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.AtStake < max(minStake, atLeast) })
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.AtStake, a.AtStake) })
	return findings[:min(len(findings), maxFindings)]
}
