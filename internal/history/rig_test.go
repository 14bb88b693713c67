package history_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"historyd/internal/access"
	"historyd/internal/answer"
	"historyd/internal/datatest"
	"historyd/internal/history"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/logtest"
	"historyd/internal/storage"
)

type files = map[string][]byte

var ctx = context.Background()

// halves cuts a log where it has started and has no job yet.
func halves(id string) (head, rest []byte) {
	text := logtest.Clean(id)
	at := strings.Index(string(text), `{"Event":"SparkListenerJobStart"`)
	return text[:at:at], text[at:]
}

// remote is a local directory that gives no notifications, and that a test can interfere with.
type remote struct {
	storage.Dir
	stale        bool
	lists, opens atomic.Int64
	onList       atomic.Pointer[func(*storage.Listing) error]
	onOpen       atomic.Pointer[func(name string) error]
}

func (d *remote) StaleSizes() bool { return d.stale }

func (d *remote) List(ctx context.Context, folder string) (storage.Listing, error) {
	defer d.lists.Add(1)
	listing, err := d.Dir.List(ctx, folder)
	if hook := d.onList.Load(); hook != nil {
		err = (*hook)(&listing)
	}
	return listing, err
}

func (d *remote) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	d.opens.Add(1)
	if hook := d.onOpen.Load(); hook != nil {
		if err := (*hook)(name); err != nil {
			return nil, err
		}
	}
	return d.Dir.Open(ctx, name, offset)
}

// rig is a History over one directory, which it scans often.
type rig struct {
	*history.History
	t       *testing.T
	root    string
	dir     *remote
	options history.Options
	address string // of the ledger
}

func newRig(t *testing.T, logs files) *rig {
	r := &rig{t: t, root: logtest.Dir(t, logs)}
	r.dir = &remote{Dir: datatest.Must(storage.NewLocal(r.root))}
	r.options = history.Options{
		Dirs: []storage.Dir{r.dir}, Store: filepath.Join(t.TempDir(), "store"), Interval: 20 * time.Millisecond,
		Masker: logtest.Masker, Logger: slog.New(slog.DiscardHandler),
	}
	r.address = filepath.Join(t.TempDir(), "ledger.db")
	t.Cleanup(r.stop)
	return r
}

// notified leaves the directory to fsnotify alone.
func (r *rig) notified() *rig {
	r.options.Dirs, r.options.Interval = []storage.Dir{r.dir.Dir}, time.Hour
	return r
}

func (r *rig) open() {
	r.stop()
	wanted := ledger.Options{Address: r.address, Masker: r.options.Masker, Logger: r.options.Logger}
	r.options.Ledger = datatest.Must(ledger.Open(ctx, wanted))
	r.History = datatest.Must(history.Open(r.options))
}

// start starts or restarts, and waits for the replays.
func (r *rig) start() *rig {
	r.open()
	r.settle()
	return r
}

func (r *rig) stop() {
	if r.History != nil {
		r.Close()
		r.options.Ledger.Close()
		r.History = nil
	}
}

const patience = time.Minute

func (r *rig) settle() {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	datatest.Check(r.Settle(ctx))
}

func (r *rig) eventually(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(3 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("never: %s\n%s", what, r.logs())
		}
	}
}

// scans waits until the directory has been scanned a few more times.
func (r *rig) scans() {
	from := r.dir.lists.Load()
	r.eventually("scans", func() bool { return r.dir.lists.Load() > from+3 })
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) rename(from, to string) { datatest.Check(os.Rename(r.path(from), r.path(to))) }

func (r *rig) answers() *answer.Answers {
	return answer.Sources{History: r.History, Ledger: r.options.Ledger}.For(ctx, access.Everything, 0)
}

// item is nil unless the application has a log.
func (r *rig) item(id string) *insight.App {
	if attempts := r.answers().Attempts(id); len(attempts) > 0 && !attempts[0].Gone {
		return attempts[0]
	}
	return nil
}

func (r *rig) read(id string, use func(*kvstore.View)) error {
	item := r.item(id)
	if item == nil {
		return errors.New("not listed")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return r.Read(ctx, ledger.KeyOf(item.Application), func(attempt *kvstore.Attempt) error {
		v := logtest.View(attempt)
		use(v)
		return v.Err()
	})
}

func (r *rig) dump(id string) (text string) {
	r.t.Helper()
	if err := r.read(id, func(v *kvstore.View) { text = logtest.Dump(v) }); err != nil {
		r.t.Fatal(err)
	}
	return text
}

// awaitJobs waits for an application to be served with so many jobs.
func (r *rig) awaitJobs(id string, want int) {
	r.t.Helper()
	r.eventually(id+" has its jobs", func() bool {
		jobs := 0
		return r.read(id, func(v *kvstore.View) { jobs = len(v.Jobs()) }) == nil && jobs == want
	})
}

// operations counts an application's operations in the ledger.
func (r *rig) operations(id string) int {
	answers := r.answers()
	work := answers.WorkOf(answers.Attempts(id)[0], nil)
	count, _ := work.Records(ledger.RecordFilter{OnlyOperations: true}).Count()
	if answers.Err() != nil {
		return -1
	}
	return count
}

func (r *rig) state(name string) history.LogState {
	reports := r.Logs()
	if at := slices.IndexFunc(reports, func(report *history.LogReport) bool { return report.Name == name }); at >= 0 {
		return reports[at].State
	}
	return ""
}

func (r *rig) attemptFiles() []string {
	return datatest.Must(filepath.Glob(filepath.Join(r.options.Store, "historyd-[0-9]*.db")))
}

func (r *rig) wantReplayed(bytes int) {
	r.t.Helper()
	if got := r.Stats().ReplayedBytes; got != int64(bytes) {
		r.t.Errorf("replayed %d bytes, want %d", got, bytes)
	}
}

// logs is the Logs page, for the message of a failed test.
func (r *rig) logs() (text string) {
	for _, report := range r.Logs() {
		text += fmt.Sprintf("%+v\n", *report)
	}
	return text
}
