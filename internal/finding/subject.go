package finding

import (
	"cmp"
	"slices"

	"historyd/internal/breakdown"
	"historyd/internal/cause"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// subject is the work that is being examined.
type subject struct {
	view    *kvstore.View
	stages  []*status.Stage
	queries []*status.Query
	calls   []insight.Call
	// time is nil where each call, query or job is weighed by itself, as on a shared server.
	time          *breakdown.Breakdown
	isApplication bool
	// only, if it is set, is the one stage whose time counts.
	only *status.Stage

	// explained are times of the driver's that a finding accounts for already.
	explained []status.Span
}

// The rules, by what they look at. Each returns nil when it has nothing to say.
var (
	stageRules = []func(*subject, *status.Stage) *Finding{
		waitedForCores, slowTaskStart, fewPartitions, skew, tinyTasks, tinyStatePartitions,
		spill, gc, schemaInference, fileListing, pythonRDD, largeResult,
	}
	operatorRules = []func(*subject, *plan.Profile, *plan.Operator) *Finding{
		explodingJoin, nestedLoopJoin, missedBroadcast, hugeBroadcast, pythonUDF, unprunedScan, smallFiles, smallWrites,
	}
)

// findings are those that have at least some time at stake, in the order in which they are shown.
func (s *subject) findings(atLeast int64) []Finding {
	var found []Finding
	for _, stage := range longest(s.stages, s.now()) {
		found = append(found, s.examineStage(stage)...)
	}
	for _, stage := range s.stagesWithFailures() {
		if failure := failedTasks(s, stage); failure != nil {
			found = append(found, s.aboutStage(failure, stage))
		}
	}
	var profiles []*plan.Profile
	for _, query := range longest(s.queries, s.now()) {
		profiles = append(profiles, plan.ProfileOf(s.view, query))
		found = append(found, s.examinePlan(profiles[len(profiles)-1])...)
	}
	if s.only == nil {
		found = slices.Concat(found, repeatedWork(s, profiles), driverLoops(s), driverTime(s))
	}
	if s.isApplication {
		found = append(found, costs(s, found)...)
	}
	return ranked(found, atLeast)
}

func (s *subject) now() int64 { return s.view.App.Now() }

func (s *subject) examineStage(stage *status.Stage) (findings []Finding) {
	for _, rule := range stageRules {
		found := rule(s, stage)
		if found != nil && found.AtStake > 0 && found.AtStake >= s.timeOf(stage).Share/minShare {
			findings = append(findings, s.aboutStage(found, stage))
		}
	}
	return findings
}

func (s *subject) examinePlan(profile *plan.Profile) (findings []Finding) {
	if found := localIterator(s, profile); found != nil {
		findings = append(findings, *found)
	}
	for _, operator := range profile.Operators {
		for _, rule := range operatorRules {
			if found := rule(s, profile, operator); found != nil && found.AtStake > 0 {
				findings = append(findings, s.aboutOperator(found, profile, operator))
			}
		}
	}
	return findings
}

func (s *subject) aboutStage(found *Finding, stage *status.Stage) Finding {
	found.Stage = stage
	found.stages = []*status.Stage{stage}
	if found.Query = s.view.Query(stage.Query); found.Query != nil {
		found.Source = s.sourceOf(found.Query)
	}
	found.Source = cmp.Or(found.Source, cause.CallSite(stage.Name, s.view.Text(stage.Details)))
	return *found
}

func (s *subject) aboutOperator(found *Finding, profile *plan.Profile, operator *plan.Operator) Finding {
	found.Query = profile.Query
	found.Source = s.sourceOf(profile.Query)
	found.Operator = nameOf(operator)
	found.stages = append(found.stages, stagesOf(operator)...)
	if len(operator.Stages) > 0 {
		byTime := func(a, b plan.StageTime) int { return cmp.Compare(a.OwnTime, b.OwnTime) }
		found.Stage = slices.MaxFunc(operator.Stages, byTime).Stage
	}
	return *found
}

func nameOf(operator *plan.Operator) *Operator {
	return &Operator{ID: operator.ID, Name: operator.ShortName()}
}

func stagesOf(operators ...*plan.Operator) (stages []*status.Stage) {
	for _, operator := range operators {
		for _, in := range operator.Stages {
			stages = append(stages, in.Stage)
		}
	}
	return stages
}

// sourceOf is the line that ran a query or, through Connect, one that built it. It is "" if the log has none.
func (s *subject) sourceOf(query *status.Query) string {
	if operation := s.view.Operation(query.Owner.Operation); operation != nil {
		return operation.CallSite
	}
	return cause.CallSite(query.Description, s.view.Text(query.Details))
}
