package api

import (
	"time"

	"historyd/internal/answer"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/server/request"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// Times in historyd's own routes are epoch milliseconds, and durations are milliseconds.

// AppRef names an attempt.
type AppRef struct {
	AppID     string `json:"appId"`
	AttemptID string `json:"attemptId,omitempty"`
	// LogGone marks an attempt that only the ledger has.
	LogGone bool `json:"logGone,omitempty"`
}

func refOf(app *insight.App) AppRef { return AppRef{app.ID, app.AttemptID, app.Gone} }

// Record is an operation, a query outside any, or a failed job, stream or application.
type Record struct {
	AppRef
	Kind           string  `json:"kind"`
	ID             string  `json:"id"`
	Number         int64   `json:"number"`
	JobTag         string  `json:"jobTag,omitempty"`
	SessionID      string  `json:"sessionId,omitempty"`
	User           string  `json:"user"`
	Title          string  `json:"title"`
	Status         string  `json:"status"`
	StartTimestamp int64   `json:"startTimestamp"`
	Duration       int64   `json:"duration"`
	CoresHeld      float64 `json:"coresHeld"`
	Cause          string  `json:"cause,omitempty"`
	Error          string  `json:"error,omitempty"`
	QuietSince     int64   `json:"quietSince,omitempty"`
	// CallDuration is set for the fetch of a spark.sql() call, and includes its command.
	CallDuration int64 `json:"callDuration,omitempty"`
	Culprit
}

func recordOf(r insight.Record) Record {
	now := time.Now().UnixMilli()
	record := Record{
		AppRef:         refOf(r.App),
		Kind:           r.Kind.String(),
		ID:             r.ID,
		Number:         r.Number,
		JobTag:         r.Tag,
		SessionID:      r.SessionID,
		User:           r.Who(),
		Title:          r.Title,
		Status:         r.Outcome().String(),
		StartTimestamp: r.Started,
		Duration:       r.Duration(r.App.Clock(now)),
		CoresHeld:      r.Open.Cores(),
	}
	if r.Cause != nil {
		record.Error, record.Culprit = r.Cause.Summary, culpritOf(r.Operation)
	}
	if r.Cause != nil && r.Outcome() == status.Failed {
		record.Cause = r.Cause.Group
	}
	if r.Role == status.RoleFetch {
		record.CallDuration = r.CallDuration(r.App.Clock(now))
	}
	if r.Outcome() == status.Running && r.App.Quiet(now) {
		record.QuietSince = r.App.Now()
	}
	return record
}

// Coverage says what an answer spans.
type Coverage struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// PendingAttempts are not in the answer, since they have not been replayed yet.
	PendingAttempts int `json:"pendingAttempts"`
}

func running(r *request.Request) (List[Record], error) {
	return partOf(r.Work().Running("", r.Period()).All(false), 0, -1, recordOf), nil
}

// Usage is who used the cluster.
type Usage struct {
	Coverage
	Total    Consumer   `json:"total"`
	Users    []Consumer `json:"users"`
	Sessions []Consumer `json:"sessions"`
	// MoreSessions means that those with less core time are left out.
	MoreSessions bool `json:"moreSessions"`
}

// Consumer is what a user or a session did. Cores is the average in use in equal parts of the coverage.
type Consumer struct {
	User              string              `json:"user"`
	Untagged          bool                `json:"untagged,omitempty"`
	AppID             string              `json:"appId,omitempty"`
	SessionID         string              `json:"sessionId,omitempty"`
	Operations        map[string]int64    `json:"operations"`
	MedianPhases      map[string]int64    `json:"medianPhases"`
	P95Phases         map[string]int64    `json:"p95Phases"`
	CoreSeconds       float64             `json:"coreSeconds"`
	Tasks             int64               `json:"tasks"`
	InputBytes        int64               `json:"inputBytes"`
	ShuffleReadBytes  int64               `json:"shuffleReadBytes"`
	ShuffleWriteBytes int64               `json:"shuffleWriteBytes"`
	SpillBytes        int64               `json:"spillBytes"`
	Rows              int64               `json:"rows"`
	Overrides         map[string][]string `json:"overrides"`
	Cores             []float64           `json:"cores,omitempty"`
}

func consumerOf(c *usage.Consumer) Consumer {
	consumer := Consumer{
		User:              c.User,
		Untagged:          c.Untagged,
		AppID:             c.Session.AppID,
		SessionID:         c.Session.ID,
		CoreSeconds:       float64(c.CoreTime) / 1000,
		Tasks:             c.Tasks,
		InputBytes:        c.Input,
		ShuffleReadBytes:  c.ShuffleRead,
		ShuffleWriteBytes: c.ShuffleWrite,
		SpillBytes:        c.Spill,
		Rows:              c.Rows,
		Cores:             c.Cores,
		Operations:        map[string]int64{},
		MedianPhases:      map[string]int64{},
		P95Phases:         map[string]int64{},
		Overrides:         map[string][]string{},
	}
	for _, outcome := range status.OperationOutcomes {
		consumer.Operations[outcome.String()] = c.Outcomes[outcome]
	}
	for phase := range status.NumPhases {
		consumer.MedianPhases[phase.String()], consumer.P95Phases[phase.String()] = c.Median[phase], c.P95[phase]
	}
	for _, setting := range c.Overrides {
		consumer.Overrides[setting.Key] = append(consumer.Overrides[setting.Key], setting.Value)
	}
	return consumer
}

func clusterUsage(r *request.Request) (Usage, error) {
	work := r.Work()
	pending := work.Pending() // first, so that an answer with none pending is whole
	found := work.Usage(answer.UsageFilter{Period: r.Period(), MaxSessions: ledger.ManyRows})
	return Usage{
		Coverage:     Coverage{found.Extent.From, found.Extent.To, pending},
		Total:        consumerOf(&found.Total),
		Users:        sliceOf(found.Users, consumerOf),
		Sessions:     sliceOf(found.Sessions, consumerOf),
		MoreSessions: found.MoreSessions,
	}, nil
}
