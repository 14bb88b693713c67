// Package export writes reports as CSV or JSON, from the same answers as the pages.
package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"historyd/internal/history"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/sheet"
)

// report is one run of the command.
type report struct {
	ctx     context.Context
	history *history.History
	out     io.Writer
	json    bool
	err     error
}

var tables = map[string]func(*report) error{
	"sessions": sessions, "operations": operations, "configs": configs, "users": users, "failures": failures,
}

// Write writes a table for every application of a History that has settled. format is "csv" or "json".
func Write(ctx context.Context, out io.Writer, h *history.History, table, format string) error {
	r := &report{ctx: ctx, history: h, out: out, json: format == "json"}
	write, known := tables[table]
	if !known {
		return fmt.Errorf("unknown table %q", table)
	}
	err := write(r)
	return cmp.Or(err, r.err, ctx.Err())
}

func write[T any](r *report, rows iter.Seq[T], columns ...sheet.Column[T]) error {
	if r.json {
		return sheet.JSON(r.out, columns, rows)
	}
	return sheet.CSV(r.out, columns, rows)
}

// in is a row with the attempt that it is of.
type in[T any] struct {
	view *kvstore.View
	row  T
}

// eachView passes each attempt in turn to visit, oldest first, until that returns false.
func (r *report) eachView(visit func(*kvstore.View) bool) {
	for _, item := range r.history.AllAttempts() {
		if !item.Recorded {
			continue // the command reports it
		}
		more := true
		r.err = r.history.Read(r.ctx, ledger.KeyOf(item.App), func(file *kvstore.Attempt) error {
			view := file.View(kvstore.Scope{Whole: true})
			more = visit(view)
			return view.Err()
		})
		if !more || r.err != nil || r.ctx.Err() != nil {
			return
		}
	}
}

// each yields the rows of each attempt in turn.
func each[T any](r *report, list func(*kvstore.View) []T) iter.Seq[in[T]] {
	return func(yield func(in[T]) bool) {
		r.eachView(func(view *kvstore.View) bool {
			return !slices.ContainsFunc(list(view), func(row T) bool { return !yield(in[T]{view, row}) })
		})
	}
}

func text[T any](name string, value func(T) string) sheet.Column[T] {
	return sheet.Column[T]{Name: name, Text: value}
}

func number[T any](name string, value func(T) int64) sheet.Column[T] {
	return sheet.Column[T]{Name: name, Number: func(row T) (int64, bool) { return value(row), true }}
}

// moment is absent for what has not happened.
func moment[T any](name string, value func(T) int64) sheet.Column[T] {
	return sheet.Column[T]{Name: name, Number: func(row T) (int64, bool) { return value(row), value(row) != 0 }}
}

func appID[T any]() sheet.Column[in[T]] {
	return text("appID", func(r in[T]) string { return r.view.App.ID })
}

func attemptID[T any]() sheet.Column[in[T]] {
	return text("attemptId", func(r in[T]) string { return r.view.App.AttemptID })
}
