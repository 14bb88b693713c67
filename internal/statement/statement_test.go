package statement

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const orders = `read { named_table { unparsed_identifier: "orders" } }`

func column(name string) string {
	return `unresolved_attribute { unparsed_identifier: "` + name + `" }`
}

func call(name string, arguments ...string) string {
	list := strings.Join(arguments, " } arguments { ")
	return `unresolved_function { function_name: "` + name + `" arguments { ` + list + ` } }`
}

// on applies a relation or command to the table of orders.
func on(name, fields string) string { return name + ` { input { ` + orders + ` } ` + fields + ` }` }

func selecting(expression string) string { return on("project", `expressions { `+expression+` }`) }

// These are arguments as Spark 3.5 sends them.
const (
	oldA   = `args { key: "a" value { integer: 1 } } `
	oldB   = `args { key: "b" value { string: "x" } } `
	oldOne = `pos_args { integer: 1 } `
	oldTwo = `pos_args { array { element_type { long { } } elements { long: 2 } } } `
)

func literal(fields string) string { return selecting(`literal { ` + fields + ` }`) }

var cases = []struct {
	text  string
	kind  Kind
	title string
}{
	{`sql_command { sql: "SELECT \'\346\227\245\'\n  FROM t" }`, SQLCommand, "SELECT '日' FROM t"},
	{`sql_command { input { with_relations { root { sql { query: "/* dbt */ SELECT 1" } } ` +
		`references { ` + orders + ` } } } }`,
		SQLCommand, "SELECT 1"},
	{`sql { query: "SELECT 1,[truncated(size=70,000)]" }`, SQLFetch, "SELECT 1,…"},
	{`cached_remote_relation { relation_id: "a" }`, LocalFetch, "cached result"},
	{`show_string { input { sql { query: "SELECT :a" ` +
		`named_arguments { key: "a" value { literal { long: 1 } } } } } num_rows: 20 truncate: 20 }`,
		DataFrame, "sql SELECT :a [a=1] → show 20"},
	{on("filter", `condition { `+call("and", call(">", column("amount"), `literal { integer: 1 }`),
		call("in", column("day"), `literal { date: 1 }`))+` }`),
		DataFrame, "read table orders → filter ((amount > 1) AND (day IN (DATE '1970-01-02')))"},
	{`join { left { ` + orders + ` } right { range { end: 5 } } join_type: JOIN_TYPE_LEFT_OUTER using_columns: "id" }`,
		DataFrame, "read table orders → left outer join (range 5) on id"},
	{`set_op { left_input { ` + orders + ` } right_input { ` + orders + ` } ` +
		`set_op_type: SET_OP_TYPE_UNION is_all: true by_name: true }`,
		DataFrame, "read table orders → unionByName (read table orders)"},
	{on("sort", `order { child { `+column("a")+` } direction: SORT_DIRECTION_DESCENDING } is_global: true`),
		DataFrame, "read table orders → orderBy a DESC"},
	{on("aggregate", `aggregate_expressions { `+call("count", `unresolved_star { }`)+` }`),
		DataFrame, "read table orders → agg count(*)"},
	{on("fill_na", `cols: "a" values { string: "x" }`), DataFrame, "read table orders → fillna 'x' in a"},
	{selecting(`cast { expr { ` + column("a") + ` } type { string { collation: "UTF8_BINARY" } } }`),
		DataFrame, "read table orders → select cast(a AS string)"},
	{selecting(`window { window_function { ` + call("sum", column("a")) + ` } ` +
		`order_spec { child { ` + column("b") + ` } } }`),
		DataFrame, "read table orders → select sum(a) OVER (ORDER BY b)"},
	{selecting(`lambda_function { function { unresolved_named_lambda_variable { name_parts: "x" } } ` +
		`arguments { name_parts: "x" } }`),
		DataFrame, "read table orders → select (x) -> x"},
	{selecting(`new_kind { level: 2 }`), DataFrame, "read table orders → select new_kind(level=2)"},
	{on("nearest_by", `k: 3 exact: true by { `+column("v")+` }`),
		DataFrame, "read table orders → nearestBy k=3, exact, by=v"},
	{on("write_operation_v2", `table_name: "t" mode: MODE_CREATE_OR_REPLACE`),
		Command, "read table orders → writeTo t (create or replace)"},
	{on("write_stream_operation_start", `format: "delta" path: "/p"`),
		StreamStart, "read table orders → writeStream delta /p"},
	{`catalog { list_tables { db_name: "sales" } }`, Command, "listTables db_name=sales"},
	{`ml_command { fit { estimator { name: "KMeans" uid: "1" } dataset { ` + orders + ` } } }`,
		Command, "read table orders → fit KMeans"},
	{`limit { input { filter { } } limit: 1 }`, DataFrame, "… → filter → limit 1"},
	{`limit { input { range { end: 5`, DataFrame, "range 5 → limit"},
	{`sql_command { sql: "SELECT :a, :b" ` + oldB + oldA + `}`, SQLCommand, "SELECT :a, :b [a=1, b='x']"},
	{`sql { query: "SELECT ?, ?" ` + oldOne + oldTwo + `}`, SQLFetch, "SELECT ?, ? [?1=1, ?2=[2]]"},
	{literal(`map { keys { string: "a" } keys { string: "b" } values { long: 1 } values { long: 2 } }`),
		DataFrame, "read table orders → select map('a' -> 1, 'b' -> 2)"},
	{literal(`null { integer { } }`), DataFrame, "read table orders → select cast(NULL AS integer)"},
	{literal(`timestamp_ntz: 0`), DataFrame, "read table orders → select TIMESTAMP_NTZ '1970-01-01 00:00:00'"},
	{literal(`year_month_interval: 14`), DataFrame, "read table orders → select INTERVAL 14 MONTHS"},
	{literal(`day_time_interval: -90000000`),
		DataFrame, "read table orders → select INTERVAL '-0 00:01:30' DAY TO SECOND"},
	{literal(`calendar_interval { days: 3 }`),
		DataFrame, "read table orders → select INTERVAL 0 MONTHS 3 DAYS 0 MICROSECONDS"},
	{literal(`binary: "\001\002[truncated(size=9)]"`), DataFrame, "read table orders → select X'0102…'"},
	{`join { left { ` + orders + ` } right { read { } } }`, DataFrame, "read table orders → join"},
	{"not\n protobuf }", DataFrame, "not protobuf }"},
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		got := Parse(c.text)
		if got.Kind != c.kind || got.Title != c.title || strings.Contains(c.title, ellipsis) && !got.Cut {
			t.Errorf("%s\n got %d %q (cut: %v)\nwant %d %q", c.text, got.Kind, got.Title, got.Cut, c.kind, c.title)
		}
	}
}

func TestTables(t *testing.T) {
	const jdbc = `read { data_source { format: "jdbc" options { key: "dbtable" value: "a.b" } paths: "/p" } }`
	const with = "WITH c AS (SELECT extract(day FROM d) FROM `my db`.t) " +
		"SELECT 'FROM x' FROM c, u AS v JOIN w ON 1, range(3)"
	for text, want := range map[string][]string{
		on("write_operation", `table { table_name: "out" }`): {"orders", "out"},
		jdbc:                            {"a.b", "/p"},
		`sql { query: "` + with + `" }`: {"my db.t", "u", "w"},
		`sql { query: "INSERT OVERWRITE TABLE a SELECT 1 FROM b ORDER BY x, y -- FROM c" }`: {"a", "b"},
		`sql { query: "DROP TABLE IF EXISTS a" }`:                                           {"a"},
	} {
		got := Parse(text).Tables
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	const a, b = `options { key: "a" value: "1" } `, `options { key: "b" value: "2" } `
	for _, c := range []struct {
		first, second string
		same          bool
	}{
		{`common { plan_id: 1 } ` + orders, `common { plan_id: 2 } ` + orders, true},
		{on("write_operation", a+b), on("write_operation", b+a), true},
		{on("sample", "seed: 5403241818829779131"), on("sample", "seed: -1188013523407945794"), true},
		{on("sample", "seed: 1"), on("sample", "seed: 2"), false},
		{on("limit", "limit: 1"), on("limit", "limit: 2"), false},
		{selecting(call("-", column("a"), column("b"))), selecting(call("-", column("b"), column("a"))), false},
		{`sql { query: "q" }`, `sql_command { input { sql { query: "q" } } }`, true},
		{`sql { query: "q" }`, `sql_command { sql: "q" }`, true},
		{`sql { query: "q" }`, `sql { query: "r" }`, false},
		{`sql { query: "q" ` + oldA + oldB + `}`, `sql_command { sql: "q" ` + oldB + oldA + `}`, true},
		{`sql { query: "q" ` + oldA + oldB + `}`, `sql_command { sql: "q" ` + oldA + `}`, false},
		{`sql { query: "q" ` + oldOne + oldTwo + `}`, `sql_command { sql: "q" ` + oldOne + oldTwo + `}`, true},
		{`sql { query: "q" ` + oldOne + oldTwo + `}`, `sql_command { sql: "q" ` + oldTwo + oldOne + `}`, false},
	} {
		same := Parse(c.first).Fingerprint == Parse(c.second).Fingerprint
		if same != c.same {
			t.Errorf("%s and %s: same is %v", c.first, c.second, same)
		}
	}
}

func chainOf(steps int) string {
	closing := ` } condition { ` + column("flag") + ` } }`
	return strings.Repeat("filter { input { ", steps) + orders + strings.Repeat(closing, steps)
}

func TestLongChainKeepsBothEnds(t *testing.T) {
	got := Parse(`limit { input { ` + chainOf(1500) + ` } limit: 7 }`)
	if !strings.HasPrefix(got.Title, "read table orders → … → filter") ||
		!strings.HasSuffix(got.Title, "limit 7") ||
		len(got.Steps) != 1502 || got.Cut {
		t.Errorf("%d steps, cut %v: %s", len(got.Steps), got.Cut, got.Title)
	}
}

func TestAbsurdNestingIsCut(t *testing.T) {
	got := Parse(chainOf(50_000))
	if !got.Cut || !strings.HasSuffix(got.Title, "filter flag") {
		t.Errorf("cut %v: %s", got.Cut, got.Title)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text)
	}
	f.Add(chainOf(40))
	for _, texts := range recordedCalls(f) {
		f.Add(texts[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Parse(text)
		if utf8.RuneCountInString(got.Title) > maxTitle || strings.Contains(got.Title, "\n") ||
			!utf8.ValidString(got.Title+got.SQL+got.Text()) {
			t.Errorf("bad title %q", got.Title)
		}
	})
}
