package api

import (
	"cmp"
	"io"
	"math"
	"slices"
	"time"

	"historyd/internal/history"
	"historyd/internal/insight"
	"historyd/internal/server/door"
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
	start, end, updated := cmp.Or(app.Start, -1), cmp.Or(app.End, -1), app.Item.Modified.UnixMilli()
	attempt := Attempt{
		AttemptID: app.AttemptID, SparkUser: app.User, Completed: app.Completed(), AppSparkVersion: app.SparkVersion,
		StartTime: date(start), EndTime: date(end), LastUpdated: date(cmp.Or(updated, -1)),
		StartTimeEpoch: start, EndTimeEpoch: end, LastUpdatedEpoch: updated,
	}
	if app.Completed() {
		attempt.Duration = app.Duration()
	}
	if app.Item.Replayed || !app.Ended() {
		attempt.Outcome, attempt.OutcomeInferred = app.Outcome().String(), app.EndedOnFailure()
	}
	return attempt
}

func applicationOf(attempts []*insight.App) Application {
	return Application{attempts[0].ID, attempts[0].Name, sliceOf(attempts, attemptOf)}
}

func applications(r *door.Request) (List[Application], error) {
	wanted, limit := r.Choices("status", "completed", "running"), r.Int("limit", math.MaxInt32, 0)
	started := status.Period{From: r.Time("minDate"), To: r.Time("maxDate")}
	ended := status.Period{From: r.Time("minEndDate"), To: r.Time("maxEndDate")}
	var matching [][]*insight.App
	for _, attempts := range r.Listed().ByApplication() {
		state := "running"
		if attempts[0].Completed() {
			state = "completed"
		}
		inRange := func(app *insight.App) bool {
			if state == "running" {
				return started.Has(app.Start) && (ended.To == 0 || ended.To > time.Now().UnixMilli())
			}
			return started.Has(app.Start) && ended.Has(app.End)
		}
		if (len(wanted) == 0 || slices.Contains(wanted, state)) && slices.ContainsFunc(attempts, inRange) && len(matching) < limit {
			matching = append(matching, attempts)
		}
	}
	return listOf(matching, applicationOf), nil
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

// addressed is the attempt that the path names, or else all.
func addressed(r *door.Request) []*insight.App {
	if attempts := r.Attempts(r.App.ID); r.Param("attempt") == "" && len(attempts) > 0 {
		return attempts
	}
	return []*insight.App{r.App}
}

func application(r *door.Request) (ApplicationOrAttempt, error) {
	if r.Param("attempt") != "" {
		return ApplicationOrAttempt{Attempt: new(attemptOf(r.App))}, nil
	}
	return ApplicationOrAttempt{Application: new(applicationOf(addressed(r)))}, nil
}

func logs(r *door.Request) error {
	name := "eventLogs-" + history.FileName(r.App.ID)
	if r.Param("attempt") != "" {
		name += "-" + history.FileName(r.App.AttemptID)
	}
	r.Attach("application/octet-stream", name+".zip")
	return r.Download(addressed(r))
}
