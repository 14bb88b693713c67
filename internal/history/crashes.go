package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/metrics"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"historyd/internal/memory"
	"historyd/internal/status"
)

// A process that runs out of memory is killed without a word. So while a log is being read, a note in the store says
// so, and a start that finds the note holds that death against the log. An operator's kill -9 looks the same, so a
// death weighs more if memory was high.
const (
	pointsForDeath, pointsForDeathWithHighMemory = 1, 3
	pointsToSetAside                             = 6

	highMemory = 256 << 20
	// noteAfter spares the many small logs a note.
	noteAfter = 20 * time.Millisecond

	crashNotePrefix = ".historyd-reading-"
)

// crashNote is the file that is left if the process dies.
type crashNote struct {
	Log    string
	Points int
	// Memory is the budget that it died with. With another, the log gets a fresh start.
	Memory int64
}

// crashGuard keeps one log from killing every start.
type crashGuard struct {
	options *Options
	// points has those of the logs that were being read at a death, by the path of their notes.
	points sync.Map
	// alone is held while such a log is read, so that the next death is held against no innocent one twice.
	alone sync.Mutex
}

func newCrashGuard(options *Options) *crashGuard {
	g := &crashGuard{options: options}
	names, _ := os.ReadDir(options.Store)
	for _, name := range names {
		if !strings.HasPrefix(name.Name(), crashNotePrefix) {
			continue
		}
		notePath := filepath.Join(options.Store, name.Name())
		text, _ := os.ReadFile(notePath)
		var note crashNote
		isUnfinished := strings.HasSuffix(notePath, ".new")
		if isUnfinished || json.Unmarshal(text, &note) != nil || note.Memory != options.Memory {
			_ = os.Remove(notePath)
			continue
		}
		g.points.Store(notePath, note.Points)
		if note.Points >= pointsToSetAside {
			options.Logger.Error("a log is set aside, because historyd died more than once while reading it",
				"log", note.Log, "note", notePath)
		}
	}
	return g
}

// errSetAside is why a log is not read.
var errSetAside = errors.New("it is set aside, because historyd died more than once while reading it")

func (g *crashGuard) notePath(log *status.LogFile) string {
	name := fmt.Sprintf("%s%016x", crashNotePrefix, xxh3.HashString(log.Dir+"/"+log.Name))
	return filepath.Join(g.options.Store, name)
}

// run does work that reads a log, unless that log is set aside. A panic becomes an error.
func (g *crashGuard) run(log *status.LogFile, work func() error) error {
	notePath := g.notePath(log)
	note := crashNote{Log: log.Dir + "/" + log.Name, Memory: g.options.Memory}
	note.Points = g.pointsAt(notePath)
	if note.Points >= pointsToSetAside {
		return fmt.Errorf("%w, most likely for lack of memory; to try again, give it more or remove %s",
			errSetAside, notePath)
	}
	if note.Points > 0 {
		g.alone.Lock()
		defer g.alone.Unlock()
	}
	done, wroteNote := make(chan struct{}), make(chan bool)
	go func() { wroteNote <- keepNote(notePath, note, done) }()
	err := safely(work)
	close(done)
	// The points that a death would have added are taken back.
	switch {
	case !<-wroteNote:
	case note.Points == 0:
		_ = os.Remove(notePath)
	default:
		writeNote(notePath, note)
	}
	return err
}

// pointsAt is what earlier deaths hold against a log. Removing its note forgives them all.
func (g *crashGuard) pointsAt(notePath string) int {
	points, isSuspect := g.points.Load(notePath)
	if !isSuspect {
		return 0
	}
	if _, err := os.Stat(notePath); err != nil {
		g.points.Delete(notePath) // or the note of the next read would bring them back
		return 0
	}
	return points.(int)
}

// clear forgives a log that has been replayed to its end. Reading its head proves nothing.
func (g *crashGuard) clear(log *status.LogFile) {
	if _, wasSuspect := g.points.LoadAndDelete(g.notePath(log)); wasSuspect {
		_ = os.Remove(g.notePath(log))
	}
}

// keepNote has the note say what a death would mean, until done is closed. It reports whether it wrote one.
func keepNote(notePath string, note crashNote, done chan struct{}) bool {
	select {
	case <-done:
		return false
	case <-time.After(noteAfter):
	}
	earlier, added := note.Points, 0
	for {
		points := pointsForDeath
		if memoryInUse() > highMemory {
			points = pointsForDeathWithHighMemory
		}
		if points != added {
			added, note.Points = points, earlier+points
			writeNote(notePath, note)
		}
		// The heap cannot grow far without a collection. A ticker here would stall the replay's goroutines.
		select {
		case <-done:
			return true
		case <-memory.NextCollection():
		}
	}
}

// writeNote replaces the file in one step. A note that cannot be written costs only this protection.
func writeNote(notePath string, note crashNote) {
	text, _ := json.Marshal(note) // plain data
	if os.WriteFile(notePath+".new", text, 0o600) == nil {
		_ = os.Rename(notePath+".new", notePath)
	}
}

func memoryInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
