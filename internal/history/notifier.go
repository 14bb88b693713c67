package history

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"historyd/internal/eventlog"
	"historyd/internal/storage"
)

// maxWatches covers the folders written last. The periodic scan covers all.
const maxWatches = 1024

// notifier is fsnotify for one directory. Where there can be none, its channels stay silent.
type notifier struct {
	scanner *scanner
	local   *storage.Local
	watcher *fsnotify.Watcher
	events  <-chan fsnotify.Event
	errors  <-chan error
}

func newNotifier(s *scanner) *notifier {
	n := &notifier{scanner: s}
	local, isLocal := s.dir.(*storage.Local)
	if !isLocal {
		return n
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		s.options.Logger.Warn("changes will show only at each periodic scan", "dir", s.name, "why", err)
		return n
	}
	n.local, n.watcher, n.events, n.errors = local, watcher, watcher.Events, watcher.Errors
	// Watching before the first scan spares a second one. Elsewhere, follow first sees how many files there are.
	if runtime.GOOS == "linux" {
		_ = watcher.Add(local.Path("")) // follow tries again
	}
	return n
}

func (n *notifier) close() {
	if n.watcher != nil {
		n.watcher.Close()
	}
}

// logNameOf is the log, or the new folder of logs, that an event is about, or "".
// If only a whole scan can tell what the event means, it asks for one.
func (n *notifier) logNameOf(event fsnotify.Event) string {
	name, err := filepath.Rel(n.local.Path(""), event.Name)
	if err != nil || name == "." {
		n.scanner.noteUnseenChange()
		return ""
	}
	logName := eventlog.LogNameOf(filepath.ToSlash(name))
	if logName == "" || n.scanner.options.isOwnFile(name) {
		return ""
	}
	if event.Has(fsnotify.Create) {
		n.watchNewFolders(event.Name)
	}
	// What went may have been a folder with logs in it.
	if event.Has(fsnotify.Remove|fsnotify.Rename) && n.scanner.known(logName) == nil {
		n.scanner.noteUnseenChange()
	}
	return logName
}

// watchNewFolders watches a folder whose files are about to come, and any that were made in it meanwhile.
func (n *notifier) watchNewFolders(root string) {
	budget := maxWatches
	_ = filepath.WalkDir(root, func(folder string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = n.watcher.Add(folder) // out of watches, the periodic scan remains
			budget--
		}
		if budget == 0 {
			return fs.SkipAll
		}
		return nil
	})
}

// follow watches the folders that hold the newest logs, and reports whether any watch is new.
func (n *notifier) follow() bool {
	if n.watcher == nil {
		return false
	}
	written := map[string]int64{".": time.Now().UnixNano()}
	n.scanner.mu.Lock()
	// Outside Linux a watch holds a descriptor for every file in its folder.
	affordable := runtime.GOOS == "linux" || len(n.scanner.logs) < maxWatches/4
	for _, file := range n.scanner.logs {
		if file.log != nil {
			for folder := path.Dir(file.log.Parts[0].Name); folder != "."; folder = path.Dir(folder) {
				written[folder] = max(written[folder], file.Version.Modified)
			}
		}
	}
	n.scanner.mu.Unlock()
	folders := slices.SortedFunc(maps.Keys(written), func(a, b string) int {
		return cmp.Or(cmp.Compare(written[b], written[a]), cmp.Compare(a, b))
	})
	wanted := map[string]bool{}
	for _, folder := range folders[:min(len(folders), maxWatches)] {
		wanted[n.local.Path(folder)] = affordable
	}
	watched := n.watcher.WatchList()
	for _, folder := range watched {
		if !wanted[folder] && (!affordable || len(watched) > maxWatches+maxWatches/4) {
			_ = n.watcher.Remove(folder)
		}
		delete(wanted, folder)
	}
	for folder, want := range wanted {
		if want {
			_ = n.watcher.Add(folder) // out of watches, the periodic scan remains
		}
	}
	// Two paths to one folder make one watch, so only the count tells.
	return len(n.watcher.WatchList()) > len(watched)
}
