package api

import (
	"cmp"
	"io"
	"math"
	"slices"

	"historyd/internal/history"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Application is an application with its attempts, newest first.
type Application struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one run of an application.
type Attempt struct {
	AttemptID        string `json:"attemptId,omitempty"`
	StartTime        string `json:"startTime"`
	EndTime          string `json:"endTime"`
	LastUpdated      string `json:"lastUpdated"`
	Duration         int64  `json:"duration"`
	SparkUser        string `json:"sparkUser"`
	Completed        bool   `json:"completed"`
	AppSparkVersion  string `json:"appSparkVersion"`
	StartTimeEpoch   int64  `json:"startTimeEpoch"`
	EndTimeEpoch     int64  `json:"endTimeEpoch"`
	LastUpdatedEpoch int64  `json:"lastUpdatedEpoch"`
	// Outcome is RUNNING, FAILED or FINISHED. An attempt that has ended has none until it is replayed.
	Outcome string `json:"outcome,omitempty"`
	// OutcomeInferred marks a failure that no exit code tells of: the last work failed, and then the attempt ended.
	OutcomeInferred bool `json:"outcomeInferred,omitempty"`
}

func attemptOf(app *insight.App) Attempt {
	start, end, updated := cmp.Or(app.Start, -1), cmp.Or(app.End, -1), app.Modified
	attempt := Attempt{
		AttemptID: app.AttemptID, SparkUser: app.User, Completed: app.Completed(), AppSparkVersion: app.SparkVersion,
		StartTime: date(start), EndTime: date(end), LastUpdated: date(cmp.Or(updated, -1)),
		StartTimeEpoch: start, EndTimeEpoch: end, LastUpdatedEpoch: updated,
	}
	if app.Completed() {
		attempt.Duration = app.Duration()
	}
	if app.Replayed || !app.Ended() {
		attempt.Outcome, attempt.OutcomeInferred = app.Outcome().String(), app.EndedOnFailure()
	}
	return attempt
}

func applicationOf(attempts []*insight.App) Application {
	return Application{attempts[0].ID, attempts[0].Name, sliceOf(attempts, attemptOf)}
}

func applications(r *request.Request) (List[Application], error) {
	wanted, limit := r.Choices("status", "completed", "running"), r.Int("limit", math.MaxInt32, 0)
	matching := r.Answers.ApplicationsWithLogs(ledger.LogFilter{
		Running:   len(wanted) == 0 || slices.Contains(wanted, "running"),
		Completed: len(wanted) == 0 || slices.Contains(wanted, "completed"),
		Started:   status.Period{From: r.Time("minDate"), To: r.Time("maxDate")},
		Ended:     status.Period{From: r.Time("minEndDate"), To: r.Time("maxEndDate")},
	})
	return partOf(matching, 0, limit, applicationOf), nil
}

// ApplicationOrAttempt is written as whichever is set.
type ApplicationOrAttempt struct {
	*Application
	*Attempt
}

func (a ApplicationOrAttempt) stream(w io.Writer) error {
	if a.Attempt != nil {
		return newEncoder(w).Encode(a.Attempt)
	}
	return newEncoder(w).Encode(a.Application)
}

// addressed is the attempt that the path names, or else all that have logs.
func addressed(r *request.Request) []*insight.App {
	attempts := slices.DeleteFunc(r.Answers.Attempts(r.App.ID), func(app *insight.App) bool {
		return app.Gone || r.Param("attempt") != "" && app.AttemptID != r.App.AttemptID
	})
	if len(attempts) == 0 {
		return []*insight.App{r.App}
	}
	return attempts
}

func application(r *request.Request) (ApplicationOrAttempt, error) {
	if r.Param("attempt") != "" {
		return ApplicationOrAttempt{Attempt: new(attemptOf(addressed(r)[0]))}, nil
	}
	return ApplicationOrAttempt{Application: new(applicationOf(addressed(r)))}, nil
}

func logs(r *request.Request) error {
	name := "eventLogs-" + history.FileName(r.App.ID)
	if r.Param("attempt") != "" {
		name += "-" + history.FileName(r.App.AttemptID)
	}
	r.Attach("application/octet-stream", name+".zip")
	return r.Answers.Download(r, addressed(r))
}
