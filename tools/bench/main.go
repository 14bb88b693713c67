// Command bench makes large logs from recorded ones, runs historyd on them, and prints what it measures.
// Run it from the repository's root: go run ./tools/bench
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"historyd/internal/format"
)

const (
	wideSource  = "testdata/slow"
	busySource  = "testdata/logs/eventlog_v2_app-20270102133736-0000"
	smallSource = "testdata/awkward/clean"
)

type bench struct {
	binary, work string
	shown        int
}

func main() {
	scale := flag.Int64("scale", 1, "multiplies the 150,000 tasks of wide and the 5,000 operations of busy")
	only := flag.String("only", "wide,busy,many,fleet", "the workloads to run; loads.go has more")
	wide := flag.String("wide", wideSource, "the Connect server's log whose tasks are multiplied")
	busy := flag.String("busy", busySource, "the Connect server's log that is repeated")
	keep := flag.String("keep", "", "a new folder in which to leave the logs")
	shown := flag.Int("requests", 8, "how many of the slowest requests to print")
	apps := flag.Int("apps", 1_000_000, "how many applications the workload ledger has, with ten operations for each")
	logs := flag.Int("logs", 100_000, "how many logs the workload crowded has")
	flag.Parse()
	b := &bench{shown: *shown, work: *keep}
	err := b.run(strings.Split(*only, ","), b.withLoads(map[string]scenario{
		"wide":  {*wide, func(dir string, r *recording) (workload, error) { return wideLog(dir, r, 150_000**scale) }, b.oneLog},
		"busy":  {*busy, func(dir string, r *recording) (workload, error) { return busyLog(dir, r, 5_000**scale) }, b.oneLog},
		"many":  {smallSource, func(dir string, r *recording) (workload, error) { return manyLogs(dir, r, 10_000) }, b.directory},
		"fleet": {*busy, func(dir string, r *recording) (workload, error) { return fleetLogs(dir, r, 1_000_000) }, b.directory},

		"ledger":  {smallSource, ledgerOf(*apps), b.largeLedger},
		"crowded": {smallSource, crowdedDirectory(*logs), b.amongGrowing},
	}))
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

type scenario struct {
	source  string
	make    func(dir string, from *recording) (workload, error)
	measure func(logs workload, store string) error
}

func (b *bench) run(names []string, scenarios map[string]scenario) error {
	scratch, err := os.MkdirTemp("", "historyd-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if b.binary = filepath.Join(scratch, "historyd"); b.work == "" {
		b.work = scratch
	}
	if output, err := exec.Command("go", "build", "-o", b.binary, "./cmd/historyd").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	for _, name := range names {
		s, known := scenarios[name]
		if !known {
			return fmt.Errorf("no workload is named %q", name)
		}
		from, err := load(s.source)
		if err != nil {
			return err
		}
		logs, err := s.make(filepath.Join(b.work, name), from)
		if err != nil {
			return err
		}
		debug.FreeOSMemory()
		fmt.Printf("%s: %s, %s of JSON\n", name, format.Counted(logs.apps, "application"), format.Bytes(logs.bytes))
		if err := s.measure(logs, filepath.Join(scratch, name+"-store")); err != nil {
			return err
		}
	}
	return nil
}

func report(what, value string) { fmt.Printf("  %-74s %9s\n", what, value) }

func since(began time.Time) string { return fmt.Sprintf("%.3f s", time.Since(began).Seconds()) }

// oneLog measures one large application.
func (b *bench) oneLog(logs workload, store string) error {
	var addresses []string
	err := b.serving(logs, store, func(s *server, id string) (err error) {
		peak := s.peakMemory()
		_, _, err = s.fetch("/api/v1/applications/" + id + "/allexecutors")
		report("Open, from the start of the process on an empty store", since(s.started))
		report("Memory while opening", format.Bytes(peak()))
		if err == nil {
			addresses, err = appAddresses(s, id)
		}
		return err
	})
	report("Store", format.Bytes(folderSize(store)))
	return errors.Join(err, b.serving(logs, store, func(s *server, id string) error {
		if _, _, err := s.fetch("/api/v1/applications/" + id + "/allexecutors"); err != nil {
			return err
		}
		report("Restart on the filled store", since(s.started))
		peak := s.peakMemory()
		err := errors.Join(timeRequests(s, addresses, id, b.shown), tail(s, id, logs))
		report("Memory while answering", format.Bytes(peak()))
		return err
	}), b.serving(logs, store+"-again", crowd), b.export(logs))
}

func (b *bench) serving(logs workload, store string, use func(s *server, id string) error) error {
	s, ids, err := start(b.binary, logs, store)
	if err != nil {
		return err
	}
	defer s.stop()
	return use(s, ids[0])
}

// tail appends a job, and waits until it is served.
func tail(s *server, id string, logs workload) error {
	file, err := os.OpenFile(logs.lastParts[0], os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	began := time.Now()
	_, err = file.Write(newPacker().EncodeAll([]byte(`{"Event":"SparkListenerJobStart","Job ID":999999,"Stage Infos":[],"Stage IDs":[]}`+"\n"), nil))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	for ; time.Since(began) < time.Minute; time.Sleep(pollInterval) {
		if _, _, err = s.fetch("/api/v1/applications/" + id + "/jobs/999999"); err == nil {
			report("An appended event is served", since(began))
			break
		}
	}
	return err
}

// crowd reads pages from many goroutines while the log is replayed.
func crowd(s *server, id string) error {
	const readers, requestsEach = 50, 40
	var failed atomic.Int64
	var group sync.WaitGroup
	paths := []string{"/", "/history/" + id + "/jobs/", "/history/" + id + "/connect/operations/", "/history/" + id + "/stages/", "/api/v1/applications/" + id + "/sql"}
	for reader := range readers {
		group.Go(func() {
			for i := range requestsEach {
				if _, _, err := s.fetch(paths[(reader+i)%len(paths)]); err != nil {
					failed.Add(1)
				}
			}
		})
	}
	group.Wait()
	report(fmt.Sprintf("Errors among %d readers during the replay and after", readers), format.Count(failed.Load()))
	return nil
}

func (b *bench) export(logs workload) error {
	began := time.Now()
	err := exec.Command(b.binary, "export", "operations", logs.dir).Run()
	report("export operations", since(began))
	return err
}

// directory measures many applications.
func (b *bench) directory(logs workload, store string) error {
	var addresses []string
	err := b.serving(logs, store, func(s *server, id string) error {
		report("All are listed, from the start of the process on an empty store", since(s.started))
		peak := s.peakMemory()
		err := s.settle()
		report("All are replayed", since(s.started))
		report("Memory while replaying", format.Bytes(peak()))
		if err == nil {
			addresses, err = siteAddresses(s, id)
		}
		return err
	})
	report("Store", format.Bytes(folderSize(store)))
	return errors.Join(err, b.serving(logs, store, func(s *server, id string) error {
		report("All are listed after a restart", since(s.started))
		peak := s.peakMemory()
		err := timeRequests(s, addresses, id, 2*b.shown)
		report("Memory while answering", format.Bytes(peak()))
		return err
	}))
}
