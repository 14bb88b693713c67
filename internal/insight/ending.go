package insight

import (
	"historyd/internal/cause"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Ending is how an application that has ended came to its end.
type Ending struct {
	// Failure is the record of what it failed of, or nil.
	Failure *status.Operation
	// Interrupted is the jobs that were still running when it stopped.
	Interrupted []*status.Job
	// FailedStage is the last stage of those jobs that had failed by itself, or nil.
	FailedStage *status.Stage
}

// EndingOf is the zero Ending while the application runs.
func EndingOf(view *kvstore.View) Ending {
	if !view.App.Ended() {
		return Ending{}
	}
	return kvstore.Memo(view, "ending", func() (Ending, int) {
		var ending Ending
		if view.App.Outcome() == status.Failed {
			ending.Failure = view.Record(view.App.LastFailure)
		}
		for _, job := range view.StoppedJobs() {
			ranToTheEnd := job.State() == status.NoEnd && job.LastSeen >= view.App.Now()
			if ranToTheEnd || job.Canceled && cause.CanceledByShutdown(view.Text(job.Error)) {
				ending.Interrupted = append(ending.Interrupted, job)
			}
		}
		ending.FailedStage = lastFailedStage(view, ending.Interrupted)
		return ending, (2 + len(ending.Interrupted)) << 10
	})
}

func lastFailedStage(view *kvstore.View, jobs []*status.Job) (last *status.Stage) {
	for _, job := range jobs {
		if job.FailedStages == 0 {
			continue
		}
		for _, stage := range view.StageAttempts(job.StageIDs...) {
			if stage.State() == status.Failed && (last == nil || stage.End > last.End) {
				last = stage
			}
		}
	}
	return last
}
