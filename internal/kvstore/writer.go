package kvstore

import (
	"cmp"

	"historyd/internal/status"
)

// Writer changes an attempt's file, on one goroutine. It holds only the rows touched since the last commit.
// After an error it reads every row as absent, and Commit returns the error.
type Writer struct {
	Progress *status.Progress

	Jobs           *Rows[status.Job]
	Stages         *Rows[status.Stage]
	StageExecutors *Rows[status.StageExecutor]
	Chunks         *Rows[status.TaskChunk]
	RunningTasks   *Rows[status.Task]
	OpenJobs       *Rows[status.OpenJob]
	OpenStages     *Rows[status.OpenStage]

	OpenQueries      *Rows[status.Number]
	StageJobs        *Rows[status.Numbers]
	Deadlines        *Rows[status.Work]
	OperationWatches *Rows[status.Watch]
	QueryWatches     *Rows[status.Watch]
	JobWatches       *Rows[status.Watch]
	LostTasks        *Rows[status.LostTasks]
	LostHours        *Rows[status.HourOfWork]

	Queries   *Rows[status.Query]
	EarlyJobs *Rows[status.Query]
	Streams   *Rows[status.Stream]
	Batches   *Rows[status.Batch]

	Sessions         *Rows[status.Session]
	SessionNames     *Rows[status.Number]
	Operations       *Rows[status.Operation]
	OperationTags    *Rows[status.Number]
	OperationJobs    *Rows[status.Number]
	OperationQueries *Rows[status.Number]
	Hours            *Rows[status.HourOfWork]

	Executors    *Rows[status.Executor]
	Processes    *Rows[status.Process]
	RDDs         *Rows[status.RDD]
	StreamBlocks *Rows[status.StreamBlock]

	attempt *Attempt
	tables  []flusher
	blobs   blobWriter
	err     error
}

// NewWriter goes on from the file's last commit. A file has one Writer at a time.
func (a *Attempt) NewWriter() (*Writer, error) {
	progress, err := progressTable.get(a.file, Key{})
	if err != nil {
		return nil, err
	}
	lastBlock, err := a.file.highestKey(blobTable)
	if err != nil {
		return nil, err
	}
	w := &Writer{attempt: a, Progress: cmp.Or(progress, new(status.Progress))}
	w.blobs.lastBlock = lastBlock.A
	w.Jobs, w.OpenJobs = rowsOf(w, jobTable), rowsOf(w, openJobTable)
	w.Stages, w.OpenStages, w.StageExecutors = rowsOf(w, stageTable), rowsOf(w, openStageTable), rowsOf(w, stageExecutorTable)
	w.OpenQueries = rowsOf(w, openQueryTable)
	w.StageJobs = rowsOf(w, stageJobTable)
	w.Deadlines = rowsOf(w, deadlineTable)
	w.OperationWatches = rowsOf(w, operationWatchTable)
	w.QueryWatches = rowsOf(w, queryWatchTable)
	w.JobWatches = rowsOf(w, jobWatchTable)
	w.LostTasks = rowsOf(w, lostTaskTable)
	w.LostHours = rowsOf(w, lostHourTable)
	w.Chunks, w.RunningTasks = rowsOf(w, chunkTable), rowsOf(w, runningTaskTable)
	w.Queries, w.EarlyJobs = rowsOf(w, queryTable), rowsOf(w, earlyJobTable)
	w.Streams, w.Batches = rowsOf(w, streamTable), rowsOf(w, batchTable)
	w.Sessions, w.SessionNames = rowsOf(w, sessionTable), rowsOf(w, sessionNameTable)
	w.Operations, w.OperationTags = rowsOf(w, operationTable), rowsOf(w, operationTagTable)
	w.OperationJobs, w.OperationQueries = rowsOf(w, operationJobTable), rowsOf(w, operationQueryTable)
	w.Executors, w.Processes = rowsOf(w, executorTable), rowsOf(w, processTable)
	w.RDDs, w.StreamBlocks = rowsOf(w, rddTable), rowsOf(w, streamBlockTable)
	w.Hours = rowsOf(w, hourTable)
	return w, nil
}

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Commit writes the changed rows together with Progress, all or nothing.
func (w *Writer) Commit() error {
	w.Progress.Revision++
	all := changes{blobTable: w.blobs.flush()}
	w.noteChanges(all)
	for _, rows := range w.tables {
		rows.collect(all)
	}
	progress := progressTable.encode(w.Progress)
	all.add(progressTable.name, Key{}, progress)
	snapshot := new(status.Progress)
	w.fail(progressTable.decode(progress[checksumSize:], snapshot))
	if w.err == nil {
		w.fail(w.attempt.file.commit(all))
	}
	if w.err != nil {
		return w.err
	}
	for _, rows := range w.tables {
		rows.committed()
	}
	w.fail(w.attempt.advance(snapshot, all))
	return w.err
}
