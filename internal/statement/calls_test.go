package statement

import (
	"slices"
	"strings"
	"testing"
)

// recordedCalls returns the requests of each call in testdata/record_dataframe_calls.py, by its tag.
// The right values in these tests are read from that script.
func recordedCalls(tb testing.TB) map[string][]string {
	calls := map[string][]string{}
	for _, request := range requestsOf(tb, "recorded", "dataframe-calls.zstd") {
		for _, tag := range request.SparkSessionTags {
			calls[tag] = append(calls[tag], request.StatementText)
		}
	}
	return calls
}

// callsOnT has what follows "read table t → " in the title of each call that starts from that table.
var callsOnT = map[string]string{
	"limit-zero": "limit 0",
	"offset":     "offset 1 → tail 2",
	"show":       "show 20",
	"show-whole": "show 3 [truncate=false] [vertical]",

	"try-cast":        "select try_cast(s AS int), cast(a AS decimal(12,2)), cast(a AS string)",
	"nested-type":     "select cast(NULL AS map<string, array<long>>)",
	"expr-operand":    "filter ((a = 1 OR b = 2) AND (b > 0))",
	"expr-alone":      "filter a = 1 OR b = 2",
	"odd-column":      "select `a + b`, *",
	"case":            "select when(isNull(a), 1, 2), not((a IN (1, 2)))",
	"like-escape":     "select like(s, 'a!%', '!')",
	"fields":          "select withField(s.x, y, a), dropFields(s.x, y), s['k']",
	"alias-metadata":  `select a AS c [metadata={"unit": "m"}]`,
	"metadata-column": "select _metadata [is_metadata_column], colRegex(`a.*`)",
	"strings":         `select 'it\'s', 'a\', \'b', 'c:\\d\n', '', X'01FF'`,
	"numbers":         "select 1.50, 2.5, false, NULL, array(1, 2)",
	"times":           "select DATE '2027-01-02', TIMESTAMP '2027-01-02 12:30:00 UTC', TIME '12:30:00'",
	"interval":        "select INTERVAL '1 02:00:00.5' DAY TO SECOND",

	"rows-frame":  "select sum(b) OVER (PARTITION BY s ORDER BY a ROWS BETWEEN 6 PRECEDING AND CURRENT ROW)",
	"range-frame": "select sum(b) OVER (ORDER BY a RANGE BETWEEN UNBOUNDED PRECEDING AND 3 FOLLOWING)",
	"no-frame":    "select rank() OVER (ORDER BY a)",
	"sort":        "orderBy a, b DESC",
	"sort-nulls":  "sortWithinPartitions a NULLS LAST, b DESC NULLS FIRST",

	"sample":            "sample 0.5",
	"sample-replacing":  "sample 0.5 [with_replacement, seed=42]",
	"random-split":      "randomSplit 0.25 to 1.0",
	"sample-by":         "sampleBy a (1: 0.5, 2: 0)",
	"dropna":            "dropna",
	"dropna-all":        "dropna [thresh=1]",
	"dropna-thresh":     "dropna a, b [thresh=2]",
	"fillna":            "fillna 0, '?' in a, s",
	"replace":           "replace '1' with 'one' in s",
	"distinct":          "dropDuplicates",
	"within-watermark":  "dropDuplicatesWithinWatermark a",
	"coalesce":          "repartition 3 → coalesce 1",
	"repartition-by":    "repartition 2 by a",
	"repartition-range": "repartitionByRange 2 by a",
	"columns":           "withColumn c = a → rename c to d → drop s",
	"to":                "to struct<a long NOT NULL, s string>",
	"hint":              "hint rebalance(2) → alias x",

	"pivot":         "groupBy a pivot s in ('0', '1') agg count(DISTINCT b)",
	"cube":          "cube a, b agg max(s)",
	"grouping-sets": "groupingSets a, b in (a, b), (a), () agg max(s)",
	"unpivot":       "unpivot a, b by s into name, amount",
	"quantile":      "approxQuantile a at 0.5, 0.9 within 0.01",
	"corr":          "corr a, b",
	"frequent":      "freqItems a [support=0.4]",

	"join":          "join (range 0 to 2) on (a = id)",
	"anti-join":     "left anti join (read table t) on a, b",
	"cross-join":    "cross join (range 0 to 2)",
	"lateral-join":  "left outer lateralJoin (range 0 to 2)",
	"as-of-join":    "left joinAsOf (range 0 to 2) a to id [allow_exact_matches=false] [direction=forward]",
	"union":         "union (read table t)",
	"union-missing": "unionByName (range 0 to 2) [allow_missing_columns]",
	"except-all":    "exceptAll (read table t)",
	"subquery":      "select (range 0 to 2 → …) (scalar subquery)",

	"udf":             "select plus_one(a), plus_one(b) [deterministic=false]",
	"map-in-pandas":   "mapInPandas same",
	"map-in-arrow":    "mapInArrow same [is_barrier]",
	"apply-in-pandas": "applyInPandas same by a",
	"apply-in-arrow":  "applyInArrow same by a",
	"cogroup":         "cogroup applyInPandas (range 0 to 2) first by a and id",

	"write":         "write csv out by a (append) (sep=;)",
	"write-buckets": "write table kept in 2 buckets by a sorted by b",
	"insert-into":   "insertInto table kept (overwrite)",
	"write-to":      "writeTo other using parquet (create) [table_properties=(tier=gold)]",
	"merge": "mergeInto kept on t.a = kept.a; matched: update (b = b) if (b > 0); not matched: insert star; " +
		"not matched by source: delete",
	"view":        "createTempView v",
	"global-view": "createOrReplaceGlobalTempView v",
	"checkpoint":  "localCheckpoint [eager=false]",
}

const readRate = "readStream rate (rowsPerSecond=1) → "

var otherCalls = map[string]string{
	"range":             "range 0 to 5",
	"range-step":        "range 0 to 100 step 10 [num_partitions=2]",
	"range-to-zero":     "range 5 to 0 step -1",
	"local-data":        "local data",
	"read-ddl":          "read csv out (sep=;) [schema=b long, s string]",
	"read-struct":       "read json out [schema=struct<b long NOT NULL, s array<string>>]",
	"read-predicates":   "read jdbc (dbtable=shop, url=jdbc:none:) [predicates=(a < 5, a >= 5)]",
	"catalog":           "tableExists table_name=kept, db_name=default",
	"stream-now":        readRate + "writeStream noop [available_now]",
	"stream-continuous": readRate + "writeStream none [continuous_checkpoint_interval=1 second]",
	"stream-batches":    readRate + "writeStream foreachBatch (complete)",
	"sql-named":         `SELECT :n, :day, :s [day=DATE '2027-01-02', n=5, s='it\'s']`,
	"sql-positional":    "SELECT ?, ? [?1=1, ?2=array(2, 3)]",
	"sql-frame-show":    "SELECT * FROM {df1} [df1=read table t]",
}

// cutCalls are too deep for Spark to log whole.
var cutCalls = map[string]string{
	"apply-deep": "read … → applyIn… same by … → limit 3 → limit 2 → limit 1",
	"stream-deep": "readStream rate (…) → withWatermark timestamp, 2 seconds → select value → " +
		"writeStream none every 5 seconds",
	"sql-nested-array": "SELECT ? [?1=array(array(…), array(…))]",
	"sql-deep-frame":   "SELECT * FROM {df1} [df1=… → filter → limit 2]",
}

func TestTitlesOfRecordedCalls(t *testing.T) {
	calls := recordedCalls(t)
	check := func(titles map[string]string, prefix string, cut bool) {
		for tag, title := range titles {
			got := Parse(calls[tag][0])
			if got.Title != prefix+title || got.Cut != cut {
				t.Errorf("%s:\n got %s (cut: %v)\nwant %s (cut: %v)", tag, got.Title, got.Cut, prefix+title, cut)
			}
		}
	}
	check(callsOnT, "read table t → ", false)
	check(otherCalls, "", false)
	check(cutCalls, "", true)
}

func TestTitlesOfOtherLogs(t *testing.T) {
	faults := requestsOf(t, "faults", "statements.zstd")
	sqlCalls := requestsOf(t, "faults", "sql-calls.zstd")
	notebook := requestsOf(t, "nightly", "local-1799061258115.zstd")
	for _, c := range []struct {
		log       []request
		operation int
		want      string
	}{
		{faults, 5, "range 0 to 100 step 10"},
		{faults, 6, "ROWS BETWEEN 6 PRECEDING AND CURRENT ROW"},
		{faults, 7, "try_cast(x AS int)"},
		{faults, 541, "(a = 1 OR b = 2) AND c"},
		{sqlCalls, 6, "SELECT 100 / :n [n=0]"},
		{notebook, 8, "applyInPandas zscore by promo_id"},
		{notebook, 20, "[d='2027-01-01', r='r2']"},
		{notebook, 22, "LIMIT 5 [?1=80] → show 20"},
		{notebook, 24, "FROM {df1} WHERE amount > 3 [df1=read table raw.orders]"},
		{notebook, 42, "readStream rate (…)"},
	} {
		got := Parse(c.log[c.operation-1].StatementText).Title
		if !strings.Contains(got, c.want) {
			t.Errorf("operation %d: %q lacks %q", c.operation, got, c.want)
		}
	}
}

func TestArguments(t *testing.T) {
	calls := recordedCalls(t)
	for tag, want := range map[string][]Argument{
		"sql-named":      {{"day", "DATE '2027-01-02'"}, {"n", "5"}, {"s", `'it\'s'`}},
		"sql-positional": {{"1", "1"}, {"2", "array(2, 3)"}},
		"sql-frames":     {{"n", "1"}, {"df1", "read table t"}, {"df2", "range 0 to 2"}},
		"sql-frame-show": {{"df1", "read table t"}},
		"sql-long-limit": {{"least", "7"}},
	} {
		for _, half := range []int{0, 1} {
			got := Parse(calls[tag][half]).Arguments
			if !slices.Equal(got, want) {
				t.Errorf("%s, half %d: got %q, want %q", tag, half, got, want)
			}
		}
	}
}

func TestLongSQLKeepsItsArgumentsInTheTitle(t *testing.T) {
	calls := recordedCalls(t)
	for _, text := range slices.Concat(calls["sql-long"], calls["sql-long-limit"]) {
		title := Parse(text).Title
		if !strings.Contains(title, "… [least=7]") {
			t.Errorf("no arguments in %q", title)
		}
	}
}

func TestLongArgumentLeavesRoomForOthers(t *testing.T) {
	long := `args { key: "a" value { string: "` + strings.Repeat("x", 500) + `" } } `
	title := Parse(`sql { query: "SELECT :a, :b" ` + long + oldB + `}`).Title
	if !strings.HasPrefix(title, "SELECT :a, :b [a='xxx") || !strings.HasSuffix(title, "x…, b='x']") {
		t.Errorf("got %q", title)
	}
}

func TestDataFrameArgumentIsNoTable(t *testing.T) {
	want := []string{"kept", "t"}
	got := Parse(recordedCalls(t)["sql-frames"][1]).Tables
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHalvesOfASQLCallShareAFingerprint(t *testing.T) {
	calls := recordedCalls(t)
	// The calls on a line are the same statement.
	groups := [][]string{
		{"sql-named", "sql-reordered"},
		{"sql-other-value"},
		{"sql-positional"},
		{"sql-nested-array"},
		{"sql-long"},
		{"sql-frames", "sql-frames-again"},
		{"sql-frames-swapped"},
		{"sql-deep-frame"},
	}
	seen := map[uint64]bool{}
	for _, tags := range groups {
		want := Parse(calls[tags[0]][0]).Fingerprint
		if seen[want] {
			t.Errorf("%s has the fingerprint of another statement", tags[0])
		}
		seen[want] = true
		for _, tag := range tags {
			command := Parse(calls[tag][0])
			fetch := Parse(calls[tag][1])
			if command.Kind != SQLCommand || fetch.Kind != SQLFetch {
				t.Errorf("%s: the kinds are %d and %d", tag, command.Kind, fetch.Kind)
			}
			if command.Fingerprint != want || fetch.Fingerprint != want || command.Cut != fetch.Cut {
				t.Errorf("%s: got %+v and %+v, want fingerprint %d", tag, command, fetch, want)
			}
		}
	}
}

func TestText(t *testing.T) {
	calls := recordedCalls(t)
	twoLines := `sql { query: "SELECT 1\nFROM t" }`
	nested := `join { left { ` + twoLines + ` } right { ` + on("limit", "limit: 1") + ` } }`
	for text, want := range map[string]string{
		calls["join"][0]:           "read table t\njoin on (a = id)\n    range 0 to 2",
		calls["sql-positional"][0]: "SELECT ?, ?\n-- ?1 = 1\n-- ?2 = array(2, 3)",
		nested:                     "sql SELECT 1\n  FROM t\njoin\n    read table orders\n    limit 1",
		"not protobuf":             "not protobuf",
	} {
		parsed := Parse(text)
		got := parsed.Text()
		if got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
