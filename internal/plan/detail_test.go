package plan

import (
	"testing"

	"historyd/internal/event"
)

func TestOperatorsInWords(t *testing.T) {
	for _, test := range []struct {
		name, detail string
		kind         Kind
		subject      string
	}{
		{"Scan parquet spark_catalog.raw.sort_joins", "FileScan parquet spark_catalog.raw.sort_joins[id#1L]",
			Scan, "raw.sort_joins"},
		{"Scan csv ", "FileScan csv [a#1] Location: InMemoryFileIndex(1 paths)[s3://b/logs], Pushed",
			Scan, "s3://b/logs"},
		{"Scan JDBCRelation(shop.users) [numPartitions=1] ",
			"Scan JDBCRelation(shop.users) [numPartitions=1] [id#0]", Scan, "shop.users"},
		{"BatchScan lake.db.events", "BatchScan lake.db.events[id#0L] lake.db.events (branch=null)",
			Scan, "lake.db.events"},
		{"Filter", "Filter ((isnotnull(id#9L) AND ((id#9L % 3) = 0)) AND isnotnull(amount#15))",
			Filter, "(id % 3) = 0"},
		{"GpuFilter", "GpuFilter (gpuisnotnull(a#1) AND ((a#1 = 1) OR (b#2 = #x)))", Filter, "((a = 1) OR (b = #x))"},
		{"SortMergeJoin", "SortMergeJoin [a#1, b#2], [a#3, c#4], LeftOuter", ShuffleJoin, "on a, b = c"},
		{"SortMergeJoin(skew=true)", "SortMergeJoin(skew=true) [a#1], [a#3], Inner", ShuffleJoin, "on a"},
		{"BroadcastNestedLoopJoin", "BroadcastNestedLoopJoin BuildRight, Inner, (a#1 < b#2)", LoopJoin, "on a < b"},
		{"CartesianProduct", "CartesianProduct (id#1L >= id#2L)", LoopJoin, "on id#1L >= id#2L"},
		{"HashAggregate", "HashAggregate(keys=[region#5L], functions=[partial_sum(net#6)])",
			Aggregate, "sum(net) by region"},
		{"Exchange", "Exchange hashpartitioning(k#1L, j#2, 8), ENSURE_REQUIREMENTS, [plan_id=57]", Shuffle, "by k, j"},
		{"Exchange", "Exchange SinglePartition, ENSURE_REQUIREMENTS, [id=#12]", Shuffle, "into one partition"},
		{"Sort", "Sort [a#1 ASC NULLS FIRST, b#2 DESC NULLS LAST], true, 0", Sort, "by a, b DESC"},
		{"BatchEvalPython", "BatchEvalPython [clean(phone#3)#21, <lambda>(a#1)#2], [pythonUDF0#33]",
			Python, "clean, <lambda>"},
		{"FlatMapGroupsInPandas", "FlatMapGroupsInPandas [k#3L], zscore(k#3L, v#4)#357, [k#358L]", Python, "zscore"},
		{"AppendData", "AppendData IcebergWrite(table=lake.db.events, format=PARQUET)", Write, "lake.db.events"},
		{"Project", "", Project, ""},
		{"Filter", "Filter ((a AND", Filter, "((a AND"},
	} {
		node := build(&event.PlanNode{Name: test.name, Detail: test.detail}).Nodes[0]
		if node.Kind != test.kind || node.Subject() != test.subject {
			t.Errorf("%s: kind %d, and %q", test.detail, node.Kind, node.Subject())
		}
	}
}
