package status

import "cmp"

//msgp:tuple Session Operation PreparedSQL

// Session is one Spark Connect or Thrift session: the pair of User and ID.
type Session struct {
	Number     int64 // from 1, in order of appearance
	ID, User   string
	Name       string // its spark.app.name, if it set one
	Address    string // of the client, which only a Thrift server logs
	Start, End int64
	Outcomes   Tally         // of its operations
	Calls      Tally         // the same, with each spark.sql() call counted once
	Commands   []PreparedSQL // the latest spark.sql() commands, which a fetch may follow
}

// PreparedSQL is a spark.sql() command that waits for its fetch.
type PreparedSQL struct {
	Operation int64
	Hash      uint64 // of the SQL and its arguments
	Place     int64  // among the session's operations
}

// Kind is what an Operation row records. Besides Connect operations, the rows hold the failures of other work,
// so that one scan answers "what is failing?".
type Kind uint8

// The kinds of Operation rows.
const (
	KindHidden Kind = iota // a tag seen before its operation, or a failure that was withdrawn
	KindOperation
	KindJob
	KindQuery
	KindStream
	KindApplication // an exit code that no other failure explains
)

// Role is an operation's part in a call that Spark Connect splits up.
type Role uint8

// The roles of operations.
const (
	RolePlain Role = iota
	RoleCommand
	RoleFetch
	RoleStream
	RoleControl // a command to running streams, which has no analysis or planning
)

// Operation is one Spark Connect request that executes a plan, or one statement of a Thrift server.
// The ledger keeps it as JSON, so its fields keep their names.
type Operation struct {
	Number int64 // from 1, in order of appearance
	Kind   Kind
	ID     string // for other kinds, the id of the job, query or stream run
	Tag    string // the job tag or, of a Thrift statement, the job group
	// Thrift marks a statement, for which Analyzed is the start of its first query and Ready is never set.
	Thrift bool `json:",omitempty"`

	User        string
	SessionID   string   `json:",omitempty"`
	Session     int64    `json:",omitempty"` // Session.Number
	SessionName string   `json:",omitempty"`
	Tags        []string `json:",omitempty"`

	Title       string
	Statement   Blob     `json:",omitempty"`
	Readable    Blob     `json:",omitempty"` // the whole statement as people read it, of which Title may be only a part
	CallSite    string   `json:",omitempty"` // the line of the user's code that the request or query came from, or ""
	Fingerprint uint64   `json:",omitempty"` // equal for runs of one statement
	Cut         bool     `json:",omitempty"` // Spark shortened the statement
	Tables      []string `json:",omitempty"`
	Role        Role     `json:",omitempty"`
	Partner     int64    `json:",omitempty"` // the other half of a spark.sql() call, or zero
	// A fetch has these of its command, so that it can stand for the call in any list.
	CommandStart, CommandTime int64 `json:",omitempty"`

	Started, Analyzed, Ready, Finished int64 `json:",omitempty"`
	Failed, Canceled, Closed           int64 `json:",omitempty"`
	Abandoned                          int64 `json:",omitempty"` // when its session or application ended with it open

	Rows      *int64
	Error     Blob      `json:",omitempty"`
	Cause     *Cause    `json:",omitempty"`
	Culprit   *Culprit  `json:",omitempty"` // of its first job that failed by itself
	Queries   int64     `json:",omitempty"`
	Overrides *Settings // of its first query
	Usage     Usage     // of ended tasks
	Open      *OpenWork `json:",omitempty"` // its other tasks, or nil
}

// Outcome is the operation's status. Closing never changes it.
func (o *Operation) Outcome() Outcome {
	switch {
	case o.Failed != 0:
		return Failed
	case o.Canceled != 0:
		return Canceled
	case o.Finished != 0:
		return Succeeded
	case o.Abandoned != 0:
		return Abandoned
	default:
		return Running
	}
}

// Stopped is when the operation failed or was canceled, or zero.
func (o *Operation) Stopped() int64 {
	if o.Failed != 0 {
		return o.Failed
	}
	return o.Canceled
}

// End is when the operation got its outcome, or zero while it runs.
func (o *Operation) End() int64 {
	switch {
	case o.Stopped() != 0:
		return o.Stopped()
	case o.Finished != 0:
		return max(o.Finished, o.Closed)
	default:
		return o.Abandoned
	}
}

// Duration runs from the start to End, or to now.
func (o *Operation) Duration(now int64) int64 { return Elapsed(o.Started, o.End(), now) }

// Used is the usage of all its tasks, ended or not.
func (o *Operation) Used() *Usage { return o.Usage.With(o.Open) }

// IsFailure reports a record that belongs in the list of failures. Spark logs Failed for some cancellations too,
// and for an awaitTermination() that only hands on the failure of its stream.
func (o *Operation) IsFailure() bool {
	return o.Failed != 0 && !o.Cause.Canceled && (o.Role != RoleControl || o.Cause.Class != "STREAM_FAILED")
}

// Who is the Connect user or, for other work, the owner of its application.
func (o *Operation) Who(app *Application) string {
	if o.User == "" && o.Tag == "" {
		return app.User
	}
	return o.User
}

// InFetch reports a spark.sql() command that pages show as part of its fetch.
func (o *Operation) InFetch() bool { return o.Role == RoleCommand && o.Partner != 0 }

// CallStart is Started or, for a fetch, when its command started.
func (o *Operation) CallStart() int64 { return cmp.Or(o.CommandStart, o.Started) }

// CallDuration is Duration, with that of the command before it if this is a fetch.
// The time for which the client held the DataFrame between the two is no part of it.
func (o *Operation) CallDuration(now int64) int64 { return o.CommandTime + o.Duration(now) }

// OnlyPrepared reports a spark.sql() command that ran nothing: its fetch does the work.
func (o *Operation) OnlyPrepared() bool {
	return o.Role == RoleCommand && o.Queries == 0 && o.Outcome() == Succeeded
}

func (k Kind) String() string {
	return [...]string{"", "operation", "job", "query", "stream", "application"}[k]
}

// OperationOutcomes are those that an operation can have.
var OperationOutcomes = []Outcome{Succeeded, Failed, Canceled, Abandoned, Running}
