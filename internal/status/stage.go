package status

import "cmp"

//msgp:tuple Stage StageHead StageExecutor Accumulator StageGraph GraphRDD

// StageHead is the part of a Stage that overviews go by. It comes first in the row, so that it can be read alone.
type StageHead struct {
	ID, Attempt int64
	Owner       Owner
	Query       int64 // or None

	Start, End              int64
	LastSeen                int64 // stands in for an end that the log lacks
	FirstLaunch, LastLaunch int64
	LastFinish              int64

	Tally        TaskTally
	LongestTask  int64 // of those that succeeded
	CoreTime     int64 // of ended tasks
	OpenCoreTime int64 // of its other tasks, so far
}

// Stage is one attempt of a stage.
type Stage struct {
	StageHead
	JobIDs      []int64
	FirstJob    int64 // the job that its core time counts for, or None
	Name        string
	Description *string
	Details     Blob
	Pool        string
	Outcome     Outcome // in Spark's words, for which a canceled stage has failed
	Canceled    bool    // also when another stage of its job failed
	Error       Blob
	Culprit     *Culprit // nil unless it failed by itself
	FatalError  Blob     // of a task that killed the driver it ran in, for which Spark logs only the shutdown

	NumTasks, Done int64 // Done counts distinct partitions that succeeded
	Tasks          TaskCounts
	Speculative    *TaskCounts
	KillReasons    map[string]int64
	Localities     [NumLocalities]int64
	Stored         int64 // ended tasks in the stage's chunks
	TaskCores      float64
	WastedTime     int64 // core time of tasks that failed
	Profile        Profile
	Metrics        Metrics
	Peaks          Peaks
	Accumulators   []Accumulator

	ParentIDs, RDDIDs []int64
	Graph             Blob // a StageGraph
	ResourceProfile   int64
	ShufflePush       bool
	ShuffleMergers    int64
}

// State is the stage's outcome as pages show it.
func (s *Stage) State() Outcome { return state(s.Outcome, s.Canceled, s.LastSeen) }

// Reason is why the stage failed.
func (s *Stage) Reason() Blob { return cmp.Or(s.FatalError, s.Error) }

// Until is the end, or what stands in for it. It is zero while the stage runs.
func (s *StageHead) Until() int64 { return cmp.Or(s.End, s.LastSeen) }

// Duration runs to now while the stage runs.
func (s *StageHead) Duration(now int64) int64 { return Elapsed(s.Start, s.Until(), now) }

// AllCoreTime includes the tasks that have not ended.
func (s *StageHead) AllCoreTime() int64 { return s.CoreTime + s.OpenCoreTime }

// TaskTime turns some of the stage's core time back into the time of its tasks.
func (s *Stage) TaskTime(coreTime int64) int64 { return int64(float64(coreTime) / s.TaskCores) }

// Title is the description of the stage's job, or else its call site.
func (s *Stage) Title() string { return title(s.Description, s.Name) }

// StageExecutor is one executor's share of a stage attempt.
type StageExecutor struct {
	Executor string
	TaskTime int64
	Tasks    TaskCounts
	Tally    TaskTally
	Metrics  Metrics
	Peaks    Peaks
	Excluded bool
}

// Accumulator is a user's accumulator. Update is what one task added, if anything.
type Accumulator struct {
	ID     int64
	Name   string
	Update *string
	Value  string
}

// StageGraph is the RDDs that a stage computes.
type StageGraph struct {
	RDDs []GraphRDD
}

// GraphRDD is one RDD of a stage.
type GraphRDD struct {
	ID        int64
	Name      string
	Scope     string // the operation that made it
	CallSite  string
	Cached    bool
	ParentIDs []int64
}
