package insight

import (
	"historyd/internal/format"
	"historyd/internal/kvstore"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// Cores is an application's cores over its life.
type Cores struct {
	Extent                  status.Period
	Allocated, Used         []float64 // the average in each of CoreSlots parts
	AllocatedTime, UsedTime int64
}

// Utilisation says in a sentence how much of their cores the executors used.
func (c *Cores) Utilisation() string {
	held := " of the " + format.Duration(c.AllocatedTime) + " of core time that executors held."
	if c.UsedTime > c.AllocatedTime {
		return "Tasks used all" + held + " They add up to more, since Spark hands a core on before it logs a task's finish."
	}
	return "Tasks used " + format.Percent(c.UsedTime, c.AllocatedTime) + held
}

// CoresOf sets what the executors had against what the tasks used.
func CoresOf(view *kvstore.View) *Cores {
	return kvstore.Memo(view, "cores", func() (*Cores, int) {
		now := view.App.Now()
		cores := &Cores{Extent: LifeOf(view.App), Allocated: make([]float64, usage.CoreSlots)}
		for _, executor := range view.Executors() {
			alive := status.Elapsed(executor.Added, executor.Removed, now)
			cores.Extent.Spread(cores.Allocated, executor.Added, executor.Added+alive, float64(executor.Cores))
			cores.AllocatedTime += alive * executor.Cores
		}
		cores.Used, cores.UsedTime = view.UsedCores(cores.Extent, usage.CoreSlots)
		for _, hour := range view.OpenHours() {
			cores.Extent.SpreadProfile(cores.Used, &hour.Cores, cores.Extent.From, cores.Extent.To)
		}
		return cores, 2 * 8 * usage.CoreSlots
	})
}
