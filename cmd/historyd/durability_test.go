package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"historyd/internal/server/servertest"
)

func TestKillsWhileRecordingLoseNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	logs := newFleet(t)
	store := t.TempDir()
	args := []string{logs.dir, "--store", store, "--scan-interval", "100ms"}
	for kill := range 12 {
		logs.add(20)
		logs.grow()
		p := start(t, args...)
		// Every other kill waits for replays to begin, so that even a slow machine is killed at work.
		if kill%2 == 1 {
			await(t, p.url+"/api/v1/applications/"+fleetApp(logs.count-1)+"/jobs", `"jobId"`)
		}
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		p.stop(os.Kill)
		if p.errors != nil {
			t.Errorf("run %d logged %q", kill, p.errors)
		}
		forgiveLogs(t, store)
	}
	p := start(t, args...)
	logs.awaitCleanLedger(p)
	logs.finishGrowing()
	logs.awaitCleanLedger(p)
}

// limitFileSize takes a number of bytes, or "unlimited".
func limitFileSize(t *testing.T, p *process, limit string) {
	pid := strconv.Itoa(p.cmd.Process.Pid)
	output, err := exec.Command("prlimit", "--pid", pid, "--fsize="+limit+":").CombinedOutput()
	if err != nil {
		t.Fatalf("prlimit: %v\n%s", err, output)
	}
}

func TestUnwritableLedgerCatchesUp(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("prlimit is not installed")
	}
	logs := newFleet(t)
	p := start(t, logs.dir, "--scan-interval", "100ms")
	// This is enough for each file of the store, but not for the ledger's journal.
	limitFileSize(t, p, "2000000")
	logs.add(80)
	await(t, p.url+"/metrics", "historyd_ledger_unwritable 1")
	await(t, p.url+"/usage", "The ledger cannot be written")
	await(t, p.url+"/readyz", "ready")

	// What has been replayed must reach the ledger, even if its log goes meanwhile.
	logs.add(1)
	last := fleetApp(logs.count - 1)
	wantOwnPages(t, p, last)
	clean := servertest.Start(t, logs.dir, "--scan-interval", "100ms")
	must(t, os.Remove(filepath.Join(logs.dir, last)))
	await(t, p.url+"/metrics", "historyd_applications 80\n")

	limitFileSize(t, p, "unlimited")
	awaitSameAnswers(t, p.url, clean.URL, ledgerRoutes...)
	await(t, p.url+"/metrics", "historyd_ledger_unwritable 0")
	p.stop(syscall.SIGTERM)
	if !p.hasLogged("cannot write the ledger") || p.hasLogged("cannot replay a log") {
		t.Error("the ledger's trouble was not logged as its own")
	}
}
