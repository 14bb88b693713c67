// Package invariants_test holds the figures of every page and route, for every log in testdata, to what must always
// be true.
package invariants_test

import (
	"encoding/csv"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"historyd/internal/datatest"
	"historyd/internal/server/api"
	"historyd/internal/server/servertest"
)

// attempt is one application attempt of a running server.
type attempt struct {
	*testing.T
	site       *servertest.Site
	api, pages string // the addresses that its routes are below
	ended      bool
	tables     map[string][]row // by address
}

// row is a line of a CSV file, by column.
type row map[string]string

func TestEveryLog(t *testing.T) {
	for _, folder := range datatest.Must(os.ReadDir(datatest.Path())) {
		// The many logs of cases are alike in all that this test looks at.
		if !folder.IsDir() || folder.Name() == "answers" || folder.Name() == "cases" {
			continue
		}
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			site := servertest.Start(t, datatest.Path(folder.Name()))
			whole := &attempt{T: t, site: site, api: "/api/v1", tables: map[string][]row{}}
			apps := get[[]api.Application](whole, "/applications")
			if len(apps) == 0 {
				t.Fatal("the folder has no log")
			}
			whole.checkUsage()
			whole.checkFailures()
			whole.checkPages("/", "/failures", "/failures?by=time", "/usage", "/running")
			for _, app := range apps {
				t.Run(app.ID, func(t *testing.T) { checkAttempt(t, site, app) })
			}
		})
	}
}

func checkAttempt(t *testing.T, site *servertest.Site, app api.Application) {
	id := url.PathEscape(app.ID)
	a := &attempt{
		T: t, site: site, api: "/api/v1/applications/" + id, pages: "/history/" + id,
		ended: app.Attempts[0].Outcome != "RUNNING", tables: map[string][]row{},
	}
	if app.Attempts[0].Completed && !a.ended {
		t.Error("it is completed, and running")
	}
	a.checkUsage()
	a.checkFailures()
	a.checkCulprits()
	a.checkPhases()
	a.checkCoreTime()
	a.checkTaskCounts()
	a.checkTime()
	a.checkShares("findings", a.text(a.api+"/findings"))
	if a.ended && len(get[[]api.Record](a, "/running")) > 0 {
		t.Error("it has ended, and has running operations")
	}
	a.checkPages(a.samplePages()...)
}

func (a *attempt) text(address string) string {
	a.Helper()
	status, body := a.site.Get(a, address)
	if status != http.StatusOK {
		a.Fatalf("%s: status %d", address, status)
	}
	return body
}

func get[T any](a *attempt, route string) T {
	a.Helper()
	return servertest.Decode[T](a, a.text(a.api+route))
}

func (a *attempt) page(address string) *goquery.Document {
	a.Helper()
	return datatest.Must(goquery.NewDocumentFromReader(strings.NewReader(a.text(address))))
}

// table is all rows of one of a page's tables. A page has no CSV of a table that it does not show.
func (a *attempt) table(address, name string) (rows []row) {
	a.Helper()
	parsed := datatest.Must(url.Parse(address))
	query := parsed.Query()
	query.Set("csv", name)
	address = parsed.EscapedPath() + "?" + query.Encode()
	if known, ok := a.tables[address]; ok {
		return known
	}
	if text := a.text(address); !strings.HasPrefix(text, "<!doctype") {
		lines := datatest.Must(csv.NewReader(strings.NewReader(text)).ReadAll())
		for _, line := range lines[1:] {
			next := row{}
			for i, column := range lines[0] {
				next[column] = line[i]
			}
			rows = append(rows, next)
		}
	}
	a.tables[address] = rows
	return rows
}

func number(text string) int64 {
	return datatest.Must(strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64))
}

func sum(rows []row, column string) (total int64) {
	for _, each := range rows {
		total += number(each[column])
	}
	return total
}

func (a *attempt) equal(what string, got, want int64) {
	a.Helper()
	if got != want {
		a.Errorf("%s: %d, but %d", what, got, want)
	}
}

// sample is the first few rows of each status, so that a long log takes no longer than a short one.
func sample(rows []row) (some []row) {
	const ofEach = 5
	taken := map[string]int{}
	for _, each := range rows {
		taken[each["status"]]++
		if taken[each["status"]] <= ofEach {
			some = append(some, each)
		}
	}
	return some
}

func (a *attempt) stagePage(stage row) string {
	return a.pages + "/stages/stage/?id=" + stage["id"] + "&attempt=" + stage["attempt"]
}

func (a *attempt) samplePages() (addresses []string) {
	a.page(a.pages + "/").Find(".context .tabs a").Each(func(_ int, tab *goquery.Selection) {
		addresses = append(addresses, tab.AttrOr("href", ""))
	})
	for _, job := range sample(a.table(a.pages+"/jobs/", "jobs")) {
		addresses = append(addresses, a.pages+"/jobs/job/?id="+job["id"])
	}
	for _, query := range sample(a.table(a.pages+"/SQL/", "queries")) {
		addresses = append(addresses, a.pages+"/SQL/execution/?id="+query["id"])
	}
	for _, stage := range sample(a.table(a.pages+"/stages/", "stages")) {
		addresses = append(addresses, a.stagePage(stage))
	}
	for _, executor := range sample(a.table(a.pages+"/executors/", "executors")) {
		addresses = append(addresses, a.pages+"/executors/?id="+url.QueryEscape(executor["id"]))
	}
	operations := get[[]api.Operation](a, "/connect/operations?length=45")
	for _, operation := range operations {
		addresses = append(addresses, a.pages+"/connect/operation/?id="+strconv.FormatInt(operation.Number, 10))
	}
	return addresses
}
