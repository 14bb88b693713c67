package history

import (
	"context"
	"sync"
	"time"

	"historyd/internal/status"
	"historyd/internal/storage"
)

// scanner follows one log directory, and tells the scheduler of each log that comes, changes or goes.
type scanner struct {
	ctx       context.Context
	dir       storage.Dir
	name      string // the directory's address
	options   *Options
	catalog   *catalog
	scheduler *scheduler
	rescan    chan struct{}

	mu      sync.Mutex          // guards what follows
	logs    map[string]*logFile // by name
	problem error               // why the last scan could not list the directory
	blocked map[string]error    // folders that could not be listed, and broken links
	empty   []string            // rolling folders without a part
	// missed is the running logs that the last listing lacked.
	missed map[string]bool
	// vanished is the logs that were listed and then could not be opened. Each is worth one more listing.
	vanished map[string]bool
	refusals map[string]*refusal // by the log's name
	// noticed is when a change was noticed that only a whole scan can find. It is zero if there is none.
	noticed time.Time
}

func newScanner(ctx context.Context, dir storage.Dir, h *History) *scanner {
	return &scanner{
		ctx:       ctx,
		dir:       dir,
		name:      dir.String(),
		options:   &h.options,
		catalog:   h.catalog,
		scheduler: h.scheduler,
		rescan:    make(chan struct{}, 1),
		logs:      map[string]*logFile{},
		missed:    map[string]bool{},
		vanished:  map[string]bool{},
		refusals:  map[string]*refusal{},
	}
}

func (s *scanner) requestScan() { wakeUp(s.rescan) }

// known is nil for a name that holds nothing.
func (s *scanner) known(name string) *logFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logs[name]
}

// restore takes a log from the catalog, before the first scan.
func (s *scanner) restore(row *status.LogFile) {
	row.Dir = s.name // so that all rows share one text
	s.replace(row.Name, &logFile{LogFile: row, scanner: s})
}

// set takes a new or changed log.
func (s *scanner) set(file *logFile) {
	s.catalog.putLog(file.LogFile)
	s.replace(file.Name, file)
}

func (s *scanner) remove(file *logFile) {
	s.catalog.removeLog(file.LogFile)
	s.replace(file.Name, nil)
}

// replace changes what the directory holds under a name, which is nothing if file is nil.
func (s *scanner) replace(name string, file *logFile) {
	s.mu.Lock()
	old := s.logs[name]
	if file == nil {
		delete(s.logs, name)
		delete(s.missed, name)
	} else {
		s.logs[name] = file
	}
	s.mu.Unlock()
	s.scheduler.replaceLog(old, file)
}

func (s *scanner) catalogAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.logs {
		s.catalog.putLog(file.LogFile)
	}
}
