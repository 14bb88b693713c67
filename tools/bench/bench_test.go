package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"historyd/internal/server/servertest"
)

func must[T any](tb testing.TB) func(T, error) T {
	return func(value T, err error) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func workloads(tb testing.TB, tasks, operations int64) map[string]workload {
	from := func(path string) *recording { return must[*recording](tb)(load(filepath.Join("../..", path))) }
	return map[string]workload{
		"wide": must[workload](tb)(wideLog(filepath.Join(tb.TempDir(), "wide"), from(wideSource), tasks)),
		"busy": must[workload](tb)(busyLog(filepath.Join(tb.TempDir(), "busy"), from(busySource), operations)),
	}
}

// TestMadeLogsAreWhole keeps the figures honest: a log with repeated ids would be replayed as strays, and quicker.
func TestMadeLogsAreWhole(t *testing.T) {
	for name, logs := range workloads(t, 5000, 80) {
		app := servertest.Start(t, logs.dir).History.AllAttempts()[0].App
		operations := new(app.Connect.Total()).Outcomes.Total()
		if app.Losses.Any() || !app.Completed() || name == "busy" && operations != 80 {
			t.Errorf("%s: %d operations, ended %v, losses %+v", name, operations, app.Completed(), app.Losses)
		}
	}
}

func BenchmarkReplay(b *testing.B) {
	for name, logs := range workloads(b, 30_000, 1000) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(logs.bytes)
			for b.Loop() {
				servertest.Start(b, logs.dir)
			}
		})
	}
}

func BenchmarkRequests(b *testing.B) {
	for name, logs := range workloads(b, 30_000, 1000) {
		site, id := servertest.Start(b, logs.dir), name+"-00000"
		for _, address := range must[[]string](b)(appAddresses(&server{url: site.URL}, id)) {
			b.Run(name+strings.Replace(address[:min(len(address), 90)], id, "APP", 1), func(b *testing.B) {
				for b.Loop() {
					if status, _ := site.Get(b, address); status != http.StatusOK {
						b.Fatal(status)
					}
				}
			})
		}
	}
}
