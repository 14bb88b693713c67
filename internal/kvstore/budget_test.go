package kvstore_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/kvstore"
	"historyd/internal/logtest"
	"historyd/internal/status"
)

const mib = 1 << 20

// built asks for a memo of some size, and reports whether it had to be built.
func built(attempt *kvstore.Attempt, key string, size int) (wasBuilt bool) {
	kvstore.Memo(logtest.View(attempt), key, func() (string, int) {
		wasBuilt = true
		return key, size
	})
	return wasBuilt
}

func commit(attempt *kvstore.Attempt, change func(*kvstore.Writer)) {
	writer := datatest.Must(attempt.NewWriter())
	change(writer)
	datatest.Check(writer.Commit())
}

func addJobs(attempt *kvstore.Attempt, count int64) {
	commit(attempt, func(w *kvstore.Writer) {
		for id := range count {
			w.Jobs.Put(kvstore.ID(id), &status.Job{JobHead: status.JobHead{ID: id}})
		}
	})
}

func TestTheLeastRecentlyUsedOfAnyAttemptGoesFirst(t *testing.T) {
	store, first := logtest.Store(t, t.TempDir())
	second := datatest.Must(store.CreateAttempt(logtest.Number + 1))
	store.SetMemory(5 * mib)
	built(first, "a", 2*mib)
	built(first, "b", 2*mib)
	built(first, "a", 2*mib)
	built(second, "c", 2*mib)
	built(second, "too large", 6*mib)
	if built(first, "a", 2*mib) || built(second, "c", 2*mib) {
		t.Error("a recent one went")
	}
	if !built(first, "b", 2*mib) || !built(second, "too large", 6*mib) {
		t.Error("more was kept than fits")
	}
	logtest.View(second).Jobs()
	second.Close()
	commit(first, func(*kvstore.Writer) {})
	if store.MemoryUsed() != 0 {
		t.Errorf("%d bytes are held after a close and a commit", store.MemoryUsed())
	}
}

func TestReadersShareOneBuild(t *testing.T) {
	_, attempt := logtest.Store(t, t.TempDir())
	addJobs(attempt, 5000)
	var builds atomic.Int64
	var group sync.WaitGroup
	found := make([]*status.Job, 16)
	for reader := range found {
		group.Go(func() {
			v := logtest.View(attempt)
			found[reader] = kvstore.Memo(v, "outer", func() (*status.Job, int) {
				builds.Add(1)
				return kvstore.Memo(v, "inner", func() (*status.Job, int) { return v.Jobs()[0], 0 }), 0
			})
		})
	}
	group.Wait()
	if builds.Load() != 1 || len(slices.Compact(found)) != 1 {
		t.Errorf("it was built %d times", builds.Load())
	}
}

func TestAPanicInABuildLeavesNobodyWaiting(t *testing.T) {
	_, attempt := logtest.Store(t, t.TempDir())
	func() {
		defer func() { _ = recover() }()
		kvstore.Memo(logtest.View(attempt), "a", func() (string, int) { panic("broken") })
	}()
	if !built(attempt, "a", 0) {
		t.Error("the broken result was kept")
	}
}

func TestAListThatDoesNotFitIsSharedWhileItIsRead(t *testing.T) {
	store, attempt := logtest.Store(t, t.TempDir())
	addJobs(attempt, 5000)
	store.SetMemory(mib / 10)
	reading := logtest.View(attempt)
	job := kvstore.Memo(reading, "points into it", func() (*status.Job, int) { return reading.Jobs()[0], 0 })
	if logtest.View(attempt).Jobs()[0] != job || reading.Jobs()[0] != job {
		t.Error("it was decoded twice")
	}
	if store.MemoryUsed() != 0 {
		t.Errorf("%d bytes are held", store.MemoryUsed())
	}
}

func changeAtRandom(w *kvstore.Writer, random *rand.Rand) {
	for range random.IntN(600) {
		id, time := 1+random.Int64N(3000), 1+random.Int64N(1e6)
		key, owner := kvstore.ID(id), status.Owner{User: fmt.Sprint("user ", id%2)}
		if random.IntN(4) == 0 {
			w.Jobs.Delete(key)
			w.Operations.Delete(key)
			continue
		}
		head := status.JobHead{ID: id, Owner: owner, Start: time, Outcome: status.Outcome(random.IntN(3))}
		w.Jobs.Put(key, &status.Job{JobHead: head})
		operation := &status.Operation{Number: id, Kind: status.Kind(random.IntN(3)), User: owner.User, Started: time}
		if random.IntN(3) == 0 {
			operation.Failed, operation.Cause = time+1, new(status.Cause)
		}
		w.Operations.Put(key, operation)
	}
}

type lists struct {
	Jobs, Running []*status.Job
	Failed, Later []*status.Operation
}

func listsOf(v *kvstore.View) lists {
	return lists{v.Jobs(), v.LongestRunningJobs(2e6, 5), v.FailedRecords(), slices.Collect(v.OperationsFrom(7))}
}

func TestListsThatFollowCommitsEqualFreshOnes(t *testing.T) {
	store, attempt := logtest.Store(t, t.TempDir())
	scopes := []kvstore.Scope{{Whole: true}, {Users: []string{"user 1"}}}
	random := rand.New(rand.NewPCG(1, 2))
	var group sync.WaitGroup
	for round := range 40 {
		// The first reads come while commits go on.
		if round > 20 {
			group.Go(func() { listsOf(logtest.View(attempt)) })
		}
		commit(attempt, func(w *kvstore.Writer) { changeAtRandom(w, random) })
	}
	group.Wait()
	followed := []lists{listsOf(attempt.View(scopes[0])), listsOf(attempt.View(scopes[1]))}
	used := store.MemoryUsed()
	attempt.Close()

	fresh := datatest.Must(store.OpenAttempt(logtest.Number))
	defer fresh.Close()
	for i, scope := range scopes {
		if !reflect.DeepEqual(followed[i], listsOf(fresh.View(scope))) {
			t.Errorf("they differ for %+v", scope)
		}
	}
	if store.MemoryUsed() != used {
		t.Errorf("they were counted as %d bytes, and fresh ones as %d", used, store.MemoryUsed())
	}
	for _, scope := range scopes {
		v := fresh.View(scope)
		backward := slices.Collect(v.EachJobBackward())
		slices.Reverse(backward)
		later := slices.Collect(v.OperationsFrom(7))
		if !reflect.DeepEqual(backward, v.Jobs()) || !reflect.DeepEqual(later, v.Operations()[7:]) {
			t.Errorf("streams differ from lists for %+v", scope)
		}
	}
}
