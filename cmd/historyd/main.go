// Command historyd is a history server for Apache Spark.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"historyd/internal/config"
	"historyd/internal/history"
	"historyd/internal/memory"
	"historyd/internal/redact"
	"historyd/internal/storage/backends"
)

// oneLine is for errors that list several causes, as PostgreSQL's driver does for each way that it tried to connect.
var oneLine = strings.NewReplacer(":\n\t", ": ", "\n\t", "; ", "\n", "; ")

func main() {
	// A replay keeps little and discards much, so the collector would run hundreds of times a second. This block
	// raises its floor. It is never touched, and so takes no real memory.
	defer runtime.KeepAlive(make([]byte, 20<<20))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, config.ErrDone) {
		fmt.Fprintln(os.Stderr, "historyd:", oneLine.Replace(err.Error()))
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout io.Writer, stderr *os.File) error {
	cfg, err := config.Parse(args, os.Getenv, stdout)
	if err != nil {
		return err
	}
	if cfg.Command == config.Forget {
		return forget(ctx, cfg, stdout)
	}
	budget := memory.Choose(cfg.Memory)
	budget.Enforce(ctx)
	options := history.Options{
		Store:    cfg.Store,
		MaxBytes: cfg.StoreMaxBytes,
		Memory:   budget.ForReaders(),
		Interval: cfg.ScanInterval,
		Keep:     cfg.Keep,
		Logger:   newLogger(cfg, stderr),
	}
	if options.Masker, err = redact.New(redact.Patterns{Keys: cfg.RedactKeys, Strings: cfg.RedactStrings}); err != nil {
		return err
	}
	for _, address := range cfg.Logs {
		dir, err := backends.Open(ctx, address, cfg.Hadoop)
		if err != nil {
			return err
		}
		options.Dirs = append(options.Dirs, dir)
	}
	if cfg.Command == config.Export {
		return runExport(ctx, cfg, options, stdout, stderr)
	}
	return serve(ctx, cfg, options)
}

func newLogger(cfg *config.Config, stderr io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: cfg.LogLevel}
	if cfg.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(stderr, options))
	}
	return slog.New(slog.NewTextHandler(stderr, options))
}
