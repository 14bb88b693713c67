package ledger

import (
	"historyd/internal/status"
	"historyd/internal/usage"
)

func (r *Reader) selectSessions(tx *transaction, key *Key, text string, period status.Period) *selection {
	s := &selection{table: "sessions", ways: r.rights.waysToWork()}
	labelSets := [][]string{r.rights.labels()}
	if key != nil {
		id := tx.attemptID(*key)
		s.require("attempt = ?", id)
		labelSets = append(labelSets, []string{attemptLabel(id)})
	}
	if period.To != 0 {
		s.require("first_work <= ?", period.To)
	}
	if period.From != 0 {
		beganLater := sqlOf("first_work >= ?", period.From-status.Day)
		s.aliveSince = &aliveSince{time: period.From, endColumn: "last_work", beganLater: beganLater}
	}
	s.mentioning(tx, text, labelSets...)
	return s
}

func sessionsByID(tx *transaction, ids []int64) []*sessionRow {
	return inOrderOf(ids, tx.sessionRows(inNumbers("id", ids)), func(row *sessionRow) int64 { return row.id })
}

// Sessions are the newest whose id, name or user has a text's words: in one attempt or, if key is nil, in any.
func (r *Reader) Sessions(key *Key, text string, limit int) (sessions []usage.Session) {
	r.read(func(tx *transaction) {
		ids := r.selectSessions(tx, key, text, status.Period{}).ids(tx, ordering{descending: true}, 0, limit)
		for _, row := range sessionsByID(tx, ids) {
			sessions = append(sessions, row.Session)
		}
	})
	return sessions
}
