package status

//msgp:tuple Progress OpenStage OpenJob JobStage StageID TaskOwner Number

// Progress is what the listener must remember between events, beyond the rows that readers see.
// It is stored with them, so a replay can stop and go on anywhere.
type Progress struct {
	Revision              int64  // counts commits
	Checkpoint            []byte // where in the log this is, in the form of whoever reads the log
	App                   Application
	Environment           Blob
	ResourceProfiles      []ResourceProfile
	TaskCores             float64
	SawLogStart, SawStart bool
	Sessions              int64 // the highest numbers given out
	Operations            int64
	OpenOperations        []int64
	OpenTasks             []int64     // those without an end, unless they are filed as lost
	TaskOwners            []TaskOwner // the rows that count them
	ReviewedAsEnded       bool        // the application had ended at the last commit
	LiveExecutors         []string
	RDDs                  []int64
}

// OpenStage exists while a stage attempt is pending, is running or has running tasks.
type OpenStage struct {
	Jobs     []int64  // the jobs that its tasks count for
	Done     Bits     // the task indices that succeeded
	Excluded []string // executors
}

// OpenJob exists while a job runs.
type OpenJob struct {
	Stages []JobStage
	Failed []StageID // the attempts that failed by themselves, oldest first
}

// StageID names a stage attempt.
type StageID struct {
	ID, Attempt int64
}

// TaskOwner names the rows that a task counts for.
type TaskOwner struct {
	Stage    StageID
	Executor string
}

// JobStage is what a running job knows of one of its stages, across the stage's attempts.
type JobStage struct {
	ID, Attempt, NumTasks int64
	Reused                bool // it had ended before the job listed it
	Done                  Bits // by index
	Computed              Bits // by partition
	NumComputed           int64
}

// Bits is a set of task indices.
type Bits []uint64

// MaxTaskIndex is far above what a driver can schedule. It bounds what a false index can allocate.
const MaxTaskIndex = 1 << 26

// Add puts an index in the set, and reports whether it was new.
func (b *Bits) Add(index int64) bool {
	if index < 0 || index >= MaxTaskIndex {
		return false
	}
	word, bit := int(index/64), uint64(1)<<(index%64)
	if word >= len(*b) {
		*b = append(*b, make(Bits, word+1-len(*b))...)
	}
	fresh := (*b)[word]&bit == 0
	(*b)[word] |= bit
	return fresh
}

// Has reports whether an index is in the set.
func (b Bits) Has(index int64) bool {
	return index/64 < int64(len(b)) && b[index/64]&(1<<(index%64)) != 0
}

// Number is a row of an index: the number of the row that it points to.
type Number struct {
	Value int64
}
