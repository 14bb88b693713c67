package answer_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"historyd/internal/datatest"
	"historyd/internal/ledger/ledgertest"
	"historyd/internal/logtest"
	"historyd/internal/server/api"
	"historyd/internal/server/servertest"
)

const team = datatest.TeamApp

func get[T any](t *testing.T, site *servertest.Site, path string, header ...string) T {
	t.Helper()
	status, body := site.Get(t, "/api/v1"+path, header...)
	if status != http.StatusOK {
		t.Fatalf("%s: %d %s", path, status, body)
	}
	return servertest.Decode[T](t, body)
}

// copyOf is a directory with copies of some of testdata's, which a test may change.
func copyOf(t *testing.T, folders ...string) string {
	dir := t.TempDir()
	for _, folder := range folders {
		datatest.Check(os.CopyFS(filepath.Join(dir, folder), os.DirFS(datatest.Path(folder))))
	}
	return dir
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never: " + what)
		}
	}
}

func awaitApplications(t *testing.T, site *servertest.Site, count int) {
	t.Helper()
	eventually(t, fmt.Sprint(count, " applications"), func() bool {
		return len(get[[]api.Application](t, site, "/applications", "X-Forwarded-User", "admin")) == count
	})
	datatest.Check(site.History.Settle(t.Context()))
}

var behindProxy = []string{"--auth", "proxy", "--trusted-proxy", "127.0.0.1", "--admin", "admin"}

// answersAcross is the answers that must not change when logs go, for an admin and for a Connect user.
func answersAcross(t *testing.T, site *servertest.Site) (all string) {
	for _, user := range []string{"admin", "bob@example.com"} {
		for _, path := range []string{
			"/failures", "/failures/operations", "/usage", "/usage?from=2027-01-02T13:38:30.000GMT", "/search?q=orders",
			"/applications/" + team + "/failures", "/applications/" + team + "/usage",
		} {
			_, body := site.Get(t, "/api/v1"+path, "X-Forwarded-User", user)
			all += path + "\n" + strings.ReplaceAll(body, `,"logGone":true`, "")
		}
	}
	return all
}

func TestHistoryOutlivesItsLogs(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		dir, away := copyOf(t, "logs", "nightly"), t.TempDir()
		// The work of a server that was killed is abandoned once its log goes, so its figures rightly change.
		for _, killed := range datatest.Must(filepath.Glob(filepath.Join(dir, "logs", "*1798897128035*"))) {
			datatest.Check(os.RemoveAll(killed))
		}
		flags := append([]string{"--ledger", address, "--keep", "60000d"}, behindProxy...)
		site := servertest.Start(t, dir, flags...)
		admin := []string{"X-Forwarded-User", "admin"}
		count, want := len(get[[]api.Application](t, site, "/applications", admin...)), answersAcross(t, site)
		failed := get[[]api.Record](t, site, "/failures/operations", admin...)

		for _, folder := range []string{"logs", "nightly"} {
			datatest.Check(os.Rename(filepath.Join(dir, folder), filepath.Join(away, folder)))
		}
		awaitApplications(t, site, 0)
		logtest.Same(t, answersAcross(t, site), want)

		site.Stop()
		site = servertest.Start(t, dir, flags...)
		logtest.Same(t, answersAcross(t, site), want)
		checkKeptPages(t, site, failed)

		datatest.Check(os.Rename(away, filepath.Join(dir, "moved")))
		awaitApplications(t, site, count)
		logtest.Same(t, answersAcross(t, site), want)
	})
}

var linkInPage = regexp.MustCompile(`href="(/[^"#]*)`)

// checkKeptPages follows the links from the list of failures, and from the pages that those lead to.
func checkKeptPages(t *testing.T, site *servertest.Site, failed []api.Record) {
	as := func(user, path string) (int, string) { return site.Get(t, path, "X-Forwarded-User", user) }
	seen, queue := map[string]bool{}, []string{"/failures?by=time", "/", "/usage"}
	for ; len(queue) > 0 && len(seen) < 250; queue = queue[1:] {
		status, body := as("admin", queue[0])
		if status != http.StatusOK {
			t.Errorf("%s: %d", queue[0], status)
		}
		for _, link := range linkInPage.FindAllStringSubmatch(body, -1) {
			path := strings.ReplaceAll(link[1], "&amp;", "&")
			if strings.HasPrefix(path, "/history/") && !strings.Contains(path, "sort=") && !seen[path] {
				seen[path], queue = true, append(queue, path)
			}
		}
	}
	for _, record := range failed {
		if record.AppID != team {
			continue
		}
		path := fmt.Sprintf("/history/%s/connect/operation/?id=%d", team, record.Number)
		_, body := as(record.User, path)
		if !strings.Contains(body, record.ID) || !strings.Contains(body, "log is gone") {
			t.Errorf("%s does not show its operation to its user", path)
		}
		if status, body := as("carol", path); status != http.StatusForbidden || strings.Contains(body, record.ID) {
			t.Errorf("%s: a stranger gets %d", path, status)
		}
		if status, _ := as("alice", path); record.User != "alice" && status != http.StatusNotFound {
			t.Errorf("%s: another user of the server gets %d", path, status)
		}
	}
	if status, body := as("admin", "/api/v1/applications/"+team+"/jobs"); status != http.StatusNotFound {
		t.Errorf("Spark's route gives %d: %s", status, body)
	}
}

func TestWorkOfADeadServerEndsWhenItsLogGoes(t *testing.T) {
	dir := copyOf(t, "logs")
	site := servertest.Start(t, dir, "--keep", "60000d")
	count := len(get[[]api.Application](t, site, "/applications"))
	for _, killed := range datatest.Must(filepath.Glob(filepath.Join(dir, "logs", "*1798897128035*"))) {
		datatest.Check(os.RemoveAll(killed))
	}
	awaitApplications(t, site, count-1)
	operations := get[api.Usage](t, site, "/applications/local-1798897128035/usage").Total.Operations
	if running := get[[]api.Record](t, site, "/running"); len(running) > 0 || operations["ABANDONED"] != 1 {
		t.Errorf("%v, %v", running, operations)
	}
}

func TestOnlyWhatHasNoLogAgesOut(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		// Their times are moved back to 1995, so that they are old on any day.
		old := func(id string) []byte { return bytes.ReplaceAll(logtest.Clean(id), []byte(":179"), []byte(":79")) }
		dir := logtest.Dir(t, map[string][]byte{"stays": old("stays"), "goes": old("goes")})
		site := servertest.Start(t, dir, "--ledger", address, "--scan-interval", "20ms")
		both := get[api.Usage](t, site, "/usage").Total
		datatest.Check(os.Remove(filepath.Join(dir, "goes")))
		eventually(t, "aged out", func() bool { return 2*get[api.Usage](t, site, "/usage").Total.Tasks == both.Tasks })
		if status, _ := site.Get(t, "/history/goes/"); status != http.StatusNotFound || both.Tasks == 0 {
			t.Errorf("status %d, %d tasks", status, both.Tasks)
		}
	})
}

// wantNoTrace looks through a SQLite ledger's own files.
func wantNoTrace(t *testing.T, address, text string) {
	t.Helper()
	for _, file := range datatest.Must(filepath.Glob(address + "*")) {
		if bytes.Contains(datatest.Must(os.ReadFile(file)), []byte(text)) {
			t.Errorf("%s still has %s", file, text)
		}
	}
}

// withWord is a log whose statements and errors name a table that no other log has.
func withWord(id, word string) []byte {
	// Tags are never masked, so the one that has the table's name is left as it is.
	return []byte(strings.NewReplacer("-sales.ordrs", "-sales.ordrs", "ordrs", word).Replace(string(logtest.Clean(id))))
}

func TestForgottenStaysForgotten(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		dir := logtest.Dir(t, map[string][]byte{"a": withWord("a", "qqprivateqq"), "b": logtest.Clean("b")})
		store := t.TempDir()
		flags := []string{"--ledger", address, "--store", store, "--scan-interval", "20ms"}
		site := servertest.Start(t, dir, flags...)
		both := get[api.Usage](t, site, "/usage").Total
		if len(get[api.Matches](t, site, "/search?q=qqprivateqq").Operations) == 0 {
			t.Fatal("the log lacks the word")
		}
		datatest.Must(site.Ledger.Forget(t.Context(), []string{"a"}))
		wantNoTrace(t, address, "privateqq")
		for range 2 {
			eventually(t, "not served", func() bool {
				status, _ := site.Get(t, "/history/a/")
				return status == http.StatusNotFound && len(datatest.Must(filepath.Glob(store+"/historyd-[0-9]*"))) == 1
			})
			found, used := get[api.Matches](t, site, "/search?q=qqprivateqq"), get[api.Usage](t, site, "/usage")
			if len(found.Operations) > 0 || 2*used.Total.Tasks != both.Tasks || len(used.Sessions) == 0 {
				t.Errorf("%+v, %+v", found, used.Total)
			}
			site.Stop()
			site = servertest.Start(t, dir, flags...)
		}
	})
}

func TestChangedMaskingAppliesToWhatIsKept(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		dir := logtest.Dir(t, map[string][]byte{"a": withWord("a", "qqprivateqq")})
		site := servertest.Start(t, dir, "--ledger", address)
		before := get[api.Failures](t, site, "/failures")
		site.Stop()
		datatest.Check(os.Remove(filepath.Join(dir, "a")))

		site = servertest.Start(t, dir, "--ledger", address, "--redact-strings", `qq\w+qq`, "--keep", "60000d")
		after := get[api.Failures](t, site, "/failures")
		if after.Count != before.Count || !strings.Contains(after.Groups[0].Latest.Error, "(redacted)") {
			t.Errorf("%+v", after)
		}
		if found := get[api.Matches](t, site, "/search?q=qqprivate"); len(found.Operations) > 0 {
			t.Errorf("%+v", found)
		}
		site.Stop()
		wantNoTrace(t, address, "privateqq")
	})
}

func TestDamagedLedgerIsSetAsideAndReported(t *testing.T) {
	for name, damage := range map[string]func([]byte){
		"its header": func(data []byte) { copy(data, "not a database at all") },
		"its pages":  func(data []byte) { clear(data[len(data)/8:]) },
		"one row":    func(data []byte) { copy(data, bytes.ReplaceAll(data, []byte(`{"ID":`), []byte(`["ID":`))) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := logtest.Dir(t, map[string][]byte{"a": logtest.Clean("a")})
			address := filepath.Join(t.TempDir(), "ledger.db")
			flags := []string{"--ledger", address, "--store", t.TempDir(), "--scan-interval", "20ms"}
			site := servertest.Start(t, dir, flags...)
			_, want := site.Get(t, "/api/v1/failures")
			site.Stop()
			data := datatest.Must(os.ReadFile(address))
			damage(data)
			logtest.Write(address, data)

			site = servertest.Start(t, dir, flags...)
			eventually(t, "filled again", func() bool {
				_, got := site.Get(t, "/api/v1/failures")
				return got == want
			})
			kept := datatest.Must(filepath.Glob(address + ".damaged-*Z"))
			if _, page := site.Get(t, "/usage"); len(kept) != 1 || !strings.Contains(page, kept[0]) {
				t.Errorf("the page does not name %v", kept)
			}
		})
	}
}

// The sums must be those of the whole log, wherever in a minute the ledger had got to.
func TestLogThatLostItsHeadAddsAllOfItsLaterTasks(t *testing.T) {
	lines := datatest.TeamLines()
	inOneFile := logtest.Dir(t, map[string][]byte{"x": joined(lines)})
	whole := get[api.Usage](t, servertest.Start(t, inOneFile), "/usage").Total
	part := func(number int) string { return fmt.Sprintf("eventlog_v2_x/events_%d_x", number) }
	for _, percent := range []int{55, 66, 85} {
		first, second := len(lines)/10, len(lines)*percent/100
		dir := logtest.Dir(t, map[string][]byte{part(1): joined(lines[:first]), part(2): joined(lines[first:second])})
		address := filepath.Join(t.TempDir(), "ledger.db")
		servertest.Start(t, dir, "--ledger", address).Stop()
		datatest.Check(os.Remove(filepath.Join(dir, part(1))))
		logtest.Write(filepath.Join(dir, part(3)), joined(lines[second:]))

		got := get[api.Usage](t, servertest.Start(t, dir, "--ledger", address), "/usage").Total
		if got.Tasks != whole.Tasks || got.CoreSeconds != whole.CoreSeconds || got.InputBytes != whole.InputBytes {
			t.Errorf("cut at %d%%: got %+v, want %+v", percent, got, whole)
		}
	}
}

func joined(lines [][]byte) []byte { return append(bytes.Join(lines, []byte("\n")), '\n') }

// A rule that goes by age removes a long log's first parts, and the store is lost: what is left must take nothing away.
func TestLedgerKeepsWhatALogHasLost(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		lines := datatest.TeamLines()
		part := func(number int) string { return fmt.Sprintf("eventlog_v2_x/events_%d_x", number) }
		first, second := joined(lines[:len(lines)/2]), joined(lines[len(lines)/2:])
		dir := logtest.Dir(t, map[string][]byte{part(1): first, part(2): second})
		store := t.TempDir()
		flags := []string{"--ledger", address, "--store", store}
		site := servertest.Start(t, dir, flags...)
		failed, used := get[[]api.Record](t, site, "/failures/operations"), get[api.Usage](t, site, "/usage").Total
		site.Stop()
		datatest.Check(os.Remove(filepath.Join(dir, part(1))))
		datatest.Check(os.Remove(datatest.Must(filepath.Glob(store + "/historyd-[0-9]*"))[0]))

		site = servertest.Start(t, dir, flags...)
		if got := get[api.Usage](t, site, "/usage").Total; fmt.Sprint(got) != fmt.Sprint(used) {
			t.Errorf("got %+v, want %+v", got, used)
		}
		if got := get[[]api.Record](t, site, "/failures/operations"); len(got) != len(failed) {
			t.Errorf("%d failures, want %d", len(got), len(failed))
		}
		for _, record := range failed {
			_, page := site.Get(t, "/search?q="+url.QueryEscape(record.JobTag))
			if !strings.Contains(page, record.ID) {
				t.Errorf("the link to %s leads elsewhere", record.Title)
			}
		}
	})
}

func TestLastGoodRunIsFoundAfterItsLogHasGone(t *testing.T) {
	// The earlier run has no overrides, which is not the same as none being logged.
	overrides := regexp.MustCompile(`"modifiedConfigs":\{[^}]*\}`)
	earlier := overrides.ReplaceAll(logtest.Clean("old"), []byte(`"modifiedConfigs":{}`))
	later := overrides.ReplaceAll(logtest.Clean("new"), []byte(`"modifiedConfigs":{"spark.sql.ansi.enabled":"false"}`))
	earlier = bytes.ReplaceAll(earlier, []byte(":17988"), []byte(":17987"))
	earlier = bytes.ReplaceAll(earlier, []byte("_Operation_"), []byte("_Operation_0"))
	dir := logtest.Dir(t, map[string][]byte{"old": earlier, "new": later})
	site := servertest.Start(t, dir, "--keep", "60000d")
	datatest.Check(os.Remove(filepath.Join(dir, "old")))
	awaitApplications(t, site, 1)
	first := get[[]api.Operation](t, site, "/applications/new/connect/operations")[0]
	runs := get[api.Runs](t, site, "/applications/new/connect/operations/runs?jobTag="+url.QueryEscape(first.JobTag))
	if runs.LastGood == nil || !runs.LastGood.LogGone || len(runs.Changes) != 1 {
		t.Errorf("%+v, of %+v", runs, first.ModifiedConfigs)
	}
}
