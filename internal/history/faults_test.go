package history_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/history"
	"historyd/internal/kvstore"
	"historyd/internal/logtest"
	"historyd/internal/redact"
	"historyd/internal/status"
	"historyd/internal/storage"
)

func oneLog(t *testing.T) *rig { return newRig(t, files{"a": logtest.Clean("a")}) }

func TestOtherPatternsRebuildTheStore(t *testing.T) {
	r := oneLog(t).start()
	r.options.Masker = datatest.Must(redact.New(redact.Patterns{Keys: "master"}))
	if r.start().wantReplayed(len(logtest.Clean("a"))); len(r.attemptFiles()) != 1 || !strings.Contains(r.dump("a"), "Key=spark.master\nValue="+redact.Mask) {
		t.Errorf("the old masking is still there; files: %v", r.attemptFiles())
	}
}

func TestDamagedFilesAreRebuilt(t *testing.T) {
	r := oneLog(t).start()
	want := r.dump("a")
	for _, damage := range []func([]byte) []byte{
		func([]byte) []byte { return nil },
		func(data []byte) []byte { return data[:40_000] },
		func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("Operation_"), []byte("Operation!")) },
	} {
		for _, catalog := range []bool{false, true} {
			r.stop()
			path := r.attemptFiles()[0]
			if catalog {
				path = filepath.Join(r.options.Store, "historyd-catalog.db")
			}
			logtest.Write(path, damage(datatest.Must(os.ReadFile(path))))
			r.start()
			if err := r.read("a", func(v *kvstore.View) { logtest.Dump(v) }); err != nil && !errors.Is(err, kvstore.ErrDamaged) {
				t.Fatal(err)
			}
			logtest.Same(t, r.dump("a"), want)
			r.eventually("searchable", func() bool { return r.operations("a") == 3 })
			r.settle()
		}
	}
}

func TestStoreRemovedWhileRunning(t *testing.T) {
	r := oneLog(t).start()
	r.scans()
	datatest.Check(os.RemoveAll(r.options.Store))
	logtest.Write(r.path("b"), logtest.Clean("b"))
	r.awaitJobs("b", 2)
	r.awaitJobs("a", 2)
}

func TestFullDisk(t *testing.T) {
	// The limit on file size would also hit the test's own log, so a child takes it.
	if os.Getenv("HISTORYD_TEST_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestFullDisk$")
		child.Env = append(os.Environ(), "HISTORYD_TEST_CHILD=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	r := newRig(t, files{"a": logtest.Clean("a"), ".b": logtest.Clean("b")}).start()
	var roomy syscall.Rlimit
	datatest.Check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	datatest.Check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 70_000, Max: roomy.Max}))
	r.rename(".b", "b")
	r.eventually("b fails", func() bool { return r.state("b") == history.StateUnreadable })
	if err := r.read("b", nil); !errors.Is(err, history.ErrUnavailable) || !errors.Is(err, syscall.EFBIG) {
		t.Errorf("b: %v", err)
	}
	r.awaitJobs("a", 2)

	datatest.Check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
	r.awaitJobs("b", 2)
	r.settle()
	if r.start().wantReplayed(0); r.operations("b") != 3 || len(r.attemptFiles()) != 2 {
		t.Errorf("%d operations, files %v", r.operations("b"), r.attemptFiles())
	}
}

func TestPanicStopsOnlyItsOwnReplay(t *testing.T) {
	r := newRig(t, files{"a": logtest.Clean("a"), "bad": logtest.Clean("bad")})
	r.onReplay(func(name string) error {
		if name == "bad" {
			panic("boom")
		}
		return nil
	})
	r.start().awaitJobs("a", 2)
	if err := r.read("bad", nil); !errors.Is(err, history.ErrUnavailable) || !strings.Contains(r.item("bad").Problem, "boom") {
		t.Error(err)
	}
	r.dir.onOpen.Store(nil)
	r.awaitJobs("bad", 2)
}

func TestRenamedBetweenListingAndOpening(t *testing.T) {
	for _, when := range []string{"head", "head, in a single pass", "replay"} {
		r := newRig(t, files{"a.inprogress": logtest.Clean("a")})
		once := sync.OnceFunc(func() { r.rename("a.inprogress", "a") })
		rename := func(string) error { once(); return nil }
		if r.options.Once = strings.HasSuffix(when, "pass"); when == "replay" {
			r.onReplay(rename)
		} else {
			r.dir.onOpen.Store(&rename)
		}
		if err := r.start().read("a", func(*kvstore.View) {}); err != nil {
			t.Errorf("before its %s: %v", when, err)
		}
	}
}

func TestListingThatMissesBothNames(t *testing.T) {
	r := newRig(t, files{"a.inprogress": logtest.Clean("a")}).start()
	r.dir.onList.Store(new(func(listing *storage.Listing) error {
		r.dir.onList.Store(nil)
		r.rename("a.inprogress", "a")
		listing.Files = nil
		return nil
	}))
	r.scans()
	r.awaitJobs("a", 2)
	r.wantReplayed(len(logtest.Clean("a")))
}

func TestListedFileThatNeverOpens(t *testing.T) {
	for _, failure := range []error{fs.ErrNotExist, fs.ErrPermission} {
		r := oneLog(t)
		r.dir.onOpen.Store(new(func(string) error { return failure }))
		if r.start().state("a") != history.StateUnreadable {
			t.Errorf("%v: %s", failure, r.logs())
		}
		r.dir.onOpen.Store(nil)
		r.awaitJobs("a", 2)
	}
}

func TestUnreadableDirectoryKeepsItsApplications(t *testing.T) {
	for _, trouble := range []func(*storage.Listing) error{
		func(*storage.Listing) error { return syscall.EIO },
		func(listing *storage.Listing) error {
			*listing = storage.Listing{Unreadable: map[string]error{"team": fs.ErrPermission}}
			return nil
		},
	} {
		r := newRig(t, files{"team/a": logtest.Clean("a")}).start()
		r.dir.onList.Store(&trouble)
		r.scans()
		if r.start().awaitJobs("a", 2); r.Logs()[0].State != history.StateUnreadable {
			t.Errorf("%s", r.logs())
		}
		r.dir.onList.Store(nil)
		r.scans()
		r.wantReplayed(0)
	}
}

func TestUnmountedDirectoryKeepsItsApplications(t *testing.T) {
	r := oneLog(t).notified().start()
	datatest.Check(errors.Join(os.Rename(r.root, r.root+"-away"), os.Mkdir(r.root, 0o755)))
	r.Rescan()
	r.eventually("noticed", func() bool { return r.Stats().UnreadableDirs == 1 })
	r.start().awaitJobs("a", 2)
	datatest.Check(errors.Join(os.Remove(r.root), os.Rename(r.root+"-away", r.root)))
	r.Rescan()
	r.eventually("back", func() bool { return r.Stats().UnreadableDirs == 0 })
	r.awaitJobs("a", 2)
	r.wantReplayed(0)
}

func TestStoreIsPrivateAndRemovesOnlyItsOwn(t *testing.T) {
	r := oneLog(t).start()
	r.stop()
	in := func(name string) string { return filepath.Join(r.options.Store, name) }
	for path, want := range map[string]fs.FileMode{in(""): 0o700, in("historyd-catalog.db"): 0o600, r.attemptFiles()[0]: 0o600} {
		if got := datatest.Must(os.Stat(path)).Mode().Perm(); got != want {
			t.Errorf("%s has mode %v", path, got)
		}
	}
	kept := map[string]bool{"notes.txt": true, "other.db": true, "historyd-1.db": true, "historyd-1700000000000000000.db": false}
	for name := range kept {
		logtest.Write(in(name), nil)
	}
	r.start()
	for name, want := range kept {
		if _, err := os.Stat(in(name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDownloadIsMaskedAndReplaysAlike(t *testing.T) {
	const id = "app-20270102133736-0000"
	text := logtest.Plain(&logtest.Find(datatest.Path("logs/eventlog_v2_" + id))[0])
	r := newRig(t, files{"log": append(text, "garbage\n"...)}).start()
	var archive bytes.Buffer
	datatest.Check(r.Download(ctx, &archive, []*status.Application{r.item(id).Application}))
	member := datatest.Must(zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))).File[0]
	masked := logtest.Plain(logtest.Log(t, files{member.Name: datatest.Must(io.ReadAll(datatest.Must(member.Open())))}))
	if secret := []byte("FAKE-SECRET"); !bytes.Contains(text, secret) || bytes.Contains(masked, secret) {
		t.Error("the log should have a secret, and its download none")
	}
	again := newRig(t, files{"download.zip": archive.Bytes()}).start().item(id).Application
	if again.Counts != r.item(id).Counts || again.Losses.Any() {
		t.Errorf("%+v, %+v", again.Counts, again.Losses)
	}
}
