package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"historyd/internal/format"
)

// withLoads adds the scenarios that press on memory, and on the cost of an append.
func (b *bench) withLoads(scenarios map[string]scenario) map[string]scenario {
	maps.Copy(scenarios, map[string]scenario{
		"lists":     {busySource, servers(30, 5_000), b.listsOfEach},
		"stages":    {busySource, servers(1, 5_000), b.stagesAtOnce},
		"readers":   {busySource, servers(1, 50_000), b.firstReaders},
		"live":      {busySource, liveServers(1, 200_000, everyLine), b.refreshes},
		"five-live": {busySource, liveServers(5, 50_000, everyLine), b.refreshes},
		"lost-ends": {busySource, liveServers(1, 50_000, isNoEnd), b.refreshes},
		"long-line": {smallSource, longLineLogs, b.longLines},
	})
	return scenarios
}

type logMaker func(dir string, from *recording) (workload, error)

func isStart(l *line) bool {
	start, _ := l.lifecycle()
	return start
}

func isNoEnd(l *line) bool {
	return l.kind != "SparkListenerJobEnd" && l.kind != "SparkListenerTaskEnd"
}

// only is the recording with some of its lines.
func (r *recording) only(keep func(*line) bool) *recording {
	part := *r
	part.lines = slices.DeleteFunc(slices.Clone(r.lines), func(l line) bool { return !keep(&l) })
	return &part
}

// work is the recording without what a log has only once.
func (r *recording) work() *recording {
	return r.only(func(l *line) bool {
		start, end := l.lifecycle()
		return !start && !end
	})
}

// servers have ended. They differ only in their first part, so the other parts are links to the same files.
func servers(count int, operations int64) logMaker {
	return func(dir string, from *recording) (workload, error) {
		var first *logWriter
		return makeLogs(dir, count, from, func(w *logWriter, _ int64) {
			from.only(isStart).repeat(w, 0, 1, everyLine)
			if first == nil {
				first = w
				w.roll()
				rest := from.only(func(l *line) bool { return !isStart(l) })
				rest.repeat(w, 0, times(operations, from.count(operationStarted)), everyLine)
				return
			}
			for w.part < first.part {
				w.part++
				original := filepath.Join(first.folder, fmt.Sprintf("events_%d_%s.zstd", w.part, first.id))
				w.err = errors.Join(w.err, os.Link(original, w.lastPart()))
			}
			w.bytes = first.bytes
		})
	}
}

const appendCount = 10

// liveServers are still running. Beside their folder lies more of their work, in files to append one by one.
func liveServers(count int, operations int64, keep func(*line) bool) logMaker {
	return func(dir string, from *recording) (workload, error) {
		cycles := times(operations, from.count(operationStarted))
		logs, err := makeLogs(dir, count, from, func(w *logWriter, _ int64) {
			from.only(isStart).repeat(w, 0, 1, everyLine)
			from.work().repeat(w, 0, cycles, keep)
			marker := filepath.Join(w.folder, "appstatus_"+w.id)
			w.err = errors.Join(w.err, os.Rename(marker, marker+".inprogress"))
		})
		if err != nil {
			return logs, err
		}
		_, err = makeLogs(dir+"-more", appendCount, from, func(w *logWriter, n int64) {
			from.work().repeat(w, cycles+n, cycles+n+1, keep)
			fmt.Fprintf(w.packer, `{"Event":"SparkListenerJobStart","Job ID":%d}`+"\n", markerJob(n))
		})
		return logs, err
	}
}

// markerJob ends an append, and so shows when all of it is served.
func markerJob(n int64) int64 { return idStride - 1 - n }

// appendWork gives one application its nth file of further work.
func appendWork(logs workload, app int, n int64) error {
	name := fmt.Sprintf("%s-more-%05d", filepath.Base(logs.dir), n)
	more, err := os.ReadFile(filepath.Join(logs.dir+"-more", "eventlog_v2_"+name, "events_1_"+name+".zstd"))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(logs.lastParts[app], os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(more)
	return errors.Join(err, file.Close())
}

// await asks for a path until it is there.
func (s *server) await(path string, every time.Duration) (err error) {
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(every) {
		_, _, err = s.fetch(path)
		if err == nil {
			break
		}
	}
	return err
}

func appendAndAwait(s *server, logs workload, app int, n int64) error {
	err := appendWork(logs, app, n)
	if err != nil {
		return err
	}
	marker := fmt.Sprintf("/api/v1/applications/%s/jobs/%d", appID(logs.dir, app), markerJob(n))
	return errors.Join(s.await(marker, 50*time.Millisecond), s.settle())
}

// cpuTime is what the process has used so far. It is zero outside Linux.
func (s *server) cpuTime() time.Duration {
	const userField, systemField, tick = 11, 12, 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.Process.Pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%d ms", d.Milliseconds()) }

// measure reports the peak memory and the CPU time of a load.
func (s *server) measure(what string, load func() error) error {
	peak := s.peakMemory()
	before := s.cpuTime()
	err := load()
	report(what+": memory", format.Bytes(peak()))
	report(what+": CPU", milliseconds(s.cpuTime()-before))
	return err
}

// replayed lends a server that has replayed all its logs.
func (b *bench) replayed(logs workload, store string, use func(s *server, ids []string) error) error {
	s, ids, err := start(b.binary, logs, store)
	if err != nil {
		return err
	}
	defer os.RemoveAll(store)
	defer s.stop()
	err = s.measure("Replay", func() error {
		for _, id := range ids {
			err := s.fetchAll("/api/v1/applications/" + id + "/allexecutors")
			if err != nil {
				return err
			}
		}
		return s.settle()
	})
	if err != nil {
		return err
	}
	return use(s, ids)
}

func (s *server) fetchAll(paths ...string) error {
	for _, path := range paths {
		_, _, err := s.fetch(path)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *server) fetchAtOnce(readers int, paths ...string) error {
	var group errgroup.Group
	for range readers {
		group.Go(func() error { return s.fetchAll(paths...) })
	}
	return group.Wait()
}

func overviews(id string) []string {
	return []string{"/history/" + id + "/", "/history/" + id + "/connect/"}
}

func (b *bench) listsOfEach(logs workload, store string) error {
	return b.replayed(logs, store, func(s *server, ids []string) error {
		var paths []string
		for _, id := range ids {
			api := "/api/v1/applications/" + id
			paths = append(paths, api+"/jobs", api+"/stages", api+"/connect/operations")
		}
		return s.measure("One client reads three lists of each", func() error { return s.fetchAll(paths...) })
	})
}

func (b *bench) stagesAtOnce(logs workload, store string) error {
	return b.replayed(logs, store, func(s *server, ids []string) error {
		load := func() error { return s.fetchAtOnce(20, "/api/v1/applications/"+ids[0]+"/stages") }
		return errors.Join(s.measure("20 requests at once for the stages", load), s.measure("The same again", load))
	})
}

func (b *bench) firstReaders(logs workload, store string) error {
	return b.replayed(logs, store, func(s *server, ids []string) error {
		return s.measure("24 first readers of Summary and Connect", func() error {
			return s.fetchAtOnce(24, overviews(ids[0])...)
		})
	})
}

func (b *bench) refreshes(logs workload, store string) error {
	return b.replayed(logs, store, func(s *server, _ []string) error {
		pages := overviews(appID(logs.dir, 0))
		err := s.measure("The first visit to Summary and Connect", func() error { return s.fetchAll(pages...) })
		return errors.Join(err, appendAndRead(s, logs, pages))
	})
}

// appendAndRead appends to each log in turn. It reports the mean CPU time of an append, and of each page after one.
func appendAndRead(s *server, logs workload, pages []string) error {
	peak := s.peakMemory()
	defer func() { report("Memory meanwhile", format.Bytes(peak())) }()
	var appending time.Duration
	reading := make([]time.Duration, len(pages))
	for n := range int64(appendCount) {
		before := s.cpuTime()
		var err error
		for app := range logs.apps {
			err = errors.Join(err, appendAndAwait(s, logs, app, n))
		}
		appending += (s.cpuTime() - before) / time.Duration(logs.apps)
		for i, page := range pages {
			before = s.cpuTime()
			err = errors.Join(err, s.fetchAll(page))
			reading[i] += s.cpuTime() - before
		}
		if err != nil {
			return err
		}
	}
	report("An append: CPU", milliseconds(appending/appendCount))
	for i, page := range pages {
		report("A refresh of "+page+": CPU", milliseconds(reading[i]/appendCount))
	}
	return nil
}
