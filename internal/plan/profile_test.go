package plan_test

import (
	"slices"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/logtest"
	"historyd/internal/plan"
)

func replayed(t *testing.T, path string) *kvstore.View {
	_, attempt := logtest.Store(t, t.TempDir())
	logtest.Replay(attempt, &logtest.Find(datatest.Path(path))[0])
	return logtest.View(attempt)
}

// In this night's query 31, the join with raw.promos made 6,000,000 rows of 150,000 and 2,000.
const explodedNight = "nightly/local-1799060912819.zstd"

func TestFiguresOfOperators(t *testing.T) {
	view := replayed(t, explodedNight)
	profile := plan.ProfileOf(view, view.Query(31))
	find := func(name, subject string) *plan.Operator {
		at := slices.IndexFunc(profile.Operators, func(o *plan.Operator) bool {
			return o.ShortName() == name && o.Subject() == subject
		})
		if at < 0 {
			t.Fatalf("there is no %s %s", name, subject)
		}
		return profile.Operators[at]
	}
	join := find("BroadcastHashJoin", "with raw.promos on promo_id")
	if join.RowsIn != 152_000 || join.RowsOut != 6_000_000 {
		t.Errorf("the join took %d rows, and made %d", join.RowsIn, join.RowsOut)
	}
	scan := find("Scan parquet", "raw.orders")
	if scan.OwnTime != 187 || scan.IsEstimated || scan.Bytes() != 1_564_715 {
		t.Errorf("the scan took %d ms for %d bytes", scan.OwnTime, scan.Bytes())
	}
	// A window reports no metric here, and so is placed by its neighbours.
	window := find("Window", "row_number()")
	if len(window.Stages) != 1 || window.Stages[0].Stage.ID != 7 || window.RowsOut != 6_000_000 || !window.IsEstimated {
		t.Errorf("the window is %+v", window)
	}
	if shuffle := find("Exchange", "by customer_id"); shuffle.Adaptation != "merged 8 partitions into 3" {
		t.Errorf("adaptive execution %s", shuffle.Adaptation)
	}
	// The tasks of its four stages took 424, 284, 20,102 and 132,653 ms.
	if profile.CoreTime != 153_463 {
		t.Errorf("it has %d ms of core time", profile.CoreTime)
	}
}

func TestOperatorsFitInTheirStages(t *testing.T) {
	for _, folder := range []string{"logs", "nightly", "slow", "faults"} {
		for _, log := range logtest.Find(datatest.Path(folder)) {
			_, attempt := logtest.Store(t, t.TempDir())
			logtest.Replay(attempt, &log)
			view := logtest.View(attempt)
			for _, query := range view.Queries() {
				profile := plan.ProfileOf(view, query)
				for _, stage := range profile.Stages {
					var own int64
					for _, operator := range profile.Operators {
						own += operator.TimeIn(stage)
					}
					if own > stage.CoreTime {
						t.Errorf("%s: the operators of stage %d have %d ms of its %d",
							log.Name, stage.ID, own, stage.CoreTime)
					}
				}
			}
		}
	}
}

func TestTitles(t *testing.T) {
	view := replayed(t, explodedNight)
	expect := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(insight.QueryTitle(view, view.Query(28)), "scan raw.orders → aggregate → count")
	expect(insight.QueryTitle(view, view.Query(29)), "write mart.orders_enriched")
	expect(insight.QueryTitle(view, view.Query(32)), "write mart.daily_revenue")
	expect(insight.JobTitle(view, view.Job(4)), "scan raw.orders → Python clean_phone → join → shuffle")
	expect(insight.StageTitle(view, view.Stage(4, 0)), "scan raw.promos → broadcast")
	expect(insight.StageTitle(view, view.Stage(7, 0)),
		"read shuffle of raw.orders → sort → window → write mart.orders_enriched")
	if outer := insight.OuterQueries(view); len(outer) != 3 {
		t.Errorf("a count and two writes are %d rows", len(outer))
	}
}
