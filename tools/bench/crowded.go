package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"historyd/internal/format"
)

const (
	growingLogs = 20
	newLogs     = 20
)

// crowdedDirectory has small applications that have ended, and some servers that run. Beside it lie logs to move in.
func crowdedDirectory(count int) logMaker {
	return func(dir string, from *recording) (workload, error) {
		logs, err := liveServers(growingLogs, 100, everyLine)(dir, from)
		if err != nil {
			return logs, err
		}
		ended, err := manyLogs(dir+"-ended", from, count-growingLogs)
		if err != nil {
			return logs, err
		}
		for app := range ended.apps {
			err = errors.Join(err, moveIn(ended.dir, app, dir))
		}
		logs.apps += ended.apps
		logs.bytes += ended.bytes
		_, failure := manyLogs(dir+"-new", from, newLogs)
		return logs, errors.Join(err, failure)
	}
}

func moveIn(from string, app int, to string) error {
	name := "eventlog_v2_" + appID(from, app)
	return os.Rename(filepath.Join(from, name), filepath.Join(to, name))
}

func (b *bench) amongGrowing(logs workload, store string) error {
	s, _, err := start(b.binary, logs, store)
	if err != nil {
		return err
	}
	defer s.stop()
	report("All are listed, from the start of the process on an empty store", since(s.started))
	err = s.measure("Replay", s.settle)
	if err != nil {
		return err
	}
	report("All are replayed", since(s.started))
	report("Store and ledger, for each application", format.Bytes(folderSize(store)/int64(logs.apps)))

	const idleTime = 2 * time.Minute
	before := s.cpuTime()
	time.Sleep(idleTime)
	report("Idle, of one core", fmt.Sprintf("%.1f%%", 100*(s.cpuTime()-before).Seconds()/idleTime.Seconds()))

	var group errgroup.Group
	group.Go(func() error { return growEach(logs) })
	group.Go(func() error { return timeNewLogs(s, logs) })
	group.Go(func() error { return timeOtherApplication(s, appID(logs.dir+"-ended", 0)) })
	return s.measure("Meanwhile", group.Wait)
}

const (
	appendEvery = 3 * time.Second
	growingTime = appendCount * appendEvery
)

func growEach(logs workload) error {
	for n := range int64(appendCount) {
		for app := range growingLogs {
			err := appendWork(logs, app, n)
			if err != nil {
				return err
			}
			time.Sleep(appendEvery / growingLogs)
		}
	}
	return nil
}

func timeNewLogs(s *server, logs workload) error {
	var took []time.Duration
	for app := range newLogs {
		time.Sleep(growingTime / newLogs)
		began := time.Now()
		err := moveIn(logs.dir+"-new", app, logs.dir)
		if err != nil {
			return err
		}
		err = s.await("/api/v1/applications/"+appID(logs.dir+"-new", app), 5*time.Millisecond)
		if err != nil {
			return err
		}
		took = append(took, time.Since(began))
	}
	reportSpread("A new log shows", took)
	return nil
}

func timeOtherApplication(s *server, id string) error {
	jobs := "/api/v1/applications/" + id + "/jobs"
	err := s.fetchAll(jobs)
	if err != nil {
		return err
	}
	var took []time.Duration
	for began := time.Now(); time.Since(began) < growingTime; time.Sleep(20 * time.Millisecond) {
		one, _, err := s.fetch(jobs)
		if err != nil {
			return err
		}
		took = append(took, one)
	}
	reportSpread("Another application's jobs", took)
	return nil
}

func reportSpread(what string, took []time.Duration) {
	slices.Sort(took)
	at := func(percent int) float64 { return took[(len(took)-1)*percent/100].Seconds() * 1000 }
	report(what+": median, 99th percentile, slowest", fmt.Sprintf("%.1f, %.1f, %.1f ms", at(50), at(99), at(100)))
}
