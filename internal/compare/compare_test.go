package compare_test

import (
	"slices"
	"strings"
	"testing"

	"historyd/internal/compare"
	"historyd/internal/datatest"
	"historyd/internal/server/api"
	"historyd/internal/server/servertest"
)

func compared(t *testing.T, site *servertest.Site, a, b string) api.Comparison {
	_, body := site.Get(t, "/api/v1/compare?a="+a+"&b="+b)
	return servertest.Decode[api.Comparison](t, body)
}

func TestNightsAreComparedQueryByQuery(t *testing.T) {
	const (
		usual         = "local-1799060829255"
		tenTimes      = "local-1799060851201"
		otherJoin     = "local-1799060891239"
		exploded      = "local-1799060912819"
		lacksLastOne  = "local-1799061147264"
		enrichedWrite = 1
	)
	site := servertest.Start(t, datatest.Path("nightly"))

	c := compared(t, site, usual, tenTimes)
	scan := api.Difference{Name: "Scan parquet raw.orders", A: 150_000, B: 1_500_000}
	write := c.Queries[enrichedWrite]
	if len(c.Queries) != 3 || write.PlanChanged || !slices.Contains(write.Rows, scan) {
		t.Errorf("ten times the orders: %+v", c.Queries)
	}

	c = compared(t, site, usual, otherJoin)
	changed := slices.DeleteFunc(c.Queries, func(pair api.QueryPair) bool { return !pair.PlanChanged })
	if len(changed) != 1 || !slices.Contains(c.Operators, api.Difference{Name: "SortMergeJoin", B: 1}) {
		t.Errorf("another join: %+v, %+v", changed, c.Operators)
	}

	c = compared(t, site, usual, exploded)
	join := api.Difference{Name: "Join with raw.promos on promo_id", A: 150_000, B: 6_000_000}
	if !slices.Contains(c.Queries[enrichedWrite].Rows, join) {
		t.Errorf("the join that exploded: %+v", c.Queries[enrichedWrite])
	}

	c = compared(t, site, usual, lacksLastOne)
	last := c.Queries[2]
	if last.Title != "write mart.daily_revenue" || last.B != nil || len(c.Operators) > 0 {
		t.Errorf("the missing write: %+v, %+v", last, c.Operators)
	}
}

// The two servers ran the same script, on Spark 4.1.2 and 4.0.1. The second was killed before its end.
func TestTwoRunsOfOneWorkloadHaveNoChangeOfPlan(t *testing.T) {
	c := compared(t, servertest.Start(t, datatest.Path("logs")), "app-20270102133736-0000", "local-1798897128035")
	var paired int
	for _, pair := range c.Queries {
		if pair.A != nil && pair.B != nil {
			paired++
		} else if strings.Contains(pair.Title, "orders") {
			t.Errorf("%s has no match, though only its temporary folder differs", pair.Title)
		}
		if pair.PlanChanged {
			t.Errorf("%s: queries %d and %d", pair.Title, pair.A.ExecutionID, pair.B.ExecutionID)
		}
	}
	if paired < 10 || *c.SparkVersion.After != "4.0.1" || len(c.MaskedSettings) == 0 {
		t.Errorf("%d pairs, the version %+v, and masked %v", paired, c.SparkVersion, c.MaskedSettings)
	}
}

func TestWhatDiffersInALongValueIsMarked(t *testing.T) {
	same := strings.Repeat("-Da=b ", 100)
	for _, test := range []struct{ text, other, want string }{
		{same + "-Xss4m " + same, same + "-Xss8m " + same, "-Da=b … -Da=b|[-Xss4m]|-Da=b … -Da=b"},
		{"a,b,c", "a,c", "a,|[b,]|c"},
		{"a b", "a x b", "a|b"},
		{"", "a", ""},
	} {
		var pieces []string
		for _, piece := range compare.Differences(test.text, test.other) {
			if piece.Differs {
				piece.Text = "[" + piece.Text + "]"
			}
			pieces = append(pieces, piece.Text)
		}
		if got := strings.Join(pieces, "|"); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
