package api

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"historyd/internal/insight"
	"historyd/internal/rank"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// stageOptions are the parameters that all three stage routes take.
type stageOptions struct {
	details, summaries bool
	quantiles          []float64
	taskOutcomes       []status.Outcome
}

func stageOptionsOf(r *request.Request, details bool) stageOptions {
	return stageOptions{r.Bool("details", details), r.Bool("withSummaries", false), r.Quantiles(0, 0.25, 0.5, 0.75, 1), taskOutcomes(r, "taskStatus")}
}

func (o stageOptions) describe(r *request.Request, row *status.Stage) Stage {
	stage := stageOf(r.View, row)
	if !o.details && !o.summaries {
		return stage
	}
	shares := r.View.StageExecutors(row)
	if o.summaries {
		stage.TaskMetricsDistributions, stage.ExecutorMetricsDistributions = distributionsOf(r, row, o.quantiles), executorDistributions(shares, o.quantiles)
	}
	if !o.details {
		return stage
	}
	stage.tasks = tasksOf(r, row, insight.TaskQuery{Outcomes: o.taskOutcomes, Sort: status.TaskID, Limit: math.MaxInt})
	stage.ExecutorSummary = &map[string]StageExecutor{}
	for _, share := range shares {
		figures := executorShare(func(of shareFigure) int64 { return of(share) })
		figures.PeakMemoryMetrics = peaksOf(share.Peaks)
		(*stage.ExecutorSummary)[share.Executor] = StageExecutor{figures, share.Excluded, share.Excluded}
	}
	if tasks := row.Speculative; tasks != nil {
		stage.SpeculationSummary = &Speculation{tasks.Active + tasks.Succeeded + tasks.Failed + tasks.Killed, tasks.Active, tasks.Succeeded, tasks.Failed, tasks.Killed}
	}
	return stage
}

func executorDistributions(shares []*status.StageExecutor, quantiles []float64) *ExecutorDistributions {
	if len(shares) == 0 {
		return nil
	}
	over := func(shares []*status.StageExecutor, of shareFigure) []Double {
		return doubles(rank.Quantiles(sliceOf(shares, of), quantiles...))
	}
	all := &ExecutorDistributions{quantiles, executorShare(func(of shareFigure) []Double { return over(shares, of) })}
	sampled := slices.DeleteFunc(slices.Clone(shares), func(share *status.StageExecutor) bool { return len(share.Peaks) == 0 })
	peaks := make([][]Double, status.NumPeaks)
	for peak := range peaks {
		peaks[peak] = over(sampled, func(share *status.StageExecutor) int64 { return share.Peaks[peak] })
	}
	all.PeakMemoryMetrics = peaksOf(peaks)
	return all
}

// stream writes the stage, and then its tasks as one more field: there may be a million.
func (s *Stage) stream(w io.Writer) error {
	encoder := newEncoder(w)
	if s.tasks == nil {
		return encoder.Encode(s)
	}
	var fields bytes.Buffer
	err := newEncoder(&fields).Encode(s)
	write := func(format string, args ...any) {
		if err == nil {
			_, err = fmt.Fprintf(w, format, args...)
		}
	}
	write(`%s,"tasks":{`, bytes.TrimSuffix(fields.Bytes(), []byte("}\n")))
	separator := ""
	var task Task
	for task = range s.tasks {
		if write(`%s"%d":`, separator, task.TaskID); err != nil {
			break
		}
		err, separator = encoder.Encode(&task), ","
	}
	write("}}\n")
	return err
}

func stages(r *request.Request) (List[Stage], error) {
	wanted, options := r.Choices("status", slices.Sorted(maps.Values(stageStatuses))...), stageOptionsOf(r, false)
	return func(yield func(Stage) bool) {
		for stage := range r.View.EachStageBackward() {
			if len(wanted) > 0 && !slices.Contains(wanted, stageStatuses[stage.Outcome]) {
				continue
			}
			if options.details && len(options.taskOutcomes) > 0 {
				if _, matching := (insight.TaskQuery{Outcomes: options.taskOutcomes}).Select(r.View.Tasks(stage)); matching == 0 {
					continue
				}
			}
			if !yield(options.describe(r, stage)) {
				return
			}
		}
	}, nil
}

func stageAttempts(r *request.Request) (List[Stage], error) {
	options, attempts := stageOptionsOf(r, true), r.View.StageAttempts(r.PathID("stage"))
	if len(attempts) == 0 {
		return nil, request.NotFound("unknown stage: %s", r.Param("stage"))
	}
	return listOf(attempts, func(stage *status.Stage) Stage { return options.describe(r, stage) }), nil
}

func addressedStage(r *request.Request) (*status.Stage, error) {
	if stage := r.View.Stage(r.PathID("stage"), r.PathID("stageAttempt")); stage != nil {
		return stage, nil
	}
	attempts := r.View.StageAttempts(r.PathID("stage"))
	if len(attempts) == 0 {
		return nil, request.NotFound("unknown stage: %s", r.Param("stage"))
	}
	return nil, request.NotFound("unknown attempt for stage %s.  Found attempts: [%s]", r.Param("stage"),
		strings.Join(sliceOf(attempts, func(stage *status.Stage) string { return fmt.Sprint(stage.Attempt) }), ","))
}

func stage(r *request.Request) (*Stage, error) {
	options := stageOptionsOf(r, true)
	stage, err := addressedStage(r)
	if err != nil {
		return nil, err
	}
	return new(options.describe(r, stage)), nil
}
