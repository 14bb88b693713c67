package request

import (
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"historyd/internal/access"
	"historyd/internal/answer"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
)

// Site is what every request shares.
type Site struct {
	BasePath       string
	ExecutorLogURL string
	Version        string
}

// Request is a handler's whole world. It is also the writer of the answer, which it holds back while it is short:
// nothing goes out once a read has failed or a parameter has proved bad.
type Request struct {
	Site
	HTTP   *http.Request
	Query  url.Values
	Param  func(name string) string
	Viewer access.Viewer
	// Wait is how long to wait for a replay before history.ErrReplaying. Zero waits as long as the client does.
	Wait time.Duration

	Answers *answer.Answers
	App     *insight.App  // for routes under an application
	View    *kvstore.View // for those that open it

	Status int

	sources  answer.Sources
	badQuery error
	writer   http.ResponseWriter
	held     []byte
	sent     bool

	rejections []rejection
	tolerated  []string // names of parameters
}

const holdBytes = 256 << 10

var holdBuffers = sync.Pool{New: func() any { return new([holdBytes]byte) }}

// New starts a request, which must be released.
func New(sources answer.Sources, w http.ResponseWriter, r *http.Request) *Request {
	// The wait for a replay must not use up the time to write: over HTTP/2, a deadline that has passed cannot be put off.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	request := &Request{HTTP: r, sources: sources, writer: w, held: holdBuffers.Get().(*[holdBytes]byte)[:0]}
	request.Query, request.badQuery = parseQuery(r.URL.RawQuery)
	return request
}

// Release ends a request.
func (r *Request) Release() { holdBuffers.Put((*[holdBytes]byte)(r.held[:holdBytes])) }

func (r *Request) reset() {
	r.Answers = r.sources.For(r.HTTP.Context(), r.Viewer, r.Wait)
	r.App, r.View = nil, nil
	r.held, r.Status = r.held[:0], http.StatusOK
	r.rejections, r.tolerated = nil, nil
	r.writer.Header().Del("Content-Disposition")
	r.writer.Header().Del("Location")
}

// Answer writes another answer in place of one that failed before anything was sent. App stays, if it was found.
func (r *Request) Answer(status int, write func() error) error {
	app := r.App
	r.reset()
	r.App, r.Status = app, status
	if err := write(); err != nil {
		return err
	}
	return r.finish()
}

func (r *Request) fault() error {
	switch {
	case r.View != nil && r.View.Err() != nil:
		return r.View.Err()
	case r.Answers.Err() != nil:
		return r.Answers.Err()
	default:
		return r.badParam()
	}
}

// Sent reports whether any of the answer has gone out.
func (r *Request) Sent() bool { return r.sent }

// ContentType sets the answer's type.
func (r *Request) ContentType(value string) { r.writer.Header().Set("Content-Type", value) }

// Attach makes the answer a download.
func (r *Request) Attach(contentType, fileName string) {
	r.ContentType(contentType)
	r.writer.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName}))
}

// Redirect sends the reader to another address of this site.
func (r *Request) Redirect(address string) error {
	r.writer.Header().Set("Location", address)
	r.Status = http.StatusFound
	return nil
}

func (r *Request) Write(p []byte) (int, error) {
	if len(r.held)+len(p) <= holdBytes {
		r.held = append(r.held, p...)
		return len(p), nil
	}
	if err := r.send(r.held); err != nil {
		return 0, err
	}
	if r.held = r.held[:0]; len(p) < holdBytes {
		return r.Write(p)
	}
	return len(p), r.send(p)
}

// writeTimeout is how long a client may take over each piece of an answer. The whole has no limit: downloads are long.
const writeTimeout = time.Minute

func (r *Request) send(p []byte) error {
	if err := r.fault(); err != nil {
		return err
	}
	if !r.sent {
		r.sent = true
		r.writer.WriteHeader(r.Status)
	}
	_ = http.NewResponseController(r.writer).SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err := r.writer.Write(p)
	return err
}

func (r *Request) finish() error {
	if !r.sent {
		r.writer.Header().Set("Content-Length", strconv.Itoa(len(r.held)))
	}
	return r.send(r.held)
}
