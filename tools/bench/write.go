package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const partBytes = 128 << 20

// logWriter lays a log out as Spark 4 does: rolled parts of zstd, with a frame ended at each event that Spark flushes.
type logWriter struct {
	folder, id, oldID string
	file              *os.File
	buffer            *bufio.Writer
	packer            *zstd.Encoder
	part, inPart      int
	bytes             int64
	line              []byte
	err               error
}

func newLogWriter(dir, id string, from *recording, packer *zstd.Encoder) *logWriter {
	w := &logWriter{folder: filepath.Join(dir, "eventlog_v2_"+id), id: id, oldID: from.id, packer: packer}
	w.err = errors.Join(os.MkdirAll(w.folder, 0o755), os.WriteFile(filepath.Join(w.folder, "appstatus_"+id), nil, 0o644))
	return w
}

func newPacker() *zstd.Encoder {
	packer, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(512<<10), zstd.WithEncoderCRC(false))
	return packer
}

func (w *logWriter) write(l *line, change func(hole) int64) {
	if w.line = l.rewrite(w.line[:0], change); l.kind == "SparkListenerApplicationStart" {
		w.line = bytes.ReplaceAll(w.line, []byte(w.oldID), []byte(w.id))
	}
	if w.file == nil || w.inPart+len(w.line) > partBytes {
		w.roll()
	}
	if w.err != nil {
		return
	}
	_, w.err = w.packer.Write(w.line)
	w.inPart, w.bytes = w.inPart+len(w.line), w.bytes+int64(len(w.line))
	if !strings.HasPrefix(l.kind, "SparkListenerTask") && l.kind != "SparkListenerStageSubmitted" && l.kind != "SparkListenerEnvironmentUpdate" {
		w.err = errors.Join(w.err, w.packer.Close())
		w.packer.Reset(w.buffer)
	}
}

func (w *logWriter) roll() {
	if w.close() == nil {
		w.part, w.inPart = w.part+1, 0
		w.file, w.err = os.Create(w.lastPart())
		w.buffer = bufio.NewWriter(w.file)
		w.packer.Reset(w.buffer)
	}
}

func (w *logWriter) lastPart() string {
	return filepath.Join(w.folder, fmt.Sprintf("events_%d_%s.zstd", w.part, w.id))
}

func (w *logWriter) close() error {
	if w.file != nil {
		w.err = errors.Join(w.err, w.packer.Close(), w.buffer.Flush(), w.file.Close())
	}
	w.file = nil
	return w.err
}

// workload is a directory of logs, with its size in bytes of JSON.
type workload struct {
	dir       string
	apps      int
	bytes     int64
	lastParts []string // One for each application.
}

func appID(dir string, app int) string { return fmt.Sprintf("%s-%05d", filepath.Base(dir), app) }

// makeLogs writes a directory of applications.
func makeLogs(dir string, apps int, from *recording, fill func(w *logWriter, app int64)) (workload, error) {
	made, packer := workload{dir: dir, apps: apps}, newPacker()
	for app := range apps {
		w := newLogWriter(dir, appID(dir, app), from, packer)
		if fill(w, int64(app)); w.close() != nil {
			return made, w.err
		}
		made.bytes += w.bytes
		made.lastParts = append(made.lastParts, w.lastPart())
	}
	return made, nil
}

const operationStarted = "SparkListenerConnectOperationStarted"

func times(wanted, each int64) int64 { return max(1, (wanted+each/2)/each) }

func wideLog(dir string, from *recording, tasks int64) (workload, error) {
	return makeLogs(dir, 1, from, func(w *logWriter, _ int64) { from.widen(w, times(tasks, from.count("SparkListenerTaskEnd"))) })
}

func busyLog(dir string, from *recording, operations int64) (workload, error) {
	return makeLogs(dir, 1, from, func(w *logWriter, _ int64) {
		from.repeat(w, 0, times(operations, from.count(operationStarted)), everyLine)
	})
}

func manyLogs(dir string, from *recording, apps int) (workload, error) {
	return makeLogs(dir, apps, from, func(w *logWriter, app int64) { from.repeat(w, app, app+1, everyLine) })
}

// fleetLogs are servers with only their Connect events, which is most of what the ledger holds.
func fleetLogs(dir string, from *recording, operations int64) (workload, error) {
	const servers = 20
	cycles := times(operations/servers, from.count(operationStarted))
	return makeLogs(dir, servers, from, func(w *logWriter, app int64) {
		from.repeat(w, app*cycles, (app+1)*cycles, func(l *line) bool { return strings.HasPrefix(l.kind, "SparkListenerConnect") })
	})
}
