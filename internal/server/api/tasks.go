package api

import (
	"slices"
	"strings"

	"historyd/internal/insight"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Task is Spark's TaskData.
type Task struct {
	TaskID             int64             `json:"taskId"`
	Index              int64             `json:"index"`
	Attempt            int64             `json:"attempt"`
	PartitionID        int64             `json:"partitionId"`
	LaunchTime         string            `json:"launchTime"`
	ResultFetchStart   string            `json:"resultFetchStart,omitempty"`
	Duration           int64             `json:"duration"`
	ExecutorID         string            `json:"executorId"`
	Host               string            `json:"host"`
	Status             string            `json:"status"`
	TaskLocality       string            `json:"taskLocality"`
	Speculative        bool              `json:"speculative"`
	AccumulatorUpdates []Accumulator     `json:"accumulatorUpdates"`
	ErrorMessage       string            `json:"errorMessage,omitempty"`
	TaskMetrics        *TaskMetrics      `json:"taskMetrics,omitempty"`
	ExecutorLogs       map[string]string `json:"executorLogs"`
	SchedulerDelay     int64             `json:"schedulerDelay"`
	GettingResultTime  int64             `json:"gettingResultTime"`
}

// taskStatuses are Spark's words, by outcome. No task is ever UNKNOWN, but clients may ask for it.
var taskStatuses = [status.NumOutcomes]string{
	status.Pending:   "UNKNOWN",
	status.Running:   "RUNNING",
	status.Succeeded: "SUCCESS",
	status.Failed:    "FAILED",
	status.Killed:    "KILLED",
}

func taskOutcomes(r *request.Request, parameter string) (outcomes []status.Outcome) {
	for _, name := range r.Choices(parameter, strings.Fields(strings.Join(taskStatuses[:], " "))...) {
		outcomes = append(outcomes, status.Outcome(slices.Index(taskStatuses[:], name)))
	}
	return outcomes
}

func tasksOf(r *request.Request, stage *status.Stage, query insight.TaskQuery) List[Task] {
	return func(yield func(Task) bool) {
		tasks, logs := r.View.Tasks(stage), map[string]map[string]string{}
		rows, _ := query.Select(tasks)
		for row := range tasks.Each(rows) {
			id := row.Place.Executor
			if logs[id] == nil {
				logs[id] = map[string]string{}
				if executor := r.View.Executor(id); executor != nil {
					logs[id] = r.ExecutorLogs(executor).Map()
				}
			}
			if !yield(taskOf(r, row, logs[id])) {
				return
			}
		}
	}
}

func taskOf(r *request.Request, row *status.Task, logs map[string]string) Task {
	task := Task{
		TaskID:             row.Get(status.TaskID),
		Index:              row.Get(status.TaskIndex),
		Attempt:            row.Get(status.TaskAttempt),
		PartitionID:        row.Get(status.TaskPartition),
		LaunchTime:         date(row.Get(status.TaskLaunch)),
		ResultFetchStart:   date(row.Get(status.TaskResultFetch)),
		Duration:           row.Get(status.TaskDuration),
		ExecutorID:         row.Place.Executor,
		Host:               row.Place.Host,
		Status:             taskStatuses[row.Outcome()],
		TaskLocality:       status.Localities[row.Get(status.TaskLocality)],
		Speculative:        row.Get(status.TaskSpeculative) != 0,
		AccumulatorUpdates: sliceOf(row.Accumulators, accumulatorOf),
		ErrorMessage:       r.View.Text(row.Error()),
		ExecutorLogs:       logs,
	}
	if row.Outcome() == status.Running {
		task.Duration = status.Elapsed(row.Get(status.TaskLaunch), 0, r.App.Now())
	} else {
		task.TaskMetrics, task.SchedulerDelay, task.GettingResultTime = taskMetrics(row.Get), row.Get(
			status.SchedulerDelay,
		), row.Get(status.GettingResultTime)
	}
	return task
}

func taskList(r *request.Request) (List[Task], error) {
	query := insight.TaskQuery{
		Outcomes: taskOutcomes(r, "status"),
		Sort:     status.TaskID,
		Offset:   r.Int("offset", 0, 0),
		Limit:    r.Int("length", 20, 0),
	}
	if order := r.Choices(
		"sortBy",
		"ID",
		"runtime",
		"-runtime",
		"INCREASING_RUNTIME",
		"DECREASING_RUNTIME",
	); len(order) > 0 &&
		order[0] != "ID" {
		query.Sort, query.Descending = status.RunTime, order[0] == "-runtime" || order[0] == "DECREASING_RUNTIME"
	}
	stage, err := addressedStage(r)
	if err != nil {
		return func(func(Task) bool) {}, nil //nolint:nilerr // Spark answers with an empty list
	}
	return tasksOf(r, stage, query), nil
}

func taskSummary(r *request.Request) (*TaskDistributions, error) {
	quantiles := r.Quantiles(0.05, 0.25, 0.5, 0.75, 0.95)
	if stage, err := addressedStage(r); err == nil {
		if summary := distributionsOf(r, stage, quantiles); summary != nil {
			return summary, nil
		}
	}
	return nil, request.NotFound(
		"No tasks reported metrics for %s / %s yet.",
		r.Param("stage"),
		r.Param("stageAttempt"),
	)
}

// distributionsOf is nil if no task succeeded.
func distributionsOf(r *request.Request, stage *status.Stage, quantiles []float64) *TaskDistributions {
	var needed []status.Metric
	taskDistributions(func(metric status.Metric) []Double {
		needed = append(needed, metric)
		return nil
	})
	spread := insight.TaskSpread(r.View, stage, needed, quantiles)
	if spread == nil {
		return nil
	}
	all := taskDistributions(func(metric status.Metric) []Double { return doubles(spread[metric]) })
	all.Quantiles = quantiles
	return all
}
