package history

import (
	"slices"
	"time"

	"historyd/internal/eventlog"
	"historyd/internal/status"
	"historyd/internal/storage"
)

// The pause after a refusal begins at so many scans, and doubles.
const (
	firstRefusalScans   = 6
	longestRefusalPause = 30 * time.Minute
)

// refusal is a log whose head the storage would not give. Remote storage charges for each try.
type refusal struct {
	err      error
	version  status.Version
	archived bool
	count    int
	retryAt  time.Time
	logged   bool
}

// holdsOff reports that another try at a log would be too soon.
func (r *refusal) holdsOff(log *eventlog.Log, now time.Time) bool {
	switch {
	case r == nil:
		return false
	case r.archived:
		// The listing tells when it is restored.
		return log.Archive() != "" && log.Version() == r.version
	case log.Version() == r.version:
		return now.Before(r.retryAt)
	default:
		// A changed log earns a try at once, unless it keeps growing and failing.
		return log.InProgress && r.count >= quickTries && now.Before(r.retryAt)
	}
}

// noteRefusal records that a log could not be read, and when to try again. s.mu is held.
func (s *scanner) noteRefusal(log *eventlog.Log, err error) {
	r := s.refusals[log.Name]
	if r == nil {
		r = new(refusal)
		s.refusals[log.Name] = r
	}
	r.err = err
	r.version = log.Version()
	r.archived = log.Archive() != ""
	r.count++
	// A local try costs nothing, so a chmod shows at the next scan.
	if _, local := s.dir.(*storage.Local); !local {
		pause := firstRefusalScans * min(s.options.Interval, longestRefusalPause) << min(r.count-1, 16)
		r.retryAt = time.Now().Add(min(pause, longestRefusalPause))
	}
}

// logRefusals writes one line for all of a directory's new refusals, since one rule can archive thousands of logs.
// s.mu is held.
func (s *scanner) logRefusals() {
	var names []string
	for name, r := range s.refusals {
		if !r.logged {
			names = append(names, name)
			r.logged = true
		}
	}
	if len(names) > 0 {
		first := slices.Min(names)
		s.options.Logger.Warn("cannot read some logs; the Logs page has the cause for each",
			"dir", s.name, "logs", len(names), "first", first, "why", s.refusals[first].err)
	}
}
