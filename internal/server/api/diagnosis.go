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
