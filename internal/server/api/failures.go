package api

import (
	"strings"

	"historyd/internal/answer"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Failures is failures grouped by cause.
type Failures struct {
	Coverage
	Count  int64          `json:"count"`
	Groups []FailureGroup `json:"groups"`
}

// FailureGroup is the failures of one cause. Trend counts them in equal parts of the coverage.
type FailureGroup struct {
	Cause     string   `json:"cause"`
	Count     int64    `json:"count"`
	FirstSeen int64    `json:"firstSeen"`
	LastSeen  int64    `json:"lastSeen"`
	Users     []string `json:"users"`
	Trend     []int64  `json:"trend"`
	Latest    Record   `json:"latest"`
}

// Culprit is what ended some failed work. Each field is left out where the log does not tell.
type Culprit struct {
	JobID          *int64 `json:"jobId,omitempty"`
	StageID        *int64 `json:"stageId,omitempty"`
	StageAttemptID *int64 `json:"stageAttemptId,omitempty"`
	TaskID         *int64 `json:"taskId,omitempty"`
	ExecutorID     string `json:"executorId,omitempty"`
	Source         string `json:"source,omitempty"`
}

func culpritOf(record *status.Operation) Culprit {
	written := Culprit{Source: record.Source()}
	culprit := record.Culprit
	if culprit == nil {
		return written
	}
	written.JobID = &culprit.Job
	if culprit.Stage != status.None {
		written.StageID, written.StageAttemptID = &culprit.Stage, &culprit.StageAttempt
	}
	if culprit.Task != status.None {
		written.TaskID, written.ExecutorID = &culprit.Task, culprit.Executor
	}
	return written
}

func failureFilter(r *request.Request) answer.FailureFilter {
	return answer.FailureFilter{
		Period: r.Period(),
		User:   r.Query.Get("user"),
		Text:   strings.TrimSpace(r.Query.Get("q")),
	}
}

func failures(r *request.Request) (Failures, error) {
	work := r.Work()
	pending := work.Pending() // first, so that an answer with none pending is whole
	found := work.Failures(failureFilter(r))
	found.Describe(found.Groups)
	groups := sliceOf(found.Groups, func(g *answer.FailureGroup) FailureGroup {
		return FailureGroup{g.Cause, g.Count, g.First, g.Last, g.Users, g.Trend, recordOf(g.Latest)}
	})
	return Failures{Coverage{found.Extent.From, found.Extent.To, pending}, found.Count, groups}, nil
}

func failureList(r *request.Request) (List[Record], error) {
	filter := failureFilter(r)
	if r.Query.Has("cause") {
		filter.Cause = new(r.Query.Get("cause"))
	}
	return partOf(r.Work().Failed(filter).All(true), r.Int("offset", 0, 0), r.Int("length", -1, -1), recordOf), nil
}

// Explanation is one failure, followed to its root.
type Explanation struct {
	Record
	Message      string         `json:"message"`
	Trace        string         `json:"trace,omitempty"`
	SourceCode   string         `json:"sourceCode,omitempty"`
	CallSite     string         `json:"callSite,omitempty"`
	Chain        []ChainStep    `json:"chain"`
	Advice       string         `json:"advice,omitempty"`
	Others       []OtherFailure `json:"otherFailures"`
	CanceledJobs int            `json:"canceledJobs"`
}

// ChainStep is one link from an error to its root.
type ChainStep struct {
	Text     string `json:"text"`
	Executor string `json:"executorId,omitempty"`
}

// OtherFailure is tasks of the same work that failed for another reason.
type OtherFailure struct {
	Cause          string `json:"cause"`
	Tasks          int64  `json:"tasks"`
	StageID        int64  `json:"stageId"`
	StageAttemptID int64  `json:"stageAttemptId"`
}

// keptExplanation has the top of the trace, and nothing of other failures.
func keptExplanation(r *request.Request) (Explanation, error) {
	record := r.Answers.KeptRecord(r.App, ledger.RecordName{Number: r.ID("number")})
	if record == nil || record.Cause == nil {
		return Explanation{}, request.NotFound("unknown failure: %s", r.Query.Get("number"))
	}
	texts := record.Texts
	return Explanation{
		Record:     recordOf(insight.Record{Operation: record.Operation, App: r.App}),
		Message:    texts.Message,
		Trace:      strings.Join(texts.Trace, "\n"),
		SourceCode: texts.Code,
		CallSite:   record.CallSite,
		Chain:      sliceOf(texts.Chain, func(text string) ChainStep { return ChainStep{Text: text} }),
		Advice:     texts.Advice,
		Others:     []OtherFailure{},
	}, nil
}

func explanation(r *request.Request) (Explanation, error) {
	if r.App.Gone {
		return keptExplanation(r)
	}
	record := r.View.Record(r.ID("number"))
	if record == nil || record.Cause == nil {
		return Explanation{}, request.NotFound("unknown failure: %s", r.Query.Get("number"))
	}
	found := insight.ExplainRecord(r.View, record)
	return Explanation{
		Record:     recordOf(insight.Record{Operation: record, App: r.App}),
		Message:    found.Message,
		Trace:      found.Trace,
		SourceCode: found.Source.Code,
		CallSite:   found.CallSite,
		Chain:      sliceOf(found.Chain, func(step insight.Step) ChainStep { return ChainStep(step) }),
		Advice:     found.Advice,
		Others: sliceOf(found.Others, func(other insight.OtherFailure) OtherFailure {
			return OtherFailure{other.Group, other.Count, other.Stage.ID, other.Stage.Attempt}
		}),
		CanceledJobs: found.CanceledJobs,
	}, nil
}
