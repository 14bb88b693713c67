// Package usage adds up who used the cluster. The same sums serve one application's file and the ledger's rollups.
package usage

import (
	"cmp"
	"math"
	"slices"

	"historyd/internal/format"
	"historyd/internal/status"
)

//go:generate go tool msgp -file totals.go -o totals_gen.go -io=false -tests=false
//msgp:tuple Totals Override Rollup
//msgp:replace Histogram with:[]byte

// Totals is what some work consumed. Every part of it can be added to, and taken from again.
// The ledger stores it by field order, so a change here needs a migration.
type Totals struct {
	Outcomes status.Tally
	Calls    status.Tally // the same, with each spark.sql() call counted once
	Rows     int64
	Phases   [4]Histogram
	// Overrides are the first few dozen distinct settings that the operations ran with.
	Overrides []Override

	Tasks, CoreTime           int64
	Input, Output             int64
	ShuffleRead, ShuffleWrite int64
	Spill                     int64
	HeldMillicores            int64 // by running tasks
}

// Override is a setting, and how many operations ran with it.
type Override struct {
	Key, Value string
	Count      int64
}

// RollupSlots is how many equal parts a Rollup's time has. Each is then a whole number of minutes.
const RollupSlots = 60

// Rollup is one user's Totals in one or more whole hours.
type Rollup struct {
	Totals   Totals
	CoreTime []int64 // in each of RollupSlots, or empty
}

const (
	maxOverrides     = 50
	maxOverrideValue = 1000
)

// AddOperation counts an operation, without its tasks. A sign of -1 takes it out.
func (t *Totals) AddOperation(operation *status.Operation, sign int64) {
	t.Outcomes[operation.Outcome()] += sign
	if !operation.InFetch() {
		t.Calls[operation.Outcome()] += sign
	}
	if operation.Rows != nil {
		t.Rows += sign * *operation.Rows
	}
	spans, _ := operation.Phases()
	for phase, span := range spans {
		if span.End != 0 {
			t.Phases[phase].add(span.Duration(), sign)
		}
	}
	// A stream's snapshot has settings that Spark made, and the user never typed.
	if operation.Overrides != nil && operation.Role != status.RoleStream {
		for _, setting := range *operation.Overrides {
			t.addOverride(Override{setting.Key, format.Shorten(setting.Value, maxOverrideValue), sign})
		}
	}
}

func (t *Totals) addOverride(added Override) {
	for i := range t.Overrides {
		if known := &t.Overrides[i]; known.Value == added.Value && known.Key == added.Key {
			known.Count += added.Count
			return
		}
	}
	if len(t.Overrides) < maxOverrides || added.Count < 0 {
		t.Overrides = append(t.Overrides, added)
	}
}

// AddHour counts the part of an hour's tasks that lies in a period. A sign of -1 takes it out.
func (t *Totals) AddHour(hour *status.HourOfWork, period status.Period, sign int64) {
	from, to := period.From, period.End()
	t.CoreTime += sign * int64(math.Round(hour.Cores.Between(from, to)))
	for i := range hour.Minutes {
		minute := &hour.Minutes[i]
		start, end := max(from, minute.Start), min(to, minute.Start+status.Minute)
		if end <= start {
			continue
		}
		// A minute that the period cuts is shared out as its core time is.
		share := float64(end-start) / status.Minute
		if busy := hour.Cores.Between(minute.Start, minute.Start+status.Minute); busy > 0 && share < 1 {
			share = hour.Cores.Between(start, end) / busy
		}
		t.addEnded(&minute.Ended, share, sign)
		t.HeldMillicores += sign * int64(math.Round(1000*minute.HeldCores))
	}
}

func (t *Totals) addEnded(ended *status.Usage, share float64, sign int64) {
	part := func(whole int64) int64 {
		if share == 1 {
			return sign * whole
		}
		return sign * int64(math.Round(float64(whole)*share))
	}
	t.Tasks += part(ended.Tasks)
	t.Input += part(ended.Input)
	t.Output += part(ended.Output)
	t.ShuffleRead += part(ended.ShuffleRead)
	t.ShuffleWrite += part(ended.ShuffleWrite)
	t.Spill += part(ended.Spill)
}

// Add sums other into t.
func (t *Totals) Add(other *Totals) {
	t.Outcomes.Add(&other.Outcomes)
	t.Calls.Add(&other.Calls)
	t.Rows += other.Rows
	for phase := range t.Phases {
		t.Phases[phase].merge(other.Phases[phase])
	}
	for _, override := range other.Overrides {
		t.addOverride(override)
	}
	t.Tasks += other.Tasks
	t.CoreTime += other.CoreTime
	t.Input += other.Input
	t.Output += other.Output
	t.ShuffleRead += other.ShuffleRead
	t.ShuffleWrite += other.ShuffleWrite
	t.Spill += other.Spill
	t.HeldMillicores += other.HeldMillicores
}

// Compact drops what has been taken out again, and puts the rest in order.
func (t *Totals) Compact() {
	for phase := range t.Phases {
		t.Phases[phase].compact()
	}
	t.compactOverrides()
}

func (t *Totals) compactOverrides() {
	t.Overrides = slices.DeleteFunc(t.Overrides, func(override Override) bool { return override.Count <= 0 })
	slices.SortFunc(t.Overrides, func(a, b Override) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
}

// Empty reports that no work is counted.
func (t *Totals) Empty() bool {
	return t.Outcomes.Total() == 0 && t.Tasks == 0 && t.CoreTime == 0 && t.HeldMillicores == 0
}

// Used is the part of the totals that comes from tasks.
func (t *Totals) Used() *status.Usage {
	return &status.Usage{
		Tasks:        t.Tasks,
		CoreTime:     t.CoreTime,
		Input:        t.Input,
		Output:       t.Output,
		ShuffleRead:  t.ShuffleRead,
		ShuffleWrite: t.ShuffleWrite,
		Spill:        t.Spill,
	}
}

// HeldCores is how many cores running tasks hold.
func (t *Totals) HeldCores() float64 { return float64(t.HeldMillicores) / 1000 }

// Settings are the overrides. A key repeats for each value.
func (t *Totals) Settings() (settings status.Settings) {
	for _, override := range t.Overrides {
		settings = append(settings, status.Setting{Key: override.Key, Value: override.Value})
	}
	return settings
}

// AddCoreTime books core time to one slot.
func (r *Rollup) AddCoreTime(slot, coreTime int64) {
	if coreTime == 0 {
		return
	}
	if len(r.CoreTime) == 0 {
		r.CoreTime = make([]int64, RollupSlots)
	}
	r.CoreTime[slot] += coreTime
}
