package pages_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"historyd/internal/datatest"
	"historyd/internal/server/servertest"
)

const (
	team    = "/history/app-20270102133736-0000"
	classic = "/history/app-20270102134213-0000"
	alice   = "eeb947c6-7a62-4bc1-833f-a6c8396101d3"
)

func open(t *testing.T, site *servertest.Site, path string) *goquery.Document {
	t.Helper()
	status, body := site.Get(t, path)
	page, err := goquery.NewDocumentFromReader(strings.NewReader(body))
	if status != http.StatusOK || err != nil {
		t.Fatalf("%s: status %d, %v: %s", path, status, err, page.Find("main").Text())
	}
	return page
}

func textOf(selection *goquery.Selection) string {
	return strings.Join(strings.Fields(selection.Text()), " ")
}

// rowsOf is each row of a table, with "|" between its cells.
func rowsOf(page *goquery.Document, section string) []string {
	return page.Find(section + " tbody tr").Map(func(_ int, row *goquery.Selection) string {
		return strings.Join(row.Find("td").Map(func(_ int, cell *goquery.Selection) string { return textOf(cell) }), "|")
	})
}

func TestPagesAnswerTheirQuestions(t *testing.T) {
	site := servertest.Start(t, datatest.Path("logs"))
	for _, c := range []struct {
		path, selector string
		want           []string
	}{
		{"/", "main section:first-of-type", []string{"What is failing", "TABLE_OR_VIEW_NOT_FOUND"}},
		{"/", "#latest-failures-section tbody tr:first-child", []string{"Master removed our application", "13:44:15"}},
		{"/failures?by=time&q=svc_", "main", []string{"Latest failures", "Failures2", "first svc_", "already exists"}},
		{"/?to=2020-01-01", ".empty", []string{"Nothing matches"}},
		{"/history/local-1798897128035/connect/", "#running-now-section", []string{"step:never-ends", "Cores held"}},
		{"/history/local-1798897128035/", "#running-jobs-section", []string{"sum(sqrt(id))"}},
		{team + "/usage/", "#users-section", []string{"ansi.enabled=false", "1 canceled"}},
		{classic + "/executors/", ".facts", []string{"Removed", "Failed tasks", "Storage memory"}},
		{"/?showIncomplete=true", "tbody", []string{"local-1798897128035"}},
		{team + "/connect/", ".facts", []string{"sc://localhost:42729", "Sessions4", "Operations33", "Failed12"}},
		{team + "/connect/operation/?id=7", "#cause", []string{"DIVIDE_BY_ZERO", "Failed in execution", "Job 11", "Stage 20", "Task 159", "0 on localhost", "divideByZeroError"}},
		{team + "/connect/operation/?id=7", ".answer", []string{"step:divide-lenient", "succeeded in 237 ms with spark.sql.ansi.enabled=false."}},
		{team + "/connect/operation/?id=8", "#cause", []string{"TABLE_OR_VIEW_NOT_FOUND", "Failed in analysis"}},
		{team + "/connect/operation/?id=11", "#overrides-section", []string{"It ran no query", "the session's last"}},
		{team + "/connect/operation/?id=16", "#cause", []string{"ValueError: no score for customer 77", "raise ValueError"}},
		{team + "/connect/operation/?id=17", ".answer", []string{"canceled during execution"}},
		{team + "/connect/operation/?id=3", "#overrides-section", []string{"spark.sql.shuffle.partitions648", "Spark's default, not logged"}},
		{team + "/connect/operation/?id=3", "#statement-section", []string{"Spark cut it short", "groupBy region"}},
		{team + "/connect/operation/?id=13", "#waterfall-section",
			[]string{"Analysis of the command", "Execution of the fetch", "Job 12"}},
		{team + "/connect/operation/?id=38", "#later-batches-section", []string{"clicks, batch 1", "clicks, batch 10"}},
		{team + "/connect/session/?id=" + alice, "main", []string{"Whose session?", "alice", "zoë"}},
		{team + "/jobs/job/?id=4", "main", []string{"Job 4: range 0 to 200000", "Operation 3", "Stage graph"}},
		{team + "/SQL/execution/?id=27", "#costliest-operators-section tbody tr", []string{"Sort", "6,000,000"}},
		{team + "/stages/stage/?id=38", "main", []string{"One task had far more data", "Quantiles", "5,737,609"}},
		{team + "/storage/", ".empty", []string{"spark.eventLog.logBlockUpdates.enabled"}},
		{team + "/overrides/?key=spark.sql.ansi.enabled&value=false", "main", []string{"bob@example.com", "select (1 / (id - 5))"}},
		{team + "/1/jobs/", "h1", []string{"Jobs"}}, // as YARN links to it
		{classic + "/", "main", []string{"What failed", "Slowest stages", "Allocated"}},
		{classic + "/executors/?id=1", ".answer", []string{"exited with code 137"}},
		{classic + "/stages/", "#pools-section", []string{"reports", "default"}},
		{classic + "/stages/stage/?id=54", "#failures-by-reason-section", []string{"IllegalStateException", "bad row <3>"}},
		{classic + "/connect/", ".empty", []string{"not a Spark Connect server"}},
		{"/history/local-1798897128035/connect/operations/?status=running", "tbody", []string{"step:never-ends"}},
		{"/compare?a=app-20270102133736-0000&aOperation=2&b=app-20270102133736-0000&bOperation=3", ".answer", []string{"BroadcastHashJoin → SortMergeJoin", "spark.sql.autoBroadcastJoinThreshold=-1"}},
		{"/search?q=0c34f311-bc19-49ce-aa71-914b9dfcc7c5", "h1", []string{"range 0 to 10 → select (1 / (id - 5))"}},
	} {
		got := textOf(open(t, site, c.path).Find(c.selector))
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s, %s: no %q in %.600q", c.path, c.selector, want, got)
			}
		}
	}
}

func TestConfigHistory(t *testing.T) {
	page := open(t, servertest.Start(t, datatest.Path("logs")), team+"/connect/session/?user=alice&id="+alice)
	var got []string
	for _, row := range rowsOf(page, "#config-history-section") {
		cells := strings.Split(row, "|")
		got = append(got, strings.Join(cells[1:6], "|")+" at "+cells[6][strings.LastIndex(cells[6], ":")+1:])
	}
	want := []string{
		"set|spark.sql.adaptive.enabled|not overridden|false|Spark's default, not logged at revenue-sort-merge",
		"set|spark.sql.autoBroadcastJoinThreshold|not overridden|-1|Spark's default, not logged at revenue-sort-merge",
		"set|spark.sql.shuffle.partitions|not overridden|64|8 at revenue-sort-merge",
		"unset|spark.sql.adaptive.enabled|false|not overridden|Spark's default, not logged at revenue-retuned",
		"changed|spark.sql.shuffle.partitions|64|4|8 at revenue-retuned",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOperationFilters(t *testing.T) {
	site := servertest.Start(t, datatest.Path("logs"))
	for query, want := range map[string]int{
		"status=failed": 12, "status=CANCELED": 1, "user=alice": 5, "session=eeb947c6": 6,
		"tag=step:streaming": 2, "longer=4s": 3,
		"q=CANNOT+be+found": 3, "user=alice&longer=4s": 2, "q=absent": 0, "user=alice&from=2027-01-02&to=2027-01-02": 5, "to=2027-01-01": 0,
	} {
		if got := rowsOf(open(t, site, team+"/connect/operations/?"+query), "main"); len(got) != want {
			t.Errorf("%s: %d rows, want %d", query, len(got), want)
		}
	}
}

func TestPagingSortingAndCSVShowTheSameRows(t *testing.T) {
	site := servertest.Start(t, datatest.Path("logs"))
	for path, count := range map[string]int{team + "/stages/?sort=-coreTime": 65, team + "/stages/stage/?id=7&sort=runTime": 64} {
		var paged []string
		section := "main > .listing, #tasks-section"
		for next, more := path, true; more; {
			page := open(t, site, next)
			page.Find(section).Find("tbody td:first-child a").Each(func(_ int, link *goquery.Selection) { paged = append(paged, link.Text()) })
			next, more = page.Find("a.button:contains(Next)").Attr("href")
		}
		address, _ := open(t, site, path).Find("a:contains(CSV)").Last().Attr("href")
		_, body := site.Get(t, address)
		records, err := csv.NewReader(strings.NewReader(body)).ReadAll()
		var exported []string
		for _, record := range records[1:] {
			exported = append(exported, record[0])
		}
		if err != nil || len(paged) != count || !slices.Equal(paged, exported) {
			t.Errorf("%s: pages have %v, the CSV %v (%v)", path, paged, exported, err)
		}
	}
}

func TestHugeTextsAndDamageHaveTheirPages(t *testing.T) {
	site := servertest.Start(t, datatest.Path("awkward"))
	nodes := open(t, site, "/history/deep-plan/SQL/execution/?id=0&plumbing=true").Find(".node").Length()
	if nodes < 1500 {
		t.Errorf("a plan 1,500 deep has %d boxes", nodes)
	}
	largest := 0
	for id := range 3 {
		for _, path := range []string{fmt.Sprint("/history/long-string/connect/operation/?id=", id+1), "/history/long-string/SQL/execution/?id=" + []string{"0", "6", "7"}[id]} {
			page := open(t, site, path)
			if size := len(page.Text()); size > 1<<20 {
				t.Errorf("%s has %d bytes of text", path, size)
			}
			if whole, cut := page.Find("a:contains('Download all')").Attr("href"); cut {
				_, body := site.Get(t, whole)
				largest = max(largest, len(body))
			}
		}
	}
	if largest < 20<<20 {
		t.Errorf("the longest text that can be downloaded has %d bytes", largest)
	}
	if notice := textOf(open(t, site, "/history/garbage-line/jobs/").Find(".notice")); !strings.Contains(notice, "1 piece of the log could not be read") {
		t.Errorf("notice: %q", notice)
	}
	if notices := open(t, site, "/history/vendor-event/jobs/").Find(".notice").Length(); notices > 0 {
		t.Error("an unknown event raised a notice")
	}
	logs := strings.Join(rowsOf(open(t, site, "/logs"), "main"), "\n")
	for _, want := range []string{"Skipped|README.txt", "Duplicate|copied-backup", "line 13: the line is longer than the limit of 256 MiB", "Empty|just-created"} {
		if !strings.Contains(logs, want) {
			t.Errorf("the Logs page lacks %q", want)
		}
	}
}

func TestAnExitCodeFailsTheApplication(t *testing.T) {
	for code, failed := range map[string]int{"0": 0, "101": 1} {
		log := strings.Replace(datatest.TeamLog(), `"ExitCode":0`, `"ExitCode":`+code, 1)
		site := servertest.Start(t, servertest.LogDir(t, map[string]string{datatest.TeamApp: log}))
		if summary := textOf(open(t, site, team+"/").Selection); strings.Count(summary, "Exit code") != failed {
			t.Errorf("exit code %s: the summary is %q", code, summary)
		}
		if listed := open(t, site, "/?state=failed").Find("tbody .outcome.failed").Length(); listed != failed {
			t.Errorf("exit code %s: %d listed as failed", code, listed)
		}
	}
}
