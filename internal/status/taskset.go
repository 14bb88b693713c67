package status

import (
	"iter"
	"math"
	"slices"
)

//msgp:ignore TaskSet

// TaskSet is the tasks of one stage attempt: the ended ones in the order of their end, then the running ones.
// A row is a place in that order.
type TaskSet struct {
	Stage, Attempt int64
	Chunks         []*TaskChunk
	Running        []*Task
}

// Unreported stands for a SQL metric that a task did not report.
const Unreported = math.MinInt64

// Ended is how many tasks have ended.
func (s *TaskSet) Ended() int {
	if len(s.Chunks) == 0 {
		return 0
	}
	return (len(s.Chunks)-1)*ChunkTasks + s.Chunks[len(s.Chunks)-1].Len
}

// Len is the number of rows.
func (s *TaskSet) Len() int { return s.Ended() + len(s.Running) }

// AllZero reports cheaply that a metric is zero for every ended task. It may miss some that are.
func (s *TaskSet) AllZero(metric Metric) bool {
	needed := parts(metric)
	if metric == GettingResultTime {
		needed = []Metric{TaskResultFetch}
	}
	return !slices.ContainsFunc(s.Chunks, func(chunk *TaskChunk) bool {
		return slices.ContainsFunc(needed, func(part Metric) bool { return chunk.Columns[part].Len > 0 })
	})
}

// Column is one metric by row. It reuses the space of buffer, which may be nil.
func (s *TaskSet) Column(metric Metric, buffer []int64) []int64 {
	values := slices.Grow(buffer[:0], s.Len())[:s.Len()]
	if metric < numStored {
		for i, chunk := range s.Chunks {
			chunk.Columns[metric].read(values[i*ChunkTasks:][:chunk.Len], 0)
		}
	} else {
		s.deriveColumn(metric, values)
	}
	for i, task := range s.Running {
		values[s.Ended()+i] = task.Get(metric)
	}
	return values
}

func (s *TaskSet) deriveColumn(metric Metric, values []int64) {
	var columns [numStored][]int64
	needed := parts(metric)
	for i, chunk := range s.Chunks {
		for _, part := range needed {
			columns[part] = slices.Grow(columns[part][:0], chunk.Len)[:chunk.Len]
			chunk.Columns[part].read(columns[part], 0)
		}
		for row := range chunk.Len {
			values[i*ChunkTasks+row] = derive(metric, func(part Metric) int64 { return columns[part][row] })
		}
	}
}

// Places is where each row ran, as an index into a list of distinct places.
func (s *TaskSet) Places() (rows []int64, places []Place) {
	known := map[Place]int64{}
	number := func(place Place) int64 {
		if _, ok := known[place]; !ok {
			known[place], places = int64(len(places)), append(places, place)
		}
		return known[place]
	}
	rows = s.Column(TaskPlace, nil)
	for i, chunk := range s.Chunks {
		numbers := make([]int64, len(chunk.Places))
		for local, place := range chunk.Places {
			numbers[local] = number(place)
		}
		for row := i * ChunkTasks; row < i*ChunkTasks+chunk.Len; row++ {
			rows[row] = numbers[rows[row]]
		}
	}
	for i, task := range s.Running {
		rows[s.Ended()+i] = number(task.Place)
	}
	return rows, places
}

// Accumulators lists the SQL metrics that any task reported.
func (s *TaskSet) Accumulators() []int64 {
	var ids []int64
	for _, chunk := range s.Chunks {
		for _, column := range chunk.Updates {
			ids = append(ids, column.Accumulator)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Updates is what each ended task reported for a SQL metric, or Unreported. It reuses the space of buffer.
func (s *TaskSet) Updates(accumulator int64, buffer []int64) []int64 {
	values := slices.Grow(buffer[:0], s.Ended())[:s.Ended()]
	for i, chunk := range s.Chunks {
		var column Column
		if at := chunk.updateColumn(accumulator); at >= 0 {
			column = chunk.Updates[at].Column
		}
		column.read(values[i*ChunkTasks:][:chunk.Len], Unreported)
	}
	return values
}

// SumUpdates is the total of each SQL metric that any ended task reported, over the rows that count.
// A size or time that was not measured is -1, and is left out.
func (s *TaskSet) SumUpdates(counts []bool) map[int64]int64 {
	sums := map[int64]int64{}
	var buffer [ChunkTasks]int64
	for i, chunk := range s.Chunks {
		values := buffer[:chunk.Len]
		for _, updates := range chunk.Updates {
			updates.Column.read(values, 0)
			var sum int64
			for row, value := range values {
				if value > 0 && counts[i*ChunkTasks+row] {
					sum += value
				}
			}
			sums[updates.Accumulator] += sum
		}
	}
	return sums
}

// Each yields the tasks in some rows, building only a few thousand at a time.
func (s *TaskSet) Each(rows []int) iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for some := range slices.Chunk(rows, 32*ChunkTasks) {
			for _, task := range s.Tasks(some) {
				if !yield(task) {
					return
				}
			}
		}
	}
}

// Tasks builds the tasks in some rows, in the order given.
func (s *TaskSet) Tasks(rows []int) []*Task {
	tasks := make([]*Task, len(rows))
	byChunk := map[int][]int{}
	for i, row := range rows {
		if row >= s.Ended() {
			tasks[i] = s.Running[row-s.Ended()]
			continue
		}
		tasks[i] = &Task{Stage: s.Stage, StageAttempt: s.Attempt}
		byChunk[row/ChunkTasks] = append(byChunk[row/ChunkTasks], i)
	}
	var values [ChunkTasks]int64
	for number, wanted := range byChunk {
		chunk, length := s.Chunks[number], 0
		for _, i := range wanted {
			length = max(length, rows[i]%ChunkTasks+1)
		}
		for metric := range chunk.Columns {
			if column := &chunk.Columns[metric]; column.Len > 0 {
				column.read(values[:length], 0)
				for _, i := range wanted {
					tasks[i].Figures[metric] = values[rows[i]%ChunkTasks]
				}
			}
		}
		for _, i := range wanted {
			tasks[i].Place = chunk.Places[tasks[i].Figures[TaskPlace]]
			if at, ok := slices.BinarySearchFunc(chunk.Accumulators, rows[i]%ChunkTasks,
				func(a TaskAccumulators, row int) int { return a.Row - row }); ok {
				tasks[i].Accumulators = chunk.Accumulators[at].Values
			}
		}
	}
	return tasks
}
