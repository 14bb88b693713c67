// Package history keeps the store in step with the log directories: it watches them, lists what it finds,
// schedules replays, and opens applications for readers.
package history

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"historyd/internal/eventlog"
	"historyd/internal/kvstore"
	"historyd/internal/redact"
	"historyd/internal/status"
	"historyd/internal/storage"
)

// Options configure a History.
type Options struct {
	Dirs     []storage.Dir
	Store    string
	MaxBytes int64 // of the store; zero for no cap
	Memory   int64 // for what readers decode and keep; zero for the default
	Interval time.Duration
	Once     bool // list the directories once, and do not follow them
	Masker   *redact.Masker
	Logger   *slog.Logger
}

// History is safe for concurrent use.
type History struct {
	Options
	store   *kvstore.Store
	heads   *keptHeads
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	started time.Time

	tailLane, demandLane chan struct{} // each has a place for every replay that it may run at once
	saving               sync.Mutex
	replayed, skipped    atomic.Int64 // bytes and lines

	mu         sync.Mutex
	dirs       map[string]*directory
	attempts   map[attemptKey]*attempt
	open       map[*attempt]bool // those with a handle
	backlog    backlog
	background int // replays running from the backlog
	busy       int // replays running or waiting in any lane
	storeBytes int64
	lastNumber int64
	epoch      int // counts resets of the catalog
	unsaved    unsaved
	listing    *Listing      // nil when out of date
	changed    chan struct{} // closed and replaced whenever a waiter should look again
}

// directory is one log directory, and what its last scan found.
type directory struct {
	storage.Dir
	logs    map[string]*logFile // by name
	rescan  chan struct{}
	listing bool // a scan is reading the heads of new logs
	scanned bool // one has run to its end
	problem error
	blocked map[string]error // folders that could not be listed, and broken links
	empty   []string         // rolling folders without a part
	// vanished is the logs that were listed and then could not be opened. Each is worth one more listing.
	vanished map[string]bool
	refusals map[string]*refusal // by the log's name
}

// logFile is a file or folder of a directory. Its row and its log are shared, and never changed.
type logFile struct {
	*status.LogFile
	log    *eventlog.Log // nil while only the catalog has told of it
	missed bool          // the last listing lacked it
}

type attemptKey struct{ id, attempt string }

func keyOf(app *status.Application) attemptKey { return attemptKey{app.ID, app.AttemptID} }

// source is one copy of an attempt.
type source struct {
	file *logFile
	*status.Copy
}

func (s source) is(entry *status.Entry) bool {
	return entry != nil && s.file.Dir == entry.Dir && s.file.Name == entry.Name && s.Member == entry.Member
}

// attempt is one application attempt. History.mu guards it.
type attempt struct {
	sources []source      // the fullest first; none once it is removed
	entry   *status.Entry // nil before its first replay; never changed, only replaced
	handle  *handle       // nil unless its store file is open

	busy, queued bool
	waiters      int // readers that wait for its replay
	cancel       context.CancelFunc
	progress     atomic.Int64 // thousandths of the running replay
	behind       time.Time    // since when it has had work waiting
	current      bool         // it has been held against its log since the process started
	failure      *failure
	nextPoll     time.Time
	failed       atomic.Pointer[failedRecords]
}

func (a *attempt) stored() bool { return a.entry != nil && a.entry.Bytes > 0 }

// Open loads the catalog and starts watching.
func Open(options Options) (*History, error) {
	store, contents, err := kvstore.Open(options.Store, options.Masker.Fingerprint())
	if err != nil {
		return nil, err
	}
	store.SetMemory(options.Memory)
	if contents.Discarded != nil {
		options.Logger.Warn("rebuilding the store from the logs", "why", contents.Discarded)
	}
	h := &History{
		Options: options, store: store, started: time.Now(), changed: make(chan struct{}),
		tailLane: make(chan struct{}, 2*runtime.GOMAXPROCS(0)), demandLane: make(chan struct{}, 2*runtime.GOMAXPROCS(0)),
		dirs: map[string]*directory{}, attempts: map[attemptKey]*attempt{}, open: map[*attempt]bool{},
	}
	h.heads, err = loadHeads(options.Store)
	if err != nil {
		options.Logger.Warn("cannot read the owners and ACLs of logs whose first part is gone", "why", err)
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	for _, dir := range options.Dirs {
		h.dirs[dir.String()] = &directory{
			Dir: dir, rescan: make(chan struct{}, 1), listing: true,
			logs: map[string]*logFile{}, vanished: map[string]bool{}, refusals: map[string]*refusal{},
		}
	}
	h.restore(contents)
	for _, dir := range h.dirs {
		if options.Once {
			h.running.Go(func() { h.scanOnce(dir) })
		} else {
			h.running.Go(func() { h.watch(dir) })
		}
	}
	if len(contents.Entries) > 0 {
		h.running.Go(h.warmCatalog)
	}
	return h, nil
}

func (h *History) restore(contents kvstore.Contents) {
	for _, row := range contents.Logs {
		if dir := h.dirs[row.Dir]; dir != nil {
			h.setLog(dir, row.Name, &logFile{LogFile: row})
		} else {
			h.unsaved.log(row, false)
		}
	}
	for _, entry := range contents.Entries {
		h.lastNumber = max(h.lastNumber, entry.Number)
		if a := h.attempts[keyOf(&entry.App)]; a != nil && a.entry == nil {
			a.entry = entry
			h.storeBytes += entry.Bytes
		} else {
			h.store.RemoveAttempt(entry.Number)
			h.unsaved.entry(entry.Number, nil)
		}
	}
}

// Close stops all work, keeping what has been committed. No reader may be open.
func (h *History) Close() {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.running.Wait()
	h.save()
	h.mu.Lock()
	defer h.mu.Unlock()
	for a := range h.open {
		a.handle.Close()
	}
	h.store.Close()
}

// notify wakes the waiters, and puts the listing out of date. h.mu is held.
func (h *History) notify() {
	h.listing = nil
	close(h.changed)
	h.changed = make(chan struct{})
}

// await returns, with h.mu held, once done is true. It is checked with h.mu held.
func (h *History) await(ctx context.Context, done func() bool) error {
	h.mu.Lock()
	for !done() {
		changed := h.changed
		h.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			h.mu.Lock()
			return ctx.Err()
		}
		h.mu.Lock()
	}
	return nil
}

func (h *History) scanned() bool {
	for _, dir := range h.dirs {
		if !dir.scanned {
			return false
		}
	}
	return true
}

// Settle waits until every log that has been found is replayed, or has failed.
func (h *History) Settle(ctx context.Context) error {
	defer h.mu.Unlock()
	return h.await(ctx, h.settled)
}

func (h *History) settled() bool { return h.scanned() && h.busy == 0 && len(h.backlog) == 0 }

// Rescan has every directory scanned without waiting for the interval.
func (h *History) Rescan() {
	for _, dir := range h.dirs {
		dir.requestScan()
	}
}

func (d *directory) requestScan() {
	select {
	case d.rescan <- struct{}{}:
	default:
	}
}
