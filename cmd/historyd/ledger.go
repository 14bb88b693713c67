package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"historyd/internal/config"
	"historyd/internal/history"
	"historyd/internal/ledger"
)

func openLedger(ctx context.Context, cfg *config.Config, options history.Options) (*ledger.Ledger, error) {
	wanted := ledger.Options{Address: cfg.Ledger, Masker: options.Masker, Logger: options.Logger, Exclusive: true}
	if cfg.Ledger != "" {
		return ledger.Open(ctx, wanted)
	}
	home, err := ledger.DefaultHome()
	if err != nil {
		return nil, fmt.Errorf("choose a file with --ledger: %w", err)
	}
	var directories []string
	for _, dir := range options.Dirs {
		directories = append(directories, dir.String())
	}
	return home.Open(ctx, directories, wanted)
}

// forget removes applications from the ledger that was named, or else from every default one.
func forget(ctx context.Context, cfg *config.Config, stdout io.Writer) error {
	addresses := []string{cfg.Ledger}
	if cfg.Ledger == "" {
		home, err := ledger.DefaultHome()
		if err != nil {
			return fmt.Errorf("name the ledger with --ledger: %w", err)
		}
		addresses = home.Ledgers()
	}
	left := slices.Clone(cfg.AppIDs)
	for _, address := range addresses {
		book, err := ledger.Open(ctx, ledger.Options{Address: address})
		if err != nil {
			return err
		}
		removed, err := book.Forget(ctx, cfg.AppIDs)
		book.Close()
		if err != nil {
			return fmt.Errorf("ledger %s: %w", book, err)
		}
		for _, id := range removed {
			fmt.Fprintf(stdout, "Removed %s from %s\n", id, book)
		}
		left = slices.DeleteFunc(left, func(id string) bool { return slices.Contains(removed, id) })
	}
	if len(left) > 0 {
		const hint = "if the server has --ledger or --store, give the same here"
		return fmt.Errorf("no application has the id %q; %s", left[0], hint)
	}
	return nil
}
