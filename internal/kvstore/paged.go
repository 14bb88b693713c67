package kvstore

import (
	"slices"
	"sort"
	"unsafe"
)

// itemsPerPage is about how many items a change to one of them copies.
const itemsPerPage = 256

// paged is a list in key order. It is never changed, so it can be shared: an edit makes a new list, which has
// the pages that were not touched in common with the old one.
type paged[V any] struct {
	pages [][]item[V] // none is empty
	count int
	bytes int64
}

type item[V any] struct {
	key   Key
	value V
}

// edit puts an item, or removes it.
type edit[V any] struct {
	item[V]
	present bool
}

func (p paged[V]) all(yield func(Key, *V) bool) {
	for _, page := range p.pages {
		for i := range page {
			if !yield(page[i].key, &page[i].value) {
				return
			}
		}
	}
}

// fromEnd is the last value for 1, and so on. The list must have that many.
func (p paged[V]) fromEnd(place int) *V {
	last := len(p.pages) - 1
	for ; place > len(p.pages[last]); last-- {
		place -= len(p.pages[last])
	}
	return &p.pages[last][len(p.pages[last])-place].value
}

// values copies out those that are wanted.
func (p paged[V]) values(wanted func(V) bool) []V {
	values := make([]V, 0, p.count)
	for _, value := range p.all {
		if wanted(*value) {
			values = append(values, *value)
		}
	}
	return slices.Clip(values)
}

// with applies edits that are in key order. pointedTo is the memory that a value has beyond itself.
func (p paged[V]) with(edits []edit[V], pointedTo func(V) int) paged[V] {
	old := p.pages
	if len(old) == 0 {
		old = [][]item[V]{nil}
	}
	p.pages = make([][]item[V], 0, len(old)+1)
	for i, page := range old {
		within := len(edits)
		if i < len(old)-1 {
			last := page[len(page)-1].key
			within = sort.Search(len(edits), func(n int) bool { return edits[n].key.compare(last) > 0 })
		}
		if within == 0 && len(page) > 0 {
			p.pages = append(p.pages, page)
			continue
		}
		p.addEdited(page, edits[:within], pointedTo)
		edits = edits[within:]
	}
	return p
}

func (p *paged[V]) addEdited(page []item[V], edits []edit[V], pointedTo func(V) int) {
	size := func(each item[V]) int64 { return int64(unsafe.Sizeof(each)) + int64(pointedTo(each.value)) }
	merged := make([]item[V], 0, len(page)+len(edits))
	for _, next := range edits {
		before, found := slices.BinarySearchFunc(page, next.key, func(each item[V], key Key) int {
			return each.key.compare(key)
		})
		merged = append(merged, page[:before]...)
		page = page[before:]
		if found {
			p.count--
			p.bytes -= size(page[0])
			page = page[1:]
		}
		if next.present {
			p.count++
			p.bytes += size(next.item)
			merged = append(merged, next.item)
		}
	}
	merged = append(merged, page...)
	// A page may grow to twice its length, so that inserts in the middle do not split off pages of one item.
	for len(merged) > 0 {
		length := len(merged)
		if length >= 2*itemsPerPage {
			length = itemsPerPage
		}
		p.pages = append(p.pages, slices.Clone(merged[:length]))
		merged = merged[length:]
	}
}
