package api

import (
	"historyd/internal/finding"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/server/request"
)

// Finding is one reason for slowness, or for cost.
type Finding struct {
	Rule           string   `json:"rule"`
	Kind           string   `json:"kind"` // "time" or "cost"
	Title          string   `json:"title"`
	Evidence       string   `json:"evidence"`
	Advice         string   `json:"advice"`
	Fix            string   `json:"fix,omitempty"`
	TimeAtStake    int64    `json:"timeAtStake"`
	Effects        []Effect `json:"effects,omitempty"`
	StageID        *int64   `json:"stageId,omitempty"`
	StageAttemptID *int64   `json:"stageAttemptId,omitempty"`
	ExecutionID    *int64   `json:"executionId,omitempty"`
	NodeID         *int     `json:"nodeId,omitempty"`
	NodeName       string   `json:"nodeName,omitempty"`
	Table          string   `json:"table,omitempty"`
	Source         string   `json:"source,omitempty"`
	JobTag         string   `json:"jobTag,omitempty"`
	HeldByStageID  *int64   `json:"heldByStageId,omitempty"`
}

// Effect is a symptom that follows from a finding.
type Effect struct {
	Rule        string `json:"rule"`
	Title       string `json:"title"`
	Evidence    string `json:"evidence"`
	TimeAtStake int64  `json:"timeAtStake"`
}

func findingKind(isCost bool) string {
	if isCost {
		return "cost"
	}
	return "time"
}

func keptFindingOf(f ledger.Finding) Finding {
	return Finding{
		Rule:        f.Rule,
		Kind:        findingKind(f.IsCost),
		Title:       f.Title,
		Evidence:    f.Evidence,
		Advice:      f.Advice,
		Fix:         f.Fix,
		TimeAtStake: f.AtStake,
		Source:      f.Source,
	}
}

func findingOf(f finding.Finding) Finding {
	found := Finding{
		Rule:        string(f.Rule),
		Kind:        findingKind(f.IsCost),
		Title:       f.Title,
		Evidence:    f.Evidence,
		Advice:      f.Advice,
		Fix:         f.Fix,
		TimeAtStake: f.AtStake,
		Table:       f.Table,
		Source:      f.Source,
	}
	for _, effect := range f.Effects {
		found.Effects = append(found.Effects,
			Effect{string(effect.Rule), effect.Title, effect.Evidence, effect.AtStake})
	}
	if f.Operator != nil {
		found.NodeID, found.NodeName = &f.Operator.ID, f.Operator.Name
	}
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
		return sliceOf(r.Answers.KeptFindings(r.App), keptFindingOf), nil
	case r.Query.Has("jobTag"):
		operation, err := taggedOperation(r)
		if err != nil {
			return nil, err
		}
		return sliceOf(finding.OfCall(r.View, insight.CallOf(r.View, operation)), findingOf), nil
	case r.Query.Has("executionId"):
		query, err := askedQuery(r)
		if err != nil {
			return nil, err
		}
		return sliceOf(finding.OfQuery(r.View, query), findingOf), nil
	case r.Query.Has("stageId"):
		if stage := r.View.Stage(r.ID("stageId"), int64(r.Int("stageAttemptId", 0, 0))); stage != nil {
			return sliceOf(finding.OfStage(r.View, stage), findingOf), nil
		}
		return nil, request.NotFound("unknown stage: %s", r.Query.Get("stageId"))
	default:
		return sliceOf(finding.OfApplication(r.View), findingOf), nil
	}
}
