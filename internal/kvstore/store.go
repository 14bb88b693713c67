package kvstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"historyd/internal/status"
)

const catalogName = "historyd-catalog.db"

var attemptName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^historyd-(\d{16,19})\.db$`) })

// IsStoreFile reports whether a file name is one that a Store makes. It removes no others.
func IsStoreFile(name string) bool {
	return name == catalogName || filepath.Ext(name) == ".db" && attemptName().MatchString(name)
}

// The catalog's tables.
var (
	logTable   = newTable[status.LogFile]("logs")  // hash of name and directory
	entryTable = newTable[status.Entry]("entries") // number
)

// Store is a folder of attempt files with their catalog. It is safe for concurrent use.
type Store struct {
	dir, salt string
	budget    budget

	mu      sync.RWMutex // held for writing only to replace the catalog
	catalog *file
}

// Contents is what the catalog held when it was opened.
type Contents struct {
	Logs    []*status.LogFile
	Entries []*status.Entry
	// Discarded is why an old catalog was thrown away, if it was.
	Discarded error
}

// Open opens or makes a store, and locks it. Whatever was stored under another stamp is discarded.
func Open(dir, stamp string) (*Store, Contents, error) {
	s := &Store{dir: dir, salt: fmt.Sprint(FormatVersion, " ", stamp)}
	var contents Contents
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		contents, err = s.load()
	}
	if errors.Is(err, ErrDamaged) {
		contents, err = Contents{Discarded: err}, s.ResetCatalog()
	}
	if err != nil {
		s.Close()
		return nil, contents, fmt.Errorf("store %s: %w", dir, err)
	}
	s.removeStrays(contents.Entries)
	return s, contents, nil
}

func (s *Store) load() (contents Contents, err error) {
	if s.catalog, err = openFile(filepath.Join(s.dir, catalogName), s.salt, true); err != nil {
		return contents, err
	}
	logs, err := logTable.scan(s.catalog, everything)
	if err != nil {
		return contents, err
	}
	entries, err := entryTable.scan(s.catalog, everything)
	return Contents{Logs: logs.rows, Entries: entries.rows}, err
}

// ResetCatalog replaces a damaged catalog with an empty one.
func (s *Store) ResetCatalog() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := filepath.Join(s.dir, catalogName)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fresh, err := openFile(path, s.salt, true)
	if err != nil {
		return err
	}
	if s.catalog != nil {
		s.catalog.close()
	}
	s.catalog = fresh
	return nil
}

// removeStrays removes the attempt files that a crash left unfinished.
func (s *Store) removeStrays(entries []*status.Entry) {
	wanted := make(map[string]bool, len(entries))
	for _, entry := range entries {
		wanted[fileName(entry.Number)] = true
	}
	files, _ := os.ReadDir(s.dir)
	for _, f := range files {
		if name := f.Name(); !wanted[name] && name != catalogName && IsStoreFile(name) {
			_ = os.Remove(filepath.Join(s.dir, name))
		}
	}
}

// Close releases the store.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.catalog != nil {
		s.catalog.close()
	}
}

func fileName(number int64) string { return "historyd-" + strconv.FormatInt(number, 10) + ".db" }

// CreateAttempt makes an empty attempt file. Its number is a time in nanoseconds that no other has.
func (s *Store) CreateAttempt(number int64) (*Attempt, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil { // caches get cleaned out
		return nil, err
	}
	return s.attempt(number, true)
}

// OpenAttempt opens an attempt file. One that is gone counts as damaged.
func (s *Store) OpenAttempt(number int64) (*Attempt, error) { return s.attempt(number, false) }

func (s *Store) attempt(number int64, create bool) (*Attempt, error) {
	return openAttempt(filepath.Join(s.dir, fileName(number)), s.salt+fileName(number), create, &s.budget)
}

// RemoveAttempt unlinks an attempt file. Whoever has it open can read on.
func (s *Store) RemoveAttempt(number int64) {
	_ = os.Remove(filepath.Join(s.dir, fileName(number))) // the next start removes what is left
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Update is a set of changes to the catalog.
type Update struct {
	Logs, RemovedLogs []*status.LogFile
	Entries           []*status.Entry
	RemovedEntries    []int64
}

// Save applies an update, all or nothing.
func (s *Store) Save(update Update) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	all := changes{}
	for _, log := range update.RemovedLogs {
		all.add(logTable.name, Named(log.Name, log.Dir), nil)
	}
	for _, log := range update.Logs {
		all.add(logTable.name, Named(log.Name, log.Dir), logTable.encode(log))
	}
	for _, entry := range update.Entries {
		all.add(entryTable.name, ID(entry.Number), entryTable.encode(entry))
	}
	for _, number := range update.RemovedEntries {
		all.add(entryTable.name, ID(number), nil)
	}
	if len(all) == 0 {
		return nil
	}
	return s.catalog.commit(all)
}
