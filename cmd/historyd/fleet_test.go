package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/logtest"
	"historyd/internal/server/servertest"
)

// fleet is a log directory that a test fills with small logs, and with one that grows.
type fleet struct {
	t     *testing.T
	dir   string
	count int    // of the small logs
	bytes int    // of all logs
	rest  string // what the growing log still lacks
}

func newFleet(t *testing.T) *fleet {
	return &fleet{t: t, dir: t.TempDir(), rest: datatest.TeamLog()}
}

func fleetApp(number int) string { return fmt.Sprintf("small-%04d", number) }

var eventTime = regexp.MustCompile(`:1798\d{9}\b`)

// add writes more small logs. Each ran a little earlier than the last, so that they share some hours and not others.
func (f *fleet) add(count int) {
	const stepMillis = 7 * 60 * 1000
	for range count {
		id := fleetApp(f.count)
		text := eventTime.ReplaceAllFunc(logtest.Clean(id), func(found []byte) []byte {
			millis := datatest.Must(strconv.Atoi(string(found[1:])))
			return fmt.Appendf(nil, ":%d", millis-f.count*stepMillis)
		})
		// A hidden name keeps half a log from being read.
		hidden := filepath.Join(f.dir, "."+id)
		logtest.Write(hidden, text)
		must(f.t, os.Rename(hidden, filepath.Join(f.dir, id)))
		f.count++
		f.bytes += len(text)
	}
}

func (f *fleet) growingPath() string { return filepath.Join(f.dir, "team.inprogress") }

// grow appends a fifth of what the growing log still lacks.
func (f *fleet) grow() { f.write(len(f.rest) / 5) }

func (f *fleet) write(bytes int) {
	file, err := os.OpenFile(f.growingPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(f.t, err)
	defer file.Close()
	datatest.Must(file.WriteString(f.rest[:bytes]))
	f.rest = f.rest[bytes:]
	f.bytes += bytes
}

// finishGrowing ends the growing log as Spark does.
func (f *fleet) finishGrowing() {
	f.write(len(f.rest))
	must(f.t, os.Rename(f.growingPath(), filepath.Join(f.dir, "team")))
}

// ledgerRoutes are below /api/v1/, and are answered from the ledger.
var ledgerRoutes = []string{
	"usage",
	"failures",
	"failures/operations",
	"applications",
	"search?q=DIVIDE_BY_ZERO",
	"search?q=orders",
}

// awaitCleanLedger waits until servers answer as one that has read the directory in one go, into SQLite.
func (f *fleet) awaitCleanLedger(servers ...*process) {
	f.t.Helper()
	clean := servertest.Start(f.t, f.dir)
	defer clean.Stop()
	for _, server := range servers {
		awaitSameAnswers(f.t, server.url, clean.URL, ledgerRoutes...)
	}
}

func awaitSameAnswers(t *testing.T, root, cleanRoot string, routes ...string) {
	t.Helper()
	for _, route := range routes {
		eventually(t, func() string {
			response, want := servertest.Get(t, cleanRoot+"/api/v1/"+route)
			if response.StatusCode != http.StatusOK {
				t.Fatalf("%s of a clean run: %s", route, response.Status)
			}
			_, got := servertest.Get(t, root+"/api/v1/"+route)
			return difference(route, fileTimes.ReplaceAllString(got, ""), fileTimes.ReplaceAllString(want, ""))
		})
	}
}

// difference shows where two texts part. It is empty if they are equal.
func difference(name, got, want string) string {
	if got == want {
		return ""
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(0, same-150)
	return fmt.Sprintf("%s differs from a clean run:\n got %.400s\nwant %.400s", name, got[from:], want[from:])
}
