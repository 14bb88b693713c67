package status

//msgp:tuple Profile

// Profile is when cores were busy, in bounded space: its slots widen as its span grows.
// They lie on a fixed grid, so the order of additions does not matter.
type Profile struct {
	Doublings uint8   // of the slot width
	First     int64   // the first slot, counted from the epoch
	Busy      []int64 // core time in each slot
}

const (
	profileSlots = 64
	// The narrowest slots are this many to a minute. So up to an hour's span, no slot reaches across a minute's end.
	slotsPerMinute = 512
)

// slotAt is the slot that a time falls in, counted from the epoch.
func (p *Profile) slotAt(time int64) int64 {
	narrowest := time/Minute*slotsPerMinute + time%Minute*slotsPerMinute/Minute
	return narrowest >> p.Doublings
}

// startOf is the first millisecond of a slot.
func (p *Profile) startOf(slot int64) int64 {
	narrowest := slot << p.Doublings
	intoMinute := (narrowest%slotsPerMinute*Minute + slotsPerMinute - 1) / slotsPerMinute
	return narrowest/slotsPerMinute*Minute + intoMinute
}

// Slot is the start and the end of Busy[i].
func (p *Profile) Slot(i int) (start, end int64) {
	slot := p.First + int64(i)
	return p.startOf(slot), p.startOf(slot + 1)
}

// Span is from the start of the first slot to the end of the last.
func (p *Profile) Span() (from, to int64) {
	return p.startOf(p.First), p.startOf(p.First + int64(len(p.Busy)))
}

// Add records that cores were busy between two times.
func (p *Profile) Add(from, to int64, cores float64) {
	if from <= 0 || to <= from {
		return
	}
	if len(p.Busy) == 0 {
		p.First = p.slotAt(from)
	}
	first, last := p.slotAt(from), p.slotAt(to-1)
	if first < p.First || last >= p.First+int64(len(p.Busy)) {
		start, end := p.Span()
		p.cover(min(from, start), max(to, end))
		first, last = p.slotAt(from), p.slotAt(to-1)
	}
	// Rounding the running total, and not each slot's part, makes the parts add up to the whole.
	var added int64
	for slot := first; slot <= last; slot++ {
		soFar := CoreTime(min(to, p.startOf(slot+1))-from, cores)
		p.Busy[slot-p.First] += soFar - added
		added = soFar
	}
}

func (p *Profile) plus(other *Profile) Profile {
	if len(p.Busy) == 0 {
		return *other
	}
	if len(other.Busy) == 0 {
		return *p
	}
	// The sum starts from the wider slots, so that each of the other's falls into one of them.
	if p.Doublings < other.Doublings {
		p, other = other, p
	}
	from, to := p.Span()
	otherFrom, otherTo := other.Span()
	sum := *p
	sum.cover(min(from, otherFrom), max(to, otherTo))
	sum.absorb(other)
	return sum
}

func (p *Profile) cover(from, to int64) {
	old := *p
	for p.slotAt(to-1)-p.slotAt(from) >= profileSlots {
		p.Doublings++
	}
	p.First = p.slotAt(from)
	p.Busy = make([]int64, p.slotAt(to-1)-p.First+1)
	p.absorb(&old)
}

// absorb adds a profile whose slots are no wider, and lie within the span.
func (p *Profile) absorb(other *Profile) {
	for i, busy := range other.Busy {
		slot := (other.First + int64(i)) >> (p.Doublings - other.Doublings)
		p.Busy[slot-p.First] += busy
	}
}

// Between is the core time between two times. A slot that they cut counts in proportion.
func (p *Profile) Between(from, to int64) (coreTime float64) {
	for i, busy := range p.Busy {
		start, end := p.Slot(i)
		if overlap := min(to, end) - max(from, start); overlap > 0 {
			coreTime += float64(busy) * float64(overlap) / float64(end-start)
		}
	}
	return coreTime
}
