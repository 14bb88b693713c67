package kvstore

import (
	"slices"
)

// Rows is a table as a Writer sees it. Rows that it hands out are changed in place, and written at the next commit,
// after which they must not be used.
type Rows[T any] struct {
	writer *Writer
	table  table[T]
	held   map[Key]*heldRow[T]

	lastKey Key // consecutive events mostly touch the same rows
	last    *heldRow[T]
	highest *Key // in the file; nil until first needed
}

type heldRow[T any] struct {
	row           *T // nil if absent
	stored, dirty bool
}

// flusher is a Rows of any type.
type flusher interface {
	collect(changes)
	committed()
}

func rowsOf[T any](w *Writer, t table[T]) *Rows[T] {
	rows := &Rows[T]{writer: w, table: t, held: map[Key]*heldRow[T]{}}
	w.tables = append(w.tables, rows)
	return rows
}

func (r *Rows[T]) hold(key Key) *heldRow[T] {
	if r.last != nil && r.lastKey == key {
		return r.last
	}
	held := r.held[key]
	if held == nil {
		held = new(heldRow[T])
		if key.compare(r.highestKey()) <= 0 {
			row, err := r.table.get(r.writer.attempt.file, key)
			r.writer.fail(err)
			held.row, held.stored = row, row != nil
		}
		r.held[key] = held
	}
	r.lastKey, r.last = key, held
	return held
}

// highestKey saves looking in the file for new rows, whose ids mostly count up.
func (r *Rows[T]) highestKey() Key {
	if r.highest == nil {
		key, err := r.writer.attempt.file.highestKey(r.table.name)
		r.writer.fail(err)
		r.highest = &key
	}
	return *r.highest
}

// Peek is a row that will not be changed, or nil.
func (r *Rows[T]) Peek(key Key) *T { return r.hold(key).row }

// Edit is a row to change, or nil.
func (r *Rows[T]) Edit(key Key) *T {
	held := r.hold(key)
	held.dirty = held.dirty || held.row != nil
	return held.row
}

// Ensure is a row to change, which starts as the zero value if it is new.
func (r *Rows[T]) Ensure(key Key) *T {
	if row := r.Edit(key); row != nil {
		return row
	}
	return r.Put(key, new(T))
}

// Put adds or replaces a row, and returns it.
func (r *Rows[T]) Put(key Key, row *T) *T {
	held := r.hold(key)
	held.row, held.dirty = row, true
	return row
}

// Delete removes a row, and returns it, or nil.
func (r *Rows[T]) Delete(key Key) *T {
	held := r.hold(key)
	row := held.row
	if held.row, held.dirty = nil, true; !held.stored {
		delete(r.held, key)
		r.last = nil
	}
	return row
}

// Keys are those of all rows, committed or not, in order. It is for the small tables of what is running.
func (r *Rows[T]) Keys() []Key { return r.keysUpTo(everything.Last) }

// KeysBefore are those of Keys whose first number is below some other, which is not negative.
func (r *Rows[T]) KeysBefore(a int64) []Key { return r.keysUpTo(ID(a)) }

// Touched are the keys of the rows that were changed or deleted since the last commit, in no order.
func (r *Rows[T]) Touched() (keys []Key) {
	for key, held := range r.held {
		if held.dirty {
			keys = append(keys, key)
		}
	}
	return keys
}

func (r *Rows[T]) keysUpTo(last Key) []Key {
	stored, err := r.table.scan(r.writer.attempt.file, Range{Last: last})
	r.writer.fail(err)
	for i, key := range stored.keys {
		if r.held[key] == nil {
			r.held[key] = &heldRow[T]{row: stored.rows[i], stored: true}
		}
	}
	var keys []Key
	for key, held := range r.held {
		if held.row != nil && key.compare(last) <= 0 {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, Key.compare)
	return keys
}

func (r *Rows[T]) collect(all changes) {
	for key, held := range r.held {
		switch {
		case !held.dirty:
			delete(r.held, key)
		case held.row == nil:
			all.add(r.table.name, key, nil)
		default:
			all.add(r.table.name, key, r.table.encode(held.row))
		}
	}
}

// committed forgets the rows.
func (r *Rows[T]) committed() {
	if len(r.held) > 0 {
		r.highest = nil
	}
	clear(r.held)
	r.last = nil
}

// highestKey is the zero Key for an empty table.
func (f *file) highestKey(table string) (highest Key, err error) {
	err = f.read(table, func(b bucket) error {
		if b.Bucket != nil {
			if key, _ := b.Cursor().Last(); key != nil {
				highest = keyOf(key)
			}
		}
		return nil
	})
	return highest, err
}
