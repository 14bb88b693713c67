package api

import (
	"math"
	"slices"

	"historyd/internal/breakdown"
	"historyd/internal/insight"
	"historyd/internal/plan"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Breakdown gives each millisecond of a duration to one part.
type Breakdown struct {
	Duration     int64      `json:"duration"`
	Parts        []Part     `json:"parts"`
	CriticalPath []PathStep `json:"criticalPath"`
	// These are left out if the log does not tell of any cores. The durations are estimates.
	Cores             *float64 `json:"cores,omitempty"`
	WithHalfTheCores  *int64   `json:"withHalfTheCores,omitempty"`
	WithTwiceTheCores *int64   `json:"withTwiceTheCores,omitempty"`
}

// Part is one kind of time.
type Part struct {
	Kind     string `json:"kind"`
	Duration int64  `json:"duration"`
}

// PathStep is a time for which the end waited on one stage.
type PathStep struct {
	StageID        int64 `json:"stageId"`
	StageAttemptID int64 `json:"stageAttemptId"`
	StartTime      int64 `json:"startTime"`
	Duration       int64 `json:"duration"`
	Tail           int64 `json:"tail"`
}

// askedQuery is the one that the parameter executionId names.
func askedQuery(r *request.Request) (*status.Query, error) {
	query := r.View.Query(r.ID("executionId"))
	if query == nil {
		return nil, request.NotFound("unknown query execution id: %s", r.Query.Get("executionId"))
	}
	return query, nil
}

func timeBreakdown(r *request.Request) (Breakdown, error) {
	switch {
	case r.Query.Has("jobTag"):
		operation, err := taggedOperation(r)
		if err != nil {
			return Breakdown{}, err
		}
		return breakdownOf(breakdown.OfCall(r.View, insight.CallOf(r.View, operation))), nil
	case r.Query.Has("executionId"):
		query, err := askedQuery(r)
		if err != nil {
			return Breakdown{}, err
		}
		return breakdownOf(breakdown.OfQuery(r.View, query)), nil
	default:
		return breakdownOf(breakdown.OfApplication(r.View)), nil
	}
}

func breakdownOf(found *breakdown.Breakdown) Breakdown {
	written := Breakdown{Duration: found.Duration, Parts: []Part{}}
	for kind, duration := range found.Parts {
		if duration > 0 {
			written.Parts = append(written.Parts, Part{breakdown.Kind(kind).String(), duration})
		}
	}
	written.CriticalPath = sliceOf(found.Path, func(step breakdown.Step) PathStep {
		return PathStep{step.Stage.ID, step.Stage.Attempt, step.Start, step.Duration(), step.Tail}
	})
	if found.Cores > 0 {
		written.Cores = new(math.Round(100*found.Cores) / 100)
		written.WithHalfTheCores = &found.WithHalfTheCores
		written.WithTwiceTheCores = &found.WithTwiceTheCores
	}
	return written
}

// Profile is what each operator of a query cost.
type Profile struct {
	CoreTime          int64         `json:"coreTime"`
	Nodes             []ProfileNode `json:"nodes"`
	InnerExecutionIDs []int64       `json:"innerExecutionIds"`
}

// ProfileNode is one operator. A count of rows that the log does not tell is null.
type ProfileNode struct {
	NodeID     int     `json:"nodeId"`
	NodeName   string  `json:"nodeName"`
	Subject    string  `json:"subject,omitempty"`
	OwnTime    int64   `json:"ownTime"`
	Estimated  bool    `json:"estimated"`
	RowsIn     *int64  `json:"rowsIn"`
	RowsOut    *int64  `json:"rowsOut"`
	Bytes      int64   `json:"bytes,omitempty"`
	Spill      int64   `json:"spill,omitempty"`
	StageIDs   []int64 `json:"stageIds"`
	Adaptation string  `json:"adaptation,omitempty"`
}

func queryProfile(r *request.Request) (Profile, error) {
	query := r.View.Query(r.PathID("query"))
	if query == nil {
		return Profile{}, request.NotFound("unknown query execution id: %s", r.Param("query"))
	}
	found := plan.ProfileOf(r.View, query)
	return Profile{
		CoreTime:          found.CoreTime,
		Nodes:             sliceOf(found.Costliest(), profileNodeOf),
		InnerExecutionIDs: sliceOf(r.View.QueriesWithin(query), func(inner *status.Query) int64 { return inner.ID }),
	}, nil
}

func profileNodeOf(operator *plan.Operator) ProfileNode {
	known := func(rows int64) *int64 {
		if rows == status.None {
			return nil
		}
		return &rows
	}
	return ProfileNode{
		NodeID:     operator.ID,
		NodeName:   operator.Name,
		Subject:    operator.Subject(),
		OwnTime:    operator.OwnTime,
		Estimated:  operator.IsEstimated,
		RowsIn:     known(operator.RowsIn),
		RowsOut:    known(operator.RowsOut),
		Bytes:      operator.Bytes(),
		Spill:      operator.Spill(),
		StageIDs:   slices.Compact(sliceOf(operator.Stages, func(in plan.StageTime) int64 { return in.Stage.ID })),
		Adaptation: operator.Adaptation,
	}
}
