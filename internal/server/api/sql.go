package api

import (
	"slices"

	"historyd/internal/plan"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Query is Spark's ExecutionData, with its overrides.
type Query struct {
	ID              int64             `json:"id"`
	Status          string            `json:"status"`
	Description     string            `json:"description"`
	PlanDescription string            `json:"planDescription"`
	SubmissionTime  string            `json:"submissionTime"`
	Duration        int64             `json:"duration"`
	RunningJobIDs   []int64           `json:"runningJobIds"`
	SuccessJobIDs   []int64           `json:"successJobIds"`
	FailedJobIDs    []int64           `json:"failedJobIds"`
	Nodes           []PlanNode        `json:"nodes"`
	Edges           []PlanEdge        `json:"edges"`
	ErrorMessage    string            `json:"errorMessage,omitempty"`
	RootExecutionID *int64            `json:"rootExecutionId,omitempty"`
	ModifiedConfigs map[string]string `json:"modifiedConfigs,omitzero"`
}

// PlanNode is an operator.
type PlanNode struct {
	NodeID              int          `json:"nodeId"`
	NodeName            string       `json:"nodeName"`
	WholeStageCodegenID *int64       `json:"wholeStageCodegenId,omitempty"`
	Metrics             []PlanMetric `json:"metrics"`
}

// PlanMetric is a metric as text.
type PlanMetric struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// PlanEdge leads from an operator to the one that takes its rows.
type PlanEdge struct {
	From int `json:"fromId"`
	To   int `json:"toId"`
}

func queryWriter(r *request.Request) func(*status.Query) Query {
	details, planText := r.Bool("details", true), r.Bool("planDescription", true)
	return func(row *status.Query) Query {
		query := Query{
			ID: row.ID, Status: row.Outcome().String(), Description: row.Description, SubmissionTime: date(row.Start),
			Duration: status.Elapsed(row.Start, row.End, r.App.Now()), ErrorMessage: r.View.Text(row.Error), RootExecutionID: &row.Root,
			RunningJobIDs: jobsThat(row, status.Running), SuccessJobIDs: jobsThat(row, status.Succeeded), FailedJobIDs: jobsThat(row, status.Failed),
			Nodes: []PlanNode{}, Edges: []PlanEdge{}, ModifiedConfigs: r.View.Settings(row.Overrides).Map(),
		}
		if row.Outcome() == status.Succeeded {
			query.Status = "COMPLETED"
		}
		if planText {
			query.PlanDescription = r.View.Text(row.PlanText)
		}
		if details {
			graph := plan.Measured(r.View, row)
			query.Nodes, query.Edges = sliceOf(graph.Nodes, planNodeOf), sliceOf(graph.Edges, func(edge plan.Edge) PlanEdge { return PlanEdge(edge) })
			slices.Reverse(query.Nodes)
		}
		return query
	}
}

func jobsThat(query *status.Query, outcome status.Outcome) []int64 {
	ids := []int64{}
	for _, job := range query.Jobs {
		if job.Outcome == outcome {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

func planNodeOf(node *plan.Node) PlanNode {
	written := PlanNode{NodeID: node.ID, NodeName: node.Name}
	written.Metrics = sliceOf(node.Metrics, func(metric plan.Metric) PlanMetric { return PlanMetric{metric.Name, metric.SparkText()} })
	if id, ok := node.CodegenID(); ok {
		written.WholeStageCodegenID = &id
	}
	return written
}

func queries(r *request.Request) (List[Query], error) {
	rows := r.View.QueriesFrom(r.Int("offset", 0, 0))
	return partOf(rows, 0, r.Int("length", 20, -1), queryWriter(r)), nil
}

func query(r *request.Request) (Query, error) {
	write, row := queryWriter(r), r.View.Query(r.PathID("query"))
	if row == nil {
		return Query{}, request.NotFound("unknown query execution id: %s", r.Param("query"))
	}
	return write(row), nil
}
