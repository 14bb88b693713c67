package main

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"historyd/internal/datatest"
	"historyd/internal/logtest"
	"historyd/internal/server/servertest"
)

func TestRefusalsAreOneLine(t *testing.T) {
	store, empty := t.TempDir(), t.TempDir()
	running := start(t, empty, "--store", store)
	notes := filepath.Join(servertest.LogDir(t, map[string]string{"notes": "no log\n"}), "notes")
	for want, args := range map[string][]string{
		"--port":                 {empty, "--port", "1"},
		"name a log directory":   {},
		"missing":                {filepath.Join(empty, "missing")},
		"address already in use": {empty, "--listen", strings.TrimPrefix(running.url, "http://")},
		"another historyd":       {empty, "--store", store},
		"--store":                {empty, "--store", filepath.Join(notes, "store")},
		"--tls-cert":             {empty, "--tls-cert", notes, "--tls-key", notes},
		"sessions, operations":   {"export", "jobs", empty},
		"no Spark event log":     {"export", "users", empty},
		"notes: ":                {"export", "users", notes},
	} {
		wantRefusal(t, command(t, args...), want)
	}
}

func TestHelpAndVersionSucceed(t *testing.T) {
	for flag, want := range map[string]string{"--help": "Examples:", "--version": "historyd "} {
		if status, stdout, stderr := finish(t, command(t, flag)); status != 0 || !strings.Contains(stdout, want) || stderr != "" {
			t.Errorf("%s: status %d, %q, %q", flag, status, stdout, stderr)
		}
	}
}

func TestSignalsEndItCleanly(t *testing.T) {
	store := t.TempDir()
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		p := start(t, recorded, "--store", store) // the first is still replaying
		if status := p.stop(signal); status != 0 || p.errors != nil {
			t.Errorf("%v: status %d, %q", signal, status, p.errors)
		}
	}
	awaitCleanAnswers(t, start(t, recorded, "--store", store).url)
}

func TestKillingItLosesNothing(t *testing.T) {
	random, logs, store := rand.New(rand.NewPCG(3, 4)), t.TempDir(), t.TempDir()
	must(t, os.CopyFS(logs, os.DirFS(recorded)))
	must(t, os.RemoveAll(filepath.Join(logs, "eventlog_v2_"+datatest.TeamApp)))
	growing, err := os.Create(filepath.Join(logs, "team.inprogress"))
	must(t, err)
	defer growing.Close()
	rest := datatest.TeamLog()
	grow := func(bytes int) {
		_, err := growing.WriteString(rest[:bytes])
		must(t, err)
		rest = rest[bytes:]
	}
	const kills, pieces = 16, 4
	most := len(rest) / kills / pieces
	for kill := range kills {
		p := start(t, logs, "--store", store, "--scan-interval", "100ms")
		if kill >= kills/2 { // by now, kill it while it follows the log rather than while it starts
			await(t, p.url+teamAPI+"/jobs", `"jobId"`)
		}
		for range pieces {
			grow(most - random.IntN(most/2))
			time.Sleep(time.Duration(random.IntN(1+3*kill)) * time.Millisecond)
		}
		if p.stop(os.Kill); p.errors != nil {
			t.Errorf("run %d logged %q", kill, p.errors)
		}
		forgiveLogs(t, store)
	}
	p := start(t, logs, "--store", store, "--scan-interval", "100ms")
	grow(len(rest))
	must(t, os.Rename(growing.Name(), filepath.Join(logs, "team")))
	awaitCleanAnswers(t, p.url)
}

func TestTLS(t *testing.T) {
	lender := httptest.NewUnstartedServer(nil) // of a certificate for loopback, and of a client that trusts it
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	certificateFile, keyFile := filepath.Join(t.TempDir(), "certificate.pem"), filepath.Join(t.TempDir(), "key.pem")
	must(t, errors.Join(err,
		os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)))

	p := start(t, recorded, "--tls-cert", certificateFile, "--tls-key", keyFile)
	response, err := lender.Client().Get(p.url + teamAPI + "/jobs")
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.TLS == nil || response.ProtoMajor != 2 {
		t.Errorf("%s over %s", response.Status, response.Proto)
	}
}

func TestMonitoringUnderABasePath(t *testing.T) {
	p := start(t, recorded, "--base-path", "/spark")
	if !strings.HasSuffix(p.url, "/spark") {
		t.Errorf("it says that it is at %s", p.url)
	}
	await(t, p.url+"/", `href="/spark/history/`+datatest.TeamApp)
	await(t, p.url+teamAPI+"/jobs/0", `"jobId":0`)
	for _, root := range []string{p.url, strings.TrimSuffix(p.url, "/spark")} {
		await(t, root+"/healthz", "ok", "Host", "pod.example") // a probe may use any name
		await(t, root+"/readyz", "ready", "Host", "pod.example")
	}
	failed := 0
	for _, operation := range recordedOperations(t) {
		if operation.Status == "FAILED" {
			failed++
		}
	}
	for _, metric := range []string{
		"applications 4", "replay_queue 0", "replay_lag_seconds 0", "skipped_lines_total 0", "store_bytes ",
		"refused_logs 0",
		fmt.Sprintf("connect_operations{status=\"FAILED\"} %d\n", failed),
		`request_duration_seconds_count{route="/api/v1/applications/:app/jobs/:job",status="200"} `,
	} {
		await(t, p.url+"/metrics", "\nhistoryd_"+metric)
	}
}

// .ci/backends starts the servers, and copies the recorded logs to them.
func TestBackendsGiveTheSameAnswers(t *testing.T) {
	addresses := strings.Fields(os.Getenv("HISTORYD_TEST_LOG_DIRS"))
	if len(addresses) == 0 {
		t.Skip("HISTORYD_TEST_LOG_DIRS is not set")
	}
	for _, address := range addresses {
		scheme, _, _ := strings.Cut(address, ":")
		t.Run(scheme, func(t *testing.T) { awaitCleanAnswers(t, start(t, address).url) })
	}
}

func TestOwnerOutlivesTheFirstPart(t *testing.T) {
	const part = "eventlog_v2_team/events_%d_team"
	logs, text := t.TempDir(), datatest.TeamLog()
	cut := strings.Index(text, `{"Event":"SparkListenerJobStart"`)
	first := filepath.Join(logs, fmt.Sprintf(part, 1))
	logtest.Write(first, []byte(text[:cut]))
	logtest.Write(filepath.Join(logs, fmt.Sprintf(part, 2)), []byte(text[cut:]))
	args := []string{logs, "--store", t.TempDir(), "--auth", "proxy", "--trusted-proxy", "127.0.0.1"}
	executors := func() string {
		p := start(t, args...)
		defer p.stop(syscall.SIGTERM)
		await(t, p.url+"/readyz", "ready")
		await(t, p.url+"/metrics", "historyd_replay_queue 0")
		response, body := servertest.Get(t, p.url+teamAPI+"/allexecutors", "X-Forwarded-User", "root")
		if response.StatusCode != http.StatusOK {
			t.Fatalf("the owner gets %s", response.Status)
		}
		return body
	}
	before := executors()
	must(t, os.Remove(first))
	if after := executors(); after != before {
		t.Errorf("the executors were %s, and are %s", before, after)
	}
}
