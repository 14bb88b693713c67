// Package templates holds the components that pages are made of. They take plain values, and never the store.
// Everything from a log goes through templ's escaping; bars are drawn with SVG attributes, since the
// Content-Security-Policy forbids inline styles.
package templates

import (
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
)

//go:generate go tool templ generate -log-level error

// Page is the frame around a page's blocks.
type Page struct {
	Home, Search string // addresses
	Asset        func(name string) string
	Nav, Tabs    []Tab
	Crumbs       []Link
	SearchText   string
	Viewer       string

	Title   string // in the browser's tab
	Heading string
	Outcome string // shown beside the heading
	Actions []Link
	Notices []Sentence
	Blocks  []templ.Component
	// BadFilters is a form that filters the whole page, and has a complaint. It shows in place of the blocks.
	BadFilters *Form

	HasGraph bool

	// Refresh is the seconds between updates of a page that is still changing, or zero.
	Refresh int
	// Waiting marks a page that only waits for another, and so must reload even without JavaScript.
	Waiting bool
}

// Link is a text with an address.
type Link struct{ Text, Href string }

// Tab is one of a row of links.
type Tab struct {
	Link
	Current bool
	Count   string
}

// Style is how a Cell's text looks.
type Style string

// The styles.
const (
	Plain   Style = ""
	Muted   Style = "muted"
	Mono    Style = "mono"
	Strong  Style = "strong"
	Chip    Style = "chip"
	Bad     Style = "bad"
	Changed Style = "changed"
	Line    Style = "line" // on a line of its own
)

// Cell is one value, in a table, a fact or a sentence. Its parts show in the order of its fields.
type Cell struct {
	Depth   int    // of indentation
	Outcome string // a status, with its sign and colour
	Swatch  string // the class of a colour that a chart uses for this
	Time    int64
	Text    string
	Href    string
	Style   Style
	Hint    string
	Items   Sentence
	Below   Sentence // a second, quieter line
	Track   *Track
	Trend   []int64
}

// Sentence is values in a row.
type Sentence []Cell

// Fact is a labelled value.
type Fact struct {
	Label string
	Value Cell
}

// Track is bars on an axis that other rows share.
type Track struct {
	Label string // for screen readers
	Bars  []Bar
	Grid  []Tick
}

// Bar runs between two places, from 0 to 1.
type Bar struct {
	From, To    float64
	Class, Hint string
	IsLine      bool // it is drawn thin, below the others
}

func (b Bar) top() int {
	if b.IsLine {
		return 16
	}
	return 3
}

func (b Bar) height() int {
	if b.IsLine {
		return 3
	}
	return 12
}

// Key explains a colour.
type Key struct{ Class, Name string }

// Table is one page of rows.
type Table struct {
	ID      string // unique in the page
	Caption string // for screen readers
	Filters *Form
	Heads   []Head
	Rows    [][]Cell
	Empty   string
	Legend  []Key

	Range                       string // "1–50 of 400"
	First, Previous, Next, Last string // addresses, where there is such a page
	CSV                         string
}

// Head is the top of a column.
type Head struct {
	Title, Hint string
	Href        string // that sorts by it
	Sorted      string // "ascending", "descending" or ""
	Class       string
	Axis        []Tick
}

// Form is filters whose state is in the address.
type Form struct {
	Action string
	Fields []Field
	Hidden []Field
	Clear  string // the address without them, if any is set
}

// HasComplaint reports whether a field has a value that could not be applied. A nil form has none.
func (f *Form) HasComplaint() bool {
	return f != nil && slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Complaint != "" })
}

// CorrectTheFilter stands in for what a form with a complaint would have filtered.
const CorrectTheFilter = "Nothing is shown until the marked filter is corrected or cleared."

// Field is a text box, or with Options a menu.
type Field struct {
	Name, Label, Value, Placeholder string
	Type                            string // of input; "search" if empty
	Options                         []Option
	Complaint                       string // what is wrong with Value
}

func (f *Field) id() string          { return "field-" + f.Name }
func (f *Field) complaintID() string { return "complaint-" + f.Name }

// attributes are those that a box and a menu share.
func (f *Field) attributes() templ.Attributes {
	attributes := templ.Attributes{"id": f.id(), "name": f.Name}
	if f.Complaint != "" {
		attributes["aria-invalid"] = "true"
		attributes["aria-describedby"] = f.complaintID()
	}
	return attributes
}

// Option is a choice in a menu.
type Option struct{ Value, Text string }

// Text is a long text that can be opened and copied.
type Text struct {
	ID, Label, Text string
	Open            bool
	Whole           string // where all of it is, if Text is only its start
}

// Finding is one reason for slowness, or for cost.
type Finding struct {
	Title, AtStake   string
	IsCost           bool
	Evidence, Advice string
	Effects          []string
	Source           string // the user's line of code
	Fix              string // to be copied
	Links            []Link
}

// Share is one part of a whole that is drawn as a bar.
type Share struct {
	Key
	From, To        float64 // from 0 to 1
	Amount, Percent string
	Hint            string
}

// Step is one call in a DataFrame chain.
type Step struct {
	Verb, Detail string
	Inputs       [][]Step
}

func percent(place float64) string { return strconv.FormatFloat(100*place, 'f', 2, 64) + "%" }

func lower(text string) string { return strings.ToLower(text) }

func depthClass(depth int) string { return "depth-" + strconv.Itoa(min(depth, 12)) }
