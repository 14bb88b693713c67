package ledger

import (
	"slices"

	"historyd/internal/status"
)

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
	// isAllLabels means that the text and its labels say all that the conditions do, so a count needs no row.
	isAllLabels bool
	// aliveSince, unless it is nil, keeps the rows that had not ended by some time.
	aliveSince *aliveSince
}

// aliveSince finds the rows that end after a time. Those that are not lasting began at most a day before it,
// and the others are few.
type aliveSince struct {
	time       int64
	endColumn  string
	beganLater clause // than a day before the time
	// firstID says the same of ids, if they follow the rows' starts. Otherwise it is zero.
	firstID int64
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
		matches := sqlOf("SELECT 1 FROM " + textIndexOf(s.table) + " w WHERE").thenClause(whole)
		last.isPrefix = tx.countUpTo(matches) <= ManyRows
	}
	query.labelSets = slices.DeleteFunc(slices.Clone(labelSets), func(labels []string) bool { return len(labels) == 0 })
	s.text = &query
}

// idColumn is what the leading table knows a row's id as.
func (s *selection) idColumn() string {
	if s.text != nil {
		return "w.rowid"
	}
	return "t.id"
}

// conditions are those that every source has.
func (s *selection) conditions() []clause {
	where := slices.Concat(s.where, s.idRange())
	if alive := s.aliveSince; alive != nil {
		where = append(where, sqlOf(alive.endColumn+" + 0 >= ?", alive.time))
	}
	return where
}

func (s *selection) idRange() (where []clause) {
	if s.firstID != 0 {
		where = append(where, sqlOf(s.idColumn()+" >= ?", s.firstID))
	}
	if s.endID != 0 {
		where = append(where, sqlOf(s.idColumn()+" < ?", s.endID))
	}
	return where
}

// sources are each a FROM with its WHERE. Together they have all the rows, and they may have some in common.
// With an index there is one, which walks that.
func (s *selection) sources(tx *transaction, index string) (all []clause) {
	if s.text != nil {
		return s.textSources(tx)
	}
	source := func(index string, conditions ...clause) clause {
		from := "FROM " + s.table + " t"
		if index != "" {
			from += tx.engine.using(index)
		}
		return sqlOf(from + " WHERE").thenClause(allOf(slices.Concat(s.conditions(), conditions)...))
	}
	if index != "" {
		return []clause{source(index, onlyChecked(anyOf(s.ways...)))}
	}
	alive := s.aliveSince
	for _, way := range s.ways {
		if alive != nil {
			way = allOf(way, alive.beganLater)
		}
		all = append(all, source("", way))
	}
	if alive != nil {
		beganLater := onlyChecked(alive.beganLater)
		lasting := sqlOf("lasting = 1 AND "+alive.endColumn+" >= ? AND NOT", alive.time).thenClause(beganLater)
		all = append(all, source(s.table+"_lasting", lasting, onlyChecked(anyOf(s.ways...))))
	}
	return all
}

func (s *selection) textSources(tx *transaction) []clause {
	source := func(text textQuery, conditions ...clause) clause {
		from := sqlOf("FROM " + textIndexOf(s.table) + " w CROSS JOIN " + s.table + " t WHERE t.id = w.rowid AND")
		conditions = append(conditions, tx.engine.matchText(text), onlyChecked(anyOf(s.ways...)))
		return from.thenClause(allOf(slices.Concat(conditions, s.conditions())...))
	}
	alive := s.aliveSince
	if alive == nil || alive.firstID == 0 {
		return []clause{source(*s.text)}
	}
	lasting := *s.text
	lasting.labelSets = append(slices.Clip(lasting.labelSets), []string{lastingLabel})
	return []clause{
		source(*s.text, sqlOf("w.rowid >= ?", alive.firstID)),
		source(lasting, sqlOf("w.rowid < ?", alive.firstID)),
	}
}

// count is exact up to ManyRows, and one more beyond that.
func (s *selection) count(tx *transaction) int {
	if s.text != nil && s.isAllLabels {
		conditions := append(s.idRange(), tx.engine.matchText(*s.text))
		matches := sqlOf("SELECT 1 FROM " + textIndexOf(s.table) + " w WHERE")
		return tx.countUpTo(matches.thenClause(allOf(conditions...)))
	}
	var queries []clause
	for _, source := range s.sources(tx, "") {
		queries = append(queries, sqlOf("SELECT t.id").thenClause(source))
	}
	return tx.countUpTo(queries...)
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
	onePage := ") page ORDER BY sort_key" + direction + ", id" + direction + " LIMIT ? OFFSET ?"
	return tx.numbers(query.then(onePage, limit, offset))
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
