package history

import (
	"fmt"
	"maps"
	"sync"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// catalog saves what the scanners and the file cache know, so that a restart need not read every head again.
// What is in memory is the truth, so a catalog that is behind or cannot be written costs only time.
type catalog struct {
	store *kvstore.Store

	mu      sync.Mutex // guards unsaved
	unsaved catalogChanges
}

type logPath struct{ dir, name string }

// catalogChanges has nil for a row to remove.
type catalogChanges struct {
	logs    map[logPath]*status.LogFile
	entries map[int64]*status.Entry
}

func noCatalogChanges() catalogChanges {
	return catalogChanges{map[logPath]*status.LogFile{}, map[int64]*status.Entry{}}
}

func newCatalog(store *kvstore.Store) *catalog {
	return &catalog{store: store, unsaved: noCatalogChanges()}
}

func (c *catalog) putLog(row *status.LogFile) { c.setLog(logPath{row.Dir, row.Name}, row) }

func (c *catalog) removeLog(row *status.LogFile) { c.setLog(logPath{row.Dir, row.Name}, nil) }

func (c *catalog) setLog(path logPath, row *status.LogFile) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsaved.logs[path] = row
}

// setEntry takes nil to remove one.
func (c *catalog) setEntry(number int64, entry *status.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsaved.entries[number] = entry
}

// save is called by one goroutine at a time.
func (c *catalog) save() error {
	c.mu.Lock()
	taken := c.unsaved
	c.unsaved = noCatalogChanges()
	c.mu.Unlock()

	err := c.store.Save(taken.update())
	if err != nil {
		err = fmt.Errorf("cannot write the catalog: %w", err)
		c.mu.Lock()
		maps.Copy(taken.logs, c.unsaved.logs)
		maps.Copy(taken.entries, c.unsaved.entries)
		c.unsaved = taken
		c.mu.Unlock()
	}
	return err
}

func (c catalogChanges) update() (update kvstore.Update) {
	for path, row := range c.logs {
		if row != nil {
			update.Logs = append(update.Logs, row)
		} else {
			update.RemovedLogs = append(update.RemovedLogs, &status.LogFile{Dir: path.dir, Name: path.name})
		}
	}
	for number, entry := range c.entries {
		if entry != nil {
			update.Entries = append(update.Entries, entry)
		} else {
			update.RemovedEntries = append(update.RemovedEntries, number)
		}
	}
	return update
}
