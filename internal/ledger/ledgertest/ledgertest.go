// Package ledgertest gives a test an empty ledger on each engine.
package ledgertest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver

	"historyd/internal/datatest"
)

// PostgresVariable names the address of a database in which tests may make schemas. Without it they are skipped.
const PostgresVariable = "HISTORYD_TEST_POSTGRES"

// OnEach runs a test once for each engine.
func OnEach(t *testing.T, test func(t *testing.T, address string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "ledger.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Postgres is the address of an empty schema, which is dropped when the test ends.
func Postgres(t testing.TB) string {
	address := os.Getenv(PostgresVariable)
	if address == "" {
		t.Skip(PostgresVariable + " is not set")
	}
	run := func(statement string) {
		db := datatest.Must(sql.Open("pgx", address))
		defer db.Close()
		datatest.Must(db.Exec(statement))
	}
	schema := "test_" + strings.ToLower(rand.Text())
	run("CREATE SCHEMA " + schema)
	t.Cleanup(func() { run("DROP SCHEMA " + schema + " CASCADE") })

	inSchema := datatest.Must(url.Parse(address))
	query := inSchema.Query()
	query.Set("search_path", schema)
	inSchema.RawQuery = query.Encode()
	return inSchema.String()
}
