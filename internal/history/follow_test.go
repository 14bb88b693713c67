package history_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"historyd/internal/datatest"
	"historyd/internal/history"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/logtest"
	"historyd/internal/storage"
)

func TestFollowsALogThroughItsLife(t *testing.T) {
	for name, r := range map[string]*rig{"by scans": newRig(t, nil), "by notifications": newRig(t, nil).notified()} {
		t.Log(name)
		r.start()
		head, rest := halves("a")
		logtest.Write(r.path("a.inprogress"), head)
		r.awaitJobs("a", 0)
		logtest.Append(r.path("a.inprogress"), rest)
		r.awaitJobs("a", 2)
		r.rename("a.inprogress", "a")
		r.eventually("finished", func() bool {
			logs := r.Logs()
			return len(logs) == 1 && !logs[0].InProgress
		})
		r.settle()
		r.wantReplayed(len(head) + len(rest))

		logtest.Write(r.path(".new"), head)
		r.rename(".new", "a")
		r.awaitJobs("a", 0)

		head, rest = halves("b")
		logtest.Write(r.path("team/eventlog_v2_b/events_1_b.zstd"), logtest.Pack("zstd", head, 9000))
		r.awaitJobs("b", 0)
		logtest.Write(r.path("team/eventlog_v2_b/events_2_b.zstd"), logtest.Pack("zstd", rest, 9000))
		r.awaitJobs("b", 2)

		datatest.Check(errors.Join(os.Remove(r.path("a")), os.RemoveAll(r.path("team"))))
		r.eventually("gone", func() bool { return len(r.AllAttempts()) == 0 && len(r.attemptFiles()) == 0 })
		if err := r.Read(ctx, ledger.Key{ID: "a"}, nil); !errors.Is(err, history.ErrGone) {
			t.Error(err)
		}
	}
}

func TestRestartReplaysOnlyWhatChanged(t *testing.T) {
	head, rest := halves("grows")
	r := newRig(t, files{"same": logtest.Clean("same"), "grows.inprogress": head, "goes": logtest.Clean("goes")}).start()
	r.stop()
	opens := r.dir.opens.Load()
	if r.start().wantReplayed(0); r.dir.opens.Load() != opens || r.operations("same") != 3 {
		t.Errorf("%d opens, %d operations", r.dir.opens.Load()-opens, r.operations("same"))
	}
	r.stop()
	logtest.Append(r.path("grows.inprogress"), rest)
	datatest.Check(os.Remove(r.path("goes")))
	if r.start().wantReplayed(len(rest)); r.item("goes") != nil || len(r.attemptFiles()) != 2 || r.operations("grows") != 3 {
		t.Errorf("%s", r.logs())
	}
	logtest.Same(t, r.dump("grows"), newRig(t, files{"grows": logtest.Clean("grows")}).start().dump("grows"))
}

func TestFullerCopyWins(t *testing.T) {
	head, _ := halves("a")
	r := newRig(t, files{"short": head, "whole.zstd": logtest.Pack("zstd", logtest.Clean("a"), 30_000)}).start()
	if r.awaitJobs("a", 2); len(r.Attempts("a")) != 1 || r.state("short") != history.StateDuplicate {
		t.Errorf("%s", r.logs())
	}
	datatest.Check(os.Remove(r.path("whole.zstd")))
	r.awaitJobs("a", 0)
}

// aged makes logs of which the first is the oldest.
func aged(t *testing.T, count int, suffix string) (r *rig, ids []string) {
	r = newRig(t, nil)
	for i := range count {
		id, modified := fmt.Sprintf("app%03d", i), time.Now().Add(time.Duration(i-count)*time.Hour)
		text := logtest.Clean(id)
		logtest.Write(r.path(id+suffix), text[:bytes.LastIndex(text, []byte(`{"Event"`))])
		datatest.Check(os.Chtimes(r.path(id+suffix), modified, modified))
		ids = append(ids, id)
	}
	return r, ids
}

func TestEvictedStaysListedAndSearchable(t *testing.T) {
	r, ids := aged(t, 5, "")
	r.options.MaxBytes = 1
	r.start()
	before := r.Stats().ReplayedBytes
	r.scans()
	if r.wantReplayed(int(before)); len(r.attemptFiles()) != 1 {
		t.Errorf("files: %v", r.attemptFiles())
	}
	r.start()
	for _, id := range ids {
		if item := r.item(id); !item.Replayed || item.Counts.Jobs != 2 || r.operations(id) != 3 {
			t.Errorf("%s: %+v", id, item)
		}
	}
	r.wantReplayed(0)
	if !strings.Contains(r.dump(ids[0]), "User=alice") {
		t.Error("an evicted application came back without its work")
	}
	r.wantReplayed(int(before) / len(ids))
}

// onReplay runs a hook whenever a log is opened after it has been listed.
func (r *rig) onReplay(hook func(name string) error) {
	var seen sync.Map
	r.dir.onOpen.Store(new(func(name string) error {
		if _, again := seen.LoadOrStore(name, true); again {
			return hook(name)
		}
		return nil
	}))
}

func TestOpenedApplicationJumpsTheQueue(t *testing.T) {
	r, ids := aged(t, 6, "")
	stuck := make(chan struct{})
	defer close(stuck)
	r.onReplay(func(name string) error {
		if name != ids[0] {
			<-stuck
		}
		return nil
	})
	r.open()
	r.eventually("listed", func() bool { return r.Ready() })
	if r.awaitJobs(ids[0], 2); r.item(ids[1]).Replayed {
		t.Error("the queue was not held up")
	}
}

func TestPollsWhereSizesAreStale(t *testing.T) {
	head, rest := halves("a")
	// Polls thin out with the age of the last event, so its date must not lie in the past.
	r := newRig(t, files{"a.inprogress": bytes.ReplaceAll(head, []byte(":179"), []byte(":979"))})
	frozen := datatest.Must(r.dir.List(ctx, "")).Files
	r.dir.stale = true
	r.dir.onList.Store(new(func(listing *storage.Listing) error {
		listing.Files = slices.Clone(frozen)
		return nil
	}))
	r.start().awaitJobs("a", 0)
	logtest.Append(r.path("a.inprogress"), rest)
	r.awaitJobs("a", 2)
}

func TestAbandonedLogsCostNothing(t *testing.T) {
	r, ids := aged(t, 50, ".inprogress")
	r.start()
	opens := r.dir.opens.Load()
	if r.scans(); r.dir.opens.Load() != opens {
		t.Error("an idle scan opened a log")
	}
	var logs, stored int
	for _, link := range datatest.Must(filepath.Glob("/proc/self/fd/*")) {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, r.root) {
			logs++
		} else if strings.HasPrefix(target, r.options.Store) {
			stored++
		}
	}
	if logs > 0 || stored > 33 {
		t.Errorf("%d logs and %d store files are open", logs, stored)
	}
	for _, id := range slices.Concat(ids, ids) { // each has its file closed and opened again
		datatest.Check(r.read(id, func(*kvstore.View) {}))
	}
}

func TestReadersDuringReplays(t *testing.T) {
	head, rest := halves("a")
	r := newRig(t, files{"a.inprogress": head}).start()
	var readers sync.WaitGroup
	var done atomic.Bool
	defer readers.Wait()
	defer done.Store(true)
	for range 50 {
		readers.Go(func() {
			for ; !done.Load(); time.Sleep(20 * time.Millisecond) {
				if err := r.read("a", func(v *kvstore.View) { logtest.Dump(v) }); err != nil || r.operations("a") < 0 {
					t.Errorf("a reader failed: %v", err)
					return
				}
			}
		})
	}
	for piece := range slices.Chunk(rest, len(rest)/5) {
		logtest.Append(r.path("a.inprogress"), piece)
		r.scans()
	}
	r.awaitJobs("a", 2)
	logtest.Write(r.path(".new"), head)
	r.rename(".new", "a.inprogress")
	r.awaitJobs("a", 0)
}
