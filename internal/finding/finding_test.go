package finding_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/server/api"
	"historyd/internal/server/servertest"
)

func get[T any](t *testing.T, site *servertest.Site, path string) (value T) {
	t.Helper()
	status, body := site.Get(t, "/api/v1/applications"+path)
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		t.Fatalf("%s: %d %s", path, status, body)
	}
	return value
}

// byStep is the findings of each tagged step of a recording.
func byStep(t *testing.T, site *servertest.Site, app string) map[string][]api.Finding {
	steps := map[string][]api.Finding{}
	for _, operation := range get[[]api.Operation](t, site, "/"+app+"/connect/operations") {
		step := strings.TrimPrefix(operation.SparkSessionTags[0], "step:")
		steps[step] = append(steps[step], get[[]api.Finding](t, site, "/"+app+"/findings?jobTag="+url.QueryEscape(operation.JobTag))...)
	}
	return steps
}

func rules(findings []api.Finding) (names []string) {
	for _, found := range findings {
		names = append(names, found.Rule)
	}
	return names
}

// expect also holds that every step that is not named has no finding at all.
func expect(t *testing.T, steps map[string][]api.Finding, want map[string][]string) {
	t.Helper()
	for step := range want {
		if _, recorded := steps[step]; !recorded {
			t.Errorf("the log has no step %s", step)
		}
	}
	for step, found := range steps {
		if !slices.Equal(slices.Compact(rules(found)), want[step]) {
			t.Errorf("%s: got %v, want %v", step, rules(found), want[step])
		}
	}
}

func TestEachRuleFiresOnItsStepAlone(t *testing.T) {
	site := servertest.Start(t, datatest.Path("slow"))
	app := get[[]api.Application](t, site, "")[0].ID
	expect(t, byStep(t, site, app), map[string][]string{
		"healthy": nil, "skew": {"skew"}, "spill": {"spill"}, "gc": {"gc"}, "tiny-tasks": {"tiny-tasks"}, "small-files": {"small-files"},
		"huge-broadcast": {"huge-broadcast"}, "write-files": {"small-writes"}, "long-planning": {"long-planning"},
		"too-few-tasks": nil, // Its one row could not have been spread.
		// The UDF of these two sleeps for three seconds.
		"retries": {"python-udf", "retries"}, "lost-executor": {"python-udf", "lost-executors"},
		"out-of-memory": {"out-of-memory"},
	})

	all := get[[]api.Finding](t, site, "/"+app+"/findings")
	fatal, times, cost := all[0], all[1:len(all)-1], all[len(all)-1]
	if fatal.Rule != "out-of-memory" || cost.Rule != "idle-cores" || cost.Kind != "cost" {
		t.Errorf("the application's findings are %v", rules(all))
	}
	if !slices.IsSortedFunc(times, func(a, b api.Finding) int { return int(b.TimeAtStake - a.TimeAtStake) }) {
		t.Errorf("not ranked by time at stake: %+v", all)
	}
	for _, found := range all[:len(all)-1] {
		if found.Rule == "repeated-work" {
			continue // It takes two queries to see it.
		}
		var own string
		switch {
		case found.JobTag != "":
			own = "jobTag=" + url.QueryEscape(found.JobTag)
		case found.StageID != nil:
			own = fmt.Sprint("stageId=", *found.StageID)
		default:
			own = fmt.Sprint("executionId=", *found.ExecutionID)
		}
		if !slices.Contains(rules(get[[]api.Finding](t, site, "/"+app+"/findings?"+own)), found.Rule) {
			t.Errorf("%s is missing from the findings of %s", found.Rule, own)
		}
	}
}

func TestTeamLog(t *testing.T) {
	const team = "app-20270102133736-0000"
	site := servertest.Start(t, datatest.Path("logs"))
	steps := byStep(t, site, team)
	expect(t, steps, map[string][]string{"secret-in-conf": {"waited-for-cores"}, "skewed": {"skew"}})
	if effects := steps["skewed"][0].Effects; len(effects) != 1 || effects[0].Rule != "spill" {
		t.Errorf("the spill of the skewed task is not told as its effect: %+v", effects)
	}

	// Stage 24 was submitted 3,012 ms before its first task was launched, while both tasks of stage 23 ran on.
	wait := steps["secret-in-conf"][0]
	if wait.TimeAtStake != 3012 || *wait.HeldByStageID != 23 || !strings.Contains(wait.Evidence, "step:canceled") || !strings.Contains(wait.Evidence, "2 cores") {
		t.Errorf("got %+v", wait)
	}
	if !strings.Contains(wait.Advice, "told to stop") {
		t.Errorf("a fair scheduler does not free the cores of canceled tasks: %q", wait.Advice)
	}
	if all := rules(get[[]api.Finding](t, site, "/"+team+"/findings")); slices.Contains(all, "idle-cores") {
		t.Errorf("a server that kept its cores busy got %v", all)
	}
}

func TestTrivialWorkGetsNone(t *testing.T) {
	site := servertest.Start(t, datatest.Path("awkward", "clean"))
	if found := get[[]api.Finding](t, site, "/clean/findings"); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestTheNightlyJobAndItsNotebook(t *testing.T) {
	const exploded, notebook = "local-1799060912819", "local-1799061258115"
	site := servertest.Start(t, datatest.Path("nightly"))
	first := get[[]api.Finding](t, site, "/"+exploded+"/findings")[0]
	if first.Rule != "exploding-join" || first.Table != "raw.promos" {
		t.Errorf("got %+v", first)
	}
	operations := get[[]api.Operation](t, site, "/"+notebook+"/connect/operations")
	of := func(number int) []api.Finding {
		return get[[]api.Finding](t, site,
			"/"+notebook+"/findings?jobTag="+url.QueryEscape(operations[number-1].JobTag))
	}
	// Operation 44 was interrupted only 19 ms before the end of this one's wait.
	wait := of(45)
	if len(wait) != 1 || wait[0].Rule != "waited-for-cores" || strings.Contains(wait[0].Advice+wait[0].Fix, "reaper") {
		t.Errorf("got %+v", wait)
	}
	for number, rule := range map[int]string{4: "single-partition", 10: "python-udf", 36: "nested-loop-join"} {
		if found := rules(of(number)); !slices.Contains(found, rule) {
			t.Errorf("operation %d has %v, want %s", number, found, rule)
		}
	}
	if title := operations[2].Title; !strings.HasPrefix(title, "read raw.orders → filter → ") {
		t.Errorf("a statement whose source Spark cut has the title %q", title)
	}
}

func TestFindingsThatAreEasyToGetWrong(t *testing.T) {
	site := servertest.Start(t, datatest.Path("faults"))
	for app, want := range map[string][]string{
		"photon-spill":        {"spill"},
		"gc-in-deserializing": {"waited-for-cores"},
		"dropped-ends":        {"driver-gap", "idle-cores"},
	} {
		if found := rules(get[[]api.Finding](t, site, "/"+app+"/findings")); !slices.Equal(found, want) {
			t.Errorf("%s has %v, want %v", app, found, want)
		}
	}
}
