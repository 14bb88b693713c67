package main

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/server/servertest"
)

func TestPasswordIsInNoRefusal(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	logs := t.TempDir()
	fill := strings.NewReplacer("{password}", databasePassword, "{port}", db.port)
	for _, form := range []string{
		"postgres://historyd:wrong-{password}@127.0.0.1:{port}/postgres",
		"postgres://historyd:{password}@127.0.0.1:{port}/missing",
		"postgresql://historyd@127.0.0.1:{port}/missing?password={password}",
		"postgres://historyd:{password}@127.0.0.1:{port}/postgres?sslmode=require",
		"postgres://historyd:{password}@127.0.0.1:{port}/postgres?sslmode=unknown",
		"postgres://historyd:{password}%zz@127.0.0.1:{port}/postgres",
		// A sign that is not escaped makes the user look like a host, and the password like what follows one.
		"postgres://127.0.0.1:{port}/{password}@127.0.0.1:{port}/postgres",
		"postgres://127.0.0.1:{port}#{password}@127.0.0.1:{port}/postgres",
		"postgres://127.0.0.1:{port}?{password}@127.0.0.1:{port}/postgres",
		// These must not become the name of a file.
		"postgres:/historyd:{password}@127.0.0.1:{port}/postgres",
		"host=127.0.0.1 port={port} password={password}",
		"jdbc:postgresql://127.0.0.1:{port}/postgres?password={password}",
	} {
		for _, args := range [][]string{{"serve", logs}, {"forget", "some-id"}} {
			cmd := command(t, append(args, "--ledger", fill.Replace(form))...)
			cmd.Dir = t.TempDir()
			line := wantRefusal(t, cmd, "ledger")
			if strings.Contains(line, databasePassword) || len(datatest.Must(os.ReadDir(cmd.Dir))) > 0 {
				t.Errorf("%s made a file, or told the password: %s", form, line)
			}
		}
	}
}

func TestPasswordIsInNoPageOrLogLine(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	logs := newFleet(t)
	logs.add(2)
	p := start(t, logs.dir, "--ledger", db.address, "--scan-interval", "100ms", "--log-level", "debug")
	db.awaitRows(2, recordedAttempts)
	_, shown, _ := finish(t, command(t, "forget", fleetApp(1), "--ledger", db.address))
	if !strings.HasPrefix(shown, "Removed "+fleetApp(1)) {
		t.Errorf("forget said %q", shown)
	}
	await(t, p.url+"/logs", "its application was forgotten")
	visitPages := func() {
		for _, path := range []string{"/", "/logs", "/usage", "/failures", "/metrics", "/readyz", "/api/v1/usage"} {
			_, body := servertest.Get(t, p.url+path)
			shown += body
		}
	}
	visitPages()
	db.crash()
	logs.add(1)
	await(t, p.url+"/metrics", "historyd_ledger_unwritable 1")
	visitPages()
	p.stop(syscall.SIGTERM)
	if strings.Contains(shown, databasePassword) || p.hasLogged(databasePassword) {
		t.Error("the password was told")
	}
}
