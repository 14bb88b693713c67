package kvstore

import (
	"bytes"
	"iter"
)

// walk says how to go through a table.
type walk struct {
	batch    int // rows in each transaction
	from     Key // of a walk forward
	backward bool
}

// streamBatch is how many rows a reader holds while it streams a table.
const streamBatch = 256

// stream passes on a table's rows in batches, until visit returns false. No transaction is open during visit.
func (t table[T]) stream(f *file, how walk, visit func(list[T]) bool) error {
	var last []byte
	for {
		var batch list[T]
		err := f.read(t.name, func(b bucket) error {
			var bodies [][]byte
			for key, value := range how.after(b, last) {
				body, err := b.unwrap(key, value)
				if err != nil {
					return err
				}
				batch.keys = append(batch.keys, keyOf(key))
				bodies = append(bodies, body)
				if len(bodies) == how.batch {
					break
				}
			}
			var err error
			batch.rows, err = t.decodeAll(bodies)
			return err
		})
		if err != nil || !visit(batch) || len(batch.keys) < how.batch {
			return err
		}
		last = batch.keys[len(batch.keys)-1].bytes()
	}
}

// after yields the keys and values that the walk comes to after a key, or from its start if that is nil.
func (w walk) after(b bucket, last []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if b.Bucket == nil {
			return
		}
		cursor := b.Cursor()
		step := cursor.Next
		if w.backward {
			step = cursor.Prev
		}
		var key, value []byte
		switch {
		case last == nil && w.backward:
			key, value = cursor.Last()
		case last == nil:
			key, value = cursor.Seek(w.from.bytes())
		default:
			key, value = cursor.Seek(last)
			if key == nil && w.backward {
				key, value = cursor.Last()
			} else if w.backward || bytes.Equal(key, last) {
				key, value = step()
			}
		}
		for key != nil && yield(key, value) {
			key, value = step()
		}
	}
}

// each yields the rows of a table whose users are in scope, and keeps none of them.
func each[T any](v *View, t table[T], how walk, user func(*T) string) iter.Seq[*T] {
	how.batch = streamBatch
	return func(yield func(*T) bool) {
		v.fail(t.stream(v.attempt.file, how, func(batch list[T]) bool {
			for _, row := range batch.rows {
				if v.scope.Sees(user(row)) && !yield(row) {
					return false
				}
			}
			return true
		}))
	}
}
