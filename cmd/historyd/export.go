package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"

	"historyd/internal/config"
	"historyd/internal/export"
	"historyd/internal/format"
	"historyd/internal/history"
)

// runExport replays into a store of its own, which it then removes.
func runExport(ctx context.Context, cfg *config.Config, options history.Options, stdout io.Writer, stderr *os.File) (err error) {
	signal.Ignore(syscall.SIGPIPE) // or `| head` would leave the store behind
	if options.Store, err = os.MkdirTemp("", "historyd-export-"); err != nil {
		return fmt.Errorf("export needs a temporary folder: %w; choose another with TMPDIR", err)
	}
	defer os.RemoveAll(options.Store)
	options.MaxBytes, options.Once = 0, true
	h, err := history.Open(options)
	if err != nil {
		return err
	}
	defer h.Close()
	if err := settle(ctx, h, stderr); err != nil {
		return err
	}

	var apps, unreadable int
	for _, report := range h.Logs() {
		name := path.Join(report.Dir, report.Name)
		switch report.State {
		case history.StateUnreadable:
			unreadable++
			fmt.Fprintf(stderr, "historyd: %q: %s\n", name, report.Problem)
		case history.StateDamaged:
			apps++
			for _, cause := range report.Causes() {
				fmt.Fprintf(stderr, "historyd: warning: %q is incomplete: %s\n", report.Head.ID, cause)
			}
		case history.StateRead:
			apps++
		}
	}
	if reports := h.Logs(); apps == 0 && unreadable == 0 && len(reports) == 1 {
		return fmt.Errorf("%s: %s", path.Join(reports[0].Dir, reports[0].Name), reports[0].Problem)
	} else if apps == 0 {
		return errors.New("found no Spark event log that can be read")
	}
	out := bufio.NewWriterSize(stdout, 64<<10)
	if err := errors.Join(export.Write(ctx, out, h, cfg.Table, cfg.Format), out.Flush()); err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	if unreadable > 0 {
		return fmt.Errorf("the report lacks %s that could not be read", format.Counted(unreadable, "log"))
	}
	return nil
}

// settle waits for the replays, and shows how they are getting on if somebody is watching.
func settle(ctx context.Context, h *history.History, stderr *os.File) error {
	if !isatty.IsTerminal(stderr.Fd()) {
		return h.Settle(ctx)
	}
	const clearLine = "\r\x1b[K"
	defer fmt.Fprint(stderr, clearLine)
	for {
		moment, cancel := context.WithTimeout(ctx, 150*time.Millisecond)
		err := h.Settle(moment)
		cancel()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		stats := h.Stats()
		fmt.Fprintf(stderr, "%sReplayed %d of %s, %s of events", clearLine, stats.Attempts-stats.Queued, format.Counted(stats.Attempts, "log"), format.Bytes(stats.ReplayedBytes))
	}
}
