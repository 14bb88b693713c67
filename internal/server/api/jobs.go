package api

import (
	"slices"
	"strings"

	"historyd/internal/kvstore"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Job is Spark's JobData.
type Job struct {
	JobID               int64            `json:"jobId"`
	Name                string           `json:"name"`
	Description         *string          `json:"description,omitempty"`
	SubmissionTime      string           `json:"submissionTime,omitempty"`
	CompletionTime      string           `json:"completionTime,omitempty"`
	StageIDs            []int64          `json:"stageIds"`
	JobGroup            *string          `json:"jobGroup,omitempty"`
	JobTags             []string         `json:"jobTags"`
	Status              string           `json:"status"`
	NumTasks            int64            `json:"numTasks"`
	NumActiveTasks      int64            `json:"numActiveTasks"`
	NumCompletedTasks   int64            `json:"numCompletedTasks"`
	NumSkippedTasks     int64            `json:"numSkippedTasks"`
	NumFailedTasks      int64            `json:"numFailedTasks"`
	NumKilledTasks      int64            `json:"numKilledTasks"`
	NumCompletedIndices int64            `json:"numCompletedIndices"`
	NumActiveStages     int64            `json:"numActiveStages"`
	NumCompletedStages  int              `json:"numCompletedStages"`
	NumSkippedStages    int              `json:"numSkippedStages"`
	NumFailedStages     int64            `json:"numFailedStages"`
	KilledTasksSummary  map[string]int64 `json:"killedTasksSummary"`
}

func jobOf(view *kvstore.View, job *status.Job) Job {
	tags := []string{}
	if job.Tags != 0 {
		tags = strings.Split(view.Text(job.Tags), ",")
	}
	return Job{
		JobID: job.ID, Name: job.Name, Description: job.Description, SubmissionTime: date(job.Start), CompletionTime: date(job.End),
		StageIDs: orEmpty(job.StageIDs), JobGroup: job.Group, JobTags: tags, Status: job.Outcome.String(),
		NumTasks: job.NumTasks, NumActiveTasks: job.Tasks.Active, NumCompletedTasks: job.Tasks.Succeeded, NumSkippedTasks: job.SkippedTasks,
		NumFailedTasks: job.Tasks.Failed, NumKilledTasks: job.Tasks.Killed, NumCompletedIndices: job.Done,
		NumActiveStages: job.ActiveStages, NumCompletedStages: len(job.SucceededStages), NumSkippedStages: len(job.SkippedStages),
		NumFailedStages: job.FailedStages, KilledTasksSummary: orNoCounts(job.KillReasons),
	}
}

func jobs(r *request.Request) (List[Job], error) {
	wanted := r.Choices("status", "RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN")
	return func(yield func(Job) bool) {
		for job := range r.View.EachJobBackward() {
			if (len(wanted) == 0 || slices.Contains(wanted, job.Outcome.String())) && !yield(jobOf(r.View, job)) {
				return
			}
		}
	}, nil
}

func job(r *request.Request) (Job, error) {
	job := r.View.Job(r.PathID("job"))
	if job == nil {
		return Job{}, request.NotFound("unknown job: %s", r.Param("job"))
	}
	return jobOf(r.View, job), nil
}
