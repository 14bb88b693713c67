package memory

import (
	"context"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minHeadroom is the least garbage that may gather between collections.
const minHeadroom = 48 << 20

// Enforce keeps Go's soft limit at the budget until ctx ends. It leaves the limit alone if GOMEMLIMIT is set.
//
// Under a limit that the live heap has outgrown, the collector would run without pause and free nothing.
// So after each collection the limit is put above what is live, and it comes down again when that does.
func (b Budget) Enforce(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") == "" {
		go b.follow(ctx)
	}
}

func (b Budget) follow(ctx context.Context) {
	defer debug.SetMemoryLimit(math.MaxInt64)
	for ctx.Err() == nil {
		debug.SetMemoryLimit(b.softLimit(measure()))
		select {
		case <-NextCollection():
		case <-ctx.Done():
		}
	}
}

// NextCollection is closed after the next garbage collection.
func NextCollection() <-chan struct{} {
	collected := make(chan struct{})
	// Nothing holds this object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(signal chan struct{}) { close(signal) }, collected)
	return collected
}

// usage is in bytes.
type usage struct {
	live      int64 // of the heap
	scannable int64 // the part of the heap that has pointers, which is what a collection costs
	runtime   int64 // stacks and the runtime's own tables
}

func measure() usage {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/heap:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/metadata/other:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return usage{live: value(0), scannable: value(1), runtime: value(2) + value(3) + value(4)}
}

func (b Budget) softLimit(now usage) int64 {
	// The limit is soft, so a burst can overshoot it a little.
	aim := int64(b) - int64(b)/16
	return max(aim, now.live+now.runtime+max(minHeadroom, now.scannable/3))
}
