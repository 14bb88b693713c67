package ledger

import "historyd/internal/status"

// Coverage is what an answer across applications rests on.
type Coverage struct {
	Pending int // attempts that wait for their first replay
	// SeesAny and SeesOnlyOwnWork tell a restricted viewer why an answer may be short.
	SeesAny, SeesOnlyOwnWork bool
}

// Coverage reads it.
func (r *Reader) Coverage() (coverage Coverage) {
	r.read(func(tx *transaction) {
		ways := r.rights.waysToAttempts()
		exists := func(condition clause) bool {
			return tx.number(sqlOf("SELECT 1 FROM attempts WHERE").thenClause(condition).then("LIMIT 1")) == 1
		}
		index := tx.engine.using("attempts_pending")
		pending := sqlOf("SELECT count(*) FROM attempts" + index + " WHERE pending = 1 AND")
		coverage.Pending = int(tx.number(pending.thenClause(ways[0])))
		if !r.rights.all {
			coverage.SeesOnlyOwnWork = exists(ways[1].then("AND NOT").thenClause(onlyChecked(ways[0])))
		}
		coverage.SeesAny = coverage.SeesOnlyOwnWork || exists(ways[0])
	})
	return coverage
}

// extent is the part of a period from the first start to the last event of what the viewer sees.
func (r *Reader) extent(tx *transaction, period status.Period) status.Period {
	all := r.selectAttempts(status.Period{})
	all.firstID = firstID(1)
	first := all.ids(tx, ordering{}, 0, 1)
	newest := all.ids(tx, ordering{descending: true}, 0, 1)
	if len(first) == 0 {
		return status.Period{}.Within(period)
	}
	// Whatever ended last was still alive when the newest began.
	life := status.Period{From: first[0] >> idNumberBits}
	for _, source := range r.selectAttempts(status.Period{From: newest[0] >> idNumberBits}).sources(tx, "") {
		life.To = max(life.To, tx.number(sqlOf("SELECT coalesce(max(last_event + 0), 0)").thenClause(source)))
	}
	return life.Within(period)
}

// Incomplete are the newest attempts of a period whose logs lack some of their work.
func (r *Reader) Incomplete(period status.Period, limit int) (attempts []*Attempt) {
	r.read(func(tx *transaction) {
		query := sqlOf("SELECT id FROM attempts"+tx.engine.using("attempts_incomplete")).
			then("WHERE incomplete = 1 AND last_event >= ? AND id < ? AND", period.From, firstID(period.End())).
			thenClause(anyOf(r.rights.waysToAttempts()...))
		attempts = attemptsByID(tx, tx.numbers(query.then("ORDER BY id DESC LIMIT ?", limit)))
	})
	return attempts
}

// extentOf is that of one attempt or, if key is nil, of all.
func (r *Reader) extentOf(tx *transaction, key *Key, period status.Period) status.Period {
	if key == nil {
		return r.extent(tx, period)
	}
	var life status.Period
	for _, attempt := range tx.attempts(key.matches()) {
		life = status.Period{From: attempt.App.Start, To: attempt.App.Now()}
	}
	return life.Within(period)
}

// OperationsWithLogs counts the operations of the servers that have logs.
func (r *Reader) OperationsWithLogs() (outcomes status.Tally) {
	r.read(func(tx *transaction) {
		servers := allOf(inTexts("kind", []string{Connect, Thrift}), onlyChecked(sqlOf("gone = 0")))
		for _, server := range tx.attempts(allOf(servers, onlyChecked(r.rights.waysToAttempts()[0]))) {
			outcomes.Add(&new(server.App.Connect.Total()).Outcomes)
		}
	})
	return outcomes
}
