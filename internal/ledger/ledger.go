// Package ledger keeps every attempt in brief, in SQLite or PostgreSQL, and answers what is asked across applications.
// It outlives the logs, so it is migrated and never rebuilt. docs/ledger.md has the schema.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"historyd/internal/redact"
)

// Errors that callers act on.
var (
	ErrDamaged      = errors.New("the ledger is damaged")
	ErrFull         = errors.New("the ledger's disk is full")
	ErrUnavailable  = errors.New("the ledger cannot be read now")
	ErrRemasking    = errors.New("changed masking rules are being applied to the ledger")
	ErrOtherMasking = errors.New("a historyd with other masking rules has taken the ledger over")
)

// IsOutage reports an error of the ledger's disk or database. It says nothing against what was being written.
func IsOutage(err error) bool {
	return errors.Is(err, ErrFull) || errors.Is(err, ErrDamaged) || isSQLiteOutage(err) || isPostgresOutage(err)
}

// Options configure a Ledger.
type Options struct {
	Address string // a file, or a postgres:// address
	// Masker is nil for a command that adds nothing. The ledger must then exist, and keeps its masking rules.
	Masker *redact.Masker
	Logger *slog.Logger
	// Exclusive keeps other servers out of a file. Each would take the logs that only the other serves for gone.
	Exclusive bool
}

// Ledger is safe for concurrent use.
type Ledger struct {
	options Options
	engine  engine
	replica int64 // names this process in leases
	unlock  func()

	adopted   atomic.Bool // AdoptMasking has been called
	masked    atomic.Bool
	restarted atomic.Int64

	// mu is held for reading while the pools are in use, and for writing to replace a damaged file.
	mu    sync.RWMutex
	pools pools
}

// pools are the connections to one database.
type pools struct{ readers, writer *sql.DB }

func (p pools) close() {
	// The last connection to close moves SQLite's journal into the file, which only the writer may do.
	p.readers.Close()
	p.writer.Close()
}

// Open opens a ledger, or makes it, and brings its schema up to date.
func Open(ctx context.Context, options Options) (*Ledger, error) {
	if isMistypedAddress(options.Address) {
		return nil, fmt.Errorf("ledger: %w", errNotAnAddress)
	}
	l := &Ledger{options: options, engine: engineFor(options.Address), replica: rand.Int64N(1<<62) + 1}
	err := l.lock()
	if err == nil {
		err = l.connect(ctx)
	}
	if errors.Is(err, ErrDamaged) && options.Masker != nil {
		err = l.startAfresh(ctx, err)
	}
	if err != nil {
		l.unlock()
		return nil, fmt.Errorf("ledger %s: %w", l, err)
	}
	return l, nil
}

// String is the address without its password.
func (l *Ledger) String() string { return l.engine.String() }

func (l *Ledger) connect(ctx context.Context) error {
	opened, err := l.engine.open(l.options.Masker != nil)
	if err != nil {
		return err
	}
	l.pools = opened
	err = migrate(ctx, l.engine, opened.writer)
	if err == nil && l.adopted.Load() {
		err = l.transact(ctx, opened.writer, nil, l.adoptMasking)
	}
	if err != nil {
		opened.close()
	}
	return l.engine.classify(err)
}

// startAfresh sets a damaged file aside, and begins a new one. Its pools are closed.
func (l *Ledger) startAfresh(ctx context.Context, why error) error {
	kept, err := l.engine.setAside()
	if err != nil {
		return errors.Join(why, err)
	}
	l.options.Logger.Error("the ledger is damaged, and was set aside; a new one is filled from the logs that remain",
		"kept", kept, "why", why)
	l.restarted.Add(1)
	return l.connect(ctx)
}

// Restarts counts how often the ledger was found damaged and begun again. Each time, all that it had is gone from it.
func (l *Ledger) Restarts() int64 { return l.restarted.Load() }

// DamagedFiles are the earlier ledgers that were set aside, and that nobody has moved away yet.
func (l *Ledger) DamagedFiles() []string { return l.engine.damagedFiles() }

// Close hands back this process's leases, and closes the ledger.
func (l *Ledger) Close() {
	l.leave()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pools.close()
	l.unlock()
}

// use lends out the pools. If they prove damaged, it replaces them for the next caller.
func (l *Ledger) use(work func(pools) error) error {
	used, err := func() (pools, error) {
		l.mu.RLock()
		defer l.mu.RUnlock()
		return l.pools, l.engine.classify(work(l.pools))
	}()
	if !errors.Is(err, ErrDamaged) || l.options.Masker == nil || l.engine.isShared() {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pools != used {
		return err
	}
	used.close()
	return errors.Join(err, l.startAfresh(context.Background(), err))
}

// read runs work on one snapshot. It must be short, since it holds up SQLite's checkpoints.
func (l *Ledger) read(ctx context.Context, work func(*transaction)) error {
	return l.use(func(p pools) error { return l.transact(ctx, p.readers, l.engine.snapshot(), work) })
}

// write runs work in a transaction while no other process writes.
func (l *Ledger) write(ctx context.Context, work func(*batch)) error {
	return l.use(func(p pools) error {
		return l.transact(ctx, p.writer, nil, func(tx *transaction) {
			var masking string
			tx.one(sqlOf("UPDATE state SET writes = writes + 1 RETURNING masking"), &masking)
			if l.adopted.Load() && masking != l.options.Masker.Fingerprint() {
				tx.fail(ErrOtherMasking)
			}
			b := newBatch(tx)
			work(b)
			b.flush()
		})
	})
}
