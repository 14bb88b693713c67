package ledger_test

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"historyd/internal/access"
	"historyd/internal/datatest"
	"historyd/internal/ledger"
	"historyd/internal/ledger/ledgertest"
	"historyd/internal/status"
)

// figures are by what they are of, and have no zeros.
type figures map[string]int64

func (f figures) add(value int64, of ...string) {
	if value != 0 {
		f[strings.Join(of, " ")] += value
	}
}

// expected adds a period up from the plain lists, by the rule of access that an application's own pages go by.
func (w *world) expected(viewer access.Viewer, period status.Period) (want figures, durations []int64) {
	want = figures{}
	for _, app := range w.apps {
		scope, visible := viewer.Scope(app.Application)
		if visible && period.Overlaps(app.Start, app.End) {
			want.add(1, "applications")
			want.add(1, "listed", app.ID)
		}
		for _, task := range app.tasks {
			if !scope.Sees(task.user) {
				continue
			}
			who, coreTime := task.user, max(0, min(task.finish, period.End())-max(task.launch, period.From))
			if who == "" {
				who = app.User + " untagged"
			} else {
				want.add(coreTime, "session core time", app.ID, who)
			}
			want.add(coreTime, "core time", who)
			if period.Has(task.finish - 1) {
				want.add(7, "input", who)
			}
		}
		for _, o := range app.operations {
			if scope.Sees(o.User) && period.Has(o.Started) {
				want.add(1, "operations", o.User)
				want.add(1, "session operations", app.ID, o.User)
				want.add(1, "records")
				if strings.HasSuffix(o.Title, "customers") {
					want.add(1, "records that mention customers")
				}
				if o.Finished != 0 {
					durations = append(durations, o.Finished-o.Started)
				}
			}
			if scope.Sees(o.User) && o.Failed != 0 && period.Has(o.Failed) {
				want.add(1, "failures", o.User, fmt.Sprint(ledger.CauseID(o.Cause.Group)))
				want.add(1, "listed failures")
				want["last failure"] = max(want["last failure"], o.Failed)
			}
		}
	}
	slices.Sort(durations)
	return want, durations
}

func (f figures) Begin(status.Period)    {}
func (f figures) Splits(_, _ int64) bool { return len(f)%2 == 0 }

func (f figures) CounterOf(user string) func(ledger.FailureCount) {
	return func(count ledger.FailureCount) {
		f.add(count.Count, "failures", user, fmt.Sprint(count.Cause))
		f["last failure"] = max(f["last failure"], count.Last)
	}
}

func (w *world) answered(t *testing.T, viewer access.Viewer, period status.Period) (got figures, median int64) {
	got, reader := figures{}, w.For(ctx, viewer)
	report := reader.Usage(ledger.UsageQuery{Period: period, MaxSessions: 1000})
	for _, user := range report.Users {
		who := user.User
		if user.Untagged {
			who += " untagged"
		}
		got.add(user.CoreTime, "core time", who)
		got.add(user.Input, "input", who)
		got.add(user.Outcomes.Total(), "operations", who)
		var charted float64
		for _, cores := range user.Cores {
			charted += cores * float64(report.Extent.To-report.Extent.From) / float64(len(user.Cores))
		}
		if math.Abs(charted-float64(user.CoreTime)) > 1+float64(user.CoreTime)/1000 {
			t.Errorf("%v: the chart of %s holds %g of %d", period, who, charted, user.CoreTime)
		}
	}
	for _, session := range report.Sessions {
		got.add(session.CoreTime, "session core time", session.Session.AppID, session.User)
		got.add(session.Outcomes.Total(), "session operations", session.Session.AppID, session.User)
	}
	for i, session := range reader.Usage(ledger.UsageQuery{Period: period, MaxSessions: 3}).Sessions {
		if session.CoreTime != report.Sessions[i].CoreTime {
			t.Errorf("%v: the costliest sessions differ at %d", period, i)
		}
	}
	reader.CountFailures(ledger.RecordFilter{Period: period}, got)
	got.add(int64(reader.CountApplications(ledger.AttemptFilter{Period: period})), "applications")
	window := ledger.Window{Sort: "duration", Limit: 100}
	for _, attempts := range reader.Applications(ledger.AttemptFilter{Period: period}, window) {
		got.add(1, "listed", attempts[0].App.ID)
	}
	got.add(int64(reader.CountRecords(ledger.RecordFilter{Period: period})), "records")
	customers := ledger.RecordFilter{Period: period, Text: "from CUSTOM"}
	got.add(int64(reader.CountRecords(customers)), "records that mention customers")
	for range reader.AllRecords(ledger.RecordFilter{Period: period, OnlyFailures: true}, true) {
		got.add(1, "listed failures")
	}
	datatest.Check(reader.Err())
	return got, report.Total.Median[status.Execution]
}

func (w *world) check(t *testing.T, periods int) {
	t.Helper()
	for range periods {
		period := w.period()
		for _, viewer := range viewers {
			want, durations := w.expected(viewer, period)
			got, median := w.answered(t, viewer, period)
			if !reflect.DeepEqual(got, want) {
				maps.DeleteFunc(got, func(name string, value int64) bool {
					same := want[name] == value
					if same {
						delete(want, name)
					}
					return same
				})
				t.Fatalf("%v in %v:\n got %v\nwant %v", viewer, period, got, want)
			}
			if n := len(durations); n > 0 && math.Abs(float64(median)/float64(durations[n/2])-1) > 0.01 {
				t.Errorf("the median is %d, want %d", median, durations[n/2])
			}
		}
	}
}

func (w *world) fill(count int) {
	for n := range count {
		w.record(w.makeUp(fmt.Sprint("app-", n)))
	}
}

func TestSumsAreExactForAnyViewerAndPeriod(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		w := newWorld(t, address)
		w.fill(40)
		w.check(t, 25)
	})
}

func TestSumsFollowEveryChange(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		w := newWorld(t, address)
		w.fill(24)
		for n := range 12 {
			app := w.apps[fmt.Sprint("app-", n)]
			switch n % 4 {
			case 0: // It expires, and comes back.
				w.expire(app)
				w.record(app)
			case 1: // Another run has its id.
				w.record(w.makeUp(app.ID))
			case 2: // Its log is rewritten, with other viewers and less work.
				app.ACL = status.ACL{Users: []string{"nobody"}}
				app.tasks = app.tasks[1:]
				w.record(app)
			case 3: // A pass stops halfway, and another takes over.
				stopped := w.steps(app)
				datatest.Check(w.Apply(ctx, stopped[:1]))
				w.record(app)
				datatest.Check(w.Apply(ctx, stopped[1:]))
				if !stopped[1].Superseded {
					t.Error("a pass went on after another had begun")
				}
			}
		}
		w.check(t, 6)

		datatest.Must(w.Forget(ctx, []string{"app-12", "app-13"}))
		w.record(w.apps["app-12"])
		delete(w.apps, "app-12")
		delete(w.apps, "app-13")
		const cutOff = dayOne + 100*status.Day
		for id, app := range w.apps {
			if strings.HasPrefix(id, "app-1") {
				w.expire(app)
				if app.End < cutOff {
					delete(w.apps, id)
				}
			}
		}
		if datatest.Must(w.AgeOut(ctx, time.UnixMilli(cutOff))) == 0 {
			t.Error("nothing was old enough")
		}
		w.check(t, 6)
	})
}

func TestJoinedLedgersHaveAllOfBoth(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		w := newWorld(t, t.TempDir()+"/other.db")
		w.fill(12)
		other := w.Ledger
		w.Ledger = newWorld(t, address).Ledger
		w.record(w.apps["app-1"])
		w.record(w.makeUp("only-here"))
		for range 2 {
			datatest.Check(w.Absorb(ctx, other))
		}
		datatest.Check(w.Remask(ctx))
		w.check(t, 6)
	})
}

func TestLongListsComeWholeAndInOrder(t *testing.T) {
	ledgertest.OnEach(t, func(t *testing.T, address string) {
		w := newWorld(t, address)
		const count = 1100
		var listings []ledger.Listing
		for n := range int64(count) {
			app := &status.Application{ID: fmt.Sprint("app-", n), Start: dayOne + n/7, End: dayOne + status.Hour + n%5}
			listings = append(listings, ledger.Listing{Key: ledger.KeyOf(app), App: app})
		}
		datatest.Check(w.List(ctx, listings))
		server := w.makeUp("app-0")
		server.Application, server.Connect, server.tasks = listings[0].App, nil, nil
		server.operations = nil
		for n := range int64(count) {
			server.operations = append(server.operations, &status.Operation{
				Number: n + 1, Kind: status.KindOperation, Tag: fmt.Sprint(n),
				Started: dayOne + n, Failed: dayOne + count + n%3, Cause: new(status.Cause),
			})
		}
		w.record(server)

		reader := w.For(ctx, access.Everything)
		var byEnd, byStart, byFailure []int64
		for attempts := range reader.ApplicationsWithLogs(ledger.LogFilter{Completed: true}) {
			byEnd = append(byEnd, -attempts[0].App.End)
		}
		for attempts := range reader.AllApplications(ledger.AttemptFilter{}, false) {
			byStart = append(byStart, attempts[0].App.Start)
		}
		for record := range reader.AllRecords(ledger.RecordFilter{OnlyFailures: true}, true) {
			byFailure = append(byFailure, -record.Failed)
		}
		datatest.Check(reader.Err())
		for name, keys := range map[string][]int64{"ends": byEnd, "starts": byStart, "failures": byFailure} {
			if len(keys) != count || !slices.IsSorted(keys) {
				t.Errorf("%d %s, sorted: %t", len(keys), name, slices.IsSorted(keys))
			}
		}
	})
}
