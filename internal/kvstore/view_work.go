package kvstore

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"historyd/internal/status"
)

// Jobs are by id.
func (v *View) Jobs() []*status.Job { return all(v, jobTable, jobUser) }

// EachJobBackward streams the jobs, the highest id first.
func (v *View) EachJobBackward() iter.Seq[*status.Job] {
	return each(v, jobTable, walk{backward: true}, jobUser)
}

// Job is one job, or nil.
func (v *View) Job(id int64) *status.Job { return one(v, jobTable, ID(id), jobUser) }

// Stages are by id and attempt.
func (v *View) Stages() []*status.Stage { return all(v, stageTable, stageUser) }

// EachStageBackward streams the stages, the highest id and attempt first.
func (v *View) EachStageBackward() iter.Seq[*status.Stage] {
	return each(v, stageTable, walk{backward: true}, stageUser)
}

// Stage is one attempt of a stage, or nil.
func (v *View) Stage(id, attempt int64) *status.Stage {
	return one(v, stageTable, StageKey(id, attempt), stageUser)
}

// StageAttempts are the attempts of some stages, in the order of ids and then oldest first.
func (v *View) StageAttempts(ids ...int64) (attempts []*status.Stage) {
	for _, id := range ids {
		attempts = append(attempts, within(v, stageTable, under(id))...)
	}
	return slices.DeleteFunc(attempts, func(stage *status.Stage) bool { return !v.scope.Sees(stage.Owner.User) })
}

// StagesRunBy are the stage attempts that some jobs ran, and so paid for. It leaves out those that were skipped.
func (v *View) StagesRunBy(jobIDs []int64) (stages []*status.Stage) {
	for _, id := range jobIDs {
		job := v.Job(id)
		if job == nil {
			continue
		}
		for _, stage := range v.StageAttempts(slices.Sorted(slices.Values(job.StageIDs))...) {
			if stage.FirstJob == id && stage.Start != 0 {
				stages = append(stages, stage)
			}
		}
	}
	return stages
}

// SomeAccumulators are the SQL metrics that the first tasks of a stage attempt reported. It reads no other tasks.
func (v *View) SomeAccumulators(stage *status.Stage) []int64 {
	chunk, err := chunkTable.get(v.attempt.file, StageKey(stage.ID, stage.Attempt).Child(0))
	v.fail(err)
	if chunk == nil {
		return nil
	}
	tasks := status.TaskSet{Chunks: []*status.TaskChunk{chunk}}
	return tasks.Accumulators()
}

// StageExecutors are the executors that took part in a stage attempt.
func (v *View) StageExecutors(stage *status.Stage) []*status.StageExecutor {
	return within(v, stageExecutorTable, StageKey(stage.ID, stage.Attempt).children())
}

// StageExecutor is one executor's part in a stage attempt, or nil.
func (v *View) StageExecutor(stage *status.Stage, executor string) *status.StageExecutor {
	share, err := stageExecutorTable.get(v.attempt.file, ShareKey(StageKey(stage.ID, stage.Attempt), executor))
	v.fail(err)
	return share
}

// StageGraph is the RDDs of a stage.
func (v *View) StageGraph(stage *status.Stage) (graph status.StageGraph) {
	v.decode(stage.Graph, &graph)
	return graph
}

// Tasks are the tasks of a stage attempt.
func (v *View) Tasks(stage *status.Stage) *status.TaskSet {
	return Memo(v, fmt.Sprint("tasks ", stage.ID, stage.Attempt), func() (*status.TaskSet, int) {
		tasks := &status.TaskSet{Stage: stage.ID, Attempt: stage.Attempt}
		tasks.Running = v.openTasksOf(stage)
		tasks.Chunks = within(v, chunkTable, StageKey(stage.ID, stage.Attempt).children())
		size := len(tasks.Running) << 9
		for _, chunk := range tasks.Chunks {
			size += chunk.Msgsize() + 2<<10
		}
		return tasks, size
	})
}

func (v *View) openTasksOf(stage *status.Stage) (tasks []*status.Task) {
	if stage.Tally.Running+stage.Tally.NoEnd == 0 {
		return nil
	}
	for key, owner := range openTaskStages.read(v).all {
		if owner.ID != stage.ID || owner.Attempt != stage.Attempt {
			continue
		}
		task, err := runningTaskTable.get(v.attempt.file, key)
		v.fail(err)
		if task != nil {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// Queries are the SQL executions, by id.
func (v *View) Queries() []*status.Query { return all(v, queryTable, queryUser) }

// Query is one SQL execution, or nil.
func (v *View) Query(id int64) *status.Query { return one(v, queryTable, ID(id), queryUser) }

func streamUser(stream *status.Stream) string { return stream.Owner.User }

// Streams are the runs of streaming queries, oldest first.
func (v *View) Streams() []*status.Stream {
	return slices.SortedStableFunc(slices.Values(all(v, streamTable, streamUser)),
		func(a, b *status.Stream) int { return cmp.Compare(a.Start, b.Start) })
}

// Stream is one run, or nil.
func (v *View) Stream(runID string) *status.Stream {
	return one(v, streamTable, Named(runID), streamUser)
}

// Batches are a run's progress reports, oldest first.
func (v *View) Batches(stream *status.Stream) []*status.Batch {
	return Memo(v, "batches "+stream.RunID, func() ([]*status.Batch, int) {
		batches := within(v, batchTable, Named(stream.RunID).children())
		return batches, 512 * len(batches)
	})
}

func sessionUser(session *status.Session) string { return session.User }

// Sessions are oldest first.
func (v *View) Sessions() []*status.Session { return all(v, sessionTable, sessionUser) }

// Session is one session, or nil.
func (v *View) Session(number int64) *status.Session {
	return one(v, sessionTable, ID(number), sessionUser)
}

func operationUser(operation *status.Operation) string { return operation.User }

// Records are the operations and the failures of other work, oldest first.
func (v *View) Records() []*status.Operation {
	return v.records("records", func(kind status.Kind) bool { return kind != status.KindHidden })
}

// FailedRecords are those of Records that belong in the list of failures.
func (v *View) FailedRecords() []*status.Operation {
	return failedRecords.read(v).values(func(o *status.Operation) bool { return v.scope.Sees(o.User) })
}

var failedRecords = rowsWhere("failed records", operationTable, func(o *status.Operation) bool {
	return o.Kind != status.KindHidden && o.IsFailure()
})

// Operations are the Connect operations, oldest first.
func (v *View) Operations() []*status.Operation {
	return v.records("operations", func(kind status.Kind) bool { return kind == status.KindOperation })
}

func (v *View) records(name string, wanted func(status.Kind) bool) []*status.Operation {
	return Memo(v, name, func() ([]*status.Operation, int) {
		rows := all(v, operationTable, operationUser)
		return slices.Clip(
			slices.DeleteFunc(rows, func(o *status.Operation) bool { return !wanted(o.Kind) }),
		), 8 * len(rows)
	})
}

// Record is one operation, or one failure of other work, or nil.
func (v *View) Record(number int64) *status.Operation {
	if number == 0 {
		return nil
	}
	record := one(v, operationTable, ID(number), operationUser)
	if record == nil || record.Kind == status.KindHidden {
		return nil
	}
	return record
}

// Operation is one Connect operation, or nil.
func (v *View) Operation(number int64) *status.Operation {
	if record := v.Record(number); record != nil && record.Kind == status.KindOperation {
		return record
	}
	return nil
}

// OperationByTag is the operation with a job tag, or nil.
func (v *View) OperationByTag(tag string) *status.Operation {
	number, err := operationTagTable.get(v.attempt.file, Named(tag))
	if v.fail(err); number == nil {
		return nil
	}
	return v.Operation(number.Value)
}

// JobIDs are the jobs that carry an operation's tag, in order.
func (v *View) JobIDs(operation *status.Operation) []int64 {
	return values(within(v, operationJobTable, under(operation.Number)))
}

// QueryIDs are the SQL executions that carry an operation's tag, in order.
func (v *View) QueryIDs(operation *status.Operation) []int64 {
	return values(within(v, operationQueryTable, under(operation.Number)))
}

func values(index []*status.Number) []int64 {
	ids := make([]int64, len(index))
	for i, row := range index {
		ids[i] = row.Value
	}
	return ids
}

// RunningTasks are those that started and have not ended.
func (v *View) RunningTasks() []*status.Task { return all(v, runningTaskTable, nobody) }
