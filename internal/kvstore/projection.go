package kvstore

import (
	"sync"
	"weak"
)

// projection describes a list that readers share: a value for each of some rows of a table.
// The list is built by one pass over the table, and from then on follows the commits.
type projection[T, V any] struct {
	name  string
	table table[T]
	// of also reports whether the row is in the list.
	of func(*T) (V, bool)
	// pointedTo is the memory that a value has beyond itself. It is nil if the values do not point to their rows.
	pointedTo func(V) int
}

// rowsWhere is the projection that has some rows whole.
func rowsWhere[T any](name string, t table[T], wanted func(*T) bool) projection[T, *T] {
	return projection[T, *T]{
		name:      name,
		table:     t,
		of:        func(row *T) (*T, bool) { return row, wanted(row) },
		pointedTo: t.size,
	}
}

func always[T any](T) bool { return true }

// whole is every row of a table.
func whole[T any](v *View, t table[T]) paged[*T] { return rowsWhere(t.name, t, always).read(v) }

// read is the list as of the view's revision, or a later one.
func (p projection[T, V]) read(v *View) paged[V] {
	for {
		entry, isNew := v.findList(p.name, func() follower { return &sharedList[T, V]{projection: p} })
		list := entry.value.(*sharedList[T, V])
		if isNew {
			v.buildList(p.name, entry, list.build)
		}
		<-entry.built
		if entry.sound {
			if p.pointedTo != nil {
				v.need(entry)
			}
			return list.current()
		}
		if isNew {
			return paged[V]{}
		}
	}
}

// findList adds a list if there is none, which the caller must then build.
func (v *View) findList(name string, create func() follower) (entry *kept, isNew bool) {
	a := v.attempt
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	entry = a.lists[name].Value()
	isNew = entry == nil
	if isNew {
		entry = &kept{built: make(chan struct{}), value: create()}
		a.lists[name] = weak.Make(entry)
	} else if entry.sound {
		a.budget.use(entry)
	}
	if v.lists == nil {
		v.lists = map[string]*kept{}
	}
	v.lists[name] = entry
	return entry, isNew
}

func (v *View) buildList(name string, entry *kept, build func(*file) error) {
	a := v.attempt
	err := guard(func() error { return build(a.file) })
	v.fail(err)
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	defer close(entry.built)
	if err != nil {
		delete(a.lists, name)
		return
	}
	entry.sound = true
	entry.size = entry.value.(follower).size()
	a.budget.use(entry)
}

// follower is a sharedList of any type.
type follower interface {
	follow(changes) error
	size() int64
}

// sharedList is a projection of one attempt.
type sharedList[T, V any] struct {
	projection[T, V]

	mu     sync.Mutex
	items  paged[V]
	ready  bool
	missed [][]edit[V] // of the commits that came during the build
}

func (l *sharedList[T, V]) current() paged[V] {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.items
}

func (l *sharedList[T, V]) size() int64 { return keptOverhead + l.current().bytes }

func (l *sharedList[T, V]) editOf(key Key, row *T) edit[V] {
	value, present := l.of(row)
	return edit[V]{item[V]{key, value}, present}
}

func (l *sharedList[T, V]) edited(items paged[V], edits []edit[V]) paged[V] {
	if l.pointedTo == nil {
		return items.with(edits, func(V) int { return 0 })
	}
	return items.with(edits, l.pointedTo)
}

// build reads the table in many transactions, so it sees some of the commits that come meanwhile.
// Applying all of them afterwards puts that right.
func (l *sharedList[T, V]) build(f *file) error {
	var items paged[V]
	var edits []edit[V]
	err := l.table.stream(f, walk{batch: 8 * decodeShare}, func(batch list[T]) bool {
		edits = edits[:0]
		for i, key := range batch.keys {
			edits = append(edits, l.editOf(key, batch.rows[i]))
		}
		items = l.edited(items, edits)
		return true
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, edits := range l.missed {
		items = l.edited(items, edits)
	}
	l.items = items
	l.missed = nil
	l.ready = true
	return err
}

// follow decodes the rows again, since those of the writer can point into whole lines of the log.
func (l *sharedList[T, V]) follow(all changes) error {
	var edits []edit[V]
	for _, written := range all[l.table.name] {
		if written.value == nil {
			edits = append(edits, edit[V]{item: item[V]{key: written.key}})
			continue
		}
		row := new(T)
		err := l.table.decode(written.value[checksumSize:], row)
		if err != nil {
			return err
		}
		edits = append(edits, l.editOf(written.key, row))
	}
	if len(edits) == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ready {
		l.items = l.edited(l.items, edits)
	} else {
		l.missed = append(l.missed, edits)
	}
	return nil
}
