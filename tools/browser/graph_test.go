package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// widePlanLog has one query, which is a union of some scans under filters.
func widePlanLog(t *testing.T, scans int) string {
	branches := make([]string, scans)
	for i := range branches {
		branches[i] = fmt.Sprintf(`{"nodeName":"Filter","simpleString":"Filter (n#1 > %d)","children":`+
			`[{"nodeName":"Scan parquet shop.table%d","simpleString":"FileScan parquet"}]}`, i, i)
	}
	log := `{"Event":"SparkListenerLogStart","Spark Version":"4.1.2"}
{"Event":"SparkListenerApplicationStart","App ID":"wide","Timestamp":1800000000000}
{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart","executionId":0,"time":1800000000001,` +
		`"sparkPlanInfo":{"nodeName":"Union","simpleString":"Union","children":[` + strings.Join(branches, ",") + `]}}
{"Event":"SparkListenerApplicationEnd","Timestamp":1800000001000}
`
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "wide"), []byte(log), 0o600))
	return dir
}

// isShown is true of a node that lies in the graph's window, at least some pixels wide.
func isShown(selector string, width int) string {
	return fmt.Sprintf(`(() => {
		const node = document.querySelector(%q)?.querySelector("rect").getBoundingClientRect();
		const frame = document.querySelector(".graph-window").getBoundingClientRect();
		return node !== undefined && node.width >= %d &&
			node.left >= frame.left && node.right <= frame.right &&
			node.top >= frame.top && node.bottom <= frame.bottom;
	})()`, selector, width)
}

func TestALargeGraphFitsAndIsSearched(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1280, 800))
	b.open(serve(t, widePlanLog(t, 999)) + "/history/wide/SQL/execution/?id=0")
	if nodes := evaluate[int](b, `document.querySelectorAll(".node").length`); nodes != 1999 {
		t.Fatalf("%d nodes are drawn", nodes)
	}
	b.await(isShown("#operator-0", 0) + "&&" + isShown("#operator-1998", 0))

	b.do(chromedp.Click(chromedp.CSS(".graph input")), chromedp.KeyEvent("table777\r"))
	b.await(isShown(".node[data-found]", 200))
	if status := b.visibleText(".graph [role=status]"); !strings.HasPrefix(status, "1 of 1") {
		t.Errorf("the search says %q", status)
	}
	b.do(chromedp.Click(chromedp.CSS("[data-zoom=fit]")))
	b.await(isShown("#operator-0", 0) + "&&" + isShown("#operator-1998", 0))
}

func TestFromTheCostliestOperatorsToANodeAndItsStage(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1280, 800))
	b.open(serve(t, root+"/testdata/nightly") + "/history/local-1799060912819/SQL/execution/?id=29")
	evaluate[bool](b, `window.untouched = true`)
	b.do(chromedp.Click(chromedp.CSS("#costliest-operators-section tbody tr:nth-child(2) a")))
	b.await(isShown(".node.chosen", 200))
	// The sort's tasks reported 603,979,200 bytes of spill.
	if panel := b.visibleText("#operator"); !strings.HasPrefix(panel, "Sort") || !strings.Contains(panel, "576.0 MiB") {
		t.Errorf("the panel says %q", panel)
	}

	const middle = `(() => {
		const box = document.querySelector(".node.chosen rect").getBoundingClientRect();
		return [box.left + box.width / 2, box.top + box.height / 2];
	})()`
	from := evaluate[[]float64](b, middle)
	left := chromedp.ButtonType(input.MouseButtonLeft)
	b.do(
		chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from[0], from[1], left, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, from[0]+60, from[1], left),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased,
			from[0]+60, from[1], left, chromedp.ClickCount(1)))
	b.await(fmt.Sprintf("Math.abs(%s[0] - %f) < 2", middle, from[0]+60))

	b.do(chromedp.Click(chromedp.CSS("#operator .close")))
	b.await(`window.untouched && !document.querySelector("#operator *") && !location.search.includes("node")`)
	b.follow("Stage 7")
	if operators := b.visibleText("#operators-section"); !strings.Contains(operators, "row_number()") {
		t.Errorf("the stage's operators are %q", operators)
	}
}
