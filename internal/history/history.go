// Package history keeps the store and the ledger in step with the log directories, and opens applications for readers.
//
// It has four parts, each with a lock of its own:
//
//   - a scanner for each directory finds logs, and reads their heads;
//   - the scheduler knows the state of each attempt, and runs replays;
//   - the file cache holds the store files, and lends them out;
//   - the recorder is the one goroutine that writes to the ledger.
//
// Only the scheduler calls another part while it holds its lock, and then only the file cache or the recorder.
package history

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/redact"
	"historyd/internal/storage"
)

// Options configure a History.
type Options struct {
	Dirs     []storage.Dir
	Store    string
	MaxBytes int64 // of the store's attempt files; zero for no cap
	Memory   int64 // for what readers decode and keep; zero for the default
	Interval time.Duration
	Once     bool // list the directories once, and do not follow them
	// Ledger is nil for a command that reads only the attempts' own files.
	Ledger *ledger.Ledger
	// Keep is for how long after its last event an attempt without a log stays in the ledger; zero for ever.
	Keep   time.Duration
	Masker *redact.Masker
	Logger *slog.Logger
}

// isOwnFile reports a name in a log directory that is historyd's own, since the store or the ledger may lie there.
func (o *Options) isOwnFile(name string) bool {
	base := filepath.Base(name)
	return kvstore.IsStoreFile(base) || o.Ledger != nil && o.Ledger.IsOwnFile(base)
}

// History is safe for concurrent use.
type History struct {
	options Options
	started time.Time
	stop    context.CancelFunc
	running sync.WaitGroup

	catalog   *catalog
	files     *fileCache
	scheduler *scheduler
	scanners  []*scanner
}

// Open loads the catalog and starts watching.
func Open(options Options) (*History, error) {
	store, contents, err := kvstore.Open(options.Store, options.Masker.Fingerprint())
	if err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --store", err)
	}
	store.SetMemory(options.Memory)
	if contents.Discarded != nil {
		options.Logger.Warn("rebuilding the store from the logs", "why", contents.Discarded)
	}
	ctx, stop := context.WithCancel(context.Background())
	h := &History{options: options, started: time.Now(), stop: stop}
	h.catalog = newCatalog(store)
	h.files = newFileCache(store, h.catalog, contents.Entries, &h.options)
	h.scheduler = newScheduler(ctx, h)
	if err := h.scheduler.loadLedger(); err != nil {
		stop()
		store.Close()
		return nil, err
	}
	h.startScanners(ctx, contents)
	if options.Ledger != nil {
		h.running.Go(func() { h.scheduler.recorder.run(ctx) })
		h.running.Go(func() { h.every(ctx, h.tidyLedger) })
		h.running.Go(func() { h.every(ctx, h.heartbeat) })
	}
	h.running.Go(func() { h.every(ctx, h.tidyStore) })
	return h, nil
}

func (h *History) startScanners(ctx context.Context, contents kvstore.Contents) {
	byName := map[string]*scanner{}
	for _, dir := range h.options.Dirs {
		if byName[dir.String()] == nil {
			byName[dir.String()] = newScanner(ctx, dir, h)
			h.scanners = append(h.scanners, byName[dir.String()])
		}
	}
	h.scheduler.expect(h.scanners)
	for _, row := range contents.Logs {
		if s := byName[row.Dir]; s != nil {
			s.restore(row)
		} else {
			h.catalog.removeLog(row)
		}
	}
	h.scheduler.dropFilesWithoutLogs()
	for _, s := range h.scanners {
		if h.options.Once {
			h.running.Go(s.scanOnce)
		} else {
			h.running.Go(s.watch)
		}
	}
}

// Close stops all work, keeping what has been committed. No reader may be open.
func (h *History) Close() {
	h.scheduler.stopStarting()
	h.stop()
	h.running.Wait()
	if err := h.saveCatalog(); err != nil {
		h.options.Logger.Error("the next start will read more", "why", err)
	}
	h.files.close()
}

// Settle waits until every log that has been found is replayed and recorded, or has failed.
func (h *History) Settle(ctx context.Context) error {
	return h.scheduler.await(ctx, h.scheduler.isSettled)
}

// startGrace is how long after the start readers wait for answers to be whole.
// A larger directory is served while it is still being read.
const startGrace = 1500 * time.Millisecond

func (h *History) duringStart(ctx context.Context, done func() bool) {
	deadline := h.started.Add(startGrace)
	if time.Now().After(deadline) {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	_ = h.scheduler.await(ctx, done) // the answer then says what is pending
}

// AwaitFirstListing waits a moment, just after the start, for the ledger to list every log.
func (h *History) AwaitFirstListing(ctx context.Context) { h.duringStart(ctx, h.scheduler.isListed) }

// AwaitFirstReplays waits a moment, just after the start, for the ledger to have every log's work.
func (h *History) AwaitFirstReplays(ctx context.Context) { h.duringStart(ctx, h.scheduler.isSettled) }

// Rescan has every directory scanned without waiting for the interval.
func (h *History) Rescan() {
	for _, s := range h.scanners {
		s.requestScan()
	}
}

// safely turns a panic into an error, so that one log cannot stop the rest.
func safely(work func() error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("internal error: %v", panicked)
		}
	}()
	return work()
}
