package status

//msgp:tuple Work Watch LostTasks Numbers

// These rows let a commit review only the open work that may have changed. No reader sees them.

// WorkKind is a kind of work that can lack its end.
type WorkKind uint8

// The kinds of work, the outermost first.
const (
	QueryWork WorkKind = iota
	JobWork
	StageWork
)

// Work names a query, a job or a stage attempt.
type Work struct {
	Kind        WorkKind
	ID, Attempt int64
}

// Watch is the open work whose review went by some row.
type Watch struct {
	Seen     [3]int64 // the figures of that row that a review goes by, as they then were
	Watchers []Work   // in order
}

// LostTasks is what the tasks that are no longer reviewed add to one stage, job, executor or operation.
type LostTasks struct {
	Count, CoreTime int64
	Usage           Usage // for an operation, or for the application's other work
	Added, Removed  int64 // for an executor: its times when the tasks were last reviewed
}

// Numbers is a row of an index that points to several rows.
type Numbers struct {
	Values []int64
}
