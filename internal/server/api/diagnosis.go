package api

import (
	"historyd/internal/insight"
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
