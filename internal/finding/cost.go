package finding

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
)

// minIdleCoreTime is above what any healthy application leaves unused while it starts and stops.
const minIdleCoreTime = 4 * 60_000

// costs are about what the application held and did not need. Curing them saves money, and no time.
func costs(s *subject, others []Finding) (findings []Finding) {
	if found := idleCores(s); found != nil {
		findings = append(findings, *found)
	}
	wasShort := slices.ContainsFunc(others, func(f Finding) bool {
		return f.Rule == OutOfMemory || f.Rule == Spill || f.Rule == GC && f.AtStake >= s.view.App.Duration()/minShare
	})
	if found := unusedMemory(s); found != nil && !wasShort {
		findings = append(findings, *found)
	}
	return findings
}

func idleCores(s *subject) *Finding {
	cores := insight.CoresOf(s.view)
	idle := cores.AllocatedTime - cores.UsedTime
	if idle < minIdleCoreTime || 3*cores.UsedTime > cores.AllocatedTime {
		return nil
	}
	found := &Finding{
		Rule:     IdleCores,
		Title:    "Cores sat idle",
		IsCost:   true,
		AtStake:  part(s.view.App.Duration(), float64(idle)/float64(cores.AllocatedTime)),
		Evidence: cores.Utilisation(),
	}
	const idleTimeout = "spark.dynamicAllocation.executorIdleTimeout"
	least := s.setting(nil, minExecutors)
	switch {
	case s.isLocal():
		found.Advice = "It ran on one machine, and a smaller one would do."
	case s.isDatabricks():
		found.Advice = "Use a smaller cluster or autoscaling, and let it terminate sooner when it is idle."
	case !s.isOn(nil, dynamicAllocation):
		found.Advice = "Ask for fewer executors, or let Spark give back those that are idle."
		found.Fix = dynamicAllocation + "=true"
	case least != "" && least != "0" && least != "1":
		found.Advice = fmt.Sprintf("Dynamic allocation is on, but keeps at least %s executors.", least)
		found.Fix = minExecutors + "=1"
	default:
		wait := cmp.Or(s.setting(nil, idleTimeout), "60s")
		found.Advice = "Dynamic allocation is on, but waits " + wait + " before it gives an executor back, " +
			"and keeps those that have cached data. Shorten that, or cap the executors."
	}
	return found
}

func unusedMemory(s *subject) *Finding {
	// A heap's peak includes garbage, so it overstates the need. A short run may not have shown its need yet.
	const largeHeap, longRun, leastRatio = 4096 * mebibyte, 2 * 60_000, 3
	key, heap := s.heap()
	if heap < largeHeap || s.view.App.Duration() < longRun || !s.view.App.Ended() || s.isLocal() {
		return nil
	}
	var peak, sampled, unsampled int64
	for _, executor := range s.view.Executors() {
		switch own := executor.Peaks.Get(status.PeakHeap); {
		case executor.ID == status.DriverID || executor.StartedTasks == 0:
		case executor.ResourceProfile != 0:
			return nil // It has a size of its own.
		case own == 0:
			unsampled++
		default:
			sampled++
			peak = max(peak, own)
		}
	}
	if sampled <= unsampled || leastRatio*peak > heap || insight.TotalUsage(s.view).Spill > 0 {
		return nil
	}
	const headroom = 1.5
	gibibytes := int64(math.Ceil(headroom * float64(peak) / (1024 * mebibyte)))
	return &Finding{
		Rule:    UnusedMemory,
		Title:   "Executors had far more memory than they used",
		IsCost:  true,
		AtStake: part(s.view.App.Duration(), 1-float64(gibibytes*1024*mebibyte)/float64(heap)),
		Evidence: fmt.Sprintf("Each had a heap of %s, and the most that any was seen to use is %s. Nothing spilled.",
			format.Bytes(heap), format.Bytes(peak)),
		Advice: "Ask for less. Spark samples the heap only now and then, so leave some room.",
		Fix:    fmt.Sprintf("%s=%dg", key, gibibytes),
	}
}
