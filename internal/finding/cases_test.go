package finding_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/server/api"
	"historyd/internal/server/servertest"
)

// recordedCase is two runs of one job: with a planted cause of slowness, and without it.
type recordedCase struct {
	Rules           []string
	Slow, Cured     string
	SlowMs, CuredMs int64
}

func serveCases(t *testing.T, set string) (*servertest.Site, map[string]recordedCase) {
	var cases map[string]recordedCase
	err := json.Unmarshal(datatest.Must(os.ReadFile(datatest.Path("cases", set, "truth.json"))), &cases)
	if err != nil {
		t.Fatal(err)
	}
	return servertest.Start(t, datatest.Path("cases", set, "logs")), cases
}

// unsized are the cases whose saving the log does not show, or that noise decides. docs/slow.md explains them.
var unsized = []string{"connect-collect", "cluster-global-rank"}

// named is what a case's first finding must mention, beside its rule.
var named = map[string][]string{
	"duplicate-keys":     {"240,000,000 rows", "/data/customer_history", "cases.py:43", `dropDuplicates(["customer"])`},
	"no-pruning":         {"60 partitions", `F.col("day")`},
	"global-window":      {"no PARTITION BY", "lag(note"},
	"one-gzip":           {"gzip", "/data/gzip"},
	"shuffled-join":      {"autoBroadcastJoinThreshold is -1", "spark.sql.autoBroadcastJoinThreshold=16m"},
	"job-per-key":        {"100 queries", "cases.py:89"},
	"no-cache":           {"4 times", "cache()"},
	"scattered-write":    {"1,500 files", "25 in each of 60 partitions", `repartition("day")`},
	"many-partitions":    {"spark.sql.shuffle.partitions is 3000", "spark.sql.adaptive.enabled back on"},
	"hot-key":            {"dealt out by key"},
	"sql-or-join":        {"with OR"},
	"coalesce-one":       {"coalesce(1)", "repartition(1)"},
	"repartitioned":      {"A repartition asked"},
	"folder-per-page":    {"900 partitions"},
	"to-pandas":          {"spark.sql.execution.arrow.pyspark.enabled=true"},
	"connect-udf":        {"last_part", "5,000,000 rows"},
	"cluster-merge-hint": {"/data/pages", "broadcast("},
}

func TestPlantedCausesAreNamedAndSized(t *testing.T) {
	for _, set := range []string{"dataframes", "mixed"} {
		site, cases := serveCases(t, set)
		for name, planted := range cases {
			slow := get[[]api.Finding](t, site, "/"+planted.Slow+"/findings")
			if len(slow) == 0 || !slices.Contains(planted.Rules, slow[0].Rule) {
				t.Errorf("%s: got %v, want %v first", name, rules(slow), planted.Rules)
				continue
			}
			first := slow[0]
			ratio := float64(first.TimeAtStake) / float64(planted.SlowMs-planted.CuredMs)
			if (ratio > 1.5 || ratio < 1/1.5) && !slices.Contains(unsized, name) {
				t.Errorf("%s: %d ms is %.1f times what the cure saved", name, first.TimeAtStake, ratio)
			}
			text := fmt.Sprint(first.Evidence, first.Advice, first.Fix, first.Table, first.Source)
			for _, words := range named[name] {
				if !strings.Contains(text, words) {
					t.Errorf("%s: no %q in %s", name, words, text)
				}
			}
			cured := rules(get[[]api.Finding](t, site, "/"+planted.Cured+"/findings"))
			if slices.Contains(cured, first.Rule) {
				t.Errorf("%s: the cured run has %v", name, cured)
			}
		}
	}
}

func TestLookAlikes(t *testing.T) {
	site := servertest.Start(t, datatest.Path("cases", "look-alikes"))
	for _, test := range []struct{ app, has, lacks, says string }{
		// Its three queries each call another function, all of which are named <lambda>.
		{app: "three-lambdas", has: "python-udf", lacks: "repeated-work"},
		// Every row finds its match at the first try, and the time goes to a hash after the join.
		{app: "semi-join", lacks: "nested-loop-join"},
		{app: "small-cross-join", lacks: "nested-loop-join"},
		{app: "canceled-join", has: "nested-loop-join", says: "100,000 rows"},
		// Its function sleeps for four seconds, on 20 rows.
		{app: "waiting-foreach", lacks: "python-udf"},
		{app: "limit-then-coalesce", has: "single-partition", says: "A limit"},
		{app: "limit-then-repartition", has: "single-partition", says: "A limit"},
		{app: "stateful-stream", has: "tiny-tasks", says: "200 partitions"},
		{app: "local-iterator", has: "driver-loop", says: "jobs of one task each"},
		{app: "pruned-scan", has: "skew", says: "row groups"},
	} {
		found := get[[]api.Finding](t, site, "/"+test.app+"/findings")
		at := slices.Index(rules(found), test.has)
		isMissing := test.has != "" && (at < 0 || !strings.Contains(found[at].Evidence+found[at].Advice, test.says))
		if isMissing || slices.Contains(rules(found), test.lacks) {
			t.Errorf("%s has %+v", test.app, found)
		}
	}
	for app, want := range map[string]struct {
		query int
		node  string
	}{"semi-join": {25, "Project"}, "stateful-stream": {10, "StateStoreSave"}} {
		nodes := get[api.Profile](t, site, fmt.Sprintf("/%s/sql/%d/profile", app, want.query)).Nodes
		if nodes[0].NodeName != want.node {
			t.Errorf("the costliest operator of %s is %+v", app, nodes[0])
		}
	}
}
