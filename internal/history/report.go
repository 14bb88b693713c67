package history

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"historyd/internal/eventlog"
	"historyd/internal/status"
)

// LogState is what became of a file.
type LogState string

// The states of files.
const (
	StateRead       LogState = "read"
	StateWaiting    LogState = "waiting"
	StateDamaged    LogState = "damaged"
	StateDuplicate  LogState = "duplicate"
	StateEmpty      LogState = "empty"
	StateSkipped    LogState = "skipped"
	StateUnreadable LogState = "unreadable"
)

// LogStates are all of them.
var LogStates = []LogState{StateRead, StateWaiting, StateDamaged, StateDuplicate, StateEmpty, StateSkipped, StateUnreadable}

const noParts = "the folder has no events_ file: none has been written yet, or all have been removed"

// LogReport tells of one file or folder of a log directory, or of one log in an archive.
type LogReport struct {
	Dir, Name    string
	Size         int64
	Modified     int64
	InProgress   bool
	State        LogState
	Problem      string
	Head         *status.Head // nil if it holds no application
	UnusedEvents int64
}

// Causes say what could not be read, and where.
func (r *LogReport) Causes() []string {
	if r.Problem == "" {
		return nil
	}
	return strings.Split(r.Problem, "\n")
}

// Logs reports on everything in the log directories, by name.
func (h *History) Logs() (reports []*LogReport) {
	for _, s := range h.scanners {
		troubles, files, refused := s.snapshot()
		reports = append(reports, troubles...)
		// The scheduler's lock is let go now and then, so that a long list holds up no other reader.
		for some := range slices.Chunk(files, 1000) {
			reports = h.scheduler.appendReports(reports, some, refused)
		}
	}
	slices.SortFunc(reports, func(a, b *LogReport) int {
		return cmp.Or(strings.Compare(a.Dir, b.Dir), strings.Compare(a.Name, b.Name))
	})
	return reports
}

// snapshot is what holds no log, every log, and why the storage refuses some.
func (s *scanner) snapshot() (troubles []*LogReport, files []*logFile, refused map[string]error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(name string, state LogState, problem string) {
		troubles = append(troubles, &LogReport{Dir: s.name, Name: name, State: state, Problem: problem})
	}
	if s.problem != nil {
		add(".", StateUnreadable, s.problem.Error())
	}
	for folder, err := range s.blocked {
		add(folder, StateUnreadable, err.Error())
	}
	for _, folder := range s.empty {
		add(folder, StateEmpty, noParts)
	}
	refused = map[string]error{}
	for name, refusal := range s.refusals {
		refused[name] = refusal.err
	}
	return troubles, slices.Collect(maps.Values(s.logs)), refused
}

func (s *scheduler) appendReports(reports []*LogReport, files []*logFile, refused map[string]error) []*LogReport {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range files {
		base := LogReport{
			Dir:        file.Dir,
			Name:       file.Name,
			Size:       file.Size,
			Modified:   cmp.Or(file.Touched, file.Version.Modified) / int64(time.Millisecond),
			InProgress: file.InProgress,
			State:      StateUnreadable,
			Problem:    file.Problem,
		}
		switch {
		case file.Foreign:
			base.State = StateSkipped
		case file.Problem == eventlog.ErrEmpty.Error():
			base.State = StateEmpty
		}
		if len(file.Copies) == 0 {
			reports = append(reports, new(base))
		}
		for i := range file.Copies {
			report := base
			s.describe(&report, source{file: file, Copy: &file.Copies[i]}, refused[file.Name])
			reports = append(reports, &report)
		}
	}
	return reports
}

// describe says what became of one copy of an attempt. s.mu is held.
func (s *scheduler) describe(report *LogReport, of source, refused error) {
	report.Head = &of.Head
	if of.Member != "" {
		report.Name = path.Join(report.Name, of.Member)
	}
	a := s.find(keyOf(&of.Head))
	switch {
	case a == nil:
		report.State = StateWaiting
	case a.state == forgotten:
		report.State, report.Problem, report.Head = StateSkipped, "its application was forgotten", nil
	case !a.best().isIn(of.file) || a.best().Member != of.Member:
		report.State, report.Problem = StateDuplicate, "another copy has at least as much: "+a.best().file.Name
	case a.problem() != "", s.options.Once && a.setback != nil:
		report.State, report.Problem = StateUnreadable, a.setback.err.Error()
	case refused != nil:
		report.State, report.Problem = StateUnreadable, refused.Error()
	case a.reading == nil:
		report.State = StateWaiting
	case len(a.reading.Damage) > 0:
		report.State, report.Problem = StateDamaged, strings.Join(a.reading.Damage, "\n")
		report.UnusedEvents = a.reading.UnusedEvents
	default:
		report.State, report.UnusedEvents = StateRead, a.reading.UnusedEvents
	}
}
