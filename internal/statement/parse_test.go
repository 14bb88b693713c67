package statement

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/protocolbuffers/txtpbfmt/ast"
	txtpb "github.com/protocolbuffers/txtpbfmt/parser"
	"github.com/protocolbuffers/txtpbfmt/unquote"

	"historyd/internal/datatest"
)

func TestParserAgreesWithTxtpbfmt(t *testing.T) {
	for _, text := range recordedStatements(t) {
		want, err := txtpb.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		p := parser{text: text}
		compareFields(t, p.message(0), want)
	}
}

func compareFields(t *testing.T, got *field, want []*ast.Node) {
	for _, node := range want {
		if got == nil || got.name != node.Name || (got.kind == messageField) != (node.Children != nil) {
			t.Fatalf("got %+v, want %+v", got, node)
		}
		switch got.kind {
		case messageField:
			compareFields(t, got.first, node.Children)
		case stringField:
			value, _, err := unquote.Unquote(node)
			if err != nil || unescape(got.raw) != strings.ToValidUTF8(value, "\ufffd") {
				t.Errorf("%s: got %q, want %q (%v)", got.name, unescape(got.raw), value, err)
			}
		default:
			if got.raw != node.Values[0].Value {
				t.Errorf("%s: got %s, want %s", got.name, got.raw, node.Values[0].Value)
			}
		}
		got = got.sibling
	}
	if got != nil {
		t.Errorf("extra field %s", got.name)
	}
}

func TestRecordedTitles(t *testing.T) {
	unseen := map[string]bool{ // title, and whether Spark cut the statement
		"range 0 to 10 → select (1 / (id - 5))":                      false,
		"range 0 to 100 [num_partitions=4] → select score(id)":       false,
		"read table orders → groupBy customer agg count(1) AS count": false,
		"SELECT raise_error('<script>alert(1)</script> 日本語 🔥')":      false,
		"stream stop": false,
		"range → select → repartition 8 by k → sortWithinPartitions v → write noop (overwrite)": true,
	}
	for _, text := range recordedStatements(t) {
		got := Parse(text)
		if cut, ok := unseen[got.Title]; ok && cut == got.Cut {
			delete(unseen, got.Title)
		}
		if len(got.Steps) == 0 || strings.Contains(got.Title, "{") {
			t.Errorf("unreadable: %s", got.Title)
		}
	}
	if len(unseen) > 0 {
		t.Errorf("missing: %v", unseen)
	}
}

// BenchmarkParse reads the recorded statements of ordinary size, beside the library that only parses them.
func BenchmarkParse(b *testing.B) {
	isUnusual := func(text string) bool { return len(text) < 500 || len(text) > 4000 }
	texts := slices.DeleteFunc(recordedStatements(b), isUnusual)
	b.Run("Parse", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			Parse(texts[i%len(texts)])
		}
	})
	b.Run("txtpbfmt", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			if _, err := txtpb.Parse([]byte(texts[i%len(texts)])); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkParseAll reads every statement of the team's log, as a replay does.
func BenchmarkParseAll(b *testing.B) {
	texts := recordedStatements(b)
	for b.Loop() {
		for _, text := range texts {
			Parse(text)
		}
	}
}

// request is what an operation's first event says of its statement.
type request struct {
	StatementText    string
	SparkSessionTags []string
}

func requestsIn(tb testing.TB, log []byte) (requests []request) {
	for line := range bytes.Lines(log) {
		if !bytes.Contains(line, []byte(`"statementText"`)) {
			continue
		}
		var event request
		if err := json.Unmarshal(line, &event); err != nil {
			tb.Fatal(err)
		}
		requests = append(requests, event)
	}
	return requests
}

// requestsOf reads a compressed log in testdata.
func requestsOf(tb testing.TB, path ...string) []request {
	packed := datatest.Must(os.ReadFile(datatest.Path(path...)))
	return requestsIn(tb, datatest.Must(zstd.DecodeTo(nil, packed)))
}

func recordedStatements(tb testing.TB) (texts []string) {
	for _, request := range requestsIn(tb, []byte(datatest.TeamLog())) {
		texts = append(texts, request.StatementText)
	}
	return texts
}
