package ledger

import (
	"context"
	"slices"

	"historyd/internal/status"
)

// Update is one step of a pass, which brings the ledger up to an attempt's store file.
// A pass has as many steps as it needs to keep each short. Stopping after any of them leaves work that is repeated.
type Update struct {
	App    *status.Application
	Replay int64 // the number of the store file
	// Since is the revision of that file which the ledger has. Zero makes this a first pass, which has every row.
	Since int64
	// Begins marks the first step of a pass.
	Begins bool
	// LacksEarlierWork marks a log that was compacted, or whose first parts are gone.
	LacksEarlierWork bool

	Sessions  []*status.Session
	Records   []Record
	Withdrawn []int64 // the numbers of failures that proved to be none
	Hours     []Hour
	LostHours []Hour // of tasks whose ends were lost
	// HoursEndedAfter stands in for the Hours that begin by a time up to which the ledger has the work already.
	HoursEndedAfter func(time int64) []Hour

	End *PassEnd // set on the last step

	// Superseded is set by Apply if another pass has begun meanwhile, so that this one must stop.
	Superseded bool
}

// PassEnd is what the last step of a pass adds.
type PassEnd struct {
	Revision  int64
	Stamp     Stamp
	Modified  int64
	Reading   Reading
	OpenHours []Hour
	Findings  []Finding // nil leaves the earlier ones
}

// Rows is about how much work the step is.
func (u *Update) Rows() int {
	return 4 + len(u.Sessions) + len(u.Records) + len(u.Hours) + len(u.LostHours)
}

// Apply writes some steps, all or nothing. Their attempts must have been listed.
func (l *Ledger) Apply(ctx context.Context, updates []*Update) error {
	return l.write(ctx, func(b *batch) {
		for _, update := range updates {
			update.Superseded = !b.apply(update)
		}
	})
}

func (b *batch) apply(update *Update) (accepted bool) {
	attempt := b.attempt(KeyOf(update.App))
	switch {
	case attempt == nil || attempt.Gone:
		return false
	case update.Since == 0 && wouldLoseHistory(update, attempt):
		b.skipPass(attempt, update)
		return true
	case update.Since == 0 && update.Begins:
		attempt = b.beginFirstPass(attempt, update)
	}
	if attempt.Log.Replay != update.Replay || attempt.Log.Revision != update.Since {
		return false
	}
	for _, session := range update.Sessions {
		b.putSession(attempt, session)
	}
	for _, number := range update.Withdrawn {
		b.withdraw(attempt, number)
	}
	for _, record := range update.Records {
		b.putRecord(attempt, record)
	}
	b.putEndedHours(attempt, update)
	for _, hour := range update.LostHours {
		b.putHour(attempt, hour, lostTasks)
	}
	if update.End != nil {
		b.endPass(attempt, update)
	}
	if update.Begins || update.End != nil {
		b.saveAttempt(attempt)
	}
	return true
}

// isSameRun reports that a log is of the run that the ledger has recorded, with the same viewers.
func isSameRun(app *status.Application, attempt *Attempt) bool {
	return attempt.Log.Replay != 0 && app.Start == attempt.App.Start &&
		slices.Equal(membersOf(app), membersOf(attempt.App))
}

// wouldLoseHistory reports a first pass that must not take the place of what the ledger has.
func wouldLoseHistory(update *Update, attempt *Attempt) bool {
	app := update.App
	if update.LacksEarlierWork {
		// Without its head it has no owner and another start, and would be taken for another run.
		return attempt.Log.Counted && app.User == "" && attempt.App.User != ""
	}
	// It stops before what the ledger has, as a log does that is being copied back.
	return isSameRun(app, attempt) && app.Now() < attempt.App.Now()
}

// skipPass keeps what the ledger has, and only notes that the log has been seen.
func (b *batch) skipPass(attempt *Attempt, update *Update) {
	if update.End != nil {
		attempt.Log.Recorded = update.End.Stamp
		b.saveAttempt(attempt)
	}
}

// beginFirstPass makes a store file the one that the attempt's rows come from.
func (b *batch) beginFirstPass(attempt *Attempt, update *Update) *Attempt {
	log := attempt.Log
	switch {
	case attempt.App.Start != update.App.Start:
		// It is another run under the same id, or the head did not tell the start. Either way the id must change.
		b.remove(attempt)
		attempt = b.newAttempt(update.App)
		log = LogState{Place: log.Place, Modified: log.Modified, Listed: log.Listed}
	case !update.LacksEarlierWork || !isSameRun(update.App, attempt):
		log.FrozenUntil = 0
	case log.Replay != update.Replay && log.Counted:
		log.FrozenUntil = attempt.App.Now()
		b.exec(sqlOf("UPDATE hours SET part = replay WHERE attempt = ? AND part = ?", attempt.id, endedTasks))
		b.exec(sqlOf("UPDATE hours SET part = -replay WHERE attempt = ? AND part = ?", attempt.id, lostTasks))
	}
	log.Replay = update.Replay
	log.Revision = 0
	log.Recorded = 0
	log.Replayed = true
	attempt.Log = log
	if log.FrozenUntil == 0 {
		attempt.App = update.App
	}
	attempt.audience = b.audienceOf(attempt.App)
	return attempt
}

func (b *batch) endPass(attempt *Attempt, update *Update) {
	b.replaceOpenHours(attempt, update.End.OpenHours)
	if update.Since == 0 && attempt.Log.FrozenUntil == 0 {
		b.removeRows(sqlOf("attempt = ? AND replay <> ?", attempt.id, update.Replay))
	}
	// A log that has lost work, and has nothing new, has a poorer summary than the one that is kept.
	hasNothingNew := update.App.Now() <= attempt.Log.FrozenUntil && attempt.App.Completed()
	if !hasNothingNew {
		attempt.App = update.App
		if update.End.Findings != nil {
			attempt.findings = toJSON(update.End.Findings)
		}
	}
	attempt.Log.Counted = true
	attempt.Log.Modified = update.End.Modified
	attempt.Log.Reading = update.End.Reading
	attempt.Log.Problem = ""
	attempt.Log.Revision = update.End.Revision
	attempt.Log.Recorded = update.End.Stamp
}
