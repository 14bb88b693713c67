package history

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"historyd/internal/eventlog"
	"historyd/internal/ledger"
)

// replaceLog takes a scanner's news of one name. old is nil for a new log, and file for one that is gone.
func (s *scheduler) replaceLog(old, file *logFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var touched []*attempt
	if file != nil {
		for i := range file.Copies {
			touched = append(touched, s.addSource(source{file, &file.Copies[i], file.Copies[i].Lines}))
		}
	}
	if old != nil {
		for i := range old.Copies {
			if a := s.find(keyOf(&old.Copies[i].Head)); a != nil {
				s.removeSources(a, old, file)
				touched = append(touched, a)
			}
		}
	}
	for _, a := range touched {
		s.rank(a)
		s.review(a)
	}
	s.notify()
}

func (s source) isIn(file *logFile) bool { return s.file.Dir == file.Dir && s.file.Name == file.Name }

func (s *scheduler) addSource(added source) *attempt {
	key := keyOf(&added.Head)
	a := s.find(key)
	if a == nil {
		a = s.addAttempt(key)
	}
	isSame := func(known source) bool { return known.isIn(added.file) && known.Member == added.Member }
	at := slices.IndexFunc(a.sources, isSame)
	if at < 0 {
		a.sources = append(a.sources, added)
		return a
	}
	// The fullest copy is still the fullest after it grows, so it need not be counted again.
	known := a.sources[at]
	if known.file.Version == added.file.Version || at == 0 && added.file.Size >= known.file.Size {
		added.lines = known.lines
	}
	a.sources[at] = added
	return a
}

func (s *scheduler) addAttempt(key ledger.Key) *attempt {
	a := &attempt{key: key}
	if s.forgotten.Has(key.ID) {
		a.state = forgotten
	}
	s.matchWithLedger(a)
	s.byID[key.ID] = append(s.byID[key.ID], a)
	s.count++
	return a
}

// removeSources drops an attempt's copies in a log, except those in its new version.
func (s *scheduler) removeSources(a *attempt, old, replacement *logFile) {
	isReplaced := func(known source) bool { return known.isIn(old) && known.file != replacement }
	a.sources = slices.DeleteFunc(a.sources, isReplaced)
	if len(a.sources) > 0 {
		return
	}
	s.byID[a.key.ID] = slices.DeleteFunc(s.byID[a.key.ID], func(other *attempt) bool { return other == a })
	if len(s.byID[a.key.ID]) == 0 {
		delete(s.byID, a.key.ID)
	}
	s.count--
	s.stopWorkOn(a, removed)
}

// stopWorkOn puts an attempt in its last state. s.mu is held.
func (s *scheduler) stopWorkOn(a *attempt, last state) {
	if a.cancel != nil {
		a.cancel()
	}
	a.state = last
	// What its file has that the ledger lacks is recorded first, since the log can no longer give it.
	if !a.recording {
		s.retire(a)
	}
}

// retire drops the file of an attempt in its last state, and tells the ledger. s.mu is held.
func (s *scheduler) retire(a *attempt) {
	if successor := s.find(a.key); successor != nil && successor != a {
		return
	}
	s.files.remove(a.key)
	if s.recorder != nil && a.state == removed {
		s.recorder.list(ledger.Listing{Key: a.key, Place: a.listed.place})
	}
}

// rank puts the copy with the most events first. Until they are counted, the first one found stays first.
func (s *scheduler) rank(a *attempt) {
	isUncounted := len(a.sources) > 1 && slices.ContainsFunc(a.sources, func(c source) bool { return c.lines == 0 })
	setMember(s.uncounted, a, isUncounted && a.state != forgotten)
	if isUncounted {
		return
	}
	slices.SortStableFunc(a.sources, func(x, y source) int {
		byPlace := cmp.Or(cmp.Compare(x.file.Dir, y.file.Dir), cmp.Compare(x.file.Name, y.file.Name))
		return cmp.Or(cmp.Compare(y.lines, x.lines), byPlace)
	})
}

// countCopies counts the events of every attempt that has more than one copy, where any has changed.
func (s *scheduler) countCopies() {
	var copies []source
	s.mu.Lock()
	for a := range s.uncounted {
		copies = append(copies, a.sources...)
	}
	s.mu.Unlock()
	for _, counted := range copies {
		err := safely(func() error {
			log, err := member(s.ctx, counted.file.log, counted.Member)
			if err == nil {
				counted.lines, err = eventlog.CountLines(s.ctx, log)
			}
			return err
		})
		if err == nil {
			s.noteLines(counted)
		}
	}
}

func (s *scheduler) noteLines(counted source) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.find(keyOf(&counted.Head))
	if a == nil {
		return
	}
	at := slices.IndexFunc(a.sources, func(known source) bool { return known.Copy == counted.Copy })
	if at < 0 {
		return
	}
	a.sources[at].lines = max(1, counted.lines)
	if row := *counted.file.LogFile; len(row.Copies) == 1 {
		row.Copies = slices.Clone(row.Copies)
		row.Copies[0].Lines = a.sources[at].lines
		s.catalog.putLog(&row)
	}
	s.rank(a)
	s.review(a)
	s.notify()
}

// knows says of an attempt whether it has been found, and whether it is stored.
// If it is, its tail will soon tell of its end.
func (s *scheduler) knows(key ledger.Key) (found, stored bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(key) != nil, s.files.entryOf(key) != nil
}

// member is a log itself, or the one with a name inside it if it is an archive.
func member(ctx context.Context, log *eventlog.Log, name string) (*eventlog.Log, error) {
	if log == nil {
		return nil, fs.ErrNotExist
	}
	if name == "" {
		return log, nil
	}
	logs, err := eventlog.Unpack(ctx, log)
	for i := range logs {
		if logs[i].Name == name {
			return &logs[i], nil
		}
	}
	return nil, cmp.Or(err, fs.ErrNotExist)
}
