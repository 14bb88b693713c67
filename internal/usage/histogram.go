package usage

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"historyd/internal/rank"
)

// Histogram counts durations in bins that are narrow enough for any percentile to be within 1%.
//
// It is a list of pairs: a bin as two bytes, and a count as a signed varint. A bin may be listed more than once,
// so adding two histograms is appending one to the other, and a negative count takes a duration out again.
type Histogram []byte

const (
	// binBits is how many leading bits of a duration its bin keeps. The middle of a bin is then off by 1/128 at most.
	binBits       = 7
	binsPerOctave = 1 << (binBits - 1)
	// longest is about 35 years. Longer durations share its bin.
	longest = 1<<40 - 1
	numBins = (40 - binBits + 2) * binsPerOctave
	// compactAbove is several times the length of a histogram that lists every likely bin once.
	compactAbove = 32 << 10
)

func binOf(duration int64) int {
	duration = min(max(duration, 0), longest)
	shift := max(0, bits.Len64(uint64(duration))-binBits)
	return shift*binsPerOctave + int(duration>>shift)
}

func middleOf(bin int) int64 {
	shift := max(0, bin/binsPerOctave-1)
	lowest := int64(bin-shift*binsPerOctave) << shift
	return lowest + 1<<shift/2
}

func (h Histogram) withBin(bin int, count int64) Histogram {
	return binary.AppendVarint(binary.LittleEndian.AppendUint16(h, uint16(bin)), count)
}

func (h *Histogram) add(duration, count int64) { h.replace(h.withBin(binOf(duration), count)) }

func (h *Histogram) merge(other Histogram) {
	// A report merges thousands, and append's own small steps would copy each several times.
	if cap(*h)-len(*h) < len(other) {
		*h = slices.Grow(*h, 2*len(*h)+len(other))
	}
	h.replace(append(*h, other...))
}

func (h *Histogram) replace(longer Histogram) {
	*h = longer
	if len(longer) > compactAbove {
		h.compact()
	}
}

// compact lists each bin once, in order.
func (h *Histogram) compact() {
	if len(*h) == 0 {
		return
	}
	var bins binCounts
	bins.read(*h)
	*h = (*h)[:0]
	for bin, count := range bins.used() {
		if count != 0 {
			*h = h.withBin(bin, count)
		}
	}
}

// binCounts is a histogram with a place for every bin, which is quick to work with and too large to keep many of.
type binCounts struct {
	counts [numBins]int64
	end    int // no bin from here on is used
	total  int64
}

func (b *binCounts) used() []int64 { return b.counts[:b.end] }

func (b *binCounts) read(h Histogram) {
	for len(h) >= 3 {
		bin := min(int(binary.LittleEndian.Uint16(h)), numBins-1)
		count, size := binary.Varint(h[2:])
		b.counts[bin] += count
		b.total += count
		b.end = max(b.end, bin+1)
		h = h[2+max(1, size):]
	}
}

func (b *binCounts) add(other *binCounts) {
	for bin, count := range other.used() {
		b.counts[bin] += count
	}
	b.total += other.total
	b.end = max(b.end, other.end)
}

func (b *binCounts) reset() {
	clear(b.used())
	b.end, b.total = 0, 0
}

// quantile is zero if nothing is counted.
func (b *binCounts) quantile(share float64) int64 {
	ahead := int64(rank.Place(share, int(b.total)))
	for bin, count := range b.used() {
		ahead -= count
		if ahead < 0 {
			return middleOf(bin)
		}
	}
	return 0
}
