// Package memory decides how much memory the process aims to stay under, and holds Go's collector to that.
package memory

import (
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Default is the budget where neither the user nor a container sets one.
const Default = 384 << 20

// Budget is how many bytes the whole process aims to stay under.
type Budget int64

// Choose is the budget that the user asked for. If that is zero, it follows GOMEMLIMIT or the container's limit.
func Choose(asked int64) Budget {
	container, err := memlimit.FromCgroup()
	if err != nil {
		container = 0 // There is no limit, or none that can be read.
	}
	return choose(asked, debug.SetMemoryLimit(-1), container)
}

func choose(asked, goLimit int64, container uint64) Budget {
	switch {
	case asked > 0:
		return Budget(asked)
	case goLimit != math.MaxInt64:
		return Budget(goLimit)
	case container > 0 && container < math.MaxInt64:
		// The container also pays for the binary and for the pages of the store's files.
		return Budget(container / 4 * 3)
	default:
		return Default
	}
}

// ForReaders is the share for what readers decode and keep. The rest is for replays, for requests while they run,
// and for garbage between collections.
func (b Budget) ForReaders() int64 { return max(1, int64(b)/2) }
