package kvstore

import (
	lru "container/list"
	"sync"
)

// defaultMemory is the budget of a Store that was given none.
const defaultMemory = 128 << 20

// SetMemory bounds what is kept for the readers of all attempts together. Zero stands for the default.
func (s *Store) SetMemory(bytes int64) {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.budget.chosen = bytes
	s.budget.trim()
}

// MemoryUsed is how much is kept for readers now.
func (s *Store) MemoryUsed() int64 {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	return s.budget.used
}

// budget holds what readers have decoded or worked out, and lets the least recently used go first.
type budget struct {
	// mu also guards every kept, each attempt's lists and each revision's memos. It is never held during a read.
	mu     sync.Mutex
	chosen int64
	used   int64
	order  lru.List // of *kept, the most recently used first
}

// kept is a list or a memo. One reader builds it, and the others wait.
type kept struct {
	built chan struct{} // closed when the build ends, well or not
	value any
	sound bool // the build ended well
	size  int64

	// needs are the lists whose rows it may point to. They pay for those rows, so they must outlast it.
	needs []*kept
	// forget takes a memo out of its revision. It is nil for a list.
	forget func()
	place  *lru.Element // nil while it is outside the budget
}

// keptOverhead is for the name and the bookkeeping of a kept.
const keptOverhead = 1 << 10

func (b *budget) limit() int64 {
	if b.chosen <= 0 {
		return defaultMemory
	}
	return b.chosen
}

// use makes something the most recently used. What could never fit is let go, and pushes nothing else out.
func (b *budget) use(k *kept) {
	total := k.size
	for _, need := range k.needs {
		total += need.size
	}
	if total > b.limit() {
		b.release(k)
		return
	}
	b.moveToFront(k)
	for _, need := range k.needs {
		b.moveToFront(need)
	}
	b.trim()
}

func (b *budget) moveToFront(k *kept) {
	if k.place != nil {
		b.order.MoveToFront(k.place)
		return
	}
	k.place = b.order.PushFront(k)
	b.used += k.size
}

func (b *budget) resize(k *kept, size int64) {
	if k.place != nil {
		b.used += size - k.size
	}
	k.size = size
	b.trim()
}

func (b *budget) release(k *kept) {
	if k.place != nil {
		b.order.Remove(k.place)
		b.used -= k.size
		k.place = nil
	}
	if k.forget != nil {
		k.forget()
	}
}

func (b *budget) trim() {
	for b.used > b.limit() {
		b.release(b.order.Back().Value.(*kept))
	}
}
