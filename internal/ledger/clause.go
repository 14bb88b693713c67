package ledger

import (
	"slices"
	"strconv"
	"strings"
)

// clause is a piece of SQL with its arguments.
type clause struct {
	text string
	args []any
}

func sqlOf(text string, args ...any) clause { return clause{text, args} }

// then appends more SQL.
func (c clause) then(text string, args ...any) clause {
	return clause{c.text + " " + text, slices.Concat(c.args, args)}
}

func (c clause) thenClause(next clause) clause { return c.then(next.text, next.args...) }

func joined(separator string, clauses []clause) (all clause) {
	for i, next := range clauses {
		if i > 0 {
			all = all.then(separator)
		}
		all = all.thenClause(next)
	}
	return all
}

// allOf holds if every condition does.
func allOf(conditions ...clause) clause {
	if len(conditions) == 0 {
		return sqlOf("1 = 1")
	}
	return joined("AND", conditions)
}

// anyOf holds if some condition does.
func anyOf(conditions ...clause) clause {
	if len(conditions) == 0 {
		return sqlOf("1 = 0")
	}
	return sqlOf("(").thenClause(joined("OR", conditions)).then(")")
}

// onlyChecked is a condition in a form that no index serves, for when another is the better way in.
func onlyChecked(condition clause) clause {
	return sqlOf("CASE WHEN").thenClause(condition).then("THEN 1 ELSE 0 END = 1")
}

// inNumbers writes the numbers out, since there may be more than a statement can have arguments.
func inNumbers(column string, numbers []int64) clause {
	if len(numbers) == 0 {
		return anyOf()
	}
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.FormatInt(number, 10)
	}
	return sqlOf(column + " IN (" + strings.Join(texts, ",") + ")")
}

func inTexts(column string, texts []string) clause {
	if len(texts) == 0 {
		return anyOf()
	}
	condition := sqlOf(column + " IN (?" + strings.Repeat(",?", len(texts)-1) + ")")
	for _, text := range texts {
		condition.args = append(condition.args, text)
	}
	return condition
}

// field is one column of a row that is being written.
type field struct {
	column string
	value  any
}

// insertInto writes a row. If conflict names the columns of a unique index, it replaces the row that has their values.
func insertInto(table, conflict string, fields ...field) clause {
	var columns, updates []string
	var values []any
	for _, f := range fields {
		columns = append(columns, f.column)
		updates = append(updates, f.column+" = excluded."+f.column)
		values = append(values, f.value)
	}
	marks := "?" + strings.Repeat(", ?", len(fields)-1)
	query := sqlOf("INSERT INTO "+table+" ("+strings.Join(columns, ", ")+") VALUES ("+marks+")", values...)
	if conflict == "" {
		return query
	}
	return query.then("ON CONFLICT (" + conflict + ") DO UPDATE SET " + strings.Join(updates, ", "))
}
