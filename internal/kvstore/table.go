package kvstore

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/tinylib/msgp/msgp"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"historyd/internal/status"
)

// Key is the key of every table: up to three numbers, which sort as unsigned.
type Key struct{ A, B, C int64 }

const keySize = 24

// ID is the key of a row that has a number.
func ID(id int64) Key { return Key{A: id} }

// Named is the key of a row that has a name, or a name within a name.
func Named(name string, within ...string) Key {
	hash := xxh3.HashString128(name)
	for _, outer := range within {
		hash = xxh3.HashString128Seed(outer, hash.Hi^hash.Lo)
	}
	return Key{A: int64(hash.Hi), B: int64(hash.Lo)}
}

// StageKey is the key of a stage attempt.
func StageKey(id, attempt int64) Key { return Key{A: id, B: attempt} }

// ShareKey is the key of an executor's part in a stage attempt.
func ShareKey(stage Key, executor string) Key { return stage.Child(Named(executor).A) }

// HourKey is the key of one session's work in one hour.
func HourKey(hour status.HourKey) Key { return Key{A: hour.Start, B: hour.Session} }

// Child is the key of a row that belongs to the one with key k.
func (k Key) Child(n int64) Key { return Key{k.A, k.B, n} }

func (k Key) bytes() []byte {
	order, key := binary.BigEndian, make([]byte, 0, keySize)
	return order.AppendUint64(order.AppendUint64(order.AppendUint64(key, uint64(k.A)), uint64(k.B)), uint64(k.C))
}

func keyOf(key []byte) Key {
	order := binary.BigEndian
	return Key{int64(order.Uint64(key)), int64(order.Uint64(key[8:])), int64(order.Uint64(key[16:]))}
}

func (k Key) compare(other Key) int {
	switch {
	case k.A != other.A:
		return cmp.Compare(uint64(k.A), uint64(other.A))
	case k.B != other.B:
		return cmp.Compare(uint64(k.B), uint64(other.B))
	default:
		return cmp.Compare(uint64(k.C), uint64(other.C))
	}
}

// Range is the keys from First to Last, both included.
type Range struct{ First, Last Key }

var everything = Range{Last: Key{-1, -1, -1}}

func under(a int64) Range     { return Range{Key{A: a}, Key{a, -1, -1}} }
func (k Key) children() Range { return Range{k.Child(0), k.Child(-1)} }

// table ties a bucket's name to the type of its rows.
type table[T any] struct {
	name   string
	encode func(*T) []byte
	decode func([]byte, *T) error
	size   func(*T) int // about how much memory a decoded row takes
}

func newTable[T any, P interface {
	*T
	msgp.MarshalSizer
	msgp.Unmarshaler
}](name string) table[T] {
	return table[T]{
		name: name,
		encode: func(row *T) []byte {
			value, _ := P(row).MarshalMsg(newValue(P(row).Msgsize())) // plain data cannot fail to encode
			return value
		},
		decode: func(body []byte, row *T) error {
			if _, err := P(row).UnmarshalMsg(body); err != nil {
				return fmt.Errorf("%w: %w", ErrDamaged, err)
			}
			return nil
		},
		// Msgsize allows nine bytes for each number, which is near to memory. It knows nothing of headers and padding.
		size: func(row *T) int { return P(row).Msgsize() * 5 / 4 },
	}
}

// headsOf reads only the first field of each row of a table, which is many times quicker than all of it.
func headsOf[H any, P interface {
	*H
	msgp.Unmarshaler
}](name string) table[H] {
	return table[H]{name: name, decode: func(body []byte, head *H) error {
		_, fields, err := msgp.ReadArrayHeaderBytes(body)
		if err == nil {
			_, err = P(head).UnmarshalMsg(fields)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		return nil
	}}
}

var (
	jobHeads   = headsOf[status.JobHead](jobTable.name)
	stageHeads = headsOf[status.StageHead](stageTable.name)
	queryHeads = headsOf[status.QueryHead](queryTable.name)
)

// The tables of an attempt's file, with their keys.
var (
	progressTable = newTable[status.Progress]("progress") // one row

	jobTable           = newTable[status.Job]("jobs")                      // id
	stageTable         = newTable[status.Stage]("stages")                  // id, attempt
	stageExecutorTable = newTable[status.StageExecutor]("stage-executors") // stage, attempt, hash of the executor
	chunkTable         = newTable[status.TaskChunk]("tasks")               // stage, attempt, chunk
	runningTaskTable   = newTable[status.Task]("running-tasks")            // id
	openJobTable       = newTable[status.OpenJob]("open-jobs")             // id
	openStageTable     = newTable[status.OpenStage]("open-stages")         // id, attempt

	openQueryTable      = newTable[status.Number]("open-queries")     // id
	stageJobTable       = newTable[status.Numbers]("stage-jobs")      // id of a stage that open jobs list
	deadlineTable       = newTable[status.Work]("deadlines")          // time, id, attempt and kind
	operationWatchTable = newTable[status.Watch]("operation-watches") // number
	queryWatchTable     = newTable[status.Watch]("query-watches")     // id
	jobWatchTable       = newTable[status.Watch]("job-watches")       // id
	lostTaskTable       = newTable[status.LostTasks]("lost-tasks")    // the key of the row that they add to, its kind
	lostHourTable       = newTable[status.HourOfWork]("lost-hours")   // start, session

	queryTable    = newTable[status.Query]("queries")    // id
	earlyJobTable = newTable[status.Query]("early-jobs") // id of a query that has jobs and no start yet
	streamTable   = newTable[status.Stream]("streams")   // hash of the run id
	batchTable    = newTable[status.Batch]("batches")    // hash of the run id, number

	sessionTable        = newTable[status.Session]("sessions")         // number
	sessionNameTable    = newTable[status.Number]("session-names")     // hash of id and user
	operationTable      = newTable[status.Operation]("operations")     // number
	operationTagTable   = newTable[status.Number]("operation-tags")    // hash of the job tag
	operationJobTable   = newTable[status.Number]("operation-jobs")    // operation, job
	operationQueryTable = newTable[status.Number]("operation-queries") // operation, query

	hourTable    = newTable[status.HourOfWork]("hours") // start, session
	changesTable = newTable[status.Changes]("changes")  // revision

	executorTable    = newTable[status.Executor]("executors")        // hash of the id
	processTable     = newTable[status.Process]("processes")         // hash of the id
	rddTable         = newTable[status.RDD]("rdds")                  // id
	streamBlockTable = newTable[status.StreamBlock]("stream-blocks") // hash of name and executor
)

// get is nil for a row that is not there.
func (t table[T]) get(f *file, key Key) (row *T, err error) {
	err = f.read(t.name, func(b bucket) error {
		body, err := b.get(key.bytes())
		if body == nil {
			return err
		}
		row = new(T)
		return t.decode(body, row)
	})
	if err != nil {
		return nil, err
	}
	return row, nil
}

// list is some rows in key order. Its slices and rows are never changed, so it can be shared.
type list[T any] struct {
	keys []Key
	rows []*T
}

func (t table[T]) scan(f *file, keys Range) (found list[T], err error) {
	err = f.read(t.name, func(b bucket) error {
		var bodies [][]byte
		err := b.each(keys, func(key Key, body []byte) error {
			found.keys, bodies = append(found.keys, key), append(bodies, body)
			return nil
		})
		if err != nil {
			return err
		}
		found.rows, err = t.decodeAll(bodies)
		return err
	})
	if err != nil {
		return list[T]{}, err
	}
	return found, nil
}

// decodeShare is how many rows are worth a goroutine.
const decodeShare = 512

// decodeAll shares a long list out among the processors.
func (t table[T]) decodeAll(bodies [][]byte) ([]*T, error) {
	rows := make([]*T, len(bodies))
	decode := func(from int) error {
		for i := from; i < min(from+decodeShare, len(bodies)); i++ {
			// Each row is allocated by itself, so that one which is kept holds no others in memory.
			rows[i] = new(T)
			err := t.decode(bodies[i], rows[i])
			if err != nil {
				return err
			}
		}
		return nil
	}
	if len(bodies) <= decodeShare {
		return rows, decode(0)
	}
	var group errgroup.Group
	for from := 0; from < len(bodies); from += decodeShare {
		group.Go(func() error { return guard(func() error { return decode(from) }) })
	}
	return rows, group.Wait()
}
