package history_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"historyd/internal/datatest"
	"historyd/internal/logtest"
)

func TestTouchIsNoChangeButAnEditIs(t *testing.T) {
	text := logtest.Clean("a")
	r := oneLog(t).notified().start()
	touch := func(days int) {
		later := time.Now().AddDate(0, 0, days)
		datatest.Check(os.Chtimes(r.path("a"), later, later))
	}
	touch(1)
	r.eventually("noticed", func() bool { return r.Logs()[0].Modified > time.Now().UnixMilli() })
	r.settle()
	r.wantReplayed(len(text))
	r.stop()
	touch(2)
	r.start().wantReplayed(0)

	logtest.Write(r.path("a"), bytes.ReplaceAll(text, []byte("sales.ordrs"), []byte("sales.xxxxx")))
	r.eventually("edited", func() bool { return bytes.Contains([]byte(r.dump("a")), []byte("sales.xxxxx")) })
}

func TestGrowingLogsOverTheCapAreOnlyAppendedTo(t *testing.T) {
	logs, rests, total := files{}, files{}, 0
	for _, id := range []string{"a", "b", "c"} {
		head, rest := halves(id)
		logs[id+".inprogress"], rests[id] = head, rest[:bytes.LastIndex(rest, []byte(`{"Event"`))]
		total += len(head) + len(rests[id])
	}
	r := newRig(t, logs)
	r.options.MaxBytes = 1
	r.start()
	for id, rest := range rests {
		logtest.Append(r.path(id+".inprogress"), rest)
		r.eventually("recorded", func() bool { return r.operations(id) == 3 })
		r.catchUp()
	}
	r.wantReplayed(total)
}

func TestSmallFilesAreLeftUnmadeUntilTheyAreRead(t *testing.T) {
	const count = 260
	logs := files{}
	for n := range count {
		head, _ := halves(fmt.Sprint("app", n))
		logs[fmt.Sprint("app", n)] = head
	}
	r := newRig(t, logs).start()
	if stored := len(r.attemptFiles()); stored > 200 {
		t.Errorf("%d files", stored)
	}
	r.start().wantReplayed(0)
	for id := range logs {
		if !r.item(id).Replayed {
			t.Fatalf("the ledger lacks %s", id)
		}
		r.awaitJobs(id, 0)
	}
	if stored := len(r.attemptFiles()); stored != count {
		t.Errorf("%d files once all were read", stored)
	}
}

func TestLogThatIsCopiedBackTakesNothingAway(t *testing.T) {
	head, rest := halves("a")
	r := oneLog(t).start()
	r.remove("a")
	r.catchUp()
	logtest.Write(r.path("a"), head)
	r.awaitJobs("a", 0)
	r.catchUp()
	if got := r.operations("a"); got != 3 {
		t.Errorf("%d operations while it is short", got)
	}
	logtest.Append(r.path("a"), rest)
	r.awaitJobs("a", 2)
	r.catchUp()
	if got := r.operations("a"); got != 3 {
		t.Errorf("%d operations once it is whole", got)
	}
}
