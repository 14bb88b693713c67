package kvstore

import (
	"slices"
	"sync"

	"historyd/internal/status"
)

// revision is an attempt as one commit left it, with what readers have worked out from that.
type revision struct {
	progress *status.Progress
	memos    map[string]*kept
	outdated bool // a later commit has come, so nothing more is kept
}

func newRevision(progress *status.Progress) *revision {
	return &revision{progress: progress, memos: map[string]*kept{}}
}

// retire lets go of a revision's memos. The caller holds the budget's lock.
func (r *revision) retire(b *budget) {
	r.outdated = true
	for _, memo := range r.memos {
		b.release(memo)
	}
}

// Memo keeps a costly result until the attempt next changes, apart for each Scope, while the budget has room.
// build also gives the result's rough size in bytes, without the rows of the view's lists that it points to.
// The result is shared, and must not be changed.
//
// Other readers of the same key wait for build, so it must not wait for a client. It may call Memo with other keys.
func Memo[T any](v *View, key string, build func() (T, int)) T {
	key += v.scope.key()
	for {
		memo, isNew := v.findMemo(key)
		if isNew {
			return buildMemo(v, memo, build)
		}
		<-memo.built
		if memo.sound {
			v.need(memo.needs...)
			result, _ := memo.value.(T) // It is nil if T is an interface and build gave nil.
			return result
		}
	}
}

// Prepare runs work on another goroutine, with a view of its own, so that its memos are ready when this view asks.
// If it fails, this view meets the same fault by itself. The caller must call wait before it gives the file back.
func (v *View) Prepare(work func(*View)) (wait func()) {
	other := &View{App: v.App, attempt: v.attempt, revision: v.revision, progress: v.progress, scope: v.scope}
	var running sync.WaitGroup
	running.Go(func() {
		_ = guard(func() error {
			work(other)
			return nil
		})
	})
	return running.Wait
}

// findMemo adds a memo if there is none, which the caller must then build.
func (v *View) findMemo(key string) (memo *kept, isNew bool) {
	budget, memos := v.attempt.budget, v.revision.memos
	budget.mu.Lock()
	defer budget.mu.Unlock()
	memo = memos[key]
	if memo != nil {
		if memo.sound {
			budget.use(memo)
		}
		return memo, false
	}
	memo = &kept{built: make(chan struct{}), size: keptOverhead + int64(len(key))}
	memo.forget = func() {
		if memos[key] == memo {
			delete(memos, key)
		}
	}
	memos[key] = memo
	return memo, true
}

func buildMemo[T any](v *View, memo *kept, build func() (T, int)) T {
	outer := v.needs
	v.needs = nil
	var result T
	var size int
	sound := false
	// This is deferred so that a panic in build leaves nobody waiting.
	defer func() {
		budget := v.attempt.budget
		budget.mu.Lock()
		defer budget.mu.Unlock()
		memo.value = result
		memo.sound = sound
		memo.needs = v.needs
		memo.size += int64(size)
		if sound && !v.revision.outdated {
			budget.use(memo)
		} else {
			budget.release(memo)
		}
		close(memo.built)
		v.needs = outer
		v.need(memo.needs...)
	}()
	result, size = build()
	sound = v.err == nil
	return result
}

// need notes that the memo which is being built may point into some lists.
func (v *View) need(lists ...*kept) {
	for _, list := range lists {
		if !slices.Contains(v.needs, list) {
			v.needs = append(v.needs, list)
		}
	}
}
