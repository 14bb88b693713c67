package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/logtest"
)

// endlessLog is small on disk, but takes far longer to read than a test waits before its kill.
func endlessLog(id string) []byte {
	head := bytes.Join(logtest.Lines(logtest.Clean(id))[:8], nil)
	filler := bytes.Repeat([]byte(`{"Event":"Filler"}`+"\n"), 50_000)
	frame := logtest.Pack("zstd", filler, len(filler))
	return slices.Concat(logtest.Pack("zstd", head, len(head)), bytes.Repeat(frame, 50_000))
}

func notesIn(store string) []string {
	return datatest.Must(filepath.Glob(filepath.Join(store, ".historyd-reading-*[0-9a-f]")))
}

// noteOn finds the note that a death leaves of a log. It has no points if there is none.
func noteOn(store, name string) (path string, points int) {
	for _, path := range notesIn(store) {
		var note struct {
			Log    string
			Points int
		}
		text, _ := os.ReadFile(path) // the server may just have removed it
		if json.Unmarshal(text, &note) == nil && filepath.Base(note.Log) == name {
			return path, note.Points
		}
	}
	return "", 0
}

// forgiveLogs is for a test that kills a server so often that, on a slow machine, a sound log would be set aside.
func forgiveLogs(t *testing.T, store string) {
	for _, path := range notesIn(store) {
		must(t, os.Remove(path))
	}
}

func TestLogThatKillsItIsSetAside(t *testing.T) {
	const name = "deadly.zstd"
	const pointsToSetAside = 6
	logs := logtest.Dir(t, map[string][]byte{name: endlessLog("deadly"), "sound": logtest.Clean("sound")})
	store := t.TempDir()
	args := []string{logs, "--store", store, "--scan-interval", "100ms"}
	var note string
	for points := 0; points < pointsToSetAside; note, points = noteOn(store, name) {
		p := start(t, args...)
		eventually(t, func() string {
			_, now := noteOn(store, name)
			if now <= points {
				return "no note says that the log is being read"
			}
			return ""
		})
		p.stop(os.Kill)
	}

	p := start(t, args...)
	awaitKept(t, p, "sound")
	await(t, p.url+"/logs", "it is set aside")
	await(t, p.url+"/logs", filepath.Base(note))
	p.stop(syscall.SIGTERM)
	if len(p.errors) == 0 || !strings.Contains(p.errors[0], "set aside") || !strings.Contains(p.errors[0], name) {
		t.Errorf("it logged %q", p.errors)
	}

	// It is the name that is set aside, so the log can be swapped for one that ends.
	logtest.Write(filepath.Join(logs, name), logtest.Pack("zstd", logtest.Clean("deadly"), 32<<10))
	p = start(t, args...)
	await(t, p.url+"/logs", "it is set aside")
	awaitKept(t, p, "sound")
	must(t, os.Remove(note))
	awaitKept(t, p, "deadly", "sound")
}
