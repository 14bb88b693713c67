package ledger

import (
	"context"
	"database/sql"
	"fmt"
)

// transaction runs queries on one goroutine. After an error it does nothing more, and is rolled back.
type transaction struct {
	ctx      context.Context
	engine   engine
	tx       *sql.Tx
	prepared map[string]statement
	// counts has those that a reader has asked for before.
	counts map[string]int
	err    error
}

func (l *Ledger) transact(ctx context.Context, db *sql.DB, options *sql.TxOptions, work func(*transaction)) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	t := &transaction{ctx: ctx, engine: l.engine, tx: tx, prepared: map[string]statement{}}
	work(t)
	if t.err != nil {
		return t.err
	}
	return tx.Commit()
}

func (t *transaction) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// failToDecode notes the error of decoding a stored value, if there is one.
func (t *transaction) failToDecode(err error) {
	if err != nil {
		t.fail(fmt.Errorf("%w: %w", ErrDamaged, err))
	}
}

// prepare is nil after an error.
func (t *transaction) prepare(query string) statement {
	if t.err != nil {
		return nil
	}
	if t.prepared[query] == nil {
		ready, err := t.engine.prepare(t.ctx, t.tx, query)
		if err != nil {
			t.fail(err)
			return nil
		}
		t.prepared[query] = ready
	}
	return t.prepared[query]
}

// exec returns how many rows it changed.
func (t *transaction) exec(query clause) int64 {
	ready := t.prepare(query.text)
	if ready == nil {
		return 0
	}
	// A write is short, and watching a context would cost a goroutine for each.
	result, err := ready.ExecContext(context.WithoutCancel(t.ctx), query.args...)
	if err != nil {
		t.fail(err)
		return 0
	}
	changed, err := result.RowsAffected()
	t.fail(err)
	return changed
}

// each scans every row into the same targets, and calls visit after each. visit must run no query.
func (t *transaction) each(query clause, visit func(), targets ...any) {
	ready := t.prepare(query.text)
	if ready == nil {
		return
	}
	rows, err := ready.QueryContext(t.ctx, query.args...)
	if err != nil {
		t.fail(err)
		return
	}
	defer rows.Close()
	for t.err == nil && rows.Next() {
		t.fail(rows.Scan(targets...))
		if t.err == nil {
			visit()
		}
	}
	t.fail(rows.Err())
}

// one scans a query's only row, and reports whether there was one.
func (t *transaction) one(query clause, targets ...any) (found bool) {
	t.each(query, func() { found = true }, targets...)
	return found
}

// numbers is a query's only column.
func (t *transaction) numbers(query clause) (all []int64) {
	var next int64
	t.each(query, func() { all = append(all, next) }, &next)
	return all
}

// number is a query's only value, or zero if it has no row.
func (t *transaction) number(query clause) (value int64) {
	t.one(query, &value)
	return value
}
