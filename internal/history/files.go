package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

var errNotStored = errors.New("not in the store")

// fileCache holds a store file for some of the attempts, and keeps those open that were used last.
type fileCache struct {
	store   *kvstore.Store
	catalog *catalog
	options *Options

	mu         sync.Mutex // guards what follows, and every storedFile
	byKey      map[ledger.Key]*storedFile
	open       map[*storedFile]bool
	bytes      int64
	lastNumber int64
}

// storedFile is one attempt's file.
type storedFile struct {
	entry   *status.Entry    // never changed, only replaced
	attempt *kvstore.Attempt // nil while it is closed
	loans   int
	removed bool // it is closed when its last loan ends
	wasRead bool
	used    time.Time
}

// loan is an open file, which stays open until it is given back.
type loan struct {
	*kvstore.Attempt
	entry *status.Entry // as it was when the loan began
	file  *storedFile
}

func entryKey(entry *status.Entry) ledger.Key {
	return ledger.Key{ID: entry.AppID, AttemptID: entry.AttemptID}
}

func newFileCache(store *kvstore.Store, catalog *catalog, entries []*status.Entry, options *Options) *fileCache {
	c := &fileCache{
		store:   store,
		catalog: catalog,
		options: options,
		byKey:   map[ledger.Key]*storedFile{},
		open:    map[*storedFile]bool{},
	}
	for _, entry := range entries {
		c.lastNumber = max(c.lastNumber, entry.Number)
		c.removeFile(c.byKey[entryKey(entry)])
		c.byKey[entryKey(entry)] = &storedFile{entry: entry}
		c.bytes += entry.Bytes
	}
	return c
}

// entryOf is nil for an attempt without a file.
func (c *fileCache) entryOf(key ledger.Key) *status.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if file := c.byKey[key]; file != nil {
		return file.entry
	}
	return nil
}

// summaryOf is the application as its file has it. It is nil unless that is open.
func (c *fileCache) summaryOf(key ledger.Key) *status.Application {
	c.mu.Lock()
	defer c.mu.Unlock()
	if file := c.byKey[key]; file != nil && file.attempt != nil {
		return &file.attempt.Progress().App
	}
	return nil
}

// borrow opens an attempt's file. One that proves damaged is removed, and so is not stored.
func (c *fileCache) borrow(key ledger.Key) (*loan, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file := c.byKey[key]
	if file == nil {
		return nil, errNotStored
	}
	if file.attempt == nil {
		err := c.openFile(file)
		if errors.Is(err, kvstore.ErrDamaged) {
			c.removeDamaged(file, err)
			return nil, errNotStored
		}
		if err != nil {
			return nil, fmt.Errorf("store: %w", err)
		}
	}
	file.loans++
	file.used = time.Now()
	return &loan{file.attempt, file.entry, file}, nil
}

func (c *fileCache) openFile(file *storedFile) error {
	attempt, err := c.store.OpenAttempt(file.entry.Number)
	if err != nil {
		return err
	}
	if attempt.Progress().Revision < file.entry.Revision {
		attempt.Close()
		return fmt.Errorf("%w: its last commit is lost", kvstore.ErrDamaged)
	}
	file.attempt = attempt
	c.open[file] = true
	return nil
}

// giveBack ends a loan. If using the file showed it to be damaged, it is removed.
func (c *fileCache) giveBack(lent *loan, outcome error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file := lent.file
	if errors.Is(outcome, kvstore.ErrDamaged) && !file.removed {
		c.removeDamaged(file, outcome)
	}
	file.loans--
	if file.loans == 0 && file.removed {
		c.closeFile(file)
	}
	if len(c.open) > maxIdleFiles {
		c.closeIdleFiles()
	}
}

// create makes an empty file, which is thrown away when it is given back unless it was installed.
func (c *fileCache) create() (*loan, error) {
	c.mu.Lock()
	c.lastNumber = max(c.lastNumber+1, time.Now().UnixNano())
	entry := &status.Entry{Number: c.lastNumber}
	c.mu.Unlock()
	attempt, err := c.store.CreateAttempt(entry.Number)
	if err != nil {
		c.store.RemoveAttempt(entry.Number)
		return nil, fmt.Errorf("store: %w", err)
	}
	return &loan{attempt, entry, &storedFile{entry: entry, attempt: attempt, loans: 1, removed: true}}, nil
}

// install makes a created file the attempt's, in place of any other.
func (c *fileCache) install(lent *loan, entry status.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file := lent.file
	if old := c.byKey[entryKey(&entry)]; old != nil {
		entry.LastUsed = max(entry.LastUsed, old.entry.LastUsed)
		c.removeFile(old)
	}
	file.removed = false
	file.used = time.Now()
	c.byKey[entryKey(&entry)] = file
	c.open[file] = true
	c.setEntry(file, entry)
}

// update notes that a file has been brought up to its log.
func (c *fileCache) update(lent *loan, entry status.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if file := lent.file; !file.removed {
		entry.LastUsed = max(entry.LastUsed, file.entry.LastUsed)
		c.setEntry(file, entry)
	}
}

// noteRead moves a file to the end of the queue for eviction.
func (c *fileCache) noteRead(lent *loan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if file := lent.file; !file.removed {
		entry := *file.entry
		entry.LastUsed = max(entry.LastUsed, time.Now().UnixMilli())
		file.wasRead = true
		c.setEntry(file, entry)
	}
}

func (c *fileCache) setEntry(file *storedFile, entry status.Entry) {
	c.bytes += entry.Bytes - file.entry.Bytes
	file.entry = &entry
	c.catalog.setEntry(entry.Number, file.entry)
}

// remove drops an attempt's file, if it has one. Whoever has it on loan can read on.
func (c *fileCache) remove(key ledger.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeFile(c.byKey[key])
}

func (c *fileCache) removeDamaged(file *storedFile, why error) {
	c.options.Logger.Warn("rebuilding an application from its log", "app", file.entry.AppID, "why", why)
	c.removeFile(file)
}

func (c *fileCache) removeFile(file *storedFile) {
	if file == nil {
		return
	}
	delete(c.byKey, entryKey(file.entry))
	c.bytes -= file.entry.Bytes
	c.catalog.setEntry(file.entry.Number, nil)
	c.store.RemoveAttempt(file.entry.Number)
	file.removed = true
	if file.loans == 0 {
		c.closeFile(file)
	}
}

func (c *fileCache) closeFile(file *storedFile) {
	if file.attempt != nil {
		file.attempt.Close()
	}
	file.attempt = nil
	delete(c.open, file)
}

func (c *fileCache) keys() (keys []ledger.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.byKey))
}

func (c *fileCache) size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

func (c *fileCache) catalogAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, file := range c.byKey {
		c.catalog.setEntry(file.entry.Number, file.entry)
	}
}

func (c *fileCache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for file := range c.open {
		c.closeFile(file)
	}
	c.store.Close()
}
