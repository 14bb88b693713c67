package api

import (
	"historyd/internal/finding"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Change is a setting that differs. A side that does not have it is left out.
type Change struct {
	Key    string  `json:"key"`
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
}

func changeOf(c status.Change) Change { return Change(c) }

// Runs is an operation's earlier runs.
type Runs struct {
	Match    string   `json:"match"` // "same", or "similar" if Spark cut the statement short
	Earlier  []Record `json:"earlier"`
	LastGood *Record  `json:"lastGood,omitempty"`
	Changes  []Change `json:"changes"`
}

func runs(r *request.Request) (Runs, error) {
	operation, err := taggedOperation(r)
	if err != nil {
		return Runs{}, err
	}
	found := r.Answers.Runs(r.App, r.View, insight.CallOf(r.View, operation), r.Period())
	runs := Runs{Match: "same", Earlier: sliceOf(found.Earlier, recordOf), Changes: sliceOf(found.Changes, changeOf)}
	if found.Similar {
		runs.Match = "similar"
	}
	if found.LastGood != nil {
		runs.LastGood = new(recordOf(*found.LastGood))
	}
	return runs, nil
}

// Finding is one reason for slowness.
type Finding struct {
	Rule           string `json:"rule"`
	Title          string `json:"title"`
	Evidence       string `json:"evidence"`
	Advice         string `json:"advice"`
	TimeAtStake    int64  `json:"timeAtStake"`
	StageID        *int64 `json:"stageId,omitempty"`
	StageAttemptID *int64 `json:"stageAttemptId,omitempty"`
	ExecutionID    *int64 `json:"executionId,omitempty"`
	JobTag         string `json:"jobTag,omitempty"`
	HeldByStageID  *int64 `json:"heldByStageId,omitempty"`
}

func findingOf(f finding.Finding) Finding {
	found := Finding{Rule: string(f.Rule), Title: f.Title, Evidence: f.Evidence, Advice: f.Advice, TimeAtStake: f.AtStake}
	if f.Stage != nil {
		found.StageID, found.StageAttemptID = &f.Stage.ID, &f.Stage.Attempt
	}
	if f.Query != nil {
		found.ExecutionID = &f.Query.ID
	}
	if f.Operation != nil {
		found.JobTag = f.Operation.Tag
	}
	if f.HeldBy != nil {
		found.HeldByStageID = &f.HeldBy.ID
	}
	return found
}

func findings(r *request.Request) ([]Finding, error) {
	switch {
	case r.App.Gone && (r.Query.Has("jobTag") || r.Query.Has("executionId") || r.Query.Has("stageId")):
		return nil, request.NotFound("its log has been removed, and only the whole application's findings are kept")
	case r.App.Gone && !r.App.Scope.Whole:
		return nil, request.NotFound("its log has been removed, and the kept findings tell of others' work too")
	case r.App.Gone:
		return sliceOf(r.Answers.KeptFindings(r.App), func(f ledger.Finding) Finding {
			return Finding{Rule: f.Rule, Title: f.Title, Evidence: f.Evidence, Advice: f.Advice, TimeAtStake: f.AtStake}
		}), nil
	case r.Query.Has("jobTag"):
		operation, err := taggedOperation(r)
		if err != nil {
			return nil, err
		}
		return sliceOf(finding.OfCall(r.View, insight.CallOf(r.View, operation)), findingOf), nil
	case r.Query.Has("executionId"):
		if query := r.View.Query(r.ID("executionId")); query != nil {
			return sliceOf(finding.OfQuery(r.View, query), findingOf), nil
		}
		return nil, request.NotFound("unknown query execution id: %s", r.Query.Get("executionId"))
	case r.Query.Has("stageId"):
		if stage := r.View.Stage(r.ID("stageId"), int64(r.Int("stageAttemptId", 0, 0))); stage != nil {
			return sliceOf(finding.OfStage(r.View, stage), findingOf), nil
		}
		return nil, request.NotFound("unknown stage: %s", r.Query.Get("stageId"))
	default:
		return sliceOf(finding.OfApplication(r.View), findingOf), nil
	}
}

// Comparison is what differs between two operations or applications. In a Change, before is A and after is B.
type Comparison struct {
	Figures        []Difference `json:"figures"`
	Settings       []Change     `json:"settings"`
	ServerSettings []Change     `json:"serverSettings"`
	Operators      []Difference `json:"operators"`
}

// Difference is one number of both sides.
type Difference struct {
	Name string `json:"name"`
	A    int64  `json:"a"`
	B    int64  `json:"b"`
}

func compare(r *request.Request) (Comparison, error) {
	found, err := r.Comparison()
	if err != nil {
		return Comparison{}, err
	}
	comparison := Comparison{
		Settings: sliceOf(found.Settings, changeOf), ServerSettings: sliceOf(found.Baseline, changeOf),
		Operators: sliceOf(found.Operators, func(o insight.OperatorChange) Difference { return Difference{o.Name, int64(o.A), int64(o.B)} }),
	}
	for i, figure := range found.A.Figures {
		comparison.Figures = append(comparison.Figures, Difference{figure.Name, figure.Value, found.B.Figures[i].Value})
	}
	return comparison, nil
}
