// Package finding says why work was slow. Each rule weighs its evidence as time at stake, which it takes from the
// breakdown, and stays silent unless that is a noticeable part of what the reader is looking at.
package finding

import (
	"historyd/internal/status"
)

// Rule names a kind of finding.
type Rule string

// The rules. docs/slow.md says when each speaks.
const (
	ExplodingJoin   Rule = "exploding-join"
	NestedLoopJoin  Rule = "nested-loop-join"
	MissedBroadcast Rule = "missed-broadcast"
	HugeBroadcast   Rule = "huge-broadcast"
	PythonUDF       Rule = "python-udf"
	RepeatedWork    Rule = "repeated-work"
	UnprunedScan    Rule = "unpruned-scan"
	SmallFiles      Rule = "small-files"
	SchemaInference Rule = "schema-inference"
	SmallWrites     Rule = "small-writes"
	LargeResult     Rule = "large-result"
	SinglePartition Rule = "single-partition"
	Skew            Rule = "skew"
	TinyTasks       Rule = "tiny-tasks"
	Spill           Rule = "spill"
	GC              Rule = "gc"
	OutOfMemory     Rule = "out-of-memory"
	LostExecutors   Rule = "lost-executors"
	Retries         Rule = "retries"
	WaitedForCores  Rule = "waited-for-cores"
	DriverLoop      Rule = "driver-loop"
	DriverGap       Rule = "driver-gap"
	LongPlanning    Rule = "long-planning"
	IdleCores       Rule = "idle-cores"
	UnusedMemory    Rule = "unused-memory"
)

// Finding is one reason for slowness, or for cost.
type Finding struct {
	Rule     Rule
	Title    string
	Evidence string
	Advice   string
	Fix      string // a setting with its value, or a line of code to adapt; it may be empty
	// AtStake is about how much sooner the work would have ended or, of a matter of cost, how much of the run was
	// paid for in vain.
	AtStake int64
	IsCost  bool
	// Effects are the findings that this one caused.
	Effects []Finding

	// What it is about; all are unset for the whole application. Of merged findings, they are those of the largest.
	Stage     *status.Stage
	Query     *status.Query
	Operation *status.Operation
	Operator  *Operator
	Table     string
	Source    string // the user's line of code, as file:line

	// HeldBy is the work that held the cores, if the reader may see it.
	HeldBy *status.Stage

	// like is equal for findings of one rule and title that one change would cure.
	like string
	// stages are all that it is about.
	stages []*status.Stage
	// causes are the rules whose findings, on those stages, follow from this one.
	causes []Rule
	// loopShape is that of a loop's queries.
	loopShape uint64
}

// Operator is a node in the plan of the finding's Query.
type Operator struct {
	ID   int
	Name string
}
