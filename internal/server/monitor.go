package server

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"historyd/internal/access"
	"historyd/internal/answer"
	"historyd/internal/status"
)

// monitor has two sets of metrics: those of historyd itself, and those that come from the logs' contents.
type monitor struct {
	requests *prometheus.HistogramVec
	own      func() *prometheus.Registry
}

func newMonitor(sources answer.Sources) *monitor {
	m := &monitor{requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "historyd_request_duration_seconds", Help: "Time to answer a request.", Buckets: []float64{.005, .025, .1, .5, 2.5, 10},
	}, []string{"route", "status"})}
	m.own = sync.OnceValue(func() *prometheus.Registry {
		registry := prometheus.NewRegistry()
		registry.MustRegister(m.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
			prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collectStats(sources, out) }))
		return registry
	})
	return m
}

func (m *monitor) observe(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(strings.Replace(route, "/:attempt", "", 1), strconv.Itoa(status)).Observe(took.Seconds())
}

func collectStats(sources answer.Sources, out chan<- prometheus.Metric) {
	stats := sources.History.Stats()
	var unwritable float64
	if sources.History.LedgerProblem() != nil {
		unwritable = 1
	}
	for _, each := range []struct {
		name, help string
		value      float64
	}{
		{"replay_lag_seconds", "The longest that a change in a log has been waiting to be served.", stats.Lag.Seconds()},
		{"replay_queue", "Attempts that wait for a replay, or are in one.", float64(stats.Queued)},
		{"replay_failures", "Attempts whose last replay failed.", float64(stats.Failed)},
		{"replayed_bytes_total", "Bytes of JSON replayed.", float64(stats.ReplayedBytes)},
		{"skipped_lines_total", "Lines and blocks that could not be read.", float64(stats.SkippedLines)},
		{"store_bytes", "Size of the store.", float64(stats.StoreBytes)},
		{"ledger_unwritable", "1 while the ledger cannot be written.", unwritable},
		{"damaged_ledgers", "Ledger files that were set aside.", float64(len(sources.Ledger.DamagedFiles()))},
		{"refused_logs", "Logs that the storage will not give, such as archived ones.", float64(stats.RefusedLogs)},
		{"unreadable_directories", "Log directories whose last listing failed.", float64(stats.UnreadableDirs)},
	} {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(each.name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("historyd_"+each.name, each.help, nil, nil), kind, each.value)
	}
}

func (s *Server) collectContents(ctx context.Context, out chan<- prometheus.Metric) {
	s.sources.History.AwaitFirstReplays(ctx)
	applications := prometheus.NewDesc("historyd_applications", "Applications that have logs.", nil, nil)
	count := s.sources.History.Stats().Applications
	out <- prometheus.MustNewConstMetric(applications, prometheus.GaugeValue, float64(count))
	reader := s.sources.Ledger.Optional(ctx, access.Everything)
	outcomes := reader.OperationsWithLogs()
	if reader.Err() != nil {
		return
	}
	operations := prometheus.NewDesc("historyd_connect_operations", "Spark Connect operations in the listed logs.", []string{"status"}, nil)
	for _, outcome := range status.OperationOutcomes {
		out <- prometheus.MustNewConstMetric(operations, prometheus.GaugeValue, float64(outcomes[outcome]), outcome.String())
	}
}

// metrics needs no identity, since scrapers have none. What comes from the logs takes an admin's.
func (s *Server) metrics(c echo.Context) error {
	contents := prometheus.NewRegistry()
	if viewer, _ := s.identify(c.Request()); viewer.Admin {
		contents.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
			s.collectContents(c.Request().Context(), out)
		}))
	}
	promhttp.HandlerFor(prometheus.Gatherers{s.monitor.own(), contents}, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(c.Response(), c.Request())
	return nil
}

// ready waits for the first listing, so that a new replica does not answer with half of the applications.
// A directory that later fails changes nothing: what was replayed is still served.
func (s *Server) ready(c echo.Context) error {
	if !s.sources.History.Ready() {
		return c.String(http.StatusServiceUnavailable, "listing the log directories\n")
	}
	return c.String(http.StatusOK, "ready\n")
}
