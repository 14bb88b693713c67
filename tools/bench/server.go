package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// server is a running historyd.
type server struct {
	*exec.Cmd
	url     string
	started time.Time
}

var client = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}, Timeout: 10 * time.Minute}

const pollInterval = 2 * time.Millisecond

// start returns once the server lists all of a workload's applications.
func start(binary string, logs workload, store string, flags ...string) (*server, []string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	free.Close()
	args := append([]string{logs.dir, "--listen", free.Addr().String(), "--store", store}, flags...)
	s := &server{exec.Command(binary, args...), "http://" + free.Addr().String(), time.Now()}
	if err := s.Start(); err != nil {
		return nil, nil, err
	}
	for time.Since(s.started) < client.Timeout {
		var apps []struct{ ID string }
		if s.decode("/api/v1/applications", &apps) == nil && len(apps) == logs.apps {
			ids := make([]string, len(apps))
			for i, app := range apps {
				ids[i] = app.ID
			}
			return s, ids, nil
		}
		time.Sleep(pollInterval + time.Since(s.started)/50)
	}
	s.stop()
	return nil, nil, fmt.Errorf("%s did not list %s", binary, logs.dir)
}

func (s *server) stop() {
	_ = s.Process.Signal(syscall.SIGTERM)
	_ = s.Wait()
}

func (s *server) get(path string, read func(io.Reader) error) error {
	reply, err := client.Get(s.url + path)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= 300 {
		return fmt.Errorf("%s: %s", path, reply.Status)
	}
	return read(reply.Body)
}

func (s *server) decode(path string, into any) error {
	return s.get(path, func(body io.Reader) error { return json.NewDecoder(body).Decode(into) })
}

func (s *server) fetch(path string) (took time.Duration, size int64, err error) {
	began := time.Now()
	err = s.get(path, func(body io.Reader) (err error) {
		size, err = io.Copy(io.Discard, body)
		return err
	})
	return time.Since(began), size, err
}

// settle waits until nothing is left to replay.
func (s *server) settle() error {
	for idle := false; !idle; time.Sleep(50 * time.Millisecond) {
		err := s.get("/metrics", func(body io.Reader) error {
			text, err := io.ReadAll(body)
			idle = strings.Contains(string(text), "\nhistoryd_replay_queue 0\n")
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// peakMemory samples the anonymous resident memory until its result is called. It is zero outside Linux.
func (s *server) peakMemory() func() int64 {
	stop, peak := make(chan struct{}), make(chan int64)
	go func() {
		var highest int64
		for {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
			_, after, _ := strings.Cut(string(status), "RssAnon:")
			var kib int64
			_, _ = fmt.Sscan(after, &kib)
			highest = max(highest, kib<<10)
			select {
			case <-stop:
				peak <- highest
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-peak
	}
}

func folderSize(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
