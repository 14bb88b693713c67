package ledger

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// postgres is the address of a ledger that replicas share.
type postgres string

func (p postgres) String() string {
	address, err := url.Parse(string(p))
	if err != nil {
		return "postgres://…"
	}
	// The query may have a password too.
	address.RawQuery = ""
	return address.Redacted()
}

func (postgres) isShared() bool { return true }

func (p postgres) open(bool) (pools, error) {
	config, err := pgx.ParseConfig(string(p))
	if err != nil {
		return pools{}, errors.New("not a PostgreSQL address, such as postgres://user@host:5432/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	opened := pools{readers: stdlib.OpenDB(*config), writer: stdlib.OpenDB(*config)}
	opened.readers.SetMaxOpenConns(8)
	opened.readers.SetMaxIdleConns(8)
	opened.writer.SetMaxOpenConns(4)
	opened.writer.SetMaxIdleConns(4)
	return opened, nil
}

func (postgres) migrator(db *sql.DB, options ...goose.ProviderOption) (*goose.Provider, error) {
	// Replicas that start together ask for the lock each second, for up to an hour.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 3600))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, db, nil, append(options, goose.WithSessionLocker(locker))...)
}

func (postgres) schemaWords() []string {
	words := []string{"{id}", "BIGINT PRIMARY KEY", "{name}", `TEXT COLLATE "C"`, "{bytes}", "BYTEA"}
	for _, table := range indexedTables {
		index := textIndexOf(table)
		words = append(words, "{index of "+table+"}",
			"CREATE TABLE "+index+" (rowid BIGINT PRIMARY KEY, words TSVECTOR NOT NULL);"+
				"CREATE INDEX ON "+index+" USING gin (words)")
	}
	return words
}

func (postgres) snapshot() *sql.TxOptions {
	return &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
}

// numberedQuery is left to pgx to prepare, which keeps statements for the life of a connection.
type numberedQuery struct {
	tx   *sql.Tx
	text string
}

func (q numberedQuery) ExecContext(ctx context.Context, args ...any) (sql.Result, error) {
	return q.tx.ExecContext(ctx, q.text, args...)
}

func (q numberedQuery) QueryContext(ctx context.Context, args ...any) (*sql.Rows, error) {
	return q.tx.QueryContext(ctx, q.text, args...)
}

func (postgres) prepare(_ context.Context, tx *sql.Tx, query string) (statement, error) {
	var numbered strings.Builder
	for i, piece := range strings.Split(query, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(piece)
	}
	return numberedQuery{tx, numbered.String()}, nil
}

func (postgres) using(string) string { return "" }

// lastPosition is the highest that a tsvector can hold. Later words are found, but not as part of a phrase.
const lastPosition = 16383

func (postgres) indexText(index string, id int64, text document) clause {
	var vector strings.Builder
	for i, token := range text {
		vector.WriteString("'" + token + "':" + strconv.Itoa(min(i+1, lastPosition)) + " ")
	}
	return sqlOf("INSERT INTO "+index+" (rowid, words) VALUES (?, ?::text::tsvector)", id, vector.String())
}

func (postgres) matchText(query textQuery) clause {
	phrase := func(p phrase) string {
		quoted := "'" + strings.Join(p.tokens, "' <-> '") + "'"
		if p.isPrefix {
			return quoted + ":*"
		}
		return quoted
	}
	return sqlOf("w.words @@ ?::text::tsquery", query.write(phrase, " & ", " | "))
}

func (postgres) scrub(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "VACUUM attempts, records, sessions, attempts_text, records_text, sessions_text")
	return err
}

// The database's own operator looks after its disk and its repair.

func (postgres) classify(err error) error { return err }

func (postgres) setAside() (string, error) { return "", errors.New("restore it from a backup") }

func (postgres) damagedFiles() []string { return nil }
