package answer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"historyd/internal/cause"
	"historyd/internal/event"
	"historyd/internal/insight"
	"historyd/internal/ledger"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// MaxMatches is how many things with one id a search looks at.
const MaxMatches = 500

// SearchFilter is what somebody searches for.
type SearchFilter struct {
	Text    string
	Period  status.Period
	Outcome status.Outcome // of the records, unless it is Pending
	// AsCalls leaves out the spark.sql() commands that their fetches stand for.
	AsCalls bool
}

// Matches is what a search found.
type Matches struct {
	// Exact means that the text is the id of everything listed.
	Exact bool
	// Instead is set if nothing has all of a pasted error, and the records are those that have this part of it.
	Instead  string
	Apps     List[[]*insight.App]
	Sessions []usage.Session
	Records  List[insight.Record]
}

func noMatches() Matches {
	return Matches{Apps: rowList[[]*insight.App]{order: "started"}, Records: rowList[insight.Record]{order: "started"}}
}

// Search finds an id, or else what has a text's words: a user, tag, table, statement or error.
func (w Work) Search(filter SearchFilter) Matches {
	text := strings.TrimSpace(filter.Text)
	if text == "" {
		return noMatches()
	}
	if w.view != nil {
		ctx, cancel := w.waitForReplay()
		defer cancel()
		_ = w.history.AwaitRecorded(ctx, *w.key()) // if that takes too long, what is recorded so far is searched
	}
	bare := strings.Trim(text, "\"'`“”‘’")
	if exact := w.withID(bare); exact.Exact {
		return exact
	}
	found := noMatches()
	if w.app == nil {
		found.Apps = w.Applications(ledger.AttemptFilter{Text: text, Period: filter.Period})
	}
	records := ledger.RecordFilter{Text: text, Period: filter.Period, AsCalls: filter.AsCalls}
	found.Instead = w.partThatMatches(records)
	records.Text = cmp.Or(found.Instead, text)
	records.Outcome = filter.Outcome
	found.Records = w.Records(records)
	if printed := printedSession.FindStringSubmatch(bare); printed != nil {
		text, bare = printed[2]+" "+printed[1], printed[1]
	}
	found.Sessions = w.ledger.Sessions(w.key(), text, MaxMatches)
	// A user's name finds their operations, which is enough if there are any.
	isUsers := func(s usage.Session) bool { return !containsFold(s.ID, bare) && !containsFold(s.Name, bare) }
	if slices.ContainsFunc(found.Sessions, isUsers) && len(Newest(found.Records, 1)) > 0 {
		found.Sessions = slices.DeleteFunc(found.Sessions, isUsers)
	}
	return found
}

// printedSession is how pages name a session that has no name of its own: by the start of its id, and its user.
var printedSession = regexp.MustCompile(`^Session (\S{1,8})(?: of (.+))?$`)

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// partThatMatches is "" unless the text is an error that a client has added to, and that matches nothing as it is.
func (w Work) partThatMatches(filter ledger.RecordFilter) string {
	matches := func(text string) bool {
		filter.Text = text
		return len(Newest(w.Records(filter), 1)) > 0
	}
	parts := cause.MainParts(filter.Text)
	if len(parts) == 0 || matches(filter.Text) {
		return ""
	}
	if at := slices.IndexFunc(parts, matches); at >= 0 {
		return parts[at]
	}
	return ""
}

// withID finds the application, operations or sessions that have an id, in any case and any period.
func (w Work) withID(id string) Matches {
	found := noMatches()
	if attempts := w.applicationWithID(id); len(attempts) > 0 {
		found.Exact = true
		found.Apps = rowList[[]*insight.App]{[][]*insight.App{attempts}, "started"}
		return found
	}
	const shortestID = 32 // Connect's ids are UUIDs
	if len(id) < shortestID {
		return found
	}
	if operations := w.operationsWithID(id); len(operations) > 0 {
		found.Exact = true
		found.Records = rowList[insight.Record]{operations, "started"}
		return found
	}
	found.Sessions = slices.DeleteFunc(w.ledger.Sessions(w.key(), quoted(id), MaxMatches), func(s usage.Session) bool {
		return !strings.EqualFold(s.ID, id)
	})
	found.Exact = len(found.Sessions) > 0
	return found
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, " ") + `"` }

func (w Work) applicationWithID(id string) []*insight.App {
	if w.app != nil {
		if strings.EqualFold(w.app.ID, id) {
			return []*insight.App{w.app}
		}
		return nil
	}
	// Every cluster manager writes its ids in lower case.
	for _, spelled := range []string{id, strings.ToLower(id)} {
		if attempts := w.Attempts(spelled); len(attempts) > 0 {
			return attempts
		}
	}
	return nil
}

// operationsWithID takes an operation's id or its job tag. They come oldest first.
func (w Work) operationsWithID(id string) []insight.Record {
	// A tag's end only suggests where to look: the whole tag must match.
	isTag := strings.HasPrefix(id, event.OperationTagPrefix)
	operationID := id
	if isTag {
		operationID = id[strings.LastIndexByte(id, '_')+1:]
	}
	found := Newest(w.Records(ledger.RecordFilter{Text: quoted(operationID), OnlyOperations: true}), MaxMatches)
	slices.Reverse(found)
	return slices.DeleteFunc(found, func(record insight.Record) bool {
		return !strings.EqualFold(record.ID, operationID) || isTag && record.Tag != id
	})
}
