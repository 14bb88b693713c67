// Package answer works out every answer that takes a viewer: which application an id names, what is failing, who uses
// the cluster, and where something is. Pages, the API and the commands only present these.
package answer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"historyd/internal/access"
	"historyd/internal/history"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// Why there is no answer.
var (
	ErrNoSuchApp = errors.New("no such app")
	ErrForbidden = errors.New("not authorized")
	ErrNotFound  = errors.New("unknown")
)

// Sources are what answers are read from.
type Sources struct {
	History *history.History
	Ledger  *ledger.Ledger
}

// Answers asks for one viewer, on one goroutine. What the viewer may not see reads as absent.
//
// A failed read of the ledger also reads as absent, and sets Err: check that before an answer goes out.
type Answers struct {
	ctx     context.Context
	viewer  access.Viewer
	sources Sources
	history *history.History
	ledger  *ledger.Reader
	// wait is for how long a call waits for a replay, before it returns history.ErrReplaying. Zero has no limit.
	wait time.Duration
}

// For starts asking.
func (s Sources) For(ctx context.Context, viewer access.Viewer, wait time.Duration) *Answers {
	return &Answers{
		ctx:     ctx,
		viewer:  viewer,
		sources: s,
		history: s.History,
		ledger:  s.Ledger.For(ctx, viewer),
		wait:    wait,
	}
}

// Err is the first error of any read of the ledger.
func (a *Answers) Err() error { return a.ledger.Err() }

// optionalLedger is for what only adds to an answer, so that an application's own pages work without the ledger.
func (a *Answers) optionalLedger() *ledger.Reader { return a.sources.Ledger.Optional(a.ctx, a.viewer) }

func (a *Answers) waitForReplay() (context.Context, context.CancelFunc) {
	if a.wait == 0 {
		return context.WithCancel(a.ctx)
	}
	return context.WithTimeout(a.ctx, a.wait)
}

// Forbidden is the error for what this viewer may not see.
func (a *Answers) Forbidden() error {
	return fmt.Errorf("user %q is %w", append(slices.Clip(a.viewer.Names), "")[0], ErrForbidden)
}

// Coverage says what an answer across applications may lack.
type Coverage struct {
	ledger.Coverage
	// Restricted means that there may be attempts which the viewer may not see.
	Restricted bool
	// NotRecording means that the ledger cannot be written now.
	NotRecording bool
	// DamagedLedgers are the files that were set aside. Only an admin is told of them.
	DamagedLedgers []string
}

// Coverage is that of any answer across applications. Just after the start it waits a moment for the first replays.
func (a *Answers) Coverage() Coverage {
	a.history.AwaitFirstReplays(a.ctx)
	coverage := Coverage{
		Coverage:     a.ledger.Coverage(),
		Restricted:   !a.viewer.Admin,
		NotRecording: a.history.LedgerProblem() != nil,
	}
	if a.viewer.Admin {
		coverage.DamagedLedgers = a.sources.Ledger.DamagedFiles()
	}
	return coverage
}

// Logs reports on the files that the viewer may know of: all for an admin, and else those of applications seen whole.
func (a *Answers) Logs() []*history.LogReport {
	a.history.AwaitFirstReplays(a.ctx)
	reports := a.history.Logs()
	if a.viewer.Admin {
		return reports
	}
	return slices.DeleteFunc(reports, func(report *history.LogReport) bool {
		if report.Head == nil {
			return true
		}
		scope, _ := a.viewer.Scope(report.Head.Application())
		return !scope.Whole
	})
}

// Download writes the masked logs of attempts that the viewer sees whole.
func (a *Answers) Download(w io.Writer, attempts []*insight.App) error {
	var apps []*status.Application
	for _, attempt := range attempts {
		if !attempt.Scope.Whole {
			return a.Forbidden()
		}
		apps = append(apps, attempt.Application)
	}
	return a.history.Download(a.ctx, w, apps)
}
