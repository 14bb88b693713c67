package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"historyd/internal/ledger"
)

const (
	// Opening a file checks all of it, so those of growing logs stay open beyond maxIdleFiles.
	maxIdleFiles, maxOpenGrowingFiles = 32, 256
	maxIdleTime                       = 10 * time.Minute
	// growingFor is for how long after its last sign of work a log is expected to grow again.
	growingFor = time.Hour

	// A file up to smallFile is made again in a few milliseconds.
	// Once there are manyFiles, it is kept only if it is read.
	smallFile = 512 << 10
	manyFiles = 200
)

func (f *storedFile) isGrowing() bool {
	return f.entry.Grew != 0 && time.Since(time.UnixMilli(f.entry.Grew)) < growingFor
}

func (c *fileCache) closeIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeIdleFiles()
}

// closeIdleFiles keeps open only the files that were used last.
func (c *fileCache) closeIdleFiles() {
	var finished, growing int
	lastUsedFirst := func(a, b *storedFile) int { return b.used.Compare(a.used) }
	for _, file := range slices.SortedFunc(maps.Keys(c.open), lastUsedFirst) {
		var isSpare bool
		if file.isGrowing() {
			growing++
			isSpare = growing > maxOpenGrowingFiles
		} else {
			finished++
			isSpare = finished > maxIdleFiles || time.Since(file.used) > maxIdleTime
		}
		if isSpare && file.loans == 0 {
			c.closeFile(file)
		}
	}
}

// dropIfCheap removes a file that was made only for the ledger, and that is quick to make again.
func (c *fileCache) dropIfCheap(key ledger.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file := c.byKey[key]
	if file == nil || len(c.byKey) <= manyFiles || file.entry.Bytes > smallFile {
		return
	}
	if !file.wasRead && !file.isGrowing() && !file.entry.LacksEarlierWork {
		c.removeFile(file)
	}
}

// trim keeps the files under the cap.
func (c *fileCache) trim(isNeeded func(ledger.Key) bool) {
	// Going a little under spares sorting every file after each replay.
	if limit := c.options.MaxBytes; limit > 0 && c.size() > limit {
		c.shrinkTo(limit-limit/20, isNeeded)
	}
}

// shrinkTo removes the files that were used least lately. Their attempts stay in the ledger.
//
// It spares the file that was used last, so that even an application larger than the cap can be read. It also spares
// those of growing logs, since each append would make them again from the start.
func (c *fileCache) shrinkTo(bytes int64, isNeeded func(ledger.Key) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	files := slices.SortedFunc(maps.Values(c.byKey), func(a, b *storedFile) int {
		return cmp.Compare(a.entry.LastUsed, b.entry.LastUsed)
	})
	files = files[:max(0, len(files)-1)]
	// A file that may hold more than its log still does goes last.
	for _, lacksEarlierWork := range []bool{false, true} {
		for _, file := range files {
			if c.bytes <= bytes {
				return
			}
			isSpare := file.loans == 0 && !file.isGrowing() && !isNeeded(entryKey(file.entry))
			if isSpare && file.entry.LacksEarlierWork == lacksEarlierWork {
				c.removeFile(file)
			}
		}
	}
}
