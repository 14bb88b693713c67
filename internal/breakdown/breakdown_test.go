package breakdown_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"historyd/internal/breakdown"
	"historyd/internal/datatest"
	"historyd/internal/kvstore"
	"historyd/internal/logtest"
)

// script is a made-up log. Its times count from the application's start.
type script struct {
	events []timedEvent
	tasks  int
}

type timedEvent struct {
	time int64
	json string
}

const epoch = 1_800_000_000_000

func (s *script) add(time int64, kind, fields string) {
	line := fmt.Sprintf(`{"Event":%q,%s}`, kind, strings.ReplaceAll(fields, "NOW", fmt.Sprint(epoch+time)))
	s.events = append(s.events, timedEvent{time, line})
}

func newScript(executorAt int64, cores int) *script {
	s := new(script)
	s.add(0, "SparkListenerLogStart", `"Spark Version":"4.1.2"`)
	s.add(0, "SparkListenerApplicationStart", `"App ID":"app","Timestamp":NOW`)
	s.add(executorAt, "SparkListenerExecutorAdded",
		fmt.Sprintf(`"Timestamp":NOW,"Executor ID":"1","Executor Info":{"Total Cores":%d}`, cores))
	return s
}

func (s *script) query(id int, start, end int64) {
	const prefix = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution"
	s.add(start, prefix+"Start", fmt.Sprintf(`"executionId":%d,"time":NOW`, id))
	s.add(end, prefix+"End", fmt.Sprintf(`"executionId":%d,"time":NOW,"errorMessage":""`, id))
}

// stage is a job of one stage. Its tasks are pairs of launch and finish.
func (s *script) stage(id, query int, submitted int64, tasks ...[2]int64) {
	info := fmt.Sprintf(`"Stage ID":%d,"Number of Tasks":%d`, id, len(tasks))
	s.add(submitted, "SparkListenerJobStart", fmt.Sprintf(`"Job ID":%d,"Submission Time":NOW,"Stage IDs":[%d],`+
		`"Stage Infos":[{%s}],"Properties":{"spark.sql.execution.id":"%d"}`, id, id, info, query))
	info += fmt.Sprintf(`,"Submission Time":%d`, epoch+submitted)
	s.add(submitted, "SparkListenerStageSubmitted", `"Stage Info":{`+info+`}`)
	var end int64
	for index, task := range tasks {
		s.tasks++
		about := fmt.Sprintf(`"Stage ID":%d,"Task Info":{"Task ID":%d,"Index":%d,"Executor ID":"1","Launch Time":%d`,
			id, s.tasks, index, epoch+task[0])
		s.add(task[0], "SparkListenerTaskStart", about+`}`)
		s.add(task[1], "SparkListenerTaskEnd", about+`,"Finish Time":NOW},"Task End Reason":{"Reason":"Success"}`)
		end = max(end, task[1])
	}
	s.add(end, "SparkListenerStageCompleted", `"Stage Info":{`+info+`,"Completion Time":NOW}`)
	s.add(end, "SparkListenerJobEnd",
		fmt.Sprintf(`"Job ID":%d,"Completion Time":NOW,"Job Result":{"Result":"JobSucceeded"}`, id))
}

// replay ends the application at a time, unless that is zero.
func (s *script) replay(t *testing.T, end int64) *kvstore.View {
	if end != 0 {
		s.add(end, "SparkListenerApplicationEnd", `"Timestamp":NOW`)
	}
	slices.SortStableFunc(s.events, func(a, b timedEvent) int { return cmp.Compare(a.time, b.time) })
	var log []byte
	for _, event := range s.events {
		log = append(log, event.json+"\n"...)
	}
	_, attempt := logtest.Store(t, t.TempDir())
	logtest.Replay(attempt, logtest.Log(t, map[string][]byte{"log": log}))
	return logtest.View(attempt)
}

func expectParts(t *testing.T, got *breakdown.Breakdown, want map[string]int64) {
	t.Helper()
	parts := map[string]int64{}
	for kind, duration := range got.Parts {
		if duration != 0 {
			parts[breakdown.Kind(kind).String()] = duration
		}
	}
	if !maps.Equal(parts, want) {
		t.Errorf("got %v, want %v", parts, want)
	}
}

func pathOf(time *breakdown.Breakdown) (stages []int64) {
	for _, step := range time.Path {
		stages = append(stages, step.Stage.ID)
	}
	return stages
}

func TestEachPartOfABatchJob(t *testing.T) {
	s := newScript(2000, 2)
	s.query(0, 3000, 20_000)
	s.stage(0, 0, 4000, [2]int64{4000, 8000}, [2]int64{4000, 8000})
	s.stage(1, 0, 9000, [2]int64{9000, 11_000}, [2]int64{9000, 19_000})
	view := s.replay(t, 25_000)
	time := breakdown.OfApplication(view)
	expectParts(t, time, map[string]int64{
		"waiting-for-executors": 2000,
		"driver":                1000 + 1000 + 5000,
		"planning":              1000,
		"stage-work":            4000 + 6000,
		"stage-tail":            4000,
		"after-last-task":       1000,
	})
	// On one core the four tasks take 20 s in place of 14. More cores help none of them.
	if time.WithHalfTheCores != 31_000 || time.WithTwiceTheCores != 25_000 {
		t.Errorf("half the cores: %d, twice: %d", time.WithHalfTheCores, time.WithTwiceTheCores)
	}
}

func TestThePathLeadsThroughTheStageThatWasWaitedFor(t *testing.T) {
	s := newScript(0, 2)
	s.query(0, 0, 10_000)
	s.stage(0, 0, 0, [2]int64{0, 9000})
	s.stage(1, 0, 0, [2]int64{0, 5000})
	s.stage(2, 0, 5000, [2]int64{5000, 10_000})
	view := s.replay(t, 10_000)
	time := breakdown.OfQuery(view, view.Query(0))
	if path := pathOf(time); !slices.Equal(path, []int64{1, 2}) {
		t.Errorf("the path is %v", path)
	}
	// Stage 0 shared each of its 9 s with one other.
	for id, want := range []int64{4500, 2500, 2000 + 1000} {
		if got := time.Of(view.Stage(int64(id), 0)).Share; got != want {
			t.Errorf("stage %d has a share of %d, want %d", id, got, want)
		}
	}
}

func TestAQueryWaitsForTheCoresOfAnother(t *testing.T) {
	s := newScript(3000, 1)
	s.query(0, 1000, 9000)
	s.stage(0, 0, 1000, [2]int64{3000, 9000})
	s.query(1, 2000, 11_000)
	s.stage(1, 1, 2000, [2]int64{9000, 10_000}, [2]int64{10_000, 11_000})
	view := s.replay(t, 11_000)
	time := breakdown.OfQuery(view, view.Query(1))
	expectParts(t, time, map[string]int64{"waiting-for-executors": 1000, "waiting-for-cores": 6000, "stage-work": 2000})
}

func TestAnyStagesAddUp(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newScript(random.Int64N(3000), 1+random.IntN(8))
		s.query(0, 0, 60_000)
		for id := range 1 + random.IntN(12) {
			submitted := 1 + random.Int64N(30_000)
			tasks := make([][2]int64, 1+random.IntN(4))
			for i := range tasks {
				launch := submitted + random.Int64N(5000)
				tasks[i] = [2]int64{launch, launch + 1 + random.Int64N(10_000)}
			}
			s.stage(id, 0, submitted, tasks...)
		}
		view := s.replay(t, 61_000)
		time := breakdown.OfApplication(view)
		var parts int64
		for _, duration := range time.Parts {
			parts += duration
		}
		if parts != 61_000 || slices.Min(time.Parts[:]) < 0 {
			t.Errorf("seed %d: %v", seed, time.Parts)
		}
	}
}

func TestALongLogThatStillGrowsIsBrokenDownFromItsLatestWork(t *testing.T) {
	s := newScript(0, 1)
	for id := range int64(3100) {
		s.stage(int(id), -1, 10*id+1, [2]int64{10*id + 1, 10*id + 7})
	}
	// Each of its last 3,000 stages takes 6 ms, and 4 ms lie between two.
	expectParts(t, breakdown.OfRecentWork(s.replay(t, 0)), map[string]int64{"stage-work": 18_000, "driver": 11_996})
}

func replayed(t *testing.T, path string) *kvstore.View {
	_, attempt := logtest.Store(t, t.TempDir())
	logtest.Replay(attempt, &logtest.Find(datatest.Path(path))[0])
	return logtest.View(attempt)
}

func TestAServerIsIdleBetweenOperations(t *testing.T) {
	view := replayed(t, "slow")
	// The recording sleeps for 10 s and for 150 s.
	const slept, startAndEnd = 160_000, 20_000
	idle := breakdown.OfApplication(view).Parts[breakdown.Idle]
	if idle < slept || idle > slept+startAndEnd {
		t.Errorf("it was idle for %d ms", idle)
	}
}
