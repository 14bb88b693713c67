package ledger

import (
	"cmp"
	"slices"

	"historyd/internal/status"
	"historyd/internal/usage"
)

// Record is an operation, an outermost query outside any operation, or a failure of other work.
type Record struct {
	*status.Operation
	Texts Texts
}

// Texts are the long texts that are kept of a record.
type Texts struct {
	Statement string   `json:",omitempty"`
	Message   string   `json:",omitempty"` // the error, without its stack trace
	Trace     []string `json:",omitempty"` // the top of that
	Code      string   `json:",omitempty"` // the line that raised it
	Chain     []string `json:",omitempty"` // what lay behind it
	Advice    string   `json:",omitempty"`
}

// recordRow is a record with its place in the ledger.
type recordRow struct {
	*status.Operation
	id, attempt, replay, audience int64
	who                           string // as a key
	body, texts                   string // JSON
}

func (t *transaction) records(condition clause) (found []*recordRow) {
	var next recordRow
	query := sqlOf("SELECT id, attempt, replay, audience, who, body, texts FROM records WHERE").thenClause(condition)
	t.each(query, func() {
		row := next
		row.Operation = fromJSON[status.Operation](t, row.body)
		found = append(found, &row)
	}, &next.id, &next.attempt, &next.replay, &next.audience, &next.who, &next.body, &next.texts)
	return found
}

// identityOf is the same for a piece of work in every replay, although its number may differ.
func identityOf(kind status.Kind, tagOrID string) int64 { return hashOf(kind.String(), tagOrID) }

func (r *recordRow) identity() int64 { return identityOf(r.Kind, cmp.Or(r.Tag, r.ID)) }

// CauseID stands for a group of failures.
func CauseID(group string) int64 { return hashOf(group) }

func (b *batch) putRecord(attempt *Attempt, record Record) {
	row := &recordRow{
		Operation: record.Operation,
		attempt:   attempt.id,
		replay:    attempt.Log.Replay,
		audience:  attempt.audience,
		who:       nameKey(record.Who(attempt.App)),
		body:      toJSON(record.Operation),
		texts:     toJSON(record.Texts),
	}
	// Most records are new, and trying that first saves looking each up.
	if b.insertRecord(attempt, row, idFor(row.Started, attempt.id+row.Number)) {
		b.keepSession(attempt, row.Operation)
		return
	}
	for _, old := range b.records(sqlOf("attempt = ? AND identity = ?", attempt.id, row.identity())) {
		// Once the log has lost work, a record that had ended knows more than any replay of what is left.
		if attempt.Log.FrozenUntil != 0 && old.replay != row.replay && old.Outcome() != status.Running {
			return
		}
		if old.body == row.body && old.texts == row.texts && old.audience == row.audience && old.who == row.who {
			b.exec(sqlOf("UPDATE records SET replay = ? WHERE id = ?", row.replay, old.id))
			b.keepSession(attempt, row.Operation)
			return
		}
		b.removeRecord(old)
	}
	b.addRecord(attempt, row)
	b.keepSession(attempt, row.Operation)
}

// withdraw removes the failure with a number, unless another record has taken its place.
func (b *batch) withdraw(attempt *Attempt, number int64) {
	condition := sqlOf("attempt = ? AND failed > 0 AND replay = ? AND number = ?",
		attempt.id, attempt.Log.Replay, number)
	for _, old := range b.records(condition) {
		b.removeRecord(old)
	}
}

func (b *batch) addRecord(attempt *Attempt, row *recordRow) {
	b.insertRecord(attempt, row, b.freeID("records", row.Started, attempt.id+row.Number))
}

// insertRecord reports false if the id is taken, or if the attempt has the record already.
func (b *batch) insertRecord(attempt *Attempt, row *recordRow, id int64) bool {
	var failed, cause, statement int64
	if row.IsFailure() {
		failed, cause = row.Failed, CauseID(row.Cause.Group)
	}
	if row.Kind == status.KindOperation && !row.InFetch() && !row.OnlyPrepared() {
		statement = int64(row.Fingerprint)
	}
	insert := insertInto("records", "",
		field{"id", id},
		field{"attempt", row.attempt},
		field{"identity", row.identity()},
		field{"replay", row.replay},
		field{"number", row.Number},
		field{"audience", row.audience},
		field{"who", row.who},
		field{"session", sessionIdentity(row.User, row.SessionID)},
		field{"kind", row.Kind.String()},
		field{"outcome", row.Outcome().String()},
		field{"in_fetch", flag(row.InFetch())},
		field{"statement", statement},
		field{"failed", failed},
		field{"cause", cause},
		field{"body", row.body},
		field{"texts", row.texts})
	if b.exec(insert.then("ON CONFLICT DO NOTHING")) == 0 {
		return false
	}
	b.addText("records", id, b.recordDocument(attempt, row))
	b.countRecord(row, 1)
	return true
}

func (b *batch) removeRecord(row *recordRow) {
	b.exec(sqlOf("DELETE FROM records WHERE id = ?", row.id))
	b.removeText("records", row.id)
	b.countRecord(row, -1)
}

// countRecord passes a record on to the sums that it is part of. A sign of -1 takes it out.
func (b *batch) countRecord(row *recordRow, sign int64) {
	if row.IsFailure() {
		minute := row.Failed - row.Failed%status.Minute
		b.failures[failureKey{row.audience, row.who, CauseID(row.Cause.Group), minute}] = true
	}
	if row.Kind != status.KindOperation {
		return
	}
	hour := row.Started - row.Started%status.Hour
	b.usageIn(hour, row.audience, usage.Owner{User: row.who}).Totals.AddOperation(row.Operation, sign)
	session := b.session(sessionKey{row.attempt, sessionIdentity(row.User, row.SessionID)})
	session.totalsIn(hour).AddOperation(row.Operation, sign)
	session.workedDuring(row.Started, row.Started)
}

func (b *batch) recordDocument(attempt *Attempt, row *recordRow) document {
	texts := fromJSON[Texts](b.transaction, row.texts)
	searched := slices.Concat([]string{row.Title, row.Who(attempt.App), row.SessionName}, row.Tags, row.Tables)
	if row.Kind == status.KindOperation || row.Kind == status.KindStream {
		searched = append(searched, row.ID)
	}
	if cause := row.Cause; cause != nil {
		searched = append(searched, cause.Class, cause.SQLState, cause.Exception, cause.Summary, row.Source())
		searched = append(searched, texts.Message, attempt.App.ID, attempt.App.Name)
		searched = append(searched, texts.Chain...)
	}
	searched = append(searched, texts.Statement)
	tokens := append(documentOf(searched...),
		audienceLabel(row.audience), attemptLabel(row.attempt), userLabel(row.who), wordLabel(row.Outcome().String()))
	if !row.InFetch() {
		tokens = append(tokens, callLabel)
	}
	if row.IsFailure() {
		tokens = append(tokens, failureLabel)
	}
	return tokens
}
