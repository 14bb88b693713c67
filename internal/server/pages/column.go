package pages

import (
	"historyd/internal/format"
	"historyd/internal/sheet"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// column is how one value of a row is shown, sorted and exported. With neither number nor text it is only shown.
type column[T any] struct {
	key, title, hint string
	class            string
	unit             format.Unit
	number           func(T) int64
	rank             func(T) int64 // sorts in place of number
	text             func(T) string
	sortText         func(T) string  // sorts in place of text
	cell             func(T) ui.Cell // replaces the plain value
	bars             func(T) []span  // for a timeline
	sparse           bool            // left out while no shown row has a value; zero shows as blank
	unshown          bool            // only in the CSV
}

// The classes of columns.
const (
	mainColumn   = "main"   // takes the most room, and wraps
	wideColumn   = "wide"   // wraps
	narrowColumn = "narrow" // wraps, and is mostly short
	periodColumn = "period" // has a time below another, so neither wraps
)

func numberColumn[T any](key, title string, unit format.Unit, value func(T) int64) column[T] {
	c := column[T]{key: key, title: title, unit: unit, number: value, class: "number"}
	if unit == format.Instant {
		c.class = ""
	}
	return c
}

// sparseColumn is a figure that is often zero.
func sparseColumn[T any](key, title string, unit format.Unit, value func(T) int64) column[T] {
	c := numberColumn(key, title, unit, value)
	c.sparse = true
	return c
}

func textColumn[T any](key, title string, value func(T) string) column[T] {
	return column[T]{key: key, title: title, text: value}
}

func cellColumn[T any](title string, cell func(T) ui.Cell) column[T] {
	return column[T]{title: title, cell: cell}
}

func outcomeColumn[T any](outcome func(T) status.Outcome) column[T] {
	return textColumn("status", "Status", func(row T) string { return outcome(row).String() }).
		shownAs(func(row T) ui.Cell { return ui.Cell{Outcome: outcome(row).String()} })
}

// attemptColumn tells the rows of one application apart in a CSV.
func attemptColumn[T any](attempt func(T) string) column[T] {
	return textColumn("attempt", "Attempt", attempt).csvOnly()
}

// timelineColumn draws each row's spans on one axis.
func timelineColumn[T any](bars func(T) []span) column[T] {
	return column[T]{title: "Timeline", class: "timeline", bars: bars}
}

func (c column[T]) shownAs(cell func(T) ui.Cell) column[T] {
	c.cell = cell
	return c
}

func (c column[T]) linked(href func(T) string) column[T] {
	plain := c
	return c.shownAs(func(row T) ui.Cell {
		cell := plain.cellOf(row)
		cell.Href = href(row)
		return cell
	})
}

func (c column[T]) styled(style ui.Style) column[T] {
	plain := c
	return c.shownAs(func(row T) ui.Cell {
		cell := plain.cellOf(row)
		cell.Style = style
		return cell
	})
}

func (c column[T]) as(class string) column[T] {
	c.class = class
	return c
}

func (c column[T]) explained(hint string) column[T] {
	c.hint = hint
	return c
}

func (c column[T]) optional() column[T] {
	c.sparse = true
	return c
}

func (c column[T]) csvOnly() column[T] {
	c.unshown = true
	return c
}

// maxCell is how much text one cell shows.
const maxCell = 600

func (c *column[T]) cellOf(row T) ui.Cell {
	switch {
	case c.sparse && c.blank(row):
		return ui.Cell{}
	case c.cell != nil:
		return c.cell(row)
	case c.text != nil:
		return words(format.Shorten(c.text(row), maxCell))
	case c.unit == format.Instant:
		return instant(c.number(row))
	default:
		return words(c.unit.Of(c.number(row)))
	}
}

func (c *column[T]) blank(row T) bool {
	switch {
	case c.number != nil:
		return c.number(row) == 0
	case c.text != nil:
		return c.text(row) == ""
	default:
		cell := c.cell(row)
		return cell.Text == "" && len(cell.Items) == 0
	}
}

// exported has raw values, with the unit in the name.
func (c *column[T]) exported() sheet.Column[T] {
	switch {
	case c.text != nil:
		return sheet.Column[T]{Name: c.key, Text: c.text}
	case c.unit == format.Instant:
		return sheet.Column[T]{Name: c.key, Text: func(row T) string {
			if c.number(row) == 0 {
				return ""
			}
			return format.ISOTime(c.number(row))
		}}
	}
	suffix := map[format.Unit]string{format.Millis: "Ms", format.Nanos: "Ns", format.Size: "Bytes"}[c.unit]
	return sheet.Column[T]{Name: c.key + suffix, Number: func(row T) (int64, bool) { return c.number(row), true }}
}
