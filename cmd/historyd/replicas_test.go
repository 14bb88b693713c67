package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"historyd/internal/datatest"
	"historyd/internal/server/servertest"
)

// These are FROM clauses.
const (
	recordedAttempts = "attempts WHERE pending = 0"
	growingLease     = "leases WHERE app_id = '" + datatest.TeamApp + "'"
)

func launchReplica(t *testing.T, logs *fleet, db *database) *process {
	return launch(t, command(t, logs.dir, "--ledger", db.address, "--scan-interval", "200ms"))
}

// keepReading asks servers for the ledger's answers until stop is called. Each must answer, if only with a 503.
func keepReading(t *testing.T, servers ...*process) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for _, server := range servers {
		readers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				read(t, server.url+"/api/v1/"+ledgerRoutes[i%len(ledgerRoutes)])
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	return func() {
		cancel()
		readers.Wait()
	}
}

func read(t *testing.T, address string) {
	response, err := http.Get(address)
	if err != nil {
		t.Error(err)
		return
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	isExpected := response.StatusCode == http.StatusOK || response.StatusCode == http.StatusServiceUnavailable
	if err != nil || !isExpected {
		t.Errorf("%s: %s, %v, %.200s", address, response.Status, err, body)
	}
}

// wantNoLogBlamed stops replicas, and requires that none has held the database's trouble against a log.
func wantNoLogBlamed(t *testing.T, replicas ...*process) {
	t.Helper()
	for _, replica := range replicas {
		status := replica.stop(syscall.SIGTERM)
		if status != 0 || replica.hasLogged("cannot replay a log") {
			t.Errorf("a replica blamed a log, or ended with status %d", status)
		}
	}
}

func TestReplicasOutliveAKillAndADatabaseCrash(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	logs := newFleet(t)
	logs.grow()
	// The first replica is alone at first, so it holds the lease of the growing log.
	doomed := launchReplica(t, logs, db).awaitListening(t)
	db.awaitRows(1, growingLease)
	db.awaitRows(1, recordedAttempts)
	// It is paused while the logs are written, so that it gets no head start.
	must(t, doomed.cmd.Process.Signal(syscall.SIGSTOP))
	logs.add(300)
	must(t, doomed.cmd.Process.Signal(syscall.SIGCONT))
	survivors := []*process{launchReplica(t, logs, db), launchReplica(t, logs, db)}
	for _, replica := range survivors {
		replica.awaitListening(t)
	}
	stopReading := keepReading(t, survivors...)
	defer stopReading()

	logs.grow()
	db.awaitRows(logs.count/4, recordedAttempts)
	replayed := doomed.metric(t, "replayed_bytes_total")
	doomed.stop(os.Kill)
	t.Logf("a replica was killed with %d attempts recorded", db.count(recordedAttempts))

	logs.grow()
	db.awaitRows(logs.count/2, recordedAttempts)
	t.Logf("the database crashes with %d attempts recorded", db.count(recordedAttempts))
	db.crash()
	logs.grow()
	logs.add(1)
	for _, replica := range survivors {
		wantOwnPages(t, replica, fleetApp(0))
		wantOwnPages(t, replica, fleetApp(logs.count-1))
		await(t, replica.url+"/metrics", "historyd_ledger_unwritable 1")
		await(t, replica.url+"/api/v1/usage", "the ledger cannot be read now")
		await(t, replica.url+"/readyz", "ready")
	}
	db.start()

	// The growing log must be taken over while it still runs, and then followed to its end.
	logs.awaitCleanLedger(survivors...)
	logs.finishGrowing()
	logs.awaitCleanLedger(survivors...)
	stopReading()

	for _, replica := range survivors {
		replayed += replica.metric(t, "replayed_bytes_total")
	}
	times := replayed / float64(logs.bytes)
	t.Logf("three replicas replayed %.2f times the %d bytes of %d logs", times, logs.bytes, logs.count+1)
	// What the killed replica had not recorded is replayed again, and so is what each replays during the outage.
	if times > 2.25 {
		t.Error("the first replays were not divided")
	}
	wantNoLogBlamed(t, survivors...)
}

// wantOwnPages requires the pages of one application, which need no ledger.
func wantOwnPages(t *testing.T, server *process, id string) {
	t.Helper()
	await(t, server.url+"/api/v1/applications/"+id+"/jobs", `"jobId"`)
	for _, path := range []string{
		"/api/v1/applications/" + id,
		"/api/v1/applications/" + id + "/connect/operations",
		"/history/" + id,
		"/history/" + id + "/jobs",
		"/history/" + id + "/stages",
		"/history/" + id + "/environment",
	} {
		response, body := servertest.Get(t, server.url+path)
		if response.StatusCode != http.StatusOK || strings.Contains(body, databasePassword) {
			t.Errorf("%s: %s", path, response.Status)
		}
	}
}

func TestReplicasStartTogetherOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	logs := newFleet(t)
	logs.add(10)
	replicas := []*process{launchReplica(t, logs, db), launchReplica(t, logs, db), launchReplica(t, logs, db)}
	for _, replica := range replicas {
		replica.awaitListening(t)
	}
	logs.awaitCleanLedger(replicas...)
	wantNoLogBlamed(t, replicas...)
}

func TestFrozenReplicaHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	logs := newFleet(t)
	logs.grow()
	frozen := launchReplica(t, logs, db).awaitListening(t)
	db.awaitRows(1, recordedAttempts)

	// It is frozen while it waits for its turn to write, so it then has that turn and the growing log's lease.
	connection := db.connect()
	datatest.Must(connection.Exec(t.Context(), "BEGIN; UPDATE state SET writes = writes"))
	logs.grow()
	db.awaitRows(1, "pg_stat_activity WHERE wait_event_type = 'Lock'")
	must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	must(t, connection.Close(t.Context()))

	other := launchReplica(t, logs, db).awaitListening(t)
	logs.add(10)
	logs.grow()
	logs.awaitCleanLedger(other)

	must(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	logs.finishGrowing()
	logs.awaitCleanLedger(other, frozen)
	wantNoLogBlamed(t, other, frozen)
}
