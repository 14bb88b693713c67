package kvstore

import (
	"fmt"
	"maps"
	"sync/atomic"
	"weak"

	"historyd/internal/status"
)

// Attempt is the open file of one application attempt, with what readers have already decoded from it.
// It is safe for concurrent use.
type Attempt struct {
	file   *file
	path   string
	budget *budget
	latest atomic.Pointer[revision]

	// Only the budget and the views hold lists. So one that the budget has no room for is still shared, and
	// follows the commits, for as long as somebody reads it.
	lists map[string]weak.Pointer[kept]
}

func openAttempt(path, salt string, create bool, budget *budget) (*Attempt, error) {
	f, err := openFile(path, salt, create)
	if err != nil {
		return nil, err
	}
	progress := new(status.Progress)
	if !create {
		if progress, err = progressTable.get(f, Key{}); err == nil && progress == nil {
			err = fmt.Errorf("%w: the file is empty", ErrDamaged)
		}
	}
	if err != nil {
		f.close()
		return nil, err
	}
	a := &Attempt{file: f, path: path, budget: budget, lists: map[string]weak.Pointer[kept]{}}
	a.latest.Store(newRevision(progress))
	return a, nil
}

// Close closes the file, and gives back its part of the budget. No View or Writer of it may be in use.
func (a *Attempt) Close() {
	a.file.close()
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.latest.Load().retire(a.budget)
	for _, list := range a.lists {
		entry := list.Value()
		if entry != nil {
			a.budget.release(entry)
		}
	}
	clear(a.lists)
}

// Size is the file's length.
func (a *Attempt) Size() int64 { return fileSize(a.path) }

// Progress is the state at the last commit. It must not be changed.
func (a *Attempt) Progress() *status.Progress { return a.latest.Load().progress }

// advance shows readers a commit that is in the file. Each table's changes are in key order.
func (a *Attempt) advance(progress *status.Progress, written changes) error {
	a.budget.mu.Lock()
	lists := maps.Clone(a.lists)
	a.budget.mu.Unlock()

	// The lists go first, since a view's rows must be at least as new as its revision.
	var patched []*kept
	for _, list := range lists {
		entry := list.Value()
		if entry == nil {
			continue
		}
		err := entry.value.(follower).follow(written)
		if err != nil {
			return err
		}
		patched = append(patched, entry)
	}

	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.latest.Swap(newRevision(progress)).retire(a.budget)
	for _, entry := range patched {
		a.budget.resize(entry, entry.value.(follower).size())
	}
	return nil
}
