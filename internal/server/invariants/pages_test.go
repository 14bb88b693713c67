package invariants_test

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/PuerkitoBio/goquery"

	"historyd/internal/datatest"
)

func (a *attempt) checkPages(addresses ...string) {
	for _, address := range addresses {
		page := a.page(address)
		// Statements, errors and settings are the log's own text, in which anything can stand.
		page.Find("pre, h1, .steps, .message, .mono").Remove()
		page.Find(".findings, .section-head, .number, .node .tag, main p").Each(func(_ int, part *goquery.Selection) {
			a.checkShares(address, part.Text())
		})
		a.checkCounts(address, page)
		a.checkWaterfall(address, page)
		running := page.Find("main .outcome.running, main .outcome.active").Length() > 0
		if a.ended && (running || stillRunning.MatchString(page.Find(".facts, table").Text())) {
			a.Errorf("%s shows running work in an application that has ended", address)
		}
	}
}

var (
	stillRunning = regexp.MustCompile(`\d running|Cores held`)
	share        = regexp.MustCompile(`[\d.]+%`)
	wholeNumber  = regexp.MustCompile(`^([\d,]+)( failed)?$`)
)

func (a *attempt) checkShares(where, text string) {
	for _, found := range share.FindAllString(text, -1) {
		if value, _ := strconv.ParseFloat(strings.TrimSuffix(found, "%"), 64); value > 100 {
			a.Errorf("%s has a share of %s", where, found)
		}
	}
}

// checkCounts follows each count that is a link, and counts the rows of the list that it leads to.
func (a *attempt) checkCounts(address string, page *goquery.Document) {
	page.Find("main a, .context .tabs a").Each(func(_ int, link *goquery.Selection) {
		text := link.Text()
		if link.Is(".tabs a") {
			text = link.Find(".count").Text()
		}
		count := wholeNumber.FindStringSubmatch(strings.TrimSpace(text))
		if count == nil {
			return
		}
		target := link.AttrOr("href", "")
		if length, isList := a.lengthOf(target); isList {
			a.equal(address+" links a count to "+target, number(count[1]), length)
		}
	})
}

// lists names the main table of each page that is a list.
var lists = map[string]string{
	"operations": "operations", "sessions": "sessions", "jobs": "jobs", "stages": "stages", "SQL": "queries",
	"executors": "executors", "StreamingQuery": "streams",
}

func (a *attempt) lengthOf(address string) (length int64, isList bool) {
	target := datatest.Must(url.Parse(address))
	page, query := path.Base(target.Path), target.Query()
	switch {
	case page == "failures" && query.Has("cause"):
		return int64(len(a.table(address, "operations"))), true
	case page == "failures":
		return sum(a.table(address, "failures"), "count"), true
	case page == "stage" && (query.Has("reason") || query.Has("executor")):
		return int64(len(a.table(address, "tasks"))), true
	case page == "executors" && target.Fragment != "":
		return sum(a.table(address, "stages"), "tasks"), true
	case lists[page] != "" && !query.Has("id"):
		return int64(len(a.table(address, lists[page]))), true
	default:
		return 0, false
	}
}

func factOf(page *goquery.Document, label string) *goquery.Selection {
	return page.Find(".facts dt").FilterFunction(func(_ int, term *goquery.Selection) bool {
		return term.Text() == label
	}).First().Next()
}

// parseDuration reads a duration as pages print it, with how far its rounding can have moved it.
func parseDuration(text string) (duration, rounding time.Duration) {
	duration = datatest.Must(time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(text)))
	switch {
	case duration < time.Second:
		return duration, 0
	case duration < time.Minute:
		return duration, 50 * time.Millisecond
	case duration < time.Hour:
		return duration, time.Second / 2
	default:
		return duration, time.Minute / 2
	}
}

// checkWaterfall adds up the phases of an operation's page.
func (a *attempt) checkWaterfall(address string, page *goquery.Document) {
	phases := page.Find("#waterfall-section tbody tr:has(.swatch) td.number")
	if phases.Length() == 0 {
		return
	}
	whole, allowed := parseDuration(factOf(page, "Duration").Text())
	var total time.Duration
	phases.Each(func(_ int, cell *goquery.Selection) {
		duration, rounding := parseDuration(cell.Text())
		total, allowed = total+duration, allowed+rounding
	})
	if (total - whole).Abs() > allowed {
		a.Errorf("%s: the phases add up to %s, and the duration is %s", address, total, whole)
	}
}

// checkTaskCounts holds the three counts of a stage's failed tasks against its list of tasks.
func (a *attempt) checkTaskCounts() {
	for _, stage := range sample(a.table(a.pages+"/stages/", "stages")) {
		address := a.stagePage(stage)
		listed := int64(len(a.table(address+"&status=failed", "tasks")))
		var shown int64
		if count := wholeNumber.FindStringSubmatch(factOf(a.page(address), "Tasks").Find(".bad").Text()); count != nil {
			shown = number(count[1])
		}
		byReason := slices.DeleteFunc(
			a.table(address, "task-failures"),
			func(r row) bool { return r["status"] != "FAILED" },
		)
		a.equal(address+": failed tasks at the top and in the list", shown, listed)
		a.equal(address+": failed tasks by reason and in the list", sum(byReason, "tasks"), listed)
		a.equal(
			address+": failed tasks by executor and in the list",
			sum(a.table(address, "executors"), "failed"),
			listed,
		)
	}
}
