package status

import (
	"cmp"
	"slices"
)

//msgp:tuple Query QueryHead QueryJob QueryStage Stream Batch

// QueryHead is the part of a Query that overviews go by. It comes first in the row, so that it can be read alone.
type QueryHead struct {
	ID, Root   int64
	Owner      Owner
	Session    int64 // Session.Number, or zero
	Batch      bool  // a streaming micro-batch, which runs with settings of Spark's own
	Start, End int64
	LastSeen   int64  // stands in for an end that the log lacks
	Shape      uint64 // equal for queries whose first plans have the same operators in the same order
}

// Query is one SQL execution.
type Query struct {
	QueryHead
	Inner       int64 // how many queries have this one as their root
	Description string
	Details     Blob
	// Verdict is Succeeded or Failed if the end event said so. Before Spark 3.4 it never does.
	Verdict Outcome
	Error   Blob
	// Canceled means that its error is a cancellation or, without a verdict, that its last job was told to stop.
	Canceled  bool
	Culprit   *Culprit // of the first job that failed by itself, in it or in a query inside it
	CallSite  string   // the line that ran it, which is looked for only when it fails
	Failure   int64    // the Operation.Number of its KindQuery record, or zero
	Overrides Blob     // Settings; zero if Spark logged no snapshot
	PlanText  Blob
	Plan      Blob // Spark's JSON for the latest plan
	Replans   int64
	Jobs      []QueryJob
	Stages    []QueryStage
	Driver    []Update
}

// QueryJob is a job of a query.
type QueryJob struct {
	ID      int64
	Outcome Outcome
}

// QueryStage says which rows of a stage attempt's TaskSet count toward a query's metrics.
type QueryStage struct {
	ID, Attempt int64
	NumTasks    int64
	From, To    int64 // To is set when the query ends
}

// Outcome is Running, Succeeded or Failed, as Spark has it.
func (q *Query) Outcome() Outcome {
	switch {
	case q.Verdict != Pending:
		return q.Verdict
	case q.End == 0:
		return Running
	case slices.ContainsFunc(q.Jobs, func(job QueryJob) bool { return job.Outcome == Failed }):
		return Failed
	default:
		return Succeeded
	}
}

// JobIDs are its jobs, in order.
func (q *Query) JobIDs() []int64 {
	ids := make([]int64, len(q.Jobs))
	for i, job := range q.Jobs {
		ids[i] = job.ID
	}
	return ids
}

// State is the query's outcome as pages show it.
func (q *Query) State() Outcome {
	switch {
	case q.Verdict == Succeeded:
		return Succeeded
	case q.Until() == 0:
		return Running
	case q.Culprit != nil:
		return Failed
	case q.Canceled:
		return Canceled
	case q.End == 0:
		return NoEnd
	default:
		return cmp.Or(q.Verdict, Succeeded)
	}
}

// Until is the end, or what stands in for it. It is zero while the query runs.
func (q *QueryHead) Until() int64 { return cmp.Or(q.End, q.LastSeen) }

// Duration runs to now while the query runs.
func (q *QueryHead) Duration(now int64) int64 { return Elapsed(q.Start, q.Until(), now) }

// Stream is one run of a Structured Streaming query.
type Stream struct {
	RunID, QueryID, Name string
	Owner                Owner
	Start, End           int64
	Error                Blob
	Culprit              *Culprit // of the last job that failed by itself since the last batch that ended
	Failure              int64    // the Operation.Number of its KindStream record, or zero
	Sources              []string
	Sink                 string
	Batches              int64
	InputRows, BatchTime int64
}

// Outcome is Running, Succeeded (stopped) or Failed.
func (s *Stream) Outcome() Outcome {
	switch {
	case s.Error != 0:
		return Failed
	case s.End != 0:
		return Succeeded
	default:
		return Running
	}
}

// Batch is one progress report of a stream.
type Batch struct {
	ID                     int64
	Start, Duration        int64
	Steps                  map[string]int64 // addBatch, walCommit and so on
	InputRows              int64
	InputRate, ProcessRate float64 // rows a second
	StateRows, StateBytes  int64
	UpdatedRows, LateRows  int64
	Watermark              int64
}

// Title is the stream's name, or else says what it is.
func (s *Stream) Title() string {
	if s.Name != "" {
		return s.Name
	}
	return "Unnamed stream " + s.QueryID[:min(len(s.QueryID), 8)]
}
