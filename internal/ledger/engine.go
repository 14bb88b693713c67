package ledger

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/pressly/goose/v3"
)

// engine is all that differs between SQLite and PostgreSQL. Every other query is the same for both.
type engine interface {
	fmt.Stringer
	open(create bool) (pools, error)
	// isShared reports that replicas use the database together.
	isShared() bool
	migrator(db *sql.DB, options ...goose.ProviderOption) (*goose.Provider, error)
	// schemaWords are what the migrations' words in braces stand for, as pairs.
	schemaWords() []string

	snapshot() *sql.TxOptions
	// prepare turns a query with a ? for each argument into what the driver runs.
	prepare(ctx context.Context, tx *sql.Tx, query string) (statement, error)
	// using follows a table's name, and makes the query walk one index.
	using(index string) string

	indexText(index string, id int64, text document) clause
	// matchText is a condition on a text index that is named w.
	matchText(query textQuery) clause
	// scrub removes what deleted rows have left behind in the files.
	scrub(ctx context.Context, db *sql.DB) error

	// classify wraps ErrDamaged or ErrFull around an error that means so.
	classify(err error) error
	setAside() (kept string, err error)
	damagedFiles() []string
}

// statement is a query that is ready to run in one transaction.
type statement interface {
	ExecContext(ctx context.Context, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, args ...any) (*sql.Rows, error)
}

func engineFor(address string) engine {
	if strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://") {
		return postgres(address)
	}
	return sqliteFile(address)
}

// Each migration is a file named NUMBER_WHAT.sql. One that has been released never changes.
//
//go:embed migrations
var migrationFiles embed.FS

func migrations(e engine) (all []*goose.Migration, err error) {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		number, _, _ := strings.Cut(file.Name(), "_")
		version, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return nil, err
		}
		run := func(ctx context.Context, tx *sql.Tx) error {
			script, err := migrationFiles.ReadFile("migrations/" + file.Name())
			if err != nil {
				return err
			}
			_, err = tx.ExecContext(ctx, strings.NewReplacer(e.schemaWords()...).Replace(string(script)))
			return err
		}
		all = append(all, goose.NewGoMigration(version, &goose.GoFunc{RunTx: run}, nil))
	}
	return all, nil
}

func migrate(ctx context.Context, e engine, db *sql.DB) error {
	all, err := migrations(e)
	if err != nil {
		return err
	}
	provider, err := e.migrator(db, goose.WithGoMigrations(all...), goose.WithTableName("migrations"))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	found, known, err := provider.GetVersions(ctx)
	if err == nil && found > known {
		return fmt.Errorf("a newer historyd has moved it to schema %d, and this one knows only %d", found, known)
	}
	return err
}
