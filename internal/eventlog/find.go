// Package eventlog finds Spark event logs in a directory, undoes their codecs and yields their events.
package eventlog

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"historyd/internal/status"
	"historyd/internal/storage"
)

const (
	inProgress    = ".inprogress"
	rollingPrefix = "eventlog_v2_"
)

// Log is the files of what may be one application attempt. Names alone group them; Identify looks inside.
type Log struct {
	Dir storage.Dir
	// Name is the file or folder in Dir. It stays the same when Spark renames a finished log.
	Name       string
	Parts      []Part
	InProgress bool
	// Unmarked is set for a rolling log without Spark's marker, which alone tells whether it is in progress.
	Unmarked bool
}

// Part is one file of a log.
type Part struct {
	storage.File
	// Number is the N of Spark's events_N, and zero for any other file.
	Number int64
	// Missing counts the rolled parts that should come just before this one.
	Missing int64
}

// StartIsGone reports a rolling log whose first part has been removed or archived, as a rule that goes by age does.
func (l *Log) StartIsGone() bool {
	first := l.Parts[0]
	return first.Missing > 0 || first.Number > 0 && first.Archive != ""
}

// Archive names the storage class of a part that cannot be read until it is restored, if there is one.
func (l *Log) Archive() string {
	for _, part := range l.Parts {
		if part.Archive != "" {
			return part.Archive
		}
	}
	return ""
}

// Size is the bytes of all parts.
func (l *Log) Size() (size int64) {
	for _, part := range l.Parts {
		size += part.Size
	}
	return size
}

// Modified is when the log last changed.
func (l *Log) Modified() (latest time.Time) {
	for _, part := range l.Parts {
		if part.Modified.After(latest) {
			latest = part.Modified
		}
	}
	return latest
}

// Version is the log's version as listed.
func (l *Log) Version() status.Version {
	shape := strconv.AppendBool(nil, l.InProgress)
	for _, part := range l.Parts {
		shape = strconv.AppendInt(append(shape, part.Name...), part.Size, 10)
	}
	return status.Version{Shape: xxh3.Hash(shape), Modified: l.Modified().UnixNano()}
}

// Hidden reports whether a file or folder has a hidden name, or is in a folder that has.
func Hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }

// isTemporary recognises the files that are about to become a log, or a piece of one, under another name:
// those of Spark's compactor, of `hadoop fs -put`, and of each flush by Google's connector for Cloud Storage.
func isTemporary(name string) bool {
	return strings.HasSuffix(name, ".compact"+inProgress) ||
		strings.HasSuffix(name, "._COPYING_") ||
		strings.HasPrefix(path.Base(name), "_GHFS_SYNC_TMP_FILE_")
}

// Find groups the files of a directory into logs. Hidden and temporary files are left out.
func Find(dir storage.Dir, files []storage.File) []Log {
	var logs []Log
	groups := map[string]*group{}
	for _, file := range files {
		if Hidden(file.Name) || isTemporary(file.Name) {
			continue
		}
		name, member, ok := memberOf(file)
		if !ok {
			name, running := strings.CutSuffix(file.Name, inProgress)
			logs = append(logs, Log{Dir: dir, Name: name, Parts: []Part{{File: file}}, InProgress: running})
			continue
		}
		if groups[name] == nil {
			groups[name] = new(group)
		}
		*groups[name] = append(*groups[name], member)
	}
	for name, members := range groups {
		if log := members.log(dir, name); len(log.Parts) > 0 {
			logs = append(logs, log)
		}
	}
	// While an object store renames by copying, both names exist. The larger file is the log; at equal size, the finished one.
	slices.SortFunc(logs, func(a, b Log) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Size(), a.Size()), cmp.Compare(a.Parts[0].Name, b.Parts[0].Name))
	})
	return slices.CompactFunc(logs, func(a, b Log) bool { return a.Name == b.Name })
}

// LogNameOf is the name of the log that a file or folder would be, or be part of.
// It is "" for a hidden or temporary file, which is part of none.
func LogNameOf(name string) string {
	if Hidden(name) || isTemporary(name) {
		return ""
	}
	if logName, _, isMember := memberOf(storage.File{Name: name}); isMember {
		return logName
	}
	return strings.TrimSuffix(name, inProgress)
}

// ScopesOf is the files and folders that must be listed to find all of the log with a name.
func ScopesOf(logName string) []string {
	folder, base := path.Split(logName)
	if base == "eventlog" || strings.HasPrefix(base, "events_*_") {
		return []string{strings.TrimSuffix(folder, "/")}
	}
	return []string{logName, logName + inProgress}
}

// EmptyFolders names the rolling folders of a listing that hold no part. logs is what Find made of that listing.
func EmptyFolders(listing storage.Listing, logs []Log) []string {
	empty := map[string]bool{}
	for _, folder := range listing.Folders {
		empty[folder] = true
	}
	// An object store may show a folder only by the marker in it.
	for _, file := range listing.Files {
		empty[path.Dir(file.Name)] = true
	}
	for _, log := range logs {
		delete(empty, path.Dir(log.Parts[0].Name))
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(empty)), func(folder string) bool {
		rolling := strings.HasPrefix(path.Base(folder), rollingPrefix)
		return !rolling || Hidden(folder) || listing.Unreadable[folder] != nil
	})
}

// member is a file of a log that has several.
type member struct {
	storage.File
	index   int64  // of a rolled part of Spark's, from 1
	stamp   string // orders Databricks' parts
	marker  bool
	compact bool
}

type group []member

// memberOf recognises Spark's events_N_BASE and appstatus_BASE, and Databricks' eventlog and eventlog-DATE.
func memberOf(file storage.File) (logName string, m member, ok bool) {
	folder, base := path.Split(file.Name)
	m.File = file
	rolling := func(id string) string {
		id, _, _ = strings.Cut(id, ".")
		if path.Base(folder) == rollingPrefix+id {
			return path.Clean(folder)
		}
		return fmt.Sprintf("%sevents_*_%s", folder, id)
	}
	if id, ok := strings.CutPrefix(base, "appstatus_"); ok {
		m.marker = true
		return rolling(id), m, true
	}
	if rest, ok := strings.CutPrefix(base, "events_"); ok {
		number, id, _ := strings.Cut(rest, "_")
		index, err := strconv.ParseInt(number, 10, 64)
		m.index, m.compact = index, strings.HasSuffix(base, ".compact")
		return rolling(id), m, err == nil && index > 0 && id != ""
	}
	if stem := strings.TrimSuffix(base, ".gz"); strings.HasPrefix(stem, "eventlog") {
		if stem == "eventlog" {
			m.stamp = "current" // after every date
		} else if _, err := time.Parse("eventlog-2006-01-02--15-04", stem); err == nil {
			m.stamp = strings.TrimPrefix(stem, "eventlog-")
		}
	}
	return folder + "eventlog", m, m.stamp != ""
}

func (g group) log(dir storage.Dir, name string) Log {
	log := Log{Dir: dir, Name: name}
	slices.SortFunc(g, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.stamp, b.stamp), cmp.Compare(a.Name, b.Name))
	})
	var last member
	marked := false
	for _, m := range g {
		part := Part{File: m.File, Number: m.index}
		switch {
		case m.marker:
			marked = true
			log.InProgress = strings.HasSuffix(m.Name, inProgress)
		case m.compact: // it stands for every part up to its index
			log.Parts, last = []Part{part}, m
		case m.index != last.index || m.stamp != last.stamp: // else it is another copy of the last part
			part.Missing = max(0, m.index-last.index-1)
			log.Parts, last = append(log.Parts, part), m
		}
	}
	log.Unmarked = !marked && last.index > 0
	return log
}

// fallbackID names a log that has lost its ApplicationStart.
func (l *Log) fallbackID() string {
	name := path.Base(l.Name)
	if folder := path.Dir(l.Name); name == "eventlog" && folder != "." {
		return path.Base(folder)
	}
	name, _, _ = strings.Cut(name, ".")
	return strings.TrimPrefix(strings.TrimPrefix(name, rollingPrefix), "events_*_")
}
