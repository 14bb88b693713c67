package history_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"historyd/internal/history"
	"historyd/internal/logtest"
)

// rescan has the directory scanned a few times, however long the interval is.
func (r *rig) rescan() {
	from := r.dir.lists.Load()
	r.eventually("scans", func() bool {
		r.Rescan()
		return r.dir.lists.Load() > from+3
	})
}

func TestRefusedLogsAreNotAskedForAtEachScan(t *testing.T) {
	r := newRig(t, files{"a": logtest.Clean("a"), "b": logtest.Clean("b")})
	var log strings.Builder
	r.options.Interval, r.options.Logger = time.Hour, slog.New(slog.NewTextHandler(&log, nil))
	r.dir.onOpen.Store(new(func(string) error { return errors.New("no kms:Decrypt") }))
	r.start().rescan()
	if opens, refused := r.dir.opens.Load(), r.Stats().RefusedLogs; opens != 2 || refused != 2 {
		t.Errorf("%d opens, %d refused", opens, refused)
	}

	// A new version is worth a try at once, and a log that has gone is no longer counted.
	r.dir.onOpen.Store(nil)
	logtest.Append(r.path("a"), []byte("\n"))
	r.remove("b")
	r.rescan()
	r.awaitJobs("a", 2)
	if refused := r.Stats().RefusedLogs; refused != 0 {
		t.Errorf("%d refused", refused)
	}
	r.stop()
	if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, `logs=2 first=a why="no kms`) {
		t.Errorf("logged %q", text)
	}
}

func TestArchivedLogWaitsForItsRestore(t *testing.T) {
	r := oneLog(t)
	r.options.Interval = time.Hour
	r.archive("a")
	r.start().rescan()
	report := r.Logs()[0]
	if report.State != history.StateUnreadable || !strings.Contains(report.Problem, "restored (GLACIER)") {
		t.Errorf("%+v", report)
	}
	r.dir.onOpen.Store(nil)
	r.dir.onList.Store(nil)
	r.rescan()
	r.awaitJobs("a", 2)
}

func TestStoredLogOutlivesItsArchiving(t *testing.T) {
	r := oneLog(t).start()
	r.archive("a")
	r.start().awaitJobs("a", 2)
	if r.state("a") != history.StateRead {
		t.Errorf("%s", r.logs())
	}
}

func TestRefusedGrowthIsReported(t *testing.T) {
	head, rest := halves("a")
	r := newRig(t, files{"a.inprogress": head}).start()
	r.dir.onOpen.Store(new(func(string) error { return errors.New("refused") }))
	logtest.Append(r.path("a.inprogress"), rest)
	r.eventually("reported", func() bool { return r.state("a") == history.StateUnreadable })
	r.awaitJobs("a", 0)
	r.dir.onOpen.Store(nil)
	r.awaitJobs("a", 2)
}
