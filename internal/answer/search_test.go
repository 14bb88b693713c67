package answer_test

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/ledger/ledgertest"
	"historyd/internal/logtest"
	"historyd/internal/server/api"
	"historyd/internal/server/servertest"
)

func search(t *testing.T, site *servertest.Site, text string) api.Matches {
	return get[api.Matches](t, site, "/search?q="+url.QueryEscape(text))
}

func TestEveryErrorIsFoundAsItIsPasted(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		site := servertest.Start(t, copyOf(t, "logs", "failing", "nightly", "thrift"), "--ledger", address)
		for _, failed := range get[[]api.Record](t, site, "/failures/operations") {
			path := "/applications/" + failed.AppID + "/failures/detail?number=" + strconv.FormatInt(failed.Number, 10)
			logged := get[api.Explanation](t, site, path).Message
			logged = logged[:min(len(logged), 20_000)]
			const traceback = `Traceback (most recent call last): File "/home/me/job.py", line 7, ` +
				`in <module> df.show() pyspark.errors.exceptions.connect.SparkException: `
			for how, pasted := range map[string]string{
				"whole":       logged,
				"on one line": strings.Join(strings.Fields(logged), " "),
				"its summary": `"` + failed.Error + `"`,
				"from Python": strings.Join(strings.Fields(traceback+logged), " "),
			} {
				isIt := func(r api.Record) bool { return r.AppID == failed.AppID && r.Number == failed.Number }
				if found := search(t, site, pasted); !slices.ContainsFunc(found.Operations, isIt) {
					t.Errorf("%s: %.150q finds %d others, by %.100q", how, logged, len(found.Operations), found.Instead)
				}
			}
		}
	})
}

func TestWhatPeopleSearchFor(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		site := servertest.Start(t, copyOf(t, "logs", "faults"), "--ledger", address)
		for text, isFound := range map[string]bool{
			"42K03":                  true,
			"black_friday":           true,
			"OutOfMemory":            false,
			"ValueErr":               true,
			`"does not exist"`:       true,
			`"exist not does"`:       false,
			"exist not does":         true,
			`' OR 1=1; -- * " NEAR(`: false,
			"\x00\xff":               false,
			"_ofailed _a1":           false,
		} {
			if found := search(t, site, text); len(found.Operations) > 0 != isFound {
				t.Errorf("%q finds %d", text, len(found.Operations))
			}
		}
		for _, text := range []string{"11111111-2222-4333-8444-555555555555", "81AED5AC", "Session 81aed5ac"} {
			if len(search(t, site, text).Sessions) == 0 {
				t.Errorf("%s finds no session", text)
			}
		}
		if found := search(t, site, "'"+strings.ToUpper(team)+"'"); !found.Exact || len(found.Applications) != 1 {
			t.Errorf("%+v", found)
		}
		failed := get[api.Matches](t, site, "/search?q=select&status=failed").Operations
		if len(failed) == 0 || slices.ContainsFunc(failed, func(r api.Record) bool { return r.Status != "FAILED" }) {
			t.Errorf("%+v", failed)
		}
	})
}

// This log's tasks took 180,000 core seconds on 15 December, and nothing ran on the next two days.
func TestUsageOfALongLivedApplicationFallsOnItsDays(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		site := servertest.Start(t, datatest.Path("faults/long-lived.zstd"), "--ledger", address)
		for _, path := range []string{"/usage", "/applications/long-lived/usage"} {
			busy := get[api.Usage](t, site, path+"?from=2026-12-15&to=2026-12-15")
			idle := get[api.Usage](t, site, path+"?from=2026-12-16&to=2026-12-17")
			if busy.Total.CoreSeconds != 180_000 || len(idle.Users) > 0 {
				t.Errorf("%s: %g core seconds, and then %+v", path, busy.Total.CoreSeconds, idle.Users)
			}
		}
	})
}

func TestUserWhoOnlyOpenedASessionIsFound(t *testing.T) {
	const opened = `{"Event":"org.apache.spark.sql.connect.service.SparkListenerConnectSessionStarted",` +
		`"sessionId":"s1","userId":"idler","eventTime":1798897061000,"extraTags":{}}`
	log := joined(slices.Insert(slices.Clone(datatest.TeamLines()), 20, []byte(opened)))
	site := servertest.Start(t, logtest.Dir(t, map[string][]byte{"log": log}))
	idle, busy := search(t, site, "idler"), search(t, site, "alice")
	if len(idle.Sessions) != 1 || len(busy.Sessions) > 0 {
		t.Errorf("%+v, %+v", idle.Sessions, busy.Sessions)
	}
}

func TestNamesAreFoundInAStatementThatRepeatsTheirFirstWord(t *testing.T) {
	var statement strings.Builder
	for shard := range 9000 {
		fmt.Fprintf(&statement, "SELECT * FROM sales.shard%d UNION ALL ", shard)
	}
	started := `{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart","executionId":9000,` +
		`"time":1798897061000,"description":"` + statement.String()[:40_000] + `"}`
	log := joined(slices.Insert(slices.Clone(datatest.TeamLines()), 20, []byte(started)))
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		site := servertest.Start(t, logtest.Dir(t, map[string][]byte{"log": log}), "--ledger", address)
		for text, want := range map[string]int{
			"sales.shard10": 1, "sales.shard999": 1, `"from sales.shard999 union"`: 1, "shard999.sales": 0,
		} {
			if found := search(t, site, text).Operations; len(found) != want {
				t.Errorf("%s finds %d", text, len(found))
			}
		}
	})
}
