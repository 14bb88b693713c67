package history

import "time"

// Stats are figures for monitoring.
type Stats struct {
	UnreadableDirs int
	RefusedLogs    int // those that the storage would not give when it was last asked
	Applications   int // that have logs
	Attempts       int
	Queued, Failed int
	Lag            time.Duration // the longest that any known change has been waiting to be served
	StoreBytes     int64
	ReplayedBytes  int64
	SkippedLines   int64
}

// Stats takes the figures.
func (h *History) Stats() Stats {
	s := h.scheduler
	stats := Stats{
		StoreBytes:    h.files.size(),
		ReplayedBytes: s.replayedBytes.Load(),
		SkippedLines:  s.skippedLines.Load(),
	}
	for _, each := range h.scanners {
		each.addStats(&stats)
	}
	if s.recorder != nil {
		lag, _ := s.recorder.status()
		stats.Lag = max(stats.Lag, lag)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.Applications, stats.Attempts = len(s.byID), s.count
	stats.Queued, stats.Failed = len(s.behind), len(s.failing)
	now := time.Now()
	for _, since := range s.behind {
		stats.Lag = max(stats.Lag, now.Sub(since))
	}
	return stats
}

func (s *scanner) addStats(stats *Stats) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.RefusedLogs += len(s.refusals)
	if s.problem != nil {
		stats.UnreadableDirs++
	}
	if !s.noticed.IsZero() {
		stats.Lag = max(stats.Lag, time.Since(s.noticed))
	}
}

// Ready reports that every log directory has been listed once, and that the ledger lists what they held then.
func (h *History) Ready() bool {
	s := h.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	// A ledger that cannot be written must not keep the logs from being served.
	return s.wasListed || s.allScanned() && s.recorder != nil && s.options.Ledger.Masked() && h.LedgerProblem() != nil
}

// LedgerProblem is why the ledger cannot be written now, or nil.
func (h *History) LedgerProblem() error {
	_, problem := h.scheduler.recorder.status()
	return problem
}
