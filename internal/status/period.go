package status

import "math"

//msgp:ignore Period

// Period is a time range, both ends included. A zero end is open.
type Period struct{ From, To int64 }

// Overlaps reports whether any time from start to end is in the period.
func (p Period) Overlaps(start, end int64) bool { return end >= p.From && (p.To == 0 || start <= p.To) }

// End is the first millisecond after the period.
func (p Period) End() int64 {
	if p.To == 0 {
		return math.MaxInt64
	}
	return p.To + 1
}

// Has reports whether a time is in the period.
func (p Period) Has(time int64) bool { return p.Overlaps(time, time) }

// Including is the period, widened to hold the time from start to end.
func (p Period) Including(start, end int64) Period {
	if p.From == 0 || start < p.From {
		p.From = start
	}
	p.To = max(p.To, end)
	return p
}

// Within is the part of the period that lies in another. It is never empty.
func (p Period) Within(outer Period) Period {
	if p.From = max(p.From, outer.From); outer.To != 0 {
		p.To = min(p.To, outer.To)
	}
	p.To = max(p.To, p.From+1)
	return p
}

// Slot is which of n equal parts of the period a time falls in.
func (p Period) Slot(time int64, n int) int {
	return max(0, min(n-1, int(float64(time-p.From)/float64(max(1, p.To-p.From))*float64(n))))
}

// Spread adds cores that were busy from start to end to a series: the average over each of the period's equal parts.
func (p Period) Spread(series []float64, start, end int64, cores float64) {
	width := float64(max(1, p.To-p.From)) / float64(len(series))
	from, to := float64(max(start, p.From)-p.From)/width, float64(min(end, p.To)-p.From)/width
	for slot := int(from); from < to && slot < len(series); slot++ {
		series[slot] += cores * (min(to, float64(slot+1)) - from)
		from = float64(slot + 1)
	}
}

// SpreadProfile adds a profile of busy cores to a series. first and last trim its outer slots to when work really ran.
func (p Period) SpreadProfile(series []float64, profile *Profile, first, last int64) {
	for i, busy := range profile.Busy {
		start, end := profile.Slot(i)
		if first < end && last > start {
			start, end = max(start, first), min(end, last)
		}
		if busy > 0 && end > start {
			p.Spread(series, start, end, float64(busy)/float64(end-start))
		}
	}
}
