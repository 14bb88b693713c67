package pages_test

import (
	"bytes"
	"strings"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/logtest"
	"historyd/internal/server/servertest"
)

// shown is what a part of a page must have. A text that begins with "!" must be absent.
type shown struct {
	path, selector string
	texts          []string
}

func wantShown(t *testing.T, site *servertest.Site, cases []shown) {
	t.Helper()
	for _, c := range cases {
		got := textOf(open(t, site, c.path).Find(c.selector))
		for _, text := range c.texts {
			if unwanted, absent := strings.CutPrefix(text, "!"); strings.Contains(got, unwanted) == absent {
				t.Errorf("%s, %s: want %q in %.600q", c.path, c.selector, text, got)
			}
		}
	}
}

func TestFiguresOfLogsWithKnownFaults(t *testing.T) {
	const (
		calls   = "/history/sql-calls/connect"
		stopped = "/history/local-1799061280323"
	)
	wantShown(t, servertest.Start(t, datatest.Path("faults")), []shown{
		{calls + "/operations/?longer=30s", "tbody", []string{"s3a://b/many", "1 min 30 s", "!SELECT 100"}},
		{calls + "/operation/?id=6", "main", []string{"[n=0]", "!It worked before"}},
		{"/history/statements/connect/operation/?id=18", "#cause", []string{"Failed in analysis"}},
		{"/history/statements/connect/operations/?q=black_friday", "tbody", []string{"SELECT"}},
		{"/history/statements/connect/operation/?id=5", "#steps", []string{"range 0 to 100 step 10"}},
		{
			"/history/dropped-ends/stages/stage/?id=0",
			"main",
			[]string{"no end for this stage", "1 with no end", "Duration1.1 s"},
		},
		{"/history/gc-in-deserializing/", ".findings", []string{"It took 50% of their time"}},
		{"/history/half-cpu/usage/", ".facts", []string{"Core time40.0 s"}},
		{"/history/late-block-manager/executors/?id=1", ".heading", []string{"Removed"}},
		{"/history/compacted/usage/", ".notice", []string{"was compacted"}},
		{"/usage", ".notice", []string{"may be too low", "compacted"}},
		{"/history/adaptive-cancel/SQL/", "tbody", []string{"Succeeded"}},
		{"/history/adaptive-cancel/jobs/job/?id=1", "main", []string{"Canceled", "did not fail by itself"}},
		{"/history/exit-code/", "#cause", []string{"exited with code 13"}},
		{"/history/similar-users/failures/?by=time&user=ann", "main", []string{"Failures1", "!joanna"}},
		{"/search?user=ann", "tbody", []string{"ann", "!joanna"}},
		{stopped + "/jobs/?status=failed", "tbody", []string{"stage aborts", "!user presses stop"}},
		{stopped + "/SQL/?status=canceled", "tbody", []string{"user presses stop"}},
		{stopped + "/storage/", ".empty", []string{"cannot tell what was cached"}},
		{"/history/local-1799061141311/jobs/job/?id=4", "#cause", []string{"job.py:20", "Task 42", "!OSError"}},
		{
			"/history/local-1799061141311/jobs/job/?id=4",
			"#other-failures-along-the-way-section",
			[]string{"OSError", "12"},
		},
	})
}

func TestFiguresOfRecordedFailures(t *testing.T) {
	site := servertest.Start(t, datatest.Path("failing"))
	const batch, server = "/history/app-20270104121006-0000", "/history/local-1799064672804/connect"
	wantShown(t, site, []shown{
		{batch + "/", "main", []string{"It ended on a failure", "inference", "from executor 0"}},
		{batch + "/storage/", ".empty", []string{"no block in the cache"}},
		{server + "/operation/?id=4", "main", []string{"[skip=1]", "!It worked before"}},
		// The command ran from 689,761 until its fetch began at 698,492, and the fetch closed at 698,738.
		{server + "/operation/?id=5", ".facts", []string{"Duration9.0 s", "Core time"}},
		{server + "/operation/?id=8", "main", []string{"Duration4.4 s", "3.0 s between them is not counted"}},
	})
}

func TestCachedBlocks(t *testing.T) {
	whole := logtest.Plain(&logtest.Find(datatest.Path("failing", "batch.zstd"))[0])
	cached, _, _ := strings.Cut(string(whole), `{"Event":"SparkListenerUnpersistRDD"`)
	site := servertest.Start(t, servertest.LogDir(t, map[string]string{"batch.inprogress": cached}))
	wantShown(t, site, []shown{
		{"/history/app-20270104121006-0000/storage/", "tbody", []string{"kept", "4 of 4"}},
		{
			"/history/app-20270104121006-0000/storage/rdd/?id=1",
			"#partitions-section",
			[]string{"rdd_1_0 1", "rdd_1_1 0"},
		},
	})
}

func TestASlowStreamHasARate(t *testing.T) {
	site := servertest.Start(t, datatest.Path("faults", "slow-stream.zstd"))
	stream := open(t, site, "/history/local-1799060845526/StreamingQuery/").Find("tbody a").AttrOr("href", "")
	wantShown(t, site, []shown{{stream + "&sort=batch", "#batches-section tbody tr:first-child", []string{"0.339"}}})
}

func TestExecutorsAndRetries(t *testing.T) {
	site := servertest.Start(t, datatest.Path("logs"))
	wantShown(t, site, []shown{
		{classic + "/executors/", ".facts", []string{"Removed26", "Never registered21", "Ever excluded4"}},
		{
			classic + "/executors/?id=1",
			"#exclusions-section",
			[]string{"Stage 51", "The whole application", "1 task had failed"},
		},
		{classic + "/executors/?id=1", "#its-tasks-section", []string{"Stage 51", "Stage 50"}},
		{classic + "/stages/stage/?id=51&attempt=0", "#cause", []string{"from executor 1", "exit code 137"}},
	})
	var partitions []string
	for _, row := range rowsOf(open(t, site, classic+"/stages/stage/?id=50&attempt=1&sort=id"), "#tasks-section") {
		partitions = append(partitions, strings.Split(row, "|")[1])
	}
	if got := strings.Join(partitions, " "); got != "2 3" {
		t.Errorf("the partitions of a retried stage: %s", got)
	}
}

func TestAnEndOnAFailureAndTheLineOfCode(t *testing.T) {
	wantShown(t, servertest.Start(t, datatest.Path("nightly")), []shown{
		{"/?state=failed", "tbody", []string{"2027-01-06", "2027-01-07", "ended on a failure", "!2027-01-08"}},
		{"/history/local-1799061147264/", "main", []string{"Finished does not mean succeeded"}},
		{
			"/history/local-1799061258115/connect/operation/?id=15",
			"#cause .section-head",
			[]string{"at /jobs/notebook.py:42"},
		},
		{
			"/history/local-1799061258115/connect/operation/?id=16",
			"#cause .section-head",
			[]string{"near /jobs/notebook.py:43"},
		},
		{
			"/history/local-1799061258115/connect/operation/?id=1",
			"#waterfall-section",
			[]string{"of it went to jobs"},
		},
	})
}

func TestLogsThatLackTheirStartOrEnd(t *testing.T) {
	lines := logtest.Lines(logtest.Clean("cut"))
	firstTask := 0
	for !bytes.Contains(lines[firstTask], []byte("SparkListenerTaskStart")) {
		firstTask++
	}
	head := string(bytes.Join(lines[:firstTask+1], nil))
	site := servertest.Start(t, servertest.LogDir(t, map[string]string{
		"cut":                head,
		"growing.inprogress": strings.Replace(head, `"App ID":"cut"`, `"App ID":"growing"`, 1),
		"headless":           string(bytes.Join(lines[firstTask:], nil)),
	}))
	wantShown(t, site, []shown{
		{"/?state=running", "tbody", []string{"growing", "!cut"}},
		{"/running", "tbody small", []string{"growing", "!cut"}},
		{"/history/cut/jobs/", "main", []string{"before the application's end", "No end", "!1 running"}},
		{"/history/cut/connect/operations/", "tbody", []string{"Abandoned"}},
		{"/logs?q=headless", "tbody", []string{"Damaged", "first lines of the log are missing"}},
		{"/logs?q=cut", "tbody", []string{"Damaged", "before the application's end"}},
	})
}

func TestAReaderWithoutRightsIsToldSo(t *testing.T) {
	site := servertest.Start(t, datatest.Path("logs"), "--auth", "proxy", "--trusted-proxy", "127.0.0.1")
	for _, path := range []string{"/", "/failures", "/usage", "/running", "/search?q=orders"} {
		if _, body := site.Get(t, path, "X-Forwarded-User", "stranger"); !strings.Contains(body, "you may see") {
			t.Errorf("%s does not say that the reader may see nothing", path)
		}
	}
}
