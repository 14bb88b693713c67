package memory

import (
	"math"
	"testing"
)

const mib = 1 << 20

func TestTheUserComesBeforeGoAndGoBeforeTheContainer(t *testing.T) {
	for _, c := range []struct {
		asked, goLimit int64
		container      uint64
		want           Budget
	}{
		{100 * mib, 200 * mib, 400 * mib, 100 * mib},
		{0, 200 * mib, 400 * mib, 200 * mib},
		{0, math.MaxInt64, 400 * mib, 300 * mib},
		{0, math.MaxInt64, math.MaxUint64, Default},
		{0, math.MaxInt64, 0, Default},
	} {
		got := choose(c.asked, c.goLimit, c.container)
		if got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestTheLimitStaysAboveWhatIsLive(t *testing.T) {
	const budget = Budget(256 * mib)
	small := budget.softLimit(usage{live: 50 * mib, scannable: 50 * mib})
	if small > int64(budget) {
		t.Errorf("a small heap gets a limit of %d", small)
	}
	large := budget.softLimit(usage{live: 900 * mib, scannable: 900 * mib})
	if large < 1200*mib {
		t.Errorf("a large heap gets a limit of %d", large)
	}
}
