package api

import (
	"historyd/internal/compare"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Comparison is what differs between two operations or applications. In a Change, before is A and after is B.
type Comparison struct {
	Figures        []Difference `json:"figures"`
	Settings       []Change     `json:"settings"`
	ServerSettings []Change     `json:"serverSettings"`
	HadoopSettings []Change     `json:"hadoopSettings"`
	MaskedSettings []string     `json:"maskedSettings"`
	SparkVersion   *Change      `json:"sparkVersion,omitempty"`
	Operators      []Difference `json:"operators"`
	Queries        []QueryPair  `json:"queries"`
	MoreQueries    bool         `json:"moreQueries,omitempty"`
}

// Difference is one number of both sides.
type Difference struct {
	Name string `json:"name"`
	A    int64  `json:"a"`
	B    int64  `json:"b"`
}

// QueryPair is one query in both runs. A side that does not have it is left out.
type QueryPair struct {
	Title       string         `json:"title"`
	A           *ComparedQuery `json:"a,omitempty"`
	B           *ComparedQuery `json:"b,omitempty"`
	PlanChanged bool           `json:"planChanged"`
	// Rows and Bytes are those of the scans, joins and writes that ran on both sides.
	Rows  []Difference `json:"rows"`
	Bytes []Difference `json:"bytes"`
}

// ComparedQuery is one side of a QueryPair.
type ComparedQuery struct {
	ExecutionID int64  `json:"executionId"`
	Status      string `json:"status"`
	Duration    int64  `json:"duration"`
}

func comparison(r *request.Request) (Comparison, error) {
	found, err := r.Comparison()
	if err != nil {
		return Comparison{}, err
	}
	written := Comparison{
		Settings:       sliceOf(found.Settings, changeOf),
		ServerSettings: sliceOf(found.Baseline, changeOf),
		HadoopSettings: sliceOf(found.Hadoop, changeOf),
		MaskedSettings: append([]string{}, found.Masked...),
		Queries:        sliceOf(found.Pairs, queryPairOf),
		MoreQueries:    found.A.HasMoreQueries || found.B.HasMoreQueries,
		Operators: sliceOf(found.Operators, func(o compare.OperatorChange) Difference {
			return Difference{o.Name, int64(o.A), int64(o.B)}
		}),
	}
	if a, b := found.A.App.SparkVersion, found.B.App.SparkVersion; a != b {
		written.SparkVersion = &Change{Key: "Spark", Before: &a, After: &b}
	}
	for i, figure := range found.A.Figures {
		written.Figures = append(written.Figures, Difference{figure.Name, figure.Value, found.B.Figures[i].Value})
	}
	return written, nil
}

func queryPairOf(pair *compare.Pair) QueryPair {
	side := func(query *compare.Query) *ComparedQuery {
		if query == nil {
			return nil
		}
		return &ComparedQuery{query.ID, query.Outcome.String(), query.Duration}
	}
	written := QueryPair{
		Title:       pair.Either().Title,
		A:           side(pair.A),
		B:           side(pair.B),
		PlanChanged: pair.PlanChanged(),
		Rows:        []Difference{},
		Bytes:       []Difference{},
	}
	for _, step := range pair.Steps {
		if step.A == nil || step.B == nil || !step.A.HasFigures() || min(step.A.Rows, step.B.Rows) == status.None {
			continue
		}
		written.Rows = append(written.Rows, Difference{step.B.Label(), step.A.Rows, step.B.Rows})
		if step.A.Bytes+step.B.Bytes > 0 {
			written.Bytes = append(written.Bytes, Difference{step.B.Label(), step.A.Bytes, step.B.Bytes})
		}
	}
	return written
}
