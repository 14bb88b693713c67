package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers run from the bottom up. A package imports only those on earlier lines.
var layers = []string{
	"format rank sheet cause statement redact storage config memory web/static",
	"status storage/backends web/templates",
	"event kvstore usage",
	"eventlog plan access",
	"replay insight ledger",
	"breakdown compare",
	"finding",
	"brief",
	"history",
	"answer",
	"export server/request",
	"server/api server/pages",
	"server",
	"cmd/historyd",
}

// importers are all that may import some packages.
var importers = map[string]string{
	"go.etcd.io/bbolt":         "kvstore",
	"database/sql":             "ledger",
	"github.com/labstack/echo": "server",
	"github.com/a-h/templ":     "server/pages web/templates",
	"eventlog":                 "history",
	"replay":                   "history",
	"storage/backends":         "cmd/historyd",
}

func shortName(importPath string) string {
	return strings.TrimPrefix(strings.TrimPrefix(importPath, "historyd/"), "internal/")
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), name) })
}

func TestImportsPointOneWay(t *testing.T) {
	project := os.DirFS("../..")
	check := func(file string, _ fs.DirEntry, err error) error {
		importer := shortName(path.Dir(file))
		// A folder whose name ends in "test" helps tests, and nothing else can import it without a layer.
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || strings.HasSuffix(importer, "test") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		if layerOf(importer) < 0 {
			t.Errorf("%s has no layer", importer)
		}
		for _, spec := range parsed.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			name := shortName(imported)
			if strings.HasPrefix(imported, "historyd/") && (layerOf(name) < 0 || layerOf(name) >= layerOf(importer)) {
				t.Errorf("%s imports %s, which is not below it", file, name)
			}
			for guarded, allowed := range importers {
				if strings.HasPrefix(name+"/", guarded+"/") && !slices.Contains(strings.Fields(allowed), importer) {
					t.Errorf("%s imports %s, which is only for %s", file, name, allowed)
				}
			}
		}
		return nil
	}
	for _, root := range []string{"cmd/historyd", "internal", "web"} {
		must(t, fs.WalkDir(project, root, check))
	}
}
