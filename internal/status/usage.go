package status

import (
	"math"
)

//msgp:tuple Usage OpenWork

// Usage is what some tasks consumed, failed and killed ones included.
type Usage struct {
	Tasks                     int64   `json:",omitempty"`
	CoreTime                  int64   `json:",omitempty"`
	Input, Output             int64   `json:",omitempty"`
	ShuffleRead, ShuffleWrite int64   `json:",omitempty"`
	Spill                     int64   `json:",omitempty"` // bytes on disk
	Profile                   Profile `json:"-"`
}

// OpenWork is what tasks without an end have used, up to the log's last event.
// Spark logs their metrics only at the end.
type OpenWork struct {
	Usage     Usage
	HeldCores float64 // by those that are running
}

// Cores is how many cores are held.
func (w *OpenWork) Cores() float64 {
	if w == nil {
		return 0
	}
	return w.HeldCores
}

// CoreTime is how much some cores come to over a duration.
func CoreTime(duration int64, cores float64) int64 {
	return int64(math.Round(float64(duration) * cores))
}

// Plus is the sum of two usages. It changes neither.
func (u Usage) Plus(other *Usage) Usage {
	u.Tasks += other.Tasks
	u.CoreTime += other.CoreTime
	u.Input += other.Input
	u.Output += other.Output
	u.ShuffleRead += other.ShuffleRead
	u.ShuffleWrite += other.ShuffleWrite
	u.Spill += other.Spill
	u.Profile = u.Profile.plus(&other.Profile)
	return u
}

// With adds the tasks that have not ended, if there are any.
func (u *Usage) With(open *OpenWork) *Usage {
	if open == nil {
		return u
	}
	return new(u.Plus(&open.Usage))
}

// AddTask counts one task that held cores from launch to finish.
func (u *Usage) AddTask(launch, finish int64, cores float64, metrics *Metrics) {
	u.countTask(metrics)
	u.CoreTime += CoreTime(Elapsed(launch, finish, 0), cores)
	u.Profile.Add(launch, finish, cores)
}

func (u *Usage) countTask(metrics *Metrics) {
	u.Tasks++
	u.Input += metrics[InputBytes]
	u.Output += metrics[OutputBytes]
	u.ShuffleRead += metrics.Get(ShuffleReadBytes)
	u.ShuffleWrite += metrics[ShuffleWriteBytes]
	u.Spill += metrics[DiskSpilled]
}
