package api

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"historyd/internal/server/request"
	"historyd/internal/status"
)

// Session is a Spark Connect session.
type Session struct {
	SessionID       string `json:"sessionId"`
	UserID          string `json:"userId"`
	Name            string `json:"name,omitempty"`
	StartTimestamp  int64  `json:"startTimestamp"`
	FinishTimestamp int64  `json:"finishTimestamp"`
	TotalExecution  int64  `json:"totalExecution"`
	TotalTime       int64  `json:"totalTime"`
}

func sessionWriter(r *request.Request) func(*status.Session) Session {
	return func(s *status.Session) Session {
		return Session{s.ID, s.User, s.Name, s.Start, s.End, s.Outcomes.Total(), status.Elapsed(s.Start, s.End, r.App.Now())}
	}
}

func sessions(r *request.Request) (List[Session], error) {
	return listOf(window(r, r.View.Sessions(), -1), sessionWriter(r)), nil
}

func session(r *request.Request) (Session, error) {
	user := r.Query.Get("userId")
	decoded, notBase64 := base64.RawURLEncoding.DecodeString(strings.TrimRight(user, "="))
	matching := slices.DeleteFunc(slices.Clone(r.View.Sessions()), func(s *status.Session) bool {
		return s.ID != r.Param("session") || r.Query.Has("userId") && s.User != user && (notBase64 != nil || s.User != string(decoded))
	})
	if len(matching) == 0 {
		return Session{}, request.NotFound("unknown session id: %s", r.Param("session"))
	}
	if len(matching) > 1 {
		r.Reject("userId", user, "one of the users who share this session id, as it is or in base64url")
	}
	return sessionWriter(r)(matching[0]), nil
}

// Operation is a Spark Connect operation: Spark's fields, and from Status on historyd's.
type Operation struct {
	JobTag           string   `json:"jobTag"`
	OperationID      string   `json:"operationId"`
	SessionID        string   `json:"sessionId"`
	UserID           string   `json:"userId"`
	Statement        string   `json:"statement"`
	State            string   `json:"state"`
	StartTimestamp   int64    `json:"startTimestamp"`
	FinishTimestamp  int64    `json:"finishTimestamp"`
	CloseTimestamp   int64    `json:"closeTimestamp"`
	Duration         int64    `json:"duration"`
	ExecutionTime    int64    `json:"executionTime"`
	SparkSessionTags []string `json:"sparkSessionTags"`
	JobIDs           []string `json:"jobIds"`
	SQLExecIDs       []string `json:"sqlExecIds"`
	Detail           string   `json:"detail"`

	Status           string            `json:"status"`
	Number           int64             `json:"number"`
	Title            string            `json:"title"`
	Phases           map[string]int64  `json:"phases"`
	FailedPhase      string            `json:"failedPhase,omitempty"`
	ErrorClass       string            `json:"errorClass,omitempty"`
	ProducedRowCount *int64            `json:"producedRowCount,omitempty"`
	ModifiedConfigs  map[string]string `json:"modifiedConfigs,omitzero"`
	CoreTime         int64             `json:"coreTime"`
}

func operationOf(r *request.Request, o *status.Operation) Operation {
	decimal := func(id int64) string { return strconv.FormatInt(id, 10) }
	finish := max(o.Finished, o.Stopped())
	operation := Operation{
		JobTag: o.Tag, OperationID: o.ID, SessionID: o.SessionID, UserID: o.User, Statement: r.View.Text(o.Statement), State: state(o),
		StartTimestamp: o.Started, FinishTimestamp: finish, CloseTimestamp: o.Closed,
		Duration: status.Elapsed(o.Started, max(o.Closed, o.End()), r.App.Now()), ExecutionTime: status.Elapsed(o.Started, max(finish, o.Abandoned), r.App.Now()),
		SparkSessionTags: orEmpty(o.Tags), JobIDs: sliceOf(r.View.JobIDs(o), decimal), SQLExecIDs: sliceOf(r.View.QueryIDs(o), decimal),
		Detail: r.View.Text(o.Error), Status: o.Outcome().String(), Number: o.Number, Title: o.Title, Phases: map[string]int64{},
		ProducedRowCount: o.Rows, CoreTime: o.Used().CoreTime,
	}
	spans, last := o.Phases()
	for phase, span := range spans {
		if span.End != 0 {
			operation.Phases[status.Phase(phase).String()] = span.Duration()
		}
	}
	if o.Cause != nil {
		operation.FailedPhase, operation.ErrorClass = last.String(), o.Cause.Class
	}
	if o.Overrides != nil {
		operation.ModifiedConfigs = o.Overrides.Map()
	}
	return operation
}

// state is Spark's word for an operation's latest event.
func state(o *status.Operation) string {
	switch {
	case o.Closed != 0:
		return "CLOSED"
	case o.Stopped() != 0:
		return o.Outcome().String()
	case o.Finished != 0:
		return "FINISHED"
	case o.Ready != 0:
		return "READY"
	case o.Analyzed != 0:
		return "COMPILED"
	default:
		return "STARTED"
	}
}

func operations(r *request.Request) (List[Operation], error) {
	rows := r.View.OperationsFrom(r.Int("offset", 0, 0))
	convert := func(o *status.Operation) Operation { return operationOf(r, o) }
	return partOf(rows, 0, r.Int("length", -1, -1), convert), nil
}

func taggedOperation(r *request.Request) (*status.Operation, error) {
	if operation := r.View.OperationByTag(r.Required("jobTag")); operation != nil {
		return operation, nil
	}
	return nil, request.NotFound("unknown operation: %s", r.Query.Get("jobTag"))
}

func operation(r *request.Request) (Operation, error) {
	operation, err := taggedOperation(r)
	if err != nil {
		return Operation{}, err
	}
	return operationOf(r, operation), nil
}
