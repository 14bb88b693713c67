package ledger

import (
	"maps"
	"slices"

	"historyd/internal/usage"
)

// batch is one write transaction. It gathers the changes to rows that many others feed, and writes each once.
type batch struct {
	*transaction

	audiences map[string]int64 // by digest
	sessions  map[sessionKey]*sessionChange
	usage     map[usageKey]*usage.Rollup // what each hour gains, or loses
	failures  map[failureKey]bool        // the minutes in which a failure came or went
	texts     map[string]*textChanges    // by table
}

// textChanges are held back, because SQLite's text index is quick only while ids ascend.
type textChanges struct {
	removed []int64
	added   map[int64]document
}

func newBatch(tx *transaction) *batch {
	b := &batch{
		transaction: tx,
		audiences:   map[string]int64{},
		sessions:    map[sessionKey]*sessionChange{},
		usage:       map[usageKey]*usage.Rollup{},
		failures:    map[failureKey]bool{},
		texts:       map[string]*textChanges{},
	}
	for _, table := range indexedTables {
		b.texts[table] = &textChanges{added: map[int64]document{}}
	}
	return b
}

func (b *batch) addText(table string, id int64, text document) { b.texts[table].added[id] = text }

func (b *batch) removeText(table string, id int64) {
	changes := b.texts[table]
	if _, unwritten := changes.added[id]; unwritten {
		delete(changes.added, id)
	} else {
		changes.removed = append(changes.removed, id)
	}
}

func (b *batch) flush() {
	b.flushSessions()
	b.flushUsage()
	b.flushFailures()
	for table, changes := range b.texts {
		index := textIndexOf(table)
		slices.Sort(changes.removed)
		for _, id := range changes.removed {
			b.exec(sqlOf("DELETE FROM "+index+" WHERE rowid = ?", id))
		}
		for _, id := range slices.Sorted(maps.Keys(changes.added)) {
			b.exec(b.engine.indexText(index, id, changes.added[id]))
		}
	}
}
