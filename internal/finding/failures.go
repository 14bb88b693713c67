package finding

import (
	"slices"
	"strings"

	"historyd/internal/cause"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
)

// stagesWithFailures includes short ones, since a stage can die of memory at once.
func (s *subject) stagesWithFailures() (stages []*status.Stage) {
	candidates := s.stages
	if s.isApplication {
		records := s.view.FailedRecords()
		for _, record := range records[max(0, len(records)-maxExamined):] {
			if record.Culprit != nil {
				candidates = append(slices.Clip(candidates),
					s.view.Stage(record.Culprit.Stage, record.Culprit.StageAttempt))
			}
		}
	}
	for _, stage := range candidates {
		if stage == nil || stage.Tally.Failed == 0 && stage.FatalError == 0 {
			continue
		}
		if !slices.ContainsFunc(stages, func(other *status.Stage) bool { return isSameStage(stage, other) }) {
			stages = append(stages, stage)
		}
	}
	return stages
}

// failedTasks names the gravest reason why work was done twice, or in vain.
func failedTasks(s *subject, stage *status.Stage) *Finding {
	var first, memory, lost *insight.TaskFailure
	for _, failure := range slices.Backward(insight.TaskFailures(s.view, stage)) {
		if failure.Outcome != status.Failed {
			continue
		}
		first = failure
		text := s.view.Text(failure.Example.Error())
		if cause.IsOutOfMemory(text) {
			memory = failure
		} else if strings.HasPrefix(text, "ExecutorLostFailure") || strings.HasPrefix(text, "FetchFailed") {
			lost = failure
		}
	}
	found := &Finding{AtStake: s.onTheClock(stage, stage.WastedTime)}
	if stage.State() == status.Failed {
		found.AtStake = s.timeOf(stage).Share
	}
	switch {
	case memory != nil:
		found.Rule, found.Title = OutOfMemory, "Tasks ran out of memory"
		found.Evidence = evidenceOf(memory)
		found.Advice = insight.ExplainTask(s.view, stage, memory.Example).Advice
		found.like = memory.Group
	case stage.FatalError != 0 && cause.IsOutOfMemory(s.view.Text(stage.FatalError)):
		explanation := insight.ExplainStage(s.view, stage)
		found.Rule, found.Title = OutOfMemory, "Tasks ran out of memory"
		found.Evidence = "A task stopped the driver that it ran in: " + format.Line(explanation.Summary, 240)
		found.Advice = explanation.Advice
	case lost != nil:
		found.Rule, found.Title = LostExecutors, "Work was lost with an executor"
		found.Evidence = evidenceOf(lost)
		found.Advice = "The Executors page has the reason for each loss."
		if !s.isOn(nil, "spark.shuffle.service.enabled") && !s.isOn(nil, "spark.decommission.enabled") {
			found.Advice += " An external shuffle service, or decommissioning, keeps shuffle output when one goes."
		}
	case first != nil && stage.Outcome == status.Succeeded:
		found.Rule, found.Title = Retries, "Tasks failed and were retried"
		found.Evidence = evidenceOf(first)
		found.Advice = "The stage recovered, but the failed attempts' time was wasted. Fix the error, or look " +
			"for a host that they share."
		found.like = first.Group
	default:
		return nil // A plain failure is an error to read, not a reason for slowness.
	}
	if found.Rule == OutOfMemory {
		found.causes = []Rule{GC, Spill}
	}
	return found
}

func evidenceOf(failure *insight.TaskFailure) string {
	return format.Counted(failure.Count, "task") + " failed: " + format.Line(failure.Summary, 240)
}
