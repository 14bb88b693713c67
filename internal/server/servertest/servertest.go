// Package servertest runs a whole server on real logs, for tests.
package servertest

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"historyd/internal/answer"
	"historyd/internal/config"
	"historyd/internal/history"
	"historyd/internal/ledger"
	"historyd/internal/redact"
	"historyd/internal/server"
	"historyd/internal/storage"
	"historyd/internal/storage/backends"
)

// Site is a running server.
type Site struct {
	URL string // without the base path, and without a final slash
	answer.Sources
	Server *server.Server
	Stop   func() // for a test that starts another on the same store
}

// Start serves logDir until the test ends, and returns once every log is replayed. args are flags.
func Start(t testing.TB, logDir string, args ...string) *Site {
	t.Helper()
	cfg, err := config.Parse(append([]string{logDir, "--store", t.TempDir()}, args...), func(string) string { return "" }, io.Discard)
	must(t, err)
	masker, err := redact.New(redact.Patterns{Keys: cfg.RedactKeys, Strings: cfg.RedactStrings})
	must(t, err)
	dir, err := backends.Open(t.Context(), logDir, cfg.Hadoop)
	must(t, err)
	logger := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	book, err := ledger.Open(t.Context(), ledger.Options{Address: cfg.Ledger, Masker: masker, Logger: logger})
	must(t, err)
	h, err := history.Open(history.Options{
		Dirs:     []storage.Dir{dir},
		Store:    cfg.Store,
		MaxBytes: cfg.StoreMaxBytes,
		Interval: cfg.ScanInterval,
		Ledger:   book,
		Keep:     cfg.Keep,
		Masker:   masker,
		Logger:   logger,
	})
	must(t, err)
	sources := answer.Sources{History: h, Ledger: book}
	handler := server.New(cfg, sources, logger)
	web := httptest.NewServer(handler)
	stop := sync.OnceFunc(func() {
		web.Close()
		h.Close()
		book.Close()
	})
	t.Cleanup(stop)
	must(t, h.Settle(t.Context()))
	return &Site{URL: web.URL, Sources: sources, Server: handler, Stop: stop}
}

// Get asks for path, and follows redirects. header is names and values in turn.
func (s *Site) Get(t testing.TB, path string, header ...string) (status int, body string) {
	t.Helper()
	response, body := Get(t, s.URL+path, header...)
	return response.StatusCode, body
}

// Get is Site.Get for any address, with the whole response.
func Get(t testing.TB, address string, header ...string) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	must(t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Add(header[i], header[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response, string(body)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
