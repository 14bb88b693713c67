package ledger

import (
	"cmp"

	"historyd/internal/status"
	"historyd/internal/usage"
)

// sessionKey names a session in the ledger.
type sessionKey struct{ attempt, identity int64 }

func sessionIdentity(user, id string) int64 { return hashOf(user, id) }

func (k sessionKey) matches() clause {
	return sqlOf("attempt = ? AND identity = ?", k.attempt, k.identity)
}

// sessionRow is a session with what it has used in all.
type sessionRow struct {
	usage.Session
	key                  sessionKey
	id, replay, audience int64 // id is zero until it is saved
	firstWork, lastWork  int64
	totals               usage.Totals
}

func (t *transaction) sessionRows(condition clause) (found []*sessionRow) {
	var next sessionRow
	var body string
	var totals []byte
	const columns = "id, attempt, identity, replay, audience, first_work, last_work, body, totals"
	t.each(sqlOf("SELECT "+columns+" FROM sessions WHERE").thenClause(condition), func() {
		row := next
		row.Session = *fromJSON[usage.Session](t, body)
		t.unpack(totals, &row.totals)
		found = append(found, &row)
	}, &next.id, &next.key.attempt, &next.key.identity, &next.replay, &next.audience, &next.firstWork, &next.lastWork,
		&body, &totals)
	return found
}

// sessionChange is a session that a batch has touched.
type sessionChange struct {
	sessionRow
	stored  sessionRow
	gains   map[int64]*usage.Totals // by hour; they may be losses
	removed bool
}

func (b *batch) session(key sessionKey) *sessionChange {
	change := b.sessions[key]
	if change == nil {
		change = &sessionChange{sessionRow: sessionRow{key: key}, gains: map[int64]*usage.Totals{}}
		for _, row := range b.sessionRows(key.matches()) {
			change.sessionRow, change.stored = *row, *row
		}
		b.sessions[key] = change
	}
	return change
}

// sessionOf is a session that the attempt's present replay has.
func (b *batch) sessionOf(attempt *Attempt, user, id string) *sessionChange {
	change := b.session(sessionKey{attempt.id, sessionIdentity(user, id)})
	change.Session = usage.Session{
		AppID:     attempt.App.ID,
		AttemptID: attempt.App.AttemptID,
		User:      user,
		ID:        id,
		Name:      change.Name,
	}
	change.replay = attempt.Log.Replay
	change.audience = attempt.audience
	change.removed = false
	return change
}

func (b *batch) putSession(attempt *Attempt, session *status.Session) {
	change := b.sessionOf(attempt, session.User, session.ID)
	change.Name = session.Name
	change.workedDuring(session.Start, session.Start)
}

// keepSession gives an operation's session a row, even if the log has no word of the session itself.
func (b *batch) keepSession(attempt *Attempt, operation *status.Operation) {
	if operation.Kind == status.KindOperation {
		b.sessionOf(attempt, operation.User, operation.SessionID)
	}
}

func (c *sessionChange) totalsIn(hour int64) *usage.Totals {
	if c.gains[hour] == nil {
		c.gains[hour] = new(usage.Totals)
	}
	return c.gains[hour]
}

// workedDuring widens the session's span, which may then be longer than its work but never shorter.
func (c *sessionChange) workedDuring(start, end int64) {
	c.firstWork = min(cmp.Or(c.firstWork, start), start)
	c.lastWork = max(c.lastWork, end)
}

func (b *batch) flushSessions() {
	for key, change := range b.sessions {
		if change.removed {
			b.exec(sqlOf("DELETE FROM session_hours WHERE attempt = ? AND session = ?", key.attempt, key.identity))
			b.exec(sqlOf("DELETE FROM sessions WHERE").thenClause(key.matches()))
			b.removeText("sessions", change.id)
			continue
		}
		for hour, gain := range change.gains {
			b.addToSessionHour(key, hour, gain)
			change.totals.Add(gain)
		}
		change.totals.Compact()
		b.saveSession(change)
	}
	clear(b.sessions)
}

func (b *batch) addToSessionHour(key sessionKey, hour int64, gain *usage.Totals) {
	place := sqlOf("attempt = ? AND session = ? AND start = ?", key.attempt, key.identity, hour)
	var totals usage.Totals
	var packed []byte
	if b.one(sqlOf("SELECT totals FROM session_hours WHERE").thenClause(place), &packed) {
		b.unpack(packed, &totals)
	}
	totals.Add(gain)
	totals.Compact()
	if totals.Empty() {
		b.exec(sqlOf("DELETE FROM session_hours WHERE").thenClause(place))
		return
	}
	b.exec(insertInto("session_hours", "attempt, session, start",
		field{"attempt", key.attempt},
		field{"session", key.identity},
		field{"start", hour},
		field{"totals", pack(&totals)}))
}

func (b *batch) saveSession(change *sessionChange) {
	row, isNew := &change.sessionRow, change.id == 0
	if isNew {
		row.id = b.freeID("sessions", row.firstWork, row.key.attempt+row.key.identity)
	}
	b.exec(insertInto("sessions", "id",
		field{"id", row.id},
		field{"attempt", row.key.attempt},
		field{"identity", row.key.identity},
		field{"replay", row.replay},
		field{"audience", row.audience},
		field{"who", nameKey(row.User)},
		field{"first_work", row.firstWork},
		field{"last_work", row.lastWork},
		field{"lasting", flag(isLasting(row.firstWork, row.lastWork))},
		field{"core_time", row.totals.CoreTime},
		field{"body", toJSON(row.Session)},
		field{"totals", pack(&row.totals)}))
	if !isNew && row.Session == change.stored.Session && row.audience == change.stored.audience {
		return
	}
	if !isNew {
		b.removeText("sessions", row.id)
	}
	b.addText("sessions", row.id, append(documentOf(row.ID, row.Name, row.User),
		audienceLabel(row.audience), attemptLabel(row.key.attempt), userLabel(nameKey(row.User))))
}
