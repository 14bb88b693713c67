package usage

import (
	"encoding/binary"
	"math/bits"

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

func (h *Histogram) merge(other Histogram) { h.replace(append(*h, other...)) }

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
	var counts [numBins]int64
	for bin, count := range h.bins {
		counts[bin%numBins] += count
	}
	*h = (*h)[:0]
	for bin, count := range &counts {
		if count != 0 {
			*h = h.withBin(bin, count)
		}
	}
}

// quantile is zero for an empty histogram, which must be compact.
func (h Histogram) quantile(share float64) int64 {
	var total int64
	for _, count := range h.bins {
		total += count
	}
	ahead := int64(rank.Place(share, int(total)))
	for bin, count := range h.bins {
		ahead -= count
		if ahead < 0 {
			return middleOf(bin)
		}
	}
	return 0
}

func (h Histogram) bins(yield func(bin int, count int64) bool) {
	for len(h) >= 3 {
		count, size := binary.Varint(h[2:])
		if !yield(int(binary.LittleEndian.Uint16(h)), count) {
			return
		}
		h = h[2+max(1, size):]
	}
}
