package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"historyd/internal/eventlog"
	"historyd/internal/storage"
)

var errUnmounted = errors.New("it is empty, and is not the folder that held the logs: is it mounted?")

// scanAll lists the whole directory. It stops short when many logs are new, so that it can look for newer ones first.
func (s *scanner) scanAll() (listTime time.Duration, finished bool) {
	began, volume := time.Now(), volumeOf(s.dir)
	listing, err := s.list("")
	logs := eventlog.Find(s.dir, listing.Files)
	err = s.noteListing(listing, logs, volume, err)
	vanished := s.countVanished()

	finished = true
	var changed []*eventlog.Log
	if err == nil {
		changed = s.changedLogs(logs)
	}
	listTime = time.Since(began)
	if len(changed) > headReaders(volume) {
		s.scheduler.beginListing(s)
	}
	if err == nil {
		finished = s.identifyAll(changed, volume, time.Now().Add(max(2*time.Second, 10*listTime)))
		s.removeGone(logs)
		s.scheduler.countCopies()
	}

	finished = finished && s.countVanished() == vanished
	s.scheduler.endScan(s, finished, s.endScan(began, finished))
	return listTime, finished
}

func (s *scanner) list(scope string) (storage.Listing, error) {
	listing, err := s.dir.List(s.ctx, scope)
	listing.Files = slices.DeleteFunc(listing.Files, func(f storage.File) bool { return s.options.isOwnFile(f.Name) })
	maps.DeleteFunc(listing.Unreadable, func(name string, _ error) bool { return eventlog.Hidden(name) })
	return listing, err
}

// noteListing keeps what a listing says of the directory itself. It returns why the listing cannot be trusted.
func (s *scanner) noteListing(listing storage.Listing, logs []eventlog.Log, volume uint64, err error) error {
	empty := eventlog.EmptyFolders(listing, logs)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && len(logs) == 0 && s.wasOnAnother(volume) {
		err = errUnmounted
	}
	if err != nil && s.ctx.Err() == nil && fmt.Sprint(err) != fmt.Sprint(s.problem) {
		s.options.Logger.Warn("cannot list a log directory; keeping what it held", "dir", s.name, "why", err)
	}
	s.problem, s.blocked, s.empty = err, listing.Unreadable, empty
	return err
}

func (s *scanner) countVanished() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.vanished)
}

// endScan reports whether the directory may hold logs that could not be seen.
func (s *scanner) endScan(began time.Time, finished bool) (troubled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if finished {
		clear(s.vanished)
	}
	if finished && s.noticed.Before(began) {
		s.noticed = time.Time{}
	}
	for _, err := range s.blocked {
		troubled = troubled || !errors.Is(err, storage.ErrBrokenLink)
	}
	return troubled || s.problem != nil
}

func (s *scanner) scanOnce() {
	for finished := false; !finished && s.ctx.Err() == nil; {
		_, finished = s.scanAll()
	}
}

// scanSome looks only at the logs with some names, and reports whether that told all that there is to know of them.
func (s *scanner) scanSome(names []string) (enough bool) {
	enough = true
	var files []storage.File
	for _, name := range names {
		for _, scope := range eventlog.ScopesOf(name) {
			listing, err := s.list(scope)
			files = append(files, listing.Files...)
			enough = enough && err == nil && len(listing.Unreadable) == 0
		}
	}
	logs := eventlog.Find(s.dir, files)
	vanished := s.countVanished()
	enough = s.identifyAll(s.changedLogs(logs), volumeOf(s.dir), time.Now().Add(time.Second)) && enough
	s.scheduler.countCopies()
	// Whether a log is gone is left to a whole scan, which can tell that from a directory that is not mounted.
	isMissing := func(name string) bool { return s.known(name) != nil && !isListed(logs, name) }
	return enough && s.countVanished() == vanished && !slices.ContainsFunc(names, isMissing)
}

// isListed takes logs in the order of their names.
func isListed(logs []eventlog.Log, name string) bool {
	_, found := slices.BinarySearchFunc(logs, name, func(log eventlog.Log, name string) int {
		return cmp.Compare(log.Name, name)
	})
	return found
}

// volumeOf identifies a local directory as a thing on a device. An unmounted one is another thing at the same path.
func volumeOf(dir storage.Dir) uint64 {
	local, isLocal := dir.(*storage.Local)
	if !isLocal {
		return 0
	}
	info, err := os.Stat(local.Path(""))
	if err != nil {
		return 0
	}
	stat, _ := info.Sys().(*syscall.Stat_t)
	return uint64(stat.Dev)<<40 ^ stat.Ino //nolint:unconvert // Dev is narrower on macOS
}

// wasOnAnother is called with s.mu held.
func (s *scanner) wasOnAnother(volume uint64) bool {
	for _, file := range s.logs {
		if file.Volume == volume {
			return false
		}
	}
	return len(s.logs) > 0
}

// changedLogs is those that need their heads read, newest first.
func (s *scanner) changedLogs(logs []eventlog.Log) []*eventlog.Log {
	var changed, refused []*eventlog.Log
	var confirmed []*logFile
	now := time.Now()
	s.mu.Lock()
	for i := range logs {
		log := &logs[i]
		known := s.logs[log.Name]
		if known != nil {
			delete(s.missed, log.Name)
			// Spark never touches the marker of a running log, so a rule that goes by age removes it first.
			log.InProgress = log.InProgress || log.Unmarked && known.InProgress
		}
		switch {
		case s.refusals[log.Name].holdsOff(log, now):
		case s.hasChanged(known, log) && s.wasRefused(log):
			refused = append(refused, log)
		case s.hasChanged(known, log):
			changed = append(changed, log)
		case known.log == nil:
			// The log is copied, so that the rest of this listing can be freed.
			confirmed = append(confirmed, &logFile{known.LogFile, new(*log), s})
		}
	}
	s.mu.Unlock()
	for _, file := range confirmed {
		s.replace(file.Name, file)
	}
	newestFirst := func(a, b *eventlog.Log) int { return b.Modified().Compare(a.Modified()) }
	slices.SortFunc(changed, newestFirst)
	slices.SortFunc(refused, newestFirst)
	return append(changed, refused...)
}

func (s *scanner) hasChanged(known *logFile, log *eventlog.Log) bool {
	if known == nil {
		return true
	}
	version := log.Version()
	if version.Shape != known.Version.Shape || version.Modified != cmp.Or(known.Touched, known.Version.Modified) {
		return true
	}
	// Where sizes may be old, a log that was empty may have begun.
	return s.dir.StaleSizes() && log.InProgress && len(known.Copies) == 0 && time.Since(log.Modified()) < 24*time.Hour
}

// wasRefused reports a log that the storage would not give last time. However many there are, they must not hold up
// the rest. s.mu is held.
func (s *scanner) wasRefused(log *eventlog.Log) bool {
	known := s.logs[log.Name]
	return s.refusals[log.Name] != nil || known != nil && known.Version.Shape == 0
}

func (s *scanner) removeGone(logs []eventlog.Log) {
	var gone []*logFile
	s.mu.Lock()
	isAbsent := func(name string) bool { return !isListed(logs, name) && !s.mayStillHold(name) }
	maps.DeleteFunc(s.refusals, func(name string, _ *refusal) bool { return isAbsent(name) })
	for name, file := range s.logs {
		switch {
		case !isAbsent(name):
		case file.InProgress && file.log != nil && !s.missed[name]:
			s.missed[name] = true // a listing can miss both names of a log that is renamed meanwhile
			s.requestScan()
		default:
			gone = append(gone, file)
		}
	}
	s.mu.Unlock()
	for _, file := range gone {
		s.remove(file)
	}
}

// mayStillHold reports a log that is under something that could not be listed. s.mu is held.
func (s *scanner) mayStillHold(name string) bool {
	for folder, err := range s.blocked {
		under := strings.HasPrefix(name+"/", strings.TrimSuffix(folder, ".inprogress")+"/")
		if under && !errors.Is(err, storage.ErrBrokenLink) {
			return true
		}
	}
	return false
}
