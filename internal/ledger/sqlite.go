package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"
)

// sqliteFile is the path of a ledger on a local disk.
type sqliteFile string

func (f sqliteFile) String() string { return string(f) }

func (f sqliteFile) isShared() bool { return false }

func (f sqliteFile) open(create bool) (pools, error) {
	path, err := filepath.Abs(string(f))
	if err != nil {
		return pools{}, err
	}
	if create {
		err = createPrivate(path)
	} else {
		_, err = os.Stat(path)
	}
	if err != nil {
		return pools{}, err
	}
	address := (&url.URL{Scheme: "file", Path: path}).String() + "?_pragma=busy_timeout(30000)"
	// Without secure_delete, the pages that a forgotten application has left would keep its text.
	writer, err := sql.Open("sqlite", address+"&_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)"+
		"&_pragma=secure_delete(on)&_pragma=cache_size(-16000)&_pragma=journal_size_limit(67108864)"+
		"&_pragma=wal_autocheckpoint(8000)&_pragma=temp_store(memory)")
	if err != nil {
		return pools{}, err
	}
	writer.SetMaxOpenConns(1)
	readers, err := sql.Open("sqlite", address+"&_pragma=query_only(on)&_pragma=temp_store(memory)")
	if err != nil {
		return pools{}, errors.Join(err, writer.Close())
	}
	connections := min(16, 2*runtime.GOMAXPROCS(0))
	readers.SetMaxOpenConns(connections)
	readers.SetMaxIdleConns(connections)
	return pools{readers: readers, writer: writer}, nil
}

// createPrivate makes a missing file for its owner alone. SQLite gives its journal the same mode.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// An existing file is never opened here, since closing it would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (sqliteFile) migrator(db *sql.DB, options ...goose.ProviderOption) (*goose.Provider, error) {
	return goose.NewProvider(goose.DialectSQLite3, db, nil, options...)
}

func (sqliteFile) schemaWords() []string {
	words := []string{"{id}", "INTEGER PRIMARY KEY", "{name}", "TEXT", "{bytes}", "BLOB"}
	for _, table := range indexedTables {
		words = append(words, "{index of "+table+"}", "CREATE VIRTUAL TABLE "+textIndexOf(table)+
			` USING fts5(words, content='', contentless_delete=1, tokenize="ascii tokenchars '_'")`)
	}
	return words
}

func (sqliteFile) snapshot() *sql.TxOptions { return nil }

func (sqliteFile) prepare(ctx context.Context, tx *sql.Tx, query string) (statement, error) {
	return tx.PrepareContext(ctx, query) // it is closed with its transaction
}

func (sqliteFile) using(index string) string { return " INDEXED BY " + index }

func (sqliteFile) indexText(index string, id int64, text document) clause {
	return sqlOf("INSERT INTO "+index+" (rowid, words) VALUES (?, ?)", id, strings.Join(text, " "))
}

func (sqliteFile) matchText(query textQuery) clause {
	phrase := func(p phrase) string {
		quoted := `"` + strings.Join(p.tokens, " ") + `"`
		if p.isPrefix {
			return quoted + "*"
		}
		return quoted
	}
	return sqlOf("w.words MATCH ?", query.write(phrase, " AND ", " OR "))
}

func (sqliteFile) scrub(ctx context.Context, db *sql.DB) error {
	// A text index only marks a deleted row, until the pieces that hold its words are merged.
	for _, table := range indexedTables {
		if err := mergeTextIndex(ctx, db, textIndexOf(table)); err != nil {
			return err
		}
	}
	_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// mergeTextIndex works in short steps, so that a server can write between them.
func mergeTextIndex(ctx context.Context, db *sql.DB, index string) error {
	changes := func() (count int64, err error) {
		err = db.QueryRowContext(ctx, "SELECT total_changes()").Scan(&count)
		return count, err
	}
	// A negative number of pages begins a merge of all pieces, and a positive one goes on with it.
	for pages := -2000; ; pages = 2000 {
		before, err := changes()
		if err != nil {
			return err
		}
		merge := "INSERT INTO " + index + " (" + index + ", rank) VALUES ('merge', ?)"
		if _, err := db.ExecContext(ctx, merge, pages); err != nil {
			return err
		}
		after, err := changes()
		if err != nil || after-before < 2 {
			return err
		}
	}
}

func (sqliteFile) classify(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case sqlitecodes.SQLITE_CORRUPT, sqlitecodes.SQLITE_NOTADB:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case sqlitecodes.SQLITE_FULL:
		return fmt.Errorf("%w: %w", ErrFull, err)
	default:
		return err
	}
}

const damagedSuffix = ".damaged-"

func (f sqliteFile) setAside() (string, error) {
	kept := string(f) + damagedSuffix + time.Now().UTC().Format("20060102T150405.000Z")
	// The journal goes first, so that a new file can never meet the old one's.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		err := os.Rename(string(f)+suffix, kept+suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return kept, nil
}

func (f sqliteFile) damagedFiles() (paths []string) {
	folder, name := filepath.Split(string(f))
	// The folder may also be the store, with thousands of files, so only their names are read.
	dir, err := os.Open(filepath.Clean(folder))
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, other := range names {
		if strings.HasPrefix(other, name+damagedSuffix) && strings.HasSuffix(other, "Z") {
			paths = append(paths, folder+other)
		}
	}
	return paths
}

// IsOwnFile reports a name, without its folder, that one of the ledger's files may have.
func (l *Ledger) IsOwnFile(name string) bool {
	file, isFile := l.engine.(sqliteFile)
	suffix, found := strings.CutPrefix(name, filepath.Base(string(file)))
	isOwnSuffix := suffix == "" || suffix == "-wal" || suffix == "-shm" || strings.HasPrefix(suffix, damagedSuffix)
	return isFile && found && isOwnSuffix
}

// isSQLiteOutage covers a quota and a limit on a file's size, which SQLite does not call a full disk.
func isSQLiteOutage(err error) bool {
	const primaryCode = 0xff
	var failure *sqlite.Error
	if !errors.As(err, &failure) {
		return false
	}
	code := failure.Code() & primaryCode
	return code == sqlitecodes.SQLITE_IOERR || code == sqlitecodes.SQLITE_BUSY
}
