package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"historyd/internal/logtest"
	"historyd/internal/server/servertest"
)

func (a account) forget(id string, flags ...string) {
	a.t.Helper()
	status, stdout, stderr := finish(a.t, a.command(append([]string{"forget", id}, flags...)...))
	if status != 0 || !strings.HasPrefix(stdout, "Removed "+id) || stderr != "" {
		a.t.Fatalf("forget: status %d, %q, %q", status, stdout, stderr)
	}
}

func TestForgetFindsTheDefaultLedger(t *testing.T) {
	user := newAccount(t)
	first := user.recordAndDelete("first")
	second := user.recordAndDelete("second")
	user.forget("first")
	user.wantKept([]string{first})
	logtest.Write(filepath.Join(second, "first"), logtest.Clean("first"))
	user.wantKept([]string{first, second}, "second")
}

func TestForgetHoldsWhenLedgersAreJoined(t *testing.T) {
	user := newAccount(t)
	first := user.recordAndDelete("twice")
	user.forget("twice")
	second := user.recordAndDelete("twice")
	user.wantKept([]string{first, second})
}

func TestForgetFindsTheLedgerOfAStore(t *testing.T) {
	user := newAccount(t)
	store := t.TempDir()
	logs := user.recordAndDelete("first", "--store", store)
	wantRefusal(t, user.command("forget", "first"), "--store")
	wantRefusal(t, user.command("forget", "unknown", "--store", store), `"unknown"`)
	user.forget("first", "--store", store)
	user.wantKept([]string{logs, "--store", store})
}

func TestForgetWhileAServerRuns(t *testing.T) {
	user := newAccount(t)
	logs := logtest.Dir(t, map[string][]byte{"first": logtest.Clean("first"), "second": logtest.Clean("second")})
	p := user.serve(logs)
	awaitKept(t, p, "first", "second")
	user.forget("first")
	awaitKept(t, p, "second")
	await(t, p.url+"/logs", "its application was forgotten")
	response, _ := servertest.Get(t, p.url+"/api/v1/applications/first/jobs")
	if response.StatusCode != http.StatusNotFound {
		t.Errorf("its jobs give %s", response.Status)
	}
	p.stop(syscall.SIGTERM)
	if p.errors != nil {
		t.Errorf("it logged %q", p.errors)
	}
	user.wantKept([]string{logs}, "second")
}

func TestForgetMakesNoLedger(t *testing.T) {
	user := newAccount(t)
	missing := filepath.Join(user.home, "missing")
	wantRefusal(t, user.command("forget", "first"), `"first"`)
	wantRefusal(t, user.command("forget", "first", "--store", missing), missing)
	wantRefusal(t, user.command("forget", "first", "--ledger", missing), missing)
	if len(user.files()) > 0 {
		t.Errorf("it made %q", user.files())
	}
}

func TestForgetMakesNoTables(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	wantRefusal(t, command(t, "forget", "first", "--ledger", db.address), "has no ledger")
	if db.count("pg_tables WHERE schemaname = 'public'") > 0 {
		t.Error("it made tables")
	}
}
