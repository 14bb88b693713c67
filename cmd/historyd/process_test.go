package main

import (
	"bufio"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"historyd/internal/datatest"
	"historyd/internal/server/servertest"
)

const (
	asCommand = "HISTORYD_TEST_AS_COMMAND"
	patience  = 2 * time.Minute // only a failing test waits this long
	teamAPI   = "/api/v1/applications/" + datatest.TeamApp
)

var recorded = datatest.Path("logs")

// TestMain lets the tests run their own binary as the command, which spares building another.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// command is killed when the test ends. It takes no settings of historyd's from the environment.
func command(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HISTORYD_") || strings.HasPrefix(v, "SPARK_") })
	cmd.Env = append(cmd.Env, asCommand+"=1", "HISTORYD_LISTEN=127.0.0.1:0", "HISTORYD_STORE="+t.TempDir())
	return cmd
}

// finish runs a command to its end.
func finish(t *testing.T, cmd *exec.Cmd) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	must(t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the status tells
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

// process is a server.
type process struct {
	cmd     *exec.Cmd
	url     string // with the base path, and without a final slash
	address chan string
	ended   chan struct{}

	// These are complete once it has ended.
	logged []string
	errors []string // what it logged as errors, or not as JSON
}

// start returns once the server listens.
func start(t *testing.T, args ...string) *process {
	t.Helper()
	return launch(t, command(t, args...)).awaitListening(t)
}

// launch starts a server, and does not wait for it.
func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	cmd.Args = append(cmd.Args, "--log-format", "json")
	p := &process{cmd: cmd, address: make(chan string, 1), ended: make(chan struct{})}
	stderr, err := p.cmd.StderrPipe()
	must(t, err)
	must(t, p.cmd.Start())
	t.Cleanup(func() {
		p.stop(os.Kill)
		if strings.Contains(strings.Join(p.errors, "\n"), "DATA RACE") {
			t.Error(strings.Join(p.errors, "\n"))
		} else if t.Failed() && p.errors != nil {
			t.Logf("process %d logged %.3000s", cmd.Process.Pid, strings.Join(p.errors, "\n"))
		}
	})
	go func() {
		defer close(p.ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			p.logged = append(p.logged, lines.Text())
			var entry struct{ Level, Msg, Address string }
			if json.Unmarshal(lines.Bytes(), &entry) != nil || entry.Level == "ERROR" {
				p.errors = append(p.errors, lines.Text())
			} else if entry.Msg == "serving" {
				p.address <- strings.TrimSuffix(entry.Address, "/")
			}
		}
		_ = p.cmd.Wait() // stop returns the status
	}()
	return p
}

func (p *process) awaitListening(t *testing.T) *process {
	t.Helper()
	select {
	case p.url = <-p.address:
	case <-p.ended:
		t.Fatalf("historyd ended: %q", p.errors)
	}
	return p
}

// hasLogged is asked once the process has ended.
func (p *process) hasLogged(text string) bool {
	return strings.Contains(strings.Join(p.logged, "\n"), text)
}

// metric is the value of one of historyd's own, by its name without the prefix.
func (p *process) metric(t *testing.T, name string) float64 {
	t.Helper()
	_, body := servertest.Get(t, p.url+"/metrics")
	_, rest, _ := strings.Cut(body, "\nhistoryd_"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	must(t, err)
	return value
}

func (p *process) stop(signal os.Signal) (status int) {
	_ = p.cmd.Process.Signal(signal) // it may have ended
	<-p.ended
	return p.cmd.ProcessState.ExitCode()
}

// wantRefusal requires a command to fail with one line that has a text, and returns that line.
func wantRefusal(t *testing.T, cmd *exec.Cmd, text string) string {
	t.Helper()
	status, stdout, stderr := finish(t, cmd)
	isOneLine := strings.HasPrefix(stderr, "historyd: ") && strings.Count(stderr, "\n") == 1
	if status != 1 || stdout != "" || !isOneLine || !strings.Contains(stderr, text) {
		t.Errorf("%q: status %d, %q, %q", cmd.Args[1:], status, stdout, stderr)
	}
	return stderr
}

// eventually repeats a check until it finds no fault.
func eventually(t *testing.T, fault func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if found := fault(); found == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%.1000s", found)
		}
	}
}

// await waits until an address gives a text.
func await(t *testing.T, address, text string, header ...string) {
	t.Helper()
	eventually(t, func() string {
		if _, body := servertest.Get(t, address, header...); !strings.Contains(body, text) {
			return "no " + text + " at " + address + ": " + body
		}
		return ""
	})
}

var fileTimes = regexp.MustCompile(`"lastUpdated\w*":[^,}]*`)

// awaitCleanAnswers waits until root answers, to the byte, as a server that has read the recorded logs in one go.
func awaitCleanAnswers(t *testing.T, root string) {
	t.Helper()
	clean := servertest.Start(t, recorded)
	addresses := slices.Concat([]string{"failures", "usage", "search?q=orders"},
		slices.Sorted(maps.Keys(servertest.Answers(t, "connect"))), slices.Sorted(maps.Keys(servertest.Answers(t, "spark-recorded"))))
	for _, address := range addresses {
		eventually(t, func() string {
			_, want := clean.Get(t, "/api/v1/"+address)
			if _, got := servertest.Get(t, root+"/api/v1/"+address); fileTimes.ReplaceAllString(got, "") != fileTimes.ReplaceAllString(want, "") {
				return address + " differs from a clean run: " + got
			}
			return ""
		})
	}
}
