package pages

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/rank"
	"historyd/internal/sheet"
	ui "historyd/web/templates"
)

const defaultPageSize = 50

// table sorts, filters, pages and exports rows on the server, with its state in the address.
type table[T any] struct {
	*page
	caption string
	// prefix begins its parameters' names. A page's main table has none.
	prefix  string
	columns []column[T]
	// order is the default sort: a column's key, after "-" for descending. Without one, rows stay as given.
	order    string
	pageSize int
	empty    string
	legend   []ui.Key
	// axis is for a timeline. Without one it spans the shown rows.
	axis *ui.Axis
	// fixed marks a table that is part of a page's prose: it has no sorting and no CSV.
	fixed bool

	fields  []ui.Field
	filters []func(T) bool
	// complete, if it is set, fills in what is costly to know of a row. It is called for the rows that need it.
	complete func([]T)
	// sortable, if it is set, says which columns can sort a list that is too long to count.
	sortable func(key string) bool
}

// newTable makes a page's main table.
func newTable[T any](p *page, caption, order string, columns ...column[T]) *table[T] {
	return &table[T]{page: p, caption: caption, order: order, columns: columns, pageSize: defaultPageSize, empty: "There are none."}
}

// sideTable makes one of a page's other tables.
func sideTable[T any](p *page, caption, order string, columns ...column[T]) *table[T] {
	return newTable(p, caption, order, columns...).aside(caption)
}

func (t *table[T]) aside(caption string) *table[T] {
	t.caption, t.prefix, t.pageSize = caption, strings.ReplaceAll(strings.ToLower(caption), " ", "-")+".", 20
	return t
}

func fixedTable[T any](p *page, caption string, columns ...column[T]) *table[T] {
	return newTable(p, caption, "", columns...).only(caption)
}

// only makes the table a fixed one, with just the columns that have some keys, or with all.
func (t *table[T]) only(caption string, keys ...string) *table[T] {
	t.aside(caption)
	t.fixed, t.order, t.pageSize = true, "", 2*defaultPageSize
	t.columns = slices.DeleteFunc(t.columns, func(c column[T]) bool { return len(keys) > 0 && !slices.Contains(keys, c.key) })
	return t
}

// inside is for the parts of one piece of work, which all have its description: it is left out, and they come in order.
func (t *table[T]) inside(more ...column[T]) *table[T] {
	t.columns = append(slices.DeleteFunc(t.columns, func(c column[T]) bool { return c.key == "description" }), more...)
	t.order = "id"
	return t
}

// without keeps to the CSV a column that would say the same in every row.
func (t *table[T]) without(key string) *table[T] {
	t.columns[slices.IndexFunc(t.columns, func(c column[T]) bool { return c.key == key })].unshown = true
	return t
}

func (t *table[T]) whenEmpty(why string) *table[T] {
	t.empty = why
	return t
}

// tableState is what the address asks of a table.
type tableState[T any] struct {
	sort          *column[T]
	descending    bool
	offset, limit int
}

func (t *table[T]) state() (state tableState[T]) {
	order := cmp.Or(t.Query.Get(t.prefix+"sort"), t.order)
	key, descending := strings.CutPrefix(order, "-")
	if at := slices.IndexFunc(t.columns, func(c column[T]) bool { return c.key == key }); at >= 0 && key != "" {
		state.sort, state.descending = &t.columns[at], descending
	} else if order != "" {
		t.Reject(t.prefix+"sort", order, "the name of a column")
	}
	state.offset, state.limit = (t.Int(t.prefix+"page", 1, 1)-1)*t.pageSize, t.pageSize
	return state
}

// show is one page of some rows, which it does not change.
func (t *table[T]) show(rows []T) templ.Component {
	state := t.state()
	if len(t.filters) > 0 {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row T) bool {
			return slices.ContainsFunc(t.filters, func(keep func(T) bool) bool { return !keep(row) })
		})
	}
	if t.complete != nil {
		if t.wantsCSV() || state.sort != nil && state.sort.text != nil {
			t.complete(rows)
		}
		t.complete(state.pick(rows))
	}
	t.offerCSV(func(yield func(T) bool) {
		slices.Values(tableState[T]{sort: state.sort, descending: state.descending, limit: len(rows)}.pick(rows))(yield)
	})
	return t.showPage(state, state.pick(rows), len(rows))
}

// showAny is nil if there are no rows.
func (t *table[T]) showAny(rows []T) templ.Component {
	if len(rows) == 0 {
		return nil
	}
	return t.show(rows)
}

func (s tableState[T]) pick(rows []T) []T {
	if s.sort == nil {
		rows = rows[min(len(rows), s.offset):]
		return rows[:min(len(rows), s.limit)]
	}
	keys := make([]int64, len(rows))
	if key := s.sort.number; key != nil {
		if s.sort.rank != nil {
			key = s.sort.rank
		}
		for i, row := range rows {
			keys[i] = key(row)
		}
	} else if s.sort.sortText != nil {
		rankTexts(rows, s.sort.sortText, keys)
	} else {
		rankTexts(rows, s.sort.text, keys)
	}
	var picked []T
	for _, i := range rank.Window(keys, s.descending, s.offset, s.limit) {
		picked = append(picked, rows[i])
	}
	return picked
}

// rankTexts sorts only the distinct texts, which are mostly far fewer than the rows.
func rankTexts[T any](rows []T, text func(T) string, keys []int64) {
	type distinct struct {
		folded string
		number int
	}
	numbers := map[string]int{}
	var texts []distinct
	for i, row := range rows {
		value := text(row)
		number, known := numbers[value]
		if !known {
			number, numbers[value], texts = len(texts), len(texts), append(texts, distinct{strings.ToLower(value), len(texts)})
		}
		keys[i] = int64(number)
	}
	slices.SortFunc(texts, func(a, b distinct) int { return cmp.Or(strings.Compare(a.folded, b.folded), a.number-b.number) })
	places := make([]int64, len(texts))
	for place, each := range texts {
		places[each.number] = int64(place)
	}
	for i, number := range keys {
		keys[i] = places[number]
	}
}

func (t *table[T]) csvName() string { return strings.ReplaceAll(strings.ToLower(t.caption), " ", "-") }

func (t *table[T]) id() string { return t.csvName() + "-table" }

// fragment ends every address that changes the table, so that the browser comes back to it.
func (t *table[T]) fragment() string { return "#" + t.id() }

// firstPage is the address of the table's first rows, with some parameters changed as for here.
func (t *table[T]) firstPage(pairs ...string) string {
	number := ""
	if t.prefix != "" {
		// A folded table is open only while the address has one of its parameters.
		number = "1"
	}
	return t.here(append(pairs, t.prefix+"page", number)...) + t.fragment()
}

func (t *table[T]) wantsCSV() bool { return !t.fixed && t.Query.Get("csv") == t.csvName() }

// offerCSV makes all the rows the answer, if the request asks for this table as CSV.
func (t *table[T]) offerCSV(rows iter.Seq[T]) {
	if !t.wantsCSV() {
		return
	}
	t.instead = func() error {
		var columns []sheet.Column[T]
		for i := range t.columns {
			if t.columns[i].key != "" {
				columns = append(columns, t.columns[i].exported())
			}
		}
		t.Attach("text/csv; charset=utf-8", t.csvName()+".csv")
		return sheet.CSV(t.Request, columns, rows)
	}
}

// showPage draws rows that are already picked, out of total.
func (t *table[T]) showPage(state tableState[T], rows []T, total int) templ.Component {
	form := t.form(total)
	if form.HasComplaint() {
		// The rows lack that filter, and would be taken for its result.
		return (&ui.Table{ID: t.id(), Filters: form, Empty: ui.CorrectTheFilter}).View()
	}
	view := &ui.Table{
		ID:      t.id(),
		Caption: t.caption,
		Filters: form,
		Rows:    make([][]ui.Cell, len(rows)),
		Empty:   t.empty,
		Legend:  t.legend,
	}
	if view.Filters != nil && view.Filters.Clear != "" {
		view.Empty = "Nothing matches these filters."
	}
	if total > 0 {
		view.Empty = "This page is past the end."
	}
	if !t.fixed && total > 0 {
		view.CSV = t.here("csv", t.csvName(), t.prefix+"page", "")
	}
	for i := range t.columns {
		c := &t.columns[i]
		if c.unshown || c.sparse && c != state.sort && !slices.ContainsFunc(rows, func(row T) bool { return !c.blank(row) }) {
			continue
		}
		head, cell := t.head(c, state), c.cellOf
		if c.bars != nil {
			axis := cmp.Or(t.axis, axisOver(rows, c.bars))
			head.Axis, cell = axis.Ticks, func(row T) ui.Cell { return trackCell(axis, axis.Ticks, c.bars(row)) }
		}
		view.Heads = append(view.Heads, head)
		for r, row := range rows {
			view.Rows[r] = append(slices.Grow(view.Rows[r], len(t.columns)-i), cell(row))
		}
	}
	if t.sortable != nil {
		t.addOpenEndedPager(view, state, len(rows))
	} else {
		t.addPager(view, state, total)
	}
	return view.View()
}

func (t *table[T]) head(c *column[T], state tableState[T]) ui.Head {
	head := ui.Head{Title: c.title, Hint: c.hint, Class: c.class}
	if t.fixed || c.key == "" || t.sortable != nil && !t.sortable(c.key) {
		return head
	}
	descending := c.number != nil // the largest first is what people look for
	if c == state.sort {
		if head.Sorted, descending = "ascending", !state.descending; state.descending {
			head.Sorted = "descending"
		}
	}
	order := c.key
	if descending {
		order = "-" + order
	}
	head.Href = t.here(t.prefix+"sort", order, t.prefix+"page", "") + t.fragment()
	return head
}

func (t *table[T]) addPager(view *ui.Table, state tableState[T], total int) {
	if total <= state.limit && state.offset == 0 {
		return
	}
	current, last := state.offset/state.limit+1, max(1, (total+state.limit-1)/state.limit)
	address := func(page int) string { return t.here(t.prefix+"page", fmt.Sprint(page)) + t.fragment() }
	view.Range = fmt.Sprintf("%s–%s of %s", format.Count(int64(min(state.offset+1, total))), format.Count(int64(min(state.offset+state.limit, total))), format.Count(int64(total)))
	if current > 1 {
		view.First, view.Previous = t.firstPage(), address(min(current-1, last))
	}
	if current < last {
		view.Next, view.Last = address(current+1), address(last)
	}
}
