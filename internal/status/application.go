package status

import "cmp"

//msgp:tuple Application ACL Connect UserCounts Counts Environment ResourceProfile ExecutorRequest

// Application is one attempt of an application. A log's head and tail give the fields down to ACL;
// the rest take a replay. The ledger keeps it as JSON, so its fields keep their names.
type Application struct {
	ID, AttemptID string
	Name, User    string
	SparkVersion  string
	Start, End    int64
	ACL           ACL

	LastEvent int64
	ExitCode  int64
	// LastFailure is the record of its last work, if that failed, or of its exit code. Otherwise it is zero.
	LastFailure int64
	// CutShort marks a log that Spark has finished, and that has no end of the application.
	CutShort bool
	// Compacted marks a log from which Spark's compactor has removed work that had ended.
	Compacted bool
	Connect   *Connect // nil unless it is a Spark Connect or Thrift server
	Counts    Counts
	Untagged  Usage     // the work that belongs to no operation
	Open      *OpenWork // the tasks of that work that have not ended, or nil
	Tables    []string  // what that work read, for search
	Losses    Losses
}

// Completed reports whether the application logged its end.
func (a *Application) Completed() bool { return a.End != 0 }

// Ended reports that nothing more can run in it.
func (a *Application) Ended() bool { return a.Completed() || a.CutShort }

// EndedOnFailure infers a failure that no exit code tells of: PySpark logs 0 even when its script raised.
// A server's last request says nothing of the server.
func (a *Application) EndedOnFailure() bool {
	return a.Ended() && a.ExitCode == 0 && a.LastFailure != 0 && a.Connect == nil
}

// Outcome is Running, Failed or Finished. Finished says only that it ended, with no sign of a failure.
func (a *Application) Outcome() Outcome {
	switch {
	case !a.Ended():
		return Running
	case a.ExitCode != 0 || a.EndedOnFailure():
		return Failed
	default:
		return Finished
	}
}

// Failures is how many records of failures it has.
func (a *Application) Failures() int64 {
	if a.Connect == nil {
		return a.Counts.Failures
	}
	return a.Counts.Failures + a.Connect.Total().Failures
}

// Now is the latest moment that the log speaks of. Unfinished work is measured up to it.
func (a *Application) Now() int64 { return max(a.Start, a.End, a.LastEvent) }

// QuietAfter is how long an unfinished log may be silent before its driver is taken to be perhaps dead.
const QuietAfter = 15 * 60 * 1000

// Quiet reports an application that has logged no end, and nothing else for a while.
func (a *Application) Quiet(wallClock int64) bool {
	return !a.Ended() && wallClock-a.Now() > QuietAfter
}

// Clock is the wall clock while the application is alive, and else Now.
func (a *Application) Clock(wallClock int64) int64 {
	if a.Ended() || a.Quiet(wallClock) {
		return a.Now()
	}
	return max(a.Now(), wallClock)
}

// Duration runs to the end, or to the last event.
func (a *Application) Duration() int64 { return Elapsed(a.Start, a.End, a.Now()) }

// Age runs to the end or, while the application is alive, to the wall clock.
func (a *Application) Age(wallClock int64) int64 { return Elapsed(a.Start, a.End, a.Clock(wallClock)) }

// NewestFirst orders the attempts of an application.
func NewestFirst(a, b *Application) int {
	return cmp.Or(cmp.Compare(b.Start, a.Start), cmp.Compare(b.AttemptID, a.AttemptID))
}

// ACL lists who, besides its owner, may see a whole application. "*" stands for everyone.
type ACL struct {
	Users, Groups []string
}

// Counts are an application's sizes.
type Counts struct {
	Jobs, FailedJobs int64 // a canceled job has not failed
	Stages, Queries  int64
	InnerQueries     int64 `json:",omitempty"` // those of Queries that ran inside another
	Streams          int64
	Failures         int64 // those that are no Connect user's
}

// Connect describes a server that users share: a Spark Connect server, a Thrift server, or one that is both.
type Connect struct {
	Thrift bool // it has logged events of a Thrift server
	Host   string
	Port   int64
	Users  []UserCounts // sorted by user
}

// UserCounts is how much one Connect user did on one server.
type UserCounts struct {
	User     string
	Sessions int64
	Outcomes Tally // of operations
	Calls    Tally // the same, with each spark.sql() call counted once
	Failures int64 // of operations and streams
}

// Tally counts things by outcome.
type Tally [NumOutcomes]int64

// Total is the count of all outcomes.
func (t *Tally) Total() (total int64) {
	for _, count := range t {
		total += count
	}
	return total
}

// Add sums other into t.
func (t *Tally) Add(other *Tally) {
	for outcome, count := range other {
		t[outcome] += count
	}
}

// OnlyThrift reports a Thrift server on which Spark Connect is not listening too.
func (c *Connect) OnlyThrift() bool { return c != nil && c.Thrift && c.Port == 0 }

// Total adds up the users.
func (c *Connect) Total() (total UserCounts) {
	for _, user := range c.Users {
		total.Sessions += user.Sessions
		total.Outcomes.Add(&user.Outcomes)
		total.Calls.Add(&user.Calls)
		total.Failures += user.Failures
	}
	return total
}

// Environment is the driver's configuration.
type Environment struct {
	JavaVersion, JavaHome, ScalaVersion       string
	Spark, Hadoop, System, Metrics, Classpath Settings
}

// ResourceProfile is what executors and tasks of some stages ask for.
type ResourceProfile struct {
	ID       int64
	Executor map[string]ExecutorRequest
	Task     map[string]float64
}

// ExecutorRequest is one resource of a profile's executors.
type ExecutorRequest struct {
	Amount                  int64
	DiscoveryScript, Vendor string
}
