// Package server puts the pages and the API on HTTP: routing, identity, headers and monitoring.
package server

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"historyd/internal/answer"
	"historyd/internal/config"
	"historyd/internal/history"
	"historyd/internal/ledger"
	"historyd/internal/server/api"
	"historyd/internal/server/pages"
	"historyd/internal/server/request"
	"historyd/web/static"
)

const apiRoot = "/api/v1"

// Server is an http.Handler.
type Server struct {
	config  *config.Config
	sources answer.Sources
	logger  *slog.Logger
	router  *echo.Echo
	monitor *monitor
	handler http.Handler
	roots   map[string]bool // the first segments of all routes
}

// New makes a Server.
func New(cfg *config.Config, sources answer.Sources, logger *slog.Logger) *Server {
	s := &Server{
		config:  cfg,
		sources: sources,
		logger:  logger,
		router:  echo.New(),
		monitor: newMonitor(sources),
		roots:   map[string]bool{},
	}
	for _, route := range pages.Routes() {
		s.mount(route, "", "/history")
	}
	for _, route := range api.Routes() {
		s.mount(route.Route, apiRoot, apiRoot+"/applications")
	}
	s.get("/static/:name", serveStatic)
	s.get("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	s.get("/readyz", s.ready)
	s.get("/metrics", s.metrics)
	s.router.HTTPErrorHandler = func(err error, c echo.Context) {
		problem := request.NotFound("there is nothing at %s", c.Request().URL.Path)
		if errors.Is(err, echo.ErrMethodNotAllowed) {
			problem = &request.Error{Status: http.StatusMethodNotAllowed, Message: "historyd only answers GET and HEAD"}
		}
		if !c.Response().Committed {
			s.serve(c, request.Route{Handle: func(*request.Request) error { return problem }})
		}
	}
	s.handler = compressed(s.router)
	return s
}

// Paths are the patterns of all routes.
func (s *Server) Paths() (paths []string) {
	for _, route := range s.router.Routes() {
		if route.Method == http.MethodGet {
			paths = append(paths, route.Path)
		}
	}
	return paths
}

func (s *Server) get(path string, handle echo.HandlerFunc) {
	s.roots[firstSegment(path)] = true
	s.router.Match([]string{http.MethodGet, http.MethodHead}, path, handle)
}

func firstSegment(path string) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return segment
}

func (s *Server) mount(route request.Route, root, applications string) {
	paths := []string{root + route.Path}
	if route.Needs != request.NoApp {
		paths = []string{applications + "/:app" + route.Path, applications + "/:app/:attempt" + route.Path}
	}
	for _, path := range paths {
		s.get("/"+strings.TrimPrefix(path, "/"), func(c echo.Context) error {
			s.serve(c, route)
			return nil
		})
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "private, no-cache")
	header.Set("Vary", contextHeader)

	// A proxy may or may not have taken the base path off. What follows it tells, even if it is /history.
	path := r.URL.EscapedPath()
	if rest, ok := strings.CutPrefix(path, s.config.BasePath); ok && (rest == "" || rest[0] == '/') && s.roots[firstSegment(rest)] {
		path = rest
	}
	// echo routes on RawPath when it is set, and then leaves parameters escaped.
	r.URL.RawPath = "/" + strings.Trim(path, "/")
	if r.URL.RawPath != "/healthz" && r.URL.RawPath != "/readyz" && !s.hostAllowed(r.Host) {
		http.Error(w, fmt.Sprintf("historyd does not answer to the host %q; add it with --allowed-host", r.Host), http.StatusMisdirectedRequest)
		return
	}
	s.handler.ServeHTTP(w, r)
}

// serve runs a route, and turns an error into an answer.
func (s *Server) serve(c echo.Context, route request.Route) {
	began, isAPI := time.Now(), firstSegment(c.Request().URL.RawPath) == firstSegment(apiRoot)
	r := request.New(s.sources, c.Response(), c.Request())
	defer r.Release()
	r.Site = request.Site{ExecutorLogURL: s.config.ExecutorLogURL, Version: config.Version}
	r.BasePath = s.basePath(c.Request())
	r.Param = func(name string) string {
		value, _ := url.PathUnescape(c.Param(name)) // it came from EscapedPath
		return value
	}
	if !isAPI {
		r.Wait = pages.ReplayWait
	}
	var err error
	if r.Viewer, err = s.identify(c.Request()); err == nil {
		err = s.run(r, route)
	}
	defer func() { s.monitor.observe(c.Path(), r.Status, time.Since(began)) }()
	if err == nil || c.Request().Context().Err() != nil {
		return
	}
	if r.Sent() {
		s.logger.Warn("an answer was cut short", "path", c.Request().URL.Path, "why", err)
		panic(http.ErrAbortHandler) // so that the client cannot take half for the whole
	}
	problem := s.explain(err, r, route)
	_ = r.Answer(problem.Status, func() error { // only the connection can fail now
		switch {
		case isAPI:
			r.ContentType("text/plain; charset=utf-8")
			_, err := r.Write([]byte(problem.Message))
			return err
		case errors.Is(err, history.ErrReplaying):
			r.Status = http.StatusAccepted
			return pages.Replaying(r)
		case problem.Status == http.StatusNotFound:
			return pages.NotFound(r, problem.Message)
		default:
			return pages.Error(r, problem.Message)
		}
	})
}

func (s *Server) run(r *request.Request, route request.Route) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
		}
	}()
	return r.Serve(route)
}

func (s *Server) explain(err error, r *request.Request, route request.Route) *request.Error {
	if problem, ok := errors.AsType[*request.Error](err); ok {
		return problem
	}
	switch {
	case errors.Is(err, answer.ErrForbidden):
		return &request.Error{Status: http.StatusForbidden, Message: err.Error()}
	case errors.Is(err, ledger.ErrRemasking):
		return &request.Error{Status: http.StatusServiceUnavailable, Message: ledger.ErrRemasking.Error()}
	case errors.Is(err, ledger.ErrUnavailable):
		// The cause may name the database's host and user.
		s.logger.Error("a request failed", "path", r.HTTP.URL.Path, "why", err)
		return &request.Error{Status: http.StatusServiceUnavailable, Message: ledger.ErrUnavailable.Error()}
	case errors.Is(err, history.ErrGone), errors.Is(err, answer.ErrNotFound):
		return &request.Error{Status: http.StatusNotFound, Message: err.Error()}
	case errors.Is(err, answer.ErrNoSuchApp) && route.Needs == request.ListedApp && route.Path == "":
		if attempt := r.Param("attempt"); attempt != "" {
			message := "unknown app " + r.Param("app") + ", attempt " + attempt
			return &request.Error{Status: http.StatusNotFound, Message: message}
		}
		return &request.Error{Status: http.StatusNotFound, Message: "unknown app: " + r.Param("app")}
	case errors.Is(err, answer.ErrNoSuchApp):
		return &request.Error{Status: http.StatusNotFound, Message: err.Error()}
	case errors.Is(err, history.ErrReplaying), errors.Is(err, history.ErrUnavailable):
		message := "the application is not available: " + err.Error()
		return &request.Error{Status: http.StatusServiceUnavailable, Message: message}
	default:
		s.logger.Error("a request failed", "path", r.HTTP.URL.Path, "why", err)
		return &request.Error{Status: http.StatusInternalServerError, Message: "historyd failed to answer"}
	}
}

func serveStatic(c echo.Context) error {
	if info, err := fs.Stat(static.Files, c.Param("name")); err != nil || info.IsDir() {
		return echo.ErrNotFound
	}
	if c.QueryParam("v") == static.Version() {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(c.Response(), c.Request(), static.Files, c.Param("name"))
	return nil
}
