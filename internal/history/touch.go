package history

import (
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"historyd/internal/eventlog"
	"historyd/internal/storage"
)

// A finished log whose time has changed, and whose size has not, was either touched or edited. Only its bytes can
// tell. Hashing them takes far less than a replay on a local disk, and elsewhere nothing touches a file.

// digestOf is zero if the log is not local, cannot be read, or is no longer as it was listed.
func (s *scanner) digestOf(log *eventlog.Log) uint64 {
	local, isLocal := s.dir.(*storage.Local)
	if !isLocal || log.InProgress {
		return 0
	}
	hash := xxh3.New()
	for _, part := range log.Parts {
		if !hashPart(hash, local.Path(part.Name), part) {
			return 0
		}
	}
	return hash.Sum64() | 1
}

func hashPart(hash io.Writer, path string, part eventlog.Part) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if _, err := io.Copy(hash, file); err != nil {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Size() == part.Size && info.ModTime().Equal(part.Modified)
}

// noteDigest remembers the bytes of a log that has been replayed.
func (s *scanner) noteDigest(replayed *logFile) {
	if known := s.known(replayed.Name); known == nil || known.Digest != 0 {
		return
	}
	row := *replayed.LogFile
	row.Digest = s.digestOf(replayed.log)
	s.mu.Lock()
	defer s.mu.Unlock()
	// The scheduler has no use for the digest, so it need not hear of this.
	if s.logs[row.Name] == replayed && row.Digest != 0 {
		s.logs[row.Name] = &logFile{&row, replayed.log, s}
		s.catalog.putLog(&row)
	}
}

// noteTouch reports a log that has only a new time, and keeps that from counting as a change.
func (s *scanner) noteTouch(log *eventlog.Log) bool {
	known, version := s.known(log.Name), log.Version()
	if known == nil || known.Digest == 0 || known.Version.Shape != version.Shape || s.digestOf(log) != known.Digest {
		return false
	}
	row := *known.LogFile
	row.Touched = version.Modified
	s.set(&logFile{&row, log, s})
	return true
}
