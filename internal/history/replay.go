package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"historyd/internal/eventlog"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/replay"
	"historyd/internal/status"
)

// commitBytes is how much JSON is applied between commits. It bounds the rows that a replay holds.
const commitBytes = 12 << 20

// job is one replay of one attempt.
type job struct {
	*scheduler
	ctx           context.Context
	attempt       *attempt
	source        source
	log           *eventlog.Log
	isFromBacklog bool

	// These are how it went.
	err               error
	bytesWritten      int64
	recordedElsewhere *ledger.Reading // set if another replica has done it
}

func (s *scheduler) runJob(ctx context.Context, a *attempt, isFromBacklog bool) *job {
	j := &job{scheduler: s, ctx: ctx, attempt: a, isFromBacklog: isFromBacklog}
	s.mu.Lock()
	isWanted := a.state == replaying
	if isWanted {
		j.source = a.best()
	}
	s.mu.Unlock()
	if !isWanted {
		return j
	}
	if isFromBacklog && s.recorder != nil && !j.claim() {
		return j
	}
	j.err = s.crashes.run(j.source.file.LogFile, j.replay)
	if j.err == nil {
		s.crashes.clear(j.source.file.LogFile)
		j.source.file.scanner.noteDigest(j.source.file)
	} else if s.recorder != nil {
		_ = s.options.Ledger.Release(ctx, a.key) // another replica may do better
	}
	return j
}

// claim reports whether this replica is the one to replay the attempt for the ledger.
// While the ledger cannot be reached it goes ahead, and the recorder asks again.
func (j *job) claim() bool {
	stamp := j.options.stampOf(j.source.place(), j.source.file.Version)
	claim, _ := j.options.Ledger.Claim(j.ctx, j.attempt.key, claimStamp(stamp, j.source.mustBePolled()))
	// A file from another copy of the log must be replaced, whoever has recorded the attempt.
	if claim == ledger.Granted || j.files.entryOf(j.attempt.key) != nil {
		return true
	}
	if claim == ledger.HeldElsewhere {
		j.err = errHeldElsewhere
	}
	if claim == ledger.AlreadyRecorded {
		state, _ := j.options.Ledger.LogOf(j.ctx, j.attempt.key) // it is only for the Logs page
		j.recordedElsewhere = &state.Reading
	}
	return false
}

// replay brings an attempt's file up to its log: from its checkpoint if that still holds, and else from the start.
func (j *job) replay() (err error) {
	j.log, err = member(j.ctx, j.source.file.log, j.source.Member)
	if err != nil {
		return err
	}
	err = j.resume()
	if errors.Is(err, eventlog.ErrReplaced) || errors.Is(err, errNotStored) {
		return j.rebuild()
	}
	return err
}

func (j *job) resume() (err error) {
	if !j.source.made(j.files.entryOf(j.attempt.key)) {
		return errNotStored
	}
	lent, err := j.files.borrow(j.attempt.key)
	if err != nil {
		return err
	}
	defer func() { j.files.giveBack(lent, err) }()
	before := lent.Progress()
	if !j.continues(lent.entry, &before.App) {
		return eventlog.ErrReplaced
	}
	if err := j.catchUp(lent.Attempt); err != nil {
		return err
	}
	j.publish(lent, lent.Progress().Revision > before.Revision, j.files.update)
	return nil
}

// continues reports whether the log can be the one that was replayed, with more at its end.
func (j *job) continues(entry *status.Entry, replayed *status.Application) bool {
	head, file := &j.source.Head, j.source.file
	isRewritten := entry.Version.Shape == file.Version.Shape && entry.Version != file.Version && !file.InProgress
	return !isRewritten &&
		(head.Start == replayed.Start || head.Start == 0) &&
		head.User == replayed.User &&
		head.Name == replayed.Name &&
		slices.Equal(head.ACL.Users, replayed.ACL.Users) &&
		slices.Equal(head.ACL.Groups, replayed.ACL.Groups)
}

func (j *job) rebuild() error {
	lent, err := j.files.create()
	if err != nil {
		return err
	}
	defer j.files.giveBack(lent, nil)
	err = safely(func() error { return j.catchUp(lent.Attempt) })
	j.bytesWritten = lent.Size()
	if err != nil || !j.publish(lent, true, j.files.install) {
		j.files.store.RemoveAttempt(lent.entry.Number)
	}
	return err
}

// publish lets readers see what was replayed, unless the attempt has been removed meanwhile.
func (j *job) publish(lent *loan, hasNewCommits bool, store func(*loan, status.Entry)) bool {
	entry := j.entryFor(lent)
	app := &lent.Progress().App
	j.mu.Lock()
	defer j.mu.Unlock()
	a := j.attempt
	if a.state != replaying {
		return false
	}
	store(lent, entry)
	// A file that was only made again for a reader has nothing that the ledger lacks.
	isRecorded := a.recorded == j.options.stampOf(j.source.place(), entry.Version) && !j.source.mustBePolled()
	a.hasNewCommits = a.hasNewCommits || hasNewCommits && !isRecorded
	a.checked = true
	a.wasReplayed = true
	a.reading = readingOf(app)
	j.review(a)
	j.notify()
	return true
}

func (j *job) entryFor(lent *loan) status.Entry {
	file, progress := j.source.file, lent.Progress()
	modified := file.Version.Modified / int64(time.Millisecond)
	entry := status.Entry{
		Number:           lent.entry.Number,
		AppID:            j.attempt.key.ID,
		AttemptID:        j.attempt.key.AttemptID,
		Dir:              file.Dir,
		Name:             file.Name,
		Member:           j.source.Member,
		Version:          file.Version,
		LacksEarlierWork: j.log.StartIsGone() || j.log.Compacted(),
		Bytes:            lent.Size(),
		Revision:         progress.Revision,
		LastUsed:         modified,
	}
	if !progress.App.Ended() {
		entry.Grew = max(1, modified, progress.App.Now())
	}
	return entry
}

// catchUp applies what the log holds beyond the file's checkpoint.
func (j *job) catchUp(file *kvstore.Attempt) error {
	writer, err := file.NewWriter()
	if err != nil {
		return err
	}
	var at eventlog.Position
	if checkpoint := writer.Progress.Checkpoint; len(checkpoint) > 0 && json.Unmarshal(checkpoint, &at) != nil {
		return eventlog.ErrReplaced
	}
	listener, committed, pending := replay.New(writer, j.source.Head.Application(), j.options.Masker), at, 0
	commit := func() error {
		checkpoint, _ := json.Marshal(at) // plain data
		committed, pending = at, 0
		if err := listener.Commit(checkpoint); err != nil {
			return fmt.Errorf("store: %w", err)
		}
		return nil
	}
	size := max(1, j.log.Size())
	tail, err := eventlog.Read(j.ctx, j.log, at, func(batch *eventlog.Batch) error {
		for _, next := range batch.Events {
			listener.Apply(next)
		}
		for _, loss := range batch.Losses {
			listener.Lose(loss)
		}
		at = batch.After
		j.attempt.progress.Store(min(999, 1000*j.log.Progress(at)/size))
		j.replayedBytes.Add(int64(batch.Bytes))
		j.skippedLines.Add(int64(len(batch.Losses)))
		if pending += batch.Bytes; pending >= commitBytes {
			return commit()
		}
		return nil
	})
	if err != nil {
		return err
	}
	if j.log.InProgress {
		tail = nil // the rest is on its way
	}
	if j.log.Finished() {
		listener.CutShort()
	}
	app, stored := &writer.Progress.App, file.Progress()
	app.Losses.Tail, app.Compacted = tail, j.log.Compacted()
	sameState := app.CutShort == stored.App.CutShort && app.Compacted == stored.App.Compacted
	if at == committed && stored.Revision > 0 && sameState && reflect.DeepEqual(tail, stored.App.Losses.Tail) {
		return nil
	}
	return commit()
}
