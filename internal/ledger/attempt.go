package ledger

import (
	"slices"
	"strings"

	"historyd/internal/status"
)

// Key names an attempt.
type Key struct{ ID, AttemptID string }

// KeyOf is the key of an application's attempt.
func KeyOf(app *status.Application) Key { return Key{app.ID, app.AttemptID} }

func (k Key) matches() clause {
	return sqlOf("app_id = ? AND attempt_id = ?", nameKey(k.ID), nameKey(k.AttemptID))
}

// Stamp stands for one state of one log, as one version of historyd reads it. Zero stands for none.
type Stamp uint64

// Place is where a log is, as hashes of its directory and of its name.
type Place struct{ Directory, Name uint64 }

// Reading is what a replay found of the log itself.
type Reading struct {
	Damage       []string `json:",omitempty"` // what could not be read, and where
	UnusedEvents int64    `json:",omitempty"`
}

// LogState is which log an attempt comes from, and how much of it the ledger has.
type LogState struct {
	Place    Place
	Modified int64
	Problem  string `json:",omitempty"` // why it cannot be replayed
	Reading

	Listed   Stamp // what the row was last listed from
	Recorded Stamp // what it has all the records of
	// Replayed means that the summary is a replay's, and not only what the log's head and tail say.
	Replayed bool
	// Counted means that a pass has run to its end.
	Counted bool

	// Replay names the store file that the records come from, and Revision the commit of it that they reach to.
	// Revision is zero while a first pass is under way.
	Replay, Revision int64
	// FrozenUntil is set once the log has lost earlier work. What happened up to then is kept as it was recorded.
	FrozenUntil int64 `json:",omitempty"`
}

// Finding is one reason for slowness, as it is kept.
type Finding struct {
	Rule, Title, Evidence, Advice string
	Fix, Source                   string `json:",omitempty"`
	AtStake                       int64
	IsCost                        bool `json:",omitempty"`
	// Operation is the number of the one that it is about, or zero. About names its stage or query, or is empty.
	Operation int64
	About     string
}

// Attempt is one attempt of an application, in brief.
type Attempt struct {
	App  *status.Application
	Log  LogState
	Gone bool // its log is

	id       int64 // zero until it is saved
	audience int64
	retried  bool
	findings string // JSON
	// indexed is what its text index has, once it has been read for a change.
	indexed document
}

// attemptColumns are in the order in which attempts scans them.
const attemptColumns = "id, audience, retried, gone, log, summary, findings"

// attempts are those that meet a condition, which may end with an order and a limit.
func (t *transaction) attempts(condition clause) (found []*Attempt) {
	var next Attempt
	var log, summary string
	t.each(sqlOf("SELECT "+attemptColumns+" FROM attempts t WHERE").thenClause(condition), func() {
		attempt := next
		attempt.Log = *fromJSON[LogState](t, log)
		attempt.App = fromJSON[status.Application](t, summary)
		found = append(found, &attempt)
	}, &next.id, &next.audience, &next.retried, &next.Gone, &log, &summary, &next.findings)
	return found
}

// attemptsToChange are like attempts, but can be saved again.
func (b *batch) attemptsToChange(condition clause) []*Attempt {
	found := b.attempts(condition)
	for _, attempt := range found {
		attempt.indexed = attempt.document()
	}
	return found
}

// attempt is nil if the ledger does not have it.
func (b *batch) attempt(key Key) *Attempt {
	for _, found := range b.attemptsToChange(key.matches()) {
		return found
	}
	return nil
}

// document is what the attempt is found by.
func (a *Attempt) document() document {
	app := a.App
	tokens := documentOf(append([]string{app.ID, app.Name, app.User}, app.Tables...)...)
	tokens = append(tokens, audienceLabel(a.audience), ownerLabel(nameKey(app.User)))
	tokens = append(tokens, wordLabel(app.Outcome().String()), wordLabel(kindOf(app)))
	if isLasting(app.Start, app.Now()) {
		tokens = append(tokens, lastingLabel)
	}
	for _, user := range usersOf(app) {
		tokens = append(tokens, userLabel(user))
	}
	return tokens
}

// usersOf are those of a server, as keys.
func usersOf(app *status.Application) (users []string) {
	if app.Connect != nil {
		for _, counts := range app.Connect.Users {
			users = append(users, nameKey(counts.User))
		}
	}
	return users
}

// The kinds of application.
const (
	Classic = "classic"
	Connect = "connect"
	Thrift  = "thrift"
)

func kindOf(app *status.Application) string {
	switch {
	case app.Connect == nil:
		return Classic
	case app.Connect.OnlyThrift():
		return Thrift
	default:
		return Connect
	}
}

// isLasting reports work so long that a period cannot be narrowed by its start. Such work is rare.
func isLasting(start, end int64) bool { return end-start > status.Day }

func (b *batch) newAttempt(app *status.Application) *Attempt {
	others := b.exec(sqlOf("UPDATE attempts SET retried = 1 WHERE app_id = ?", nameKey(app.ID)))
	return &Attempt{
		App:      app,
		id:       b.freeID("attempts", app.Start, hashOf(app.ID, app.AttemptID)),
		retried:  others > 0,
		findings: "[]",
	}
}

func (b *batch) saveAttempt(a *Attempt) {
	app := a.App
	var users status.UserCounts
	if app.Connect != nil {
		users = app.Connect.Total()
	}
	a.audience = b.audienceOf(app)
	b.exec(insertInto("attempts", "id",
		field{"id", a.id},
		field{"app_id", nameKey(app.ID)},
		field{"attempt_id", nameKey(app.AttemptID)},
		field{"retried", flag(a.retried)},
		field{"audience", a.audience},
		field{"gone", flag(a.Gone)},
		field{"pending", flag(!a.Log.Counted && !a.Gone && a.Log.Problem == "")},
		field{"incomplete", flag(app.Compacted || app.CutShort || app.Losses.Any())},
		field{"owner", nameKey(app.User)},
		field{"name", nameKey(strings.ToLower(app.Name))},
		field{"kind", kindOf(app)},
		field{"outcome", app.Outcome().String()},
		field{"ended", app.End},
		field{"last_event", app.Now()},
		field{"lasting", flag(isLasting(app.Start, app.Now()))},
		field{"duration", app.Duration()},
		field{"jobs", app.Counts.Jobs},
		field{"failures", app.Failures()},
		field{"operations", users.Calls.Total()},
		field{"log", toJSON(a.Log)},
		field{"summary", toJSON(app)},
		field{"findings", a.findings}))
	if text := a.document(); !slices.Equal(text, a.indexed) {
		b.unindexAttempt(a)
		b.addText("attempts", a.id, text)
		for _, user := range usersOf(app) {
			b.exec(insertInto("attempt_users", "", field{"attempt", a.id}, field{"who", user}))
		}
		a.indexed = text
	}
}

func (b *batch) unindexAttempt(a *Attempt) {
	if a.indexed != nil {
		b.removeText("attempts", a.id)
		b.exec(sqlOf("DELETE FROM attempt_users WHERE attempt = ?", a.id))
	}
}
