package replay

import (
	"bytes"
	"strings"

	"historyd/internal/event"
	"historyd/internal/statement"
	"historyd/internal/status"
)

// maxTables bounds how many tables are kept for searching one operation, or one application's other work.
const maxTables = 200

// noteTables goes by a query's first plan, since which later ones are stored depends on where the commits fall.
func (l *Listener) noteTables(owner status.Owner, plan event.LongText) {
	tables := &l.app.Tables
	operation := l.operationOf(owner)
	if operation != nil {
		tables = &operation.Tables
	}
	if len(*tables) >= maxTables || !bytes.Contains(plan, []byte("Scan ")) {
		return
	}
	scanned := planTables(event.Unquote(plan))
	for _, table := range scanned {
		if len(*tables) < maxTables {
			*tables = addOnce(*tables, l.label(table))
		}
	}
	if operation != nil && len(scanned) > 0 {
		operation.Title = statement.WithSource(operation.Title,
			l.label(strings.TrimPrefix(scanned[0], "spark_catalog.")))
	}
}

// planTables finds the tables and paths that a physical plan reads, in its text. It knows the two forms of
// that text: "(1) Scan parquet db.orders" with a "Location: …[path]" line, and "FileScan parquet db.orders[id#1] … Location: …".
func planTables(text string) (tables []string) {
	var found bool
	for rest := text; len(tables) < maxTables; {
		if _, rest, found = strings.Cut(rest, "Scan "); !found {
			break
		}
		scan := rest[:min(len(rest), 300)]
		if end := strings.IndexAny(scan, "\n[(,"); end >= 0 {
			scan = scan[:end]
		}
		// The last word is the table if it is qualified. Otherwise it is a format, or the name of some operator.
		if words := strings.Fields(scan); len(words) > 0 && len(words) <= 3 && strings.Contains(words[len(words)-1], ".") {
			tables = addOnce(tables, strings.ReplaceAll(words[len(words)-1], "`", ""))
		}
	}
	for rest := text; len(tables) < maxTables; {
		if _, rest, found = strings.Cut(rest, "Location: "); !found {
			break
		}
		line, _, _ := strings.Cut(rest[:min(len(rest), 1000)], "\n")
		_, paths, _ := strings.Cut(line, "[")
		if end := strings.IndexAny(paths, ",]"); end > 0 {
			tables = addOnce(tables, paths[:end])
		}
	}
	for i, table := range tables {
		tables[i] = strings.Clone(table) // or the row would keep the whole plan in memory
	}
	return tables
}
