package ledger

import (
	"slices"

	"historyd/internal/status"
)

// ManyRows is where counting stops. A longer list is said to have more than this.
const ManyRows = 10_000

// selection picks rows of a table, in a way that lets the database walk an index however many rows there are.
type selection struct {
	table string
	// where are conditions that all must hold. Columns may be qualified with t.
	where []clause
	// ways are conditions of which one must hold. Each is asked apart, so that it can use an index of its own.
	ways []clause
	// text, unless it is nil, is looked up in the table's text index, which then leads the query.
	text *textQuery
	// The ids lie from firstID up to endID, unless that is zero.
	firstID, endID int64
}

func (s *selection) require(condition string, args ...any) {
	s.where = append(s.where, sqlOf(condition, args...))
}

// startedIn keeps the rows that started in a period.
func (s *selection) startedIn(period status.Period) {
	s.firstID = firstID(period.From)
	if period.To != 0 {
		s.endID = firstID(period.End())
	}
}

// continueAfter keeps the rows that follow an id in the order of starts. Zero keeps all.
func (s *selection) continueAfter(id int64, descending bool) {
	switch {
	case id == 0:
	case descending:
		s.endID = id
	default:
		s.firstID = id + 1
	}
}

// aliveIn keeps the rows that began before a period's end, and ended after its start.
// startedSince is the condition for a row that began at a time or later, and last is the column of its end.
func (s *selection) aliveIn(period status.Period, last string, startedSince func(int64) clause) {
	if period.From == 0 {
		return
	}
	s.require(last+" + 0 >= ?", period.From)
	// A row that is not lasting began at most a day earlier, and the others are few.
	lasting := allOf(sqlOf("lasting = 1 AND "+last+" >= ?", period.From), anyOf(s.ways...))
	for i, way := range s.ways {
		s.ways[i] = allOf(way, startedSince(period.From-status.Day))
	}
	s.ways = append(s.ways, lasting)
}

// mentioning keeps the rows that have a text's words. An empty text keeps all, and one without words keeps none.
func (s *selection) mentioning(tx *transaction, text string, labelSets ...[]string) {
	if text == "" {
		return
	}
	query := parseText(text)
	if len(query.phrases) == 0 {
		s.where = append(s.where, anyOf())
		return
	}
	// Finding every word with some start reads all that has one, so a word that is common by itself is taken as whole.
	last := &query.phrases[len(query.phrases)-1]
	word := last.tokens[len(last.tokens)-1:]
	if last.isPrefix {
		whole := tx.engine.matchText(textQuery{phrases: []phrase{{tokens: word}}})
		last.isPrefix = tx.countUpTo(sqlOf("SELECT 1 FROM "+textIndexOf(s.table)+" w WHERE").thenClause(whole)) <= ManyRows
	}
	query.labelSets = slices.DeleteFunc(labelSets, func(labels []string) bool { return len(labels) == 0 })
	s.text = &query
}

// countUpTo counts a query's rows, up to one more than ManyRows.
func (t *transaction) countUpTo(query clause) int {
	return int(t.number(sqlOf("SELECT count(*) FROM (").thenClause(query).then("LIMIT ?) counted", ManyRows+1)))
}

// idColumn is what the leading table knows a row's id as.
func (s *selection) idColumn() string {
	if s.text != nil {
		return "w.rowid"
	}
	return "t.id"
}

// sources are a FROM and WHERE for each way. With an index there is one, which walks that.
func (s *selection) sources(tx *transaction, index string) (all []clause) {
	from, where, ways := "FROM "+s.table+" t", slices.Clone(s.where), s.ways
	if s.firstID != 0 {
		where = append(where, sqlOf(s.idColumn()+" >= ?", s.firstID))
	}
	if s.endID != 0 {
		where = append(where, sqlOf(s.idColumn()+" < ?", s.endID))
	}
	switch {
	case s.text != nil:
		from = "FROM " + textIndexOf(s.table) + " w CROSS JOIN " + s.table + " t"
		where = append(where, sqlOf("t.id = w.rowid"), tx.engine.matchText(*s.text))
		ways = []clause{anyOf(ways...)}
	case index != "":
		from += tx.engine.using(index)
		ways = []clause{anyOf(ways...)}
	}
	for _, way := range ways {
		all = append(all, sqlOf(from+" WHERE").thenClause(allOf(allOf(where...), way)))
	}
	return all
}

// count is exact up to ManyRows, and one more beyond that.
func (s *selection) count(tx *transaction) int {
	sources := s.sources(tx, "")
	if len(sources) == 1 {
		return tx.countUpTo(sqlOf("SELECT 1").thenClause(sources[0]))
	}
	var ids []int64
	for _, source := range sources {
		ids = append(ids, tx.numbers(sqlOf("SELECT t.id").thenClause(source).then("LIMIT ?", ManyRows+1))...)
		slices.Sort(ids)
		ids = slices.Compact(ids)
		if len(ids) > ManyRows {
			return ManyRows + 1
		}
	}
	return len(ids)
}

// ordering sorts a selection by a column, and then by id.
type ordering struct {
	column     string // empty for the id alone, which is the order of starts
	descending bool
	// index has the column first. It is walked if the selection has many rows, and else those are sorted.
	index string
}

// ids are those of one page of the rows.
func (s *selection) ids(tx *transaction, order ordering, offset, limit int) []int64 {
	direction := " ASC"
	if order.descending {
		direction = " DESC"
	}
	id := s.idColumn()
	key, index := order.column, order.index
	if index != "" && s.count(tx) <= ManyRows {
		// No index serves an expression, so the conditions choose theirs.
		key, index = "coalesce("+key+", "+key+")", ""
	}
	sorted := " ORDER BY " + key + direction + ", " + id + direction
	if key == "" {
		key, sorted = id, " ORDER BY "+id+direction
	}
	var parts []clause
	for _, source := range s.sources(tx, index) {
		part := sqlOf("SELECT * FROM (SELECT " + id + " AS id, " + key + " AS sort_key").thenClause(source)
		parts = append(parts, part.then(sorted+" LIMIT ?) part", offset+limit))
	}
	query := sqlOf("SELECT id FROM (").thenClause(joined("UNION", parts))
	return tx.numbers(query.then(") page ORDER BY sort_key"+direction+", id"+direction+" LIMIT ? OFFSET ?", limit, offset))
}

// inOrderOf puts rows in the order of their ids in a list.
func inOrderOf[T any](ids []int64, rows []T, idOf func(T) int64) []T {
	places := make(map[int64]int, len(ids))
	for place, id := range ids {
		places[id] = place
	}
	slices.SortFunc(rows, func(a, b T) int { return places[idOf(a)] - places[idOf(b)] })
	return rows
}
