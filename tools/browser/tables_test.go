package browser

import (
	"fmt"
	"math"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const windowHeight = 700

// withAndWithoutScript runs a test both ways, in a tab that has opened a page.
func withAndWithoutScript(t *testing.T, address string, test func(b tab)) {
	for name, disabled := range map[string]bool{"with JavaScript": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			b := newTab(t)
			b.do(chromedp.EmulateViewport(1280, windowHeight))
			b.open(address)
			params := emulation.SetScriptExecutionDisabledParams{Value: disabled}
			_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, params)
			must(t, err)
			b.open(address)
			test(b)
		})
	}
}

// press clicks a link or a button, and waits for the next page.
func (b tab) press(selector string) {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector)))
	must(b.T, err)
	b.await(`document.readyState === "complete"`)
}

func (b tab) typeInto(selector, text string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)), chromedp.KeyEvent(text))
}

func find(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (b tab) topOf(selector string) float64 {
	b.Helper()
	return evaluate[float64](b, find(selector)+".getBoundingClientRect().top")
}

// wantTop allows for the rounding of scroll positions.
func (b tab) wantTop(selector string, want float64) {
	b.Helper()
	top := b.topOf(selector)
	if math.Abs(top-want) > 1 {
		b.Errorf("%s moved from %g to %g", selector, want, top)
	}
}

// awaitInView waits until the start of an element can be seen.
func (b tab) awaitInView(selector string) {
	b.Helper()
	const inView = `(e => e.checkVisibility() && e.getBoundingClientRect().top >= 0 &&
		e.getBoundingClientRect().top < innerHeight - 40)`
	b.await(inView + "(" + find(selector) + ")")
}

func TestAfterBackTheBoxesMatchTheRows(t *testing.T) {
	b := newTab(t)
	b.open(serve(t, root+"/testdata/logs") + team + "/connect/operations/?status=failed")
	b.typeInto("#field-q", "ordrs")
	b.do(chromedp.KeyEvent("\tS")) // Succeeded, in the menu after it
	b.press(".filters button")
	b.await(`location.search.includes("status=succeeded")`)
	evaluate[bool](b, `setTimeout(() => history.back()); true`)
	b.awaitAcrossPages(`location.search === "?status=failed" && document.querySelector("tbody") !== null`)
	b.await(find("#field-q") + `.value === "" && ` + find("#field-status") + `.value === "failed"`)
}

func TestATableStaysInViewWhileItIsUsed(t *testing.T) {
	address := serve(t, root+"/testdata/logs") + team + "/stages/stage/?id=7"
	withAndWithoutScript(t, address, func(b tab) {
		for _, control := range []string{"th a", "[data-page=next]", "[data-page=first]"} {
			b.press("#tasks-table " + control)
			b.awaitInView("#tasks-table")
		}
		b.typeInto("#field-longer", "a while")
		b.press("#tasks-table button")
		b.awaitInView("#complaint-longer")
		b.press("#tasks-table .filters a")
		b.awaitInView("#tasks-table tbody")
		b.press("#executors-table th a")
		b.awaitInView("#executors-table")
	})
}

func TestAFoldedTableStaysOpenAndInView(t *testing.T) {
	address := serve(t, root+"/testdata/logs") + team + "/SQL/execution/?id=2"
	withAndWithoutScript(t, address, func(b tab) {
		b.follow("All metrics, with")
		b.typeInto("#metrics-table input[type=search]", "rows")
		for _, control := range []string{"button", ".filters a", "th a"} {
			b.press("#metrics-table " + control)
			b.awaitInView("#metrics-table")
		}
	})
}

func TestATableAtTheTopLeavesTheHeadingInView(t *testing.T) {
	address := serve(t, root+"/testdata/logs") + team + "/connect/operations/"
	withAndWithoutScript(t, address, func(b tab) {
		b.press("th a")
		scrolled := evaluate[float64](b, "scrollY")
		if scrolled != 0 {
			b.Errorf("sorting scrolled the page by %g", scrolled)
		}
	})
}

func TestSortingLeavesATableWhereItIs(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1280, windowHeight))
	b.open(serve(t, root+"/testdata/logs") + team + "/stages/stage/?id=7")
	evaluate[bool](b, find("#tasks-table")+`.scrollIntoView(); scrollBy(0, -300); true`)
	top := b.topOf("#tasks-table")
	b.press("#tasks-table th a")
	b.wantTop("#tasks-table", top)
}
