package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// postgres is the address of a ledger that replicas share.
type postgres string

var errNotAnAddress = errors.New("not a PostgreSQL address, such as postgres://user:password@host:5432/database, " +
	"with any @ / ? # or % in the password percent-encoded")

// isMistypedAddress reports a text that was meant for PostgreSQL. As a file's name, it would tell its password.
func isMistypedAddress(text string) bool {
	_, isFile := engineFor(text).(sqliteFile)
	hasScheme := strings.HasPrefix(text, "postgres:") || strings.HasPrefix(text, "postgresql:")
	return isFile && (hasScheme || strings.Contains(text, "password="))
}

// parse is nil unless it is certain which part of the address is the password.
func (p postgres) parse() *url.URL {
	address, err := url.Parse(string(p))
	if err != nil {
		return nil
	}
	// A sign in the password that is not escaped moves the rest of it behind the host, which errors show.
	behindHost := address.EscapedPath() + address.Fragment
	for parameter := range strings.SplitSeq(address.RawQuery, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		behindHost += name
	}
	if strings.Contains(behindHost, "@") {
		return nil
	}
	return address
}

func (p postgres) String() string {
	address := p.parse()
	if address == nil {
		return "postgres://…"
	}
	// The query may have a password too.
	address.RawQuery = ""
	address.Fragment = ""
	return address.Redacted()
}

func (postgres) isShared() bool { return true }

func (p postgres) open(create bool) (pools, error) {
	config, err := pgx.ParseConfig(string(p))
	if err != nil || p.parse() == nil {
		return pools{}, errNotAnAddress
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	config.AfterConnect = limitSession
	opened := pools{readers: stdlib.OpenDB(*config), writer: stdlib.OpenDB(*config)}
	opened.readers.SetMaxOpenConns(8)
	opened.readers.SetMaxIdleConns(8)
	opened.writer.SetMaxOpenConns(4)
	opened.writer.SetMaxIdleConns(4)
	if create {
		return opened, nil
	}
	if err := requireTables(opened.readers); err != nil {
		opened.close()
		return pools{}, err
	}
	return opened, nil
}

// limitSession has the database hang up on a replica that is frozen or cut off, which may hold the turn to write.
// What the address or the database's operator has set stays. A pooler would refuse these as parameters of the start.
func limitSession(ctx context.Context, connection *pgconn.PgConn) error {
	limit := strconv.FormatInt(leaseTime.Milliseconds(), 10)
	return connection.Exec(ctx, "SELECT set_config(name, '"+limit+"', false) FROM pg_settings "+
		"WHERE name IN ('idle_in_transaction_session_timeout', 'tcp_user_timeout') AND source = 'default'").Close()
}

func requireTables(db *sql.DB) error {
	var found bool
	if err := db.QueryRow("SELECT to_regclass('forgotten') IS NOT NULL").Scan(&found); err != nil {
		return err
	}
	if !found {
		return errors.New("that database has no ledger")
	}
	return nil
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

// A tsvector has no place beyond lastPosition, at most maxPositions for one word, and at most a megabyte.
const lastPosition, maxPositions, maxPairBytes = 16383, 250, 500 << 10

// losesPositions reports a document in which a phrase cannot be found by the places of its words.
func losesPositions(text document) bool {
	if len(text) <= maxPositions {
		return false
	}
	counts := map[string]int{}
	for _, token := range text {
		counts[token]++
		if counts[token] > maxPositions {
			return true
		}
	}
	return len(text) >= lastPosition
}

// pairsOf makes one word of each two tokens that follow each other. No token has a space.
func pairsOf(tokens []string) (pairs []string) {
	for i := 1; i < len(tokens); i++ {
		pairs = append(pairs, tokens[i-1]+" "+tokens[i])
	}
	return pairs
}

func (postgres) indexText(index string, id int64, text document) clause {
	var vector strings.Builder
	for i, token := range text {
		vector.WriteString("'" + token + "':" + strconv.Itoa(min(i+1, lastPosition)) + " ")
	}
	if losesPositions(text) {
		limit := vector.Len() + maxPairBytes
		for _, pair := range slices.Compact(slices.Sorted(slices.Values(pairsOf(text)))) {
			if vector.Len() < limit {
				vector.WriteString("'" + pair + "' ")
			}
		}
	}
	return sqlOf("INSERT INTO "+index+" (rowid, words) VALUES (?, ?::text::tsvector)", id, vector.String())
}

func (postgres) matchText(query textQuery) clause {
	phrase := func(p phrase) string {
		end := "'"
		if p.isPrefix {
			end = "':*"
		}
		byPlaces := "'" + strings.Join(p.tokens, "' <-> '") + end
		if len(p.tokens) == 1 {
			return byPlaces
		}
		return "(" + byPlaces + ") | ('" + strings.Join(pairsOf(p.tokens), "' & '") + end + ")"
	}
	return sqlOf("w.words @@ ?::text::tsquery", query.write(phrase, " & ", " | "))
}

func (postgres) scrub(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "VACUUM attempts, records, sessions, attempts_text, records_text, sessions_text")
	return err
}

// outageStates begin the SQLSTATEs of a lost connection, a session that was ended or is read-only, a deadlock,
// a lack of resources, a lock that was not given, a shutdown and a failing disk.
var outageStates = []string{"08", "25", "40", "53", "55", "57", "58"}

// isPostgresOutage reports an error of the database or of the way to it, and not of what was asked.
func isPostgresOutage(err error) bool {
	var answer *pgconn.PgError
	if errors.As(err, &answer) {
		begins := func(state string) bool { return strings.HasPrefix(answer.Code, state) }
		return slices.ContainsFunc(outageStates, begins)
	}
	return errors.As(err, new(net.Error)) ||
		errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, pgconn.ErrConnClosed)
}

// The database's own operator looks after its disk and its repair.

func (postgres) classify(err error) error { return err }

func (postgres) setAside() (string, error) { return "", errors.New("restore it from a backup") }

func (postgres) damagedFiles() []string { return nil }
