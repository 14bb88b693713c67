package kvstore

import (
	"cmp"
	"slices"

	"historyd/internal/status"
)

// keptChanges is for how many commits a file remembers what they touched.
const keptChanges = 4096

// noteChanges adds to a commit the list of what it touches, so that the ledger can copy only that.
func (w *Writer) noteChanges(all changes) {
	revision := w.Progress.Revision
	touched := &status.Changes{
		Sessions:   numbersOf(w.Sessions.dirty()),
		Operations: numbersOf(w.Operations.dirty()),
		Queries:    numbersOf(w.Queries.dirty()),
		Hours:      hoursOf(w.Hours.dirty()),
		LostHours:  hoursOf(w.LostHours.dirty()),
	}
	all.add(changesTable.name, ID(revision), changesTable.encode(touched))
	if revision > keptChanges {
		all.add(changesTable.name, ID(revision-keptChanges), nil)
	}
}

// dirty is the keys of the rows that the next commit writes.
func (r *Rows[T]) dirty() (keys []Key) {
	for key, held := range r.held {
		if held.dirty {
			keys = append(keys, key)
		}
	}
	return keys
}

func numbersOf(keys []Key) (numbers []int64) {
	for _, key := range keys {
		numbers = append(numbers, key.A)
	}
	return numbers
}

func hoursOf(keys []Key) (hours []status.HourKey) {
	for _, key := range keys {
		hours = append(hours, status.HourKey{Start: key.A, Session: key.B})
	}
	return hours
}

// Revision counts the commits up to when the view began. Its rows are at least that new.
func (v *View) Revision() int64 { return v.progress.Revision }

// RemembersChangesSince reports whether ChangesSince can go back to a revision.
func (v *View) RemembersChangesSince(revision int64) bool {
	// The margin is for the commits that come between this call and that one.
	return revision > 0 && revision <= v.Revision() && v.Revision()-revision < keptChanges/2
}

// ChangesSince names, in order, the rows that were touched after a revision. After revision zero that is all of them.
func (v *View) ChangesSince(revision int64) *status.Changes {
	if revision == 0 {
		return &status.Changes{
			Sessions:   numbersOf(keysOf(v, sessionTable)),
			Operations: numbersOf(keysOf(v, operationTable)),
			Queries:    numbersOf(keysOf(v, queryTable)),
			Hours:      hoursOf(keysOf(v, hourTable)),
			LostHours:  hoursOf(keysOf(v, lostHourTable)),
		}
	}
	all := new(status.Changes)
	for _, commit := range within(v, changesTable, Range{First: ID(revision + 1), Last: ID(v.Revision())}) {
		all.Sessions = append(all.Sessions, commit.Sessions...)
		all.Operations = append(all.Operations, commit.Operations...)
		all.Queries = append(all.Queries, commit.Queries...)
		all.Hours = append(all.Hours, commit.Hours...)
		all.LostHours = append(all.LostHours, commit.LostHours...)
	}
	for _, numbers := range []*[]int64{&all.Sessions, &all.Operations, &all.Queries} {
		slices.Sort(*numbers)
		*numbers = slices.Compact(*numbers)
	}
	for _, hours := range []*[]status.HourKey{&all.Hours, &all.LostHours} {
		slices.SortFunc(*hours, compareHours)
		*hours = slices.Compact(*hours)
	}
	return all
}

func compareHours(a, b status.HourKey) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Session, b.Session))
}

func keysOf[T any](v *View, t table[T]) (keys []Key) {
	v.fail(v.attempt.file.read(t.name, func(b bucket) error {
		return b.each(everything, func(key Key, _ []byte) error {
			keys = append(keys, key)
			return nil
		})
	}))
	return keys
}
