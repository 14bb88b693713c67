package pages

import (
	"fmt"
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/ledger"
	ui "historyd/web/templates"
)

// showList is one page of a list that may be too long to read whole. Its filters must have been applied by the list.
func (t *table[T]) showList(list answer.List[T]) templ.Component {
	state := t.state()
	if state.sort == nil {
		return t.show(nil) // the order was refused
	}
	total, isExact := list.Count()
	if isExact && (!list.CanSort(state.sort.key) || t.wantsCSV()) {
		return t.show(slices.Collect(list.All(false)))
	}
	if !list.CanSort(state.sort.key) {
		t.notice(words(fmt.Sprintf(
			"More than %s rows cannot be sorted by “%s”, so the newest come first. Narrow the filters.",
			format.Count(ledger.ManyRows), state.sort.title)))
		state.sort, state.descending = t.column(list.Order()), true
	}
	if !isExact {
		t.sortable = list.CanSort
	}
	t.offerCSV(list.All(state.descending || state.sort.key != list.Order()))
	window := ledger.Window{
		Sort:       state.sort.key,
		Descending: state.descending,
		Offset:     state.offset,
		Limit:      state.limit,
	}
	return t.showPage(state, list.Page(window), total)
}

// showAnyList is nil if there are no rows, and no filter is why.
func (t *table[T]) showAnyList(list answer.List[T]) templ.Component {
	isFiltered := slices.ContainsFunc(t.fields, func(field ui.Field) bool { return field.Value != "" })
	if !isFiltered && len(answer.Newest(list, 1)) == 0 {
		return nil
	}
	return t.showList(list)
}

// column is nil if there is none with that key.
func (t *table[T]) column(key string) *column[T] {
	for i := range t.columns {
		if t.columns[i].key == key {
			return &t.columns[i]
		}
	}
	return nil
}

// addOpenEndedPager is for a list whose end is not known.
func (t *table[T]) addOpenEndedPager(view *ui.Table, state tableState[T], shown int) {
	current := state.offset/state.limit + 1
	address := func(page int) string { return t.here(t.prefix+"page", fmt.Sprint(page)) + t.fragment() }
	view.Range = fmt.Sprintf("%s–%s of more than %s",
		format.Count(int64(state.offset+1)), format.Count(int64(state.offset+shown)), format.Count(ledger.ManyRows))
	if current > 1 {
		view.First, view.Previous = t.firstPage(), address(current-1)
	}
	if shown == state.limit {
		view.Next = address(current + 1)
	}
}
