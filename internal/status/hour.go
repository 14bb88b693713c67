package status

import (
	"cmp"
	"slices"
)

//msgp:tuple HourKey HourOfWork MinuteOfWork Changes

// Lengths of time.
const (
	Minute = 60 * 1000
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// HourKey names one session's work in one hour of the clock.
type HourKey struct {
	Session int64 // Session.Number; None for work outside any operation, and zero for operations without a session
	Start   int64
}

// HourOfWork is what one session's tasks used in one hour, to the minute.
// It keeps usage in a period right, however long the application lives.
type HourOfWork struct {
	Key     HourKey
	User    string
	Cores   Profile
	Minutes []MinuteOfWork // in order
}

// MinuteOfWork is the tasks that ended in one minute. Their core time is in the hour's Cores.
type MinuteOfWork struct {
	Start int64
	Ended Usage
	// HeldCores are those of the tasks that were still running when the log was last read, in this minute.
	HeldCores float64
}

// longestSpread bounds the hours that one task with a false time can touch. All its core time counts in those.
const longestSpread = 400 * Day

// BookTask shares a task out among the hours in which it ran, and returns the minute in which it ended.
// hourAt finds or makes the row of the hour that starts at a time.
func BookTask(launch, finish int64, cores float64, metrics *Metrics, hourAt func(int64) *HourOfWork) *MinuteOfWork {
	if launch > 0 && finish-launch > longestSpread {
		cores *= float64(finish-launch) / longestSpread
		launch = finish - longestSpread
	}
	for from := launch; from > 0 && from < finish; {
		start := from - from%Hour
		hourAt(start).Cores.Add(from, min(finish, start+Hour), cores)
		from = start + Hour
	}
	// A task that ends on the stroke of a minute did no work in it.
	last := max(launch, finish-1)
	minute := hourAt(last - last%Hour).minuteAt(last - last%Minute)
	minute.Ended.countTask(metrics)
	return minute
}

func (h *HourOfWork) minuteAt(start int64) *MinuteOfWork {
	if last := len(h.Minutes) - 1; last >= 0 && h.Minutes[last].Start == start {
		return &h.Minutes[last]
	}
	at, found := slices.BinarySearchFunc(h.Minutes, start, func(m MinuteOfWork, start int64) int {
		return cmp.Compare(m.Start, start)
	})
	if !found {
		h.Minutes = slices.Insert(h.Minutes, at, MinuteOfWork{Start: start})
	}
	return &h.Minutes[at]
}

// CoreTime is that of the whole hour.
func (h *HourOfWork) CoreTime() (total int64) {
	for _, busy := range h.Cores.Busy {
		total += busy
	}
	return total
}

// After is the part of the hour that comes after a time, to the minute. It does not change the hour.
func (h *HourOfWork) After(time int64) *HourOfWork {
	if time < h.Key.Start {
		return h
	}
	later := *h
	later.Minutes = slices.DeleteFunc(slices.Clone(h.Minutes), func(m MinuteOfWork) bool { return m.Start <= time })
	later.Cores.Busy = slices.Clone(h.Cores.Busy)
	for i := range later.Cores.Busy {
		if start, _ := h.Cores.Slot(i); start <= time {
			later.Cores.Busy[i] = 0
		}
	}
	return &later
}

// Changes name the rows that the ledger copies, and that some commits touched.
type Changes struct {
	Sessions, Operations, Queries []int64
	Hours, LostHours              []HourKey
}
