package history

import (
	"context"
	"errors"
	"time"

	"historyd/internal/kvstore"
	"historyd/internal/ledger"
)

// every repeats a chore until ctx ends. It logs an error only if it is not the same as the last.
func (h *History) every(ctx context.Context, chore func(context.Context) error) {
	ticker := time.NewTicker(min(ledger.HeartbeatInterval, max(h.options.Interval, 10*time.Millisecond)))
	defer ticker.Stop()
	var lastProblem string
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := chore(ctx)
		switch {
		case err == nil:
			lastProblem = ""
		case ctx.Err() == nil && err.Error() != lastProblem:
			lastProblem = err.Error()
			h.options.Logger.Error("upkeep failed; will try again", "why", err)
		}
	}
}

func (h *History) tidyStore(context.Context) error {
	h.files.closeIdle()
	h.scheduler.trimStore()
	return h.saveCatalog()
}

// saveCatalog replaces a damaged catalog with what is in memory.
func (h *History) saveCatalog() error {
	err := h.catalog.save()
	if !errors.Is(err, kvstore.ErrDamaged) {
		return err
	}
	h.options.Logger.Warn("rebuilding the catalog", "why", err)
	if err := h.catalog.store.ResetCatalog(); err != nil {
		return err
	}
	for _, s := range h.scanners {
		s.catalogAll()
	}
	h.files.catalogAll()
	return h.catalog.save()
}

func (h *History) heartbeat(ctx context.Context) error { return h.options.Ledger.Heartbeat(ctx) }

func (h *History) tidyLedger(ctx context.Context) error {
	h.scheduler.noteLedgerRestarts(h.options.Ledger.Restarts())
	forgotten, err := h.options.Ledger.Forgotten(ctx)
	if err != nil {
		return err
	}
	h.scheduler.setForgotten(forgotten)
	// Until the directories are listed, the ledger may not know that a log has come back.
	if h.options.Keep == 0 || !h.Ready() {
		return nil
	}
	removed, err := h.options.Ledger.AgeOut(ctx, time.Now().Add(-h.options.Keep))
	if removed > 0 {
		h.options.Logger.Info("removed attempts that are older than --keep, and have no log", "attempts", removed)
	}
	return err
}
