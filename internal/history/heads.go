package history

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"sync"

	"historyd/internal/status"
)

// headsName is hidden, so that it is never taken for a log.
const headsName = ".historyd-heads.json"

// savedHead is what the first part of a rolling log said of its application. Its fields are a file format.
type savedHead struct {
	ID, AttemptID string
	Name, User    string
	SparkVersion  string
	Start         int64
	Viewers       []string
	ViewerGroups  []string
}

func savedHeadOf(app *status.Head) savedHead {
	return savedHead{
		ID: app.ID, AttemptID: app.AttemptID, Name: app.Name, User: app.User, SparkVersion: app.SparkVersion,
		Start: app.Start, Viewers: app.ACL.Users, ViewerGroups: app.ACL.Groups,
	}
}

func (h savedHead) head() status.Head {
	return status.Head{
		ID: h.ID, AttemptID: h.AttemptID, Name: h.Name, User: h.User, SparkVersion: h.SparkVersion,
		Start: h.Start, ACL: status.ACL{Users: h.Viewers, Groups: h.ViewerGroups},
	}
}

// keptHeads are the heads of the rolling logs whose first part is gone. They cannot be read again, so they have
// a file of their own, which stays when a new format or masking rule discards the rest of the store.
type keptHeads struct {
	path string

	mu      sync.Mutex
	byDir   map[string]map[string]savedHead // and then by the log's name
	changed bool
}

// loadHeads returns heads that can be used even with an error.
func loadHeads(store string) (*keptHeads, error) {
	k := &keptHeads{path: filepath.Join(store, headsName), byDir: map[string]map[string]savedHead{}}
	text, err := os.ReadFile(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		return k, nil
	}
	if err != nil {
		return k, err
	}
	var loaded map[string]map[string]savedHead
	if err := json.Unmarshal(text, &loaded); err != nil {
		return k, err
	}
	maps.Copy(k.byDir, loaded)
	return k, nil
}

func (k *keptHeads) get(dir, name string) (savedHead, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	kept, ok := k.byDir[dir][name]
	return kept, ok
}

func (k *keptHeads) put(dir, name string, kept savedHead) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if reflect.DeepEqual(k.byDir[dir][name], kept) {
		return
	}
	if k.byDir[dir] == nil {
		k.byDir[dir] = map[string]savedHead{}
	}
	k.byDir[dir][name] = kept
	k.changed = true
}

// forget drops the heads of a directory's logs that are gone.
func (k *keptHeads) forget(dir string, gone func(name string) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range k.byDir[dir] {
		if gone(name) {
			delete(k.byDir[dir], name)
			k.changed = true
		}
	}
}

// save replaces the file in one step, if anything has changed.
func (k *keptHeads) save() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.changed {
		return nil
	}
	file, err := os.OpenFile(k.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(k.byDir), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), k.path); err != nil {
		return err
	}
	k.changed = false
	return nil
}
