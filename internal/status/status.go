// Package status holds what a replay learns about an application, as plain data.
//
// Times are epoch milliseconds and durations are milliseconds, unless a name says otherwise.
// A time of zero means "has not happened". Rows are stored by field order, so any change to a
// struct here needs `go generate` and a new kvstore.FormatVersion.
package status

//go:generate go tool msgp -file . -o status_gen.go -io=false -tests=false
//msgp:tuple Setting Owner

// Blob names a long text that is stored compressed, apart from its row. Zero is the empty text.
type Blob int64

// None is the id of a job, stage or query that does not exist.
const None = -1

// Setting is one configuration entry.
type Setting struct {
	Key, Value string
}

// Settings are sorted by key.
type Settings []Setting

// Owner says whose work a job, stage, query or stream is. It is zero outside Spark Connect.
type Owner struct {
	Operation int64 // Operation.Number
	User      string
}

// Outcome is how a piece of work stands.
type Outcome uint8

// The outcomes of operations, queries, jobs, stages and tasks.
const (
	Pending Outcome = iota
	Running
	Succeeded
	Failed
	Canceled
	Abandoned
	Skipped
	Killed
	NoEnd    // it started, and can no longer be running, but the log has no end for it
	Finished // an application ended, and its log does not say that it failed
)

// NumOutcomes is how many there are.
const NumOutcomes = 10

var outcomeNames = [NumOutcomes]string{
	"PENDING", "RUNNING", "SUCCEEDED", "FAILED", "CANCELED", "ABANDONED", "SKIPPED", "KILLED", "NO END", "FINISHED",
}

func (o Outcome) String() string { return outcomeNames[o] }

// OutcomeNames are the names of some outcomes.
func OutcomeNames(outcomes []Outcome) (names []string) {
	for _, outcome := range outcomes {
		names = append(names, outcome.String())
	}
	return names
}

// state is how Spark's outcome of some work reads on a page, where a cancellation is no failure.
func state(logged Outcome, canceled bool, lastSeen int64) Outcome {
	switch {
	case logged == Failed && canceled:
		return Canceled
	case logged == Running && lastSeen != 0:
		return NoEnd
	default:
		return logged
	}
}

// Elapsed is the time from start to end, or to now while there is no end. A clock that stepped back gives zero.
func Elapsed(start, end, now int64) int64 {
	if end == 0 {
		end = now
	}
	if start == 0 {
		return 0
	}
	return max(0, end-start)
}
