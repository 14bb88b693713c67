package history

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"historyd/internal/eventlog"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// state is where an attempt stands with its replays. Recording goes on beside any of the first four.
type state uint8

const (
	idle      state = iota // it needs no replay
	queued                 // it waits in the backlog
	replaying              // a goroutine is replaying it, or waits for a place in its lane
	postponed              // its replay failed, or another replica has it, and a timer will try again
	forgotten              // `historyd forget` has named it, so its log is left alone
	removed                // its last log is gone, and the scheduler no longer knows it
)

// attempt is one application attempt that has a log. scheduler.mu guards it.
type attempt struct {
	key     ledger.Key
	sources []source // the fullest first
	state   state

	cancel   context.CancelFunc // while replaying
	progress atomic.Int64       // thousandths of the running replay
	setback  *setback           // why it is postponed, or was last
	waiters  int                // readers that wait for its file
	// checked means that its file has been held against its log since the process started.
	checked bool
	// wasReplayed means that this process has replayed it.
	wasReplayed bool
	nextPoll    time.Time
	reading     *ledger.Reading // nil until it is replayed or recorded

	// These are what the ledger has, or is about to have.
	listed    listedAs
	recorded  ledger.Stamp
	recording bool // the recorder has it
	// hasNewCommits means that its file has moved on since it was last handed to the recorder.
	hasNewCommits bool
	findingsDue   time.Time // for one that is still running
}

// listedAs is the last news that the ledger was given of a log.
type listedAs struct {
	place   ledger.Place
	stamp   ledger.Stamp
	problem string
}

// best is the copy that is served.
func (a *attempt) best() source { return a.sources[0] }

// logFile is a file or folder of a directory, as one scan found it. It is shared, and never changed.
type logFile struct {
	*status.LogFile
	log     *eventlog.Log // nil while only the catalog has told of it
	scanner *scanner
}

// source is one copy of an attempt.
type source struct {
	file *logFile
	*status.Copy
	lines int64 // zero until they are counted
}

func keyOf(head *status.Head) ledger.Key { return ledger.Key{ID: head.ID, AttemptID: head.AttemptID} }

// made reports that a store file was made from this copy, at some version.
func (s source) made(entry *status.Entry) bool {
	return entry != nil && s.file.Dir == entry.Dir && s.file.Name == entry.Name && s.Member == entry.Member
}

// mustBePolled reports a running log that can grow while the listing shows no change.
func (s source) mustBePolled() bool { return s.file.InProgress && s.file.scanner.dir.StaleSizes() }

func placeOf(dir, name, member string) ledger.Place {
	return ledger.Place{Directory: xxh3.HashString(dir), Name: xxh3.HashStringSeed(member, xxh3.HashString(name))}
}

func (s source) place() ledger.Place { return placeOf(s.file.Dir, s.file.Name, s.Member) }

// stampOf changes with the log, and with anything else that could make its replay differ.
func (o *Options) stampOf(place ledger.Place, version status.Version) ledger.Stamp {
	var text []byte
	numbers := []uint64{place.Directory, place.Name, version.Shape, uint64(version.Modified), kvstore.FormatVersion}
	for _, number := range numbers {
		text = binary.LittleEndian.AppendUint64(text, number)
	}
	return ledger.Stamp(xxh3.Hash(append(text, o.Masker.Fingerprint()...)) | 1)
}

// errHeldElsewhere is no fault, but postpones an attempt like one.
var errHeldElsewhere = errors.New("another replica is recording it")

// setback is why an attempt's last replay or recording came to nothing.
type setback struct {
	err     error
	version status.Version
	count   int
	retryAt time.Time
}

const quickTries = 4

// isPassing reports a setback that the next try will most likely not have, so that readers wait for it.
func (s *setback) isPassing() bool {
	return s.count < quickTries && (errors.Is(s.err, fs.ErrNotExist) || errors.Is(s.err, kvstore.ErrDamaged))
}

// problem says why an attempt cannot be replayed, or is "".
func (a *attempt) problem() string {
	if a.setback == nil || a.setback.isPassing() || errors.Is(a.setback.err, errHeldElsewhere) {
		return ""
	}
	return a.setback.err.Error()
}

// mustWait reports a setback too recent for another try.
// A changed log earns one at once, unless it keeps growing and failing.
func (a *attempt) mustWait() bool {
	s, file := a.setback, a.best().file
	if s == nil || !time.Now().Before(s.retryAt) {
		return false
	}
	return s.version == file.Version || file.InProgress && s.count >= quickTries
}

// isUnsure reports an attempt that is not listed yet, since its end was left for its replay to find.
func (a *attempt) isUnsure() bool {
	return a.best().Unsure && a.best().file.log != nil && !a.wasReplayed && a.setback == nil && a.recorded == 0
}
