package pages

import (
	"strings"
	"unicode/utf8"

	"historyd/internal/status"
	ui "historyd/web/templates"
)

// fewRows is how many rows can be read at a glance, without filters.
const fewRows = 8

// field adds a filter's input to the table, and returns its value.
func (t *table[T]) field(field ui.Field) string {
	field.Name = t.prefix + field.Name
	field.Value = t.Query.Get(field.Name)
	t.fields = append(t.fields, field)
	t.complainInForm(field.Name)
	return strings.TrimSpace(field.Value)
}

// matcher reports whether a text has what the reader typed.
type matcher func(text string) bool

func (t *table[T]) filterText(name, label string, mentions func(row T, has matcher) bool) *table[T] {
	if wanted := t.field(ui.Field{Name: name, Label: label}); wanted != "" {
		has := containing(wanted)
		t.filters = append(t.filters, func(row T) bool { return mentions(row, has) })
	}
	return t
}

// filterExact is for a value that links name, such as a tag: part of one matches nothing.
func (t *table[T]) filterExact(name, label string, has func(row T, wanted string) bool) *table[T] {
	trimmed := t.field(ui.Field{Name: name, Label: label, Placeholder: "exact match"})
	if trimmed == "" {
		return t
	}
	// Spaces at the ends may be pasted by accident, or be part of the value.
	whole := t.Query.Get(t.prefix + name)
	t.filters = append(t.filters, func(row T) bool { return has(row, whole) || has(row, trimmed) })
	return t
}

func (t *table[T]) search(mentions func(row T, has matcher) bool) *table[T] {
	return t.filterText("q", "Text", mentions)
}

// containing ignores case, without copying the texts that it looks through.
func containing(wanted string) matcher {
	wanted = strings.ToLower(wanted)
	if strings.ContainsFunc(wanted, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return func(text string) bool { return strings.Contains(strings.ToLower(text), wanted) }
	}
	const caseBit = 'a' - 'A'
	return func(text string) bool {
		for i := 0; i+len(wanted) <= len(text); i++ {
			if text[i]|caseBit == wanted[0]|caseBit && strings.EqualFold(text[i:i+len(wanted)], wanted) {
				return true
			}
		}
		return false
	}
}

// choice adds a menu of fixed words, and returns the one chosen, as it is spelled in words, or "".
func (t *table[T]) choice(name, label string, words ...string) string {
	options := []ui.Option{{Text: "Any"}}
	for _, word := range words {
		options = append(options, ui.Option{Value: strings.ToLower(word), Text: capitalized(word)})
	}
	t.field(ui.Field{Name: name, Label: label, Options: options})
	field := &t.fields[len(t.fields)-1]
	field.Value = strings.ToLower(field.Value)
	if chosen := t.Choices(field.Name, words...); len(chosen) > 0 {
		return chosen[0]
	}
	return ""
}

func (t *table[T]) filterChoice(name, label string, of func(T) string, words ...string) *table[T] {
	if chosen := t.choice(name, label, words...); chosen != "" {
		t.filters = append(t.filters, func(row T) bool { return of(row) == chosen })
	}
	return t
}

func (t *table[T]) filterOutcome(of func(T) status.Outcome, outcomes ...status.Outcome) *table[T] {
	nameOf := func(row T) string { return of(row).String() }
	return t.filterChoice("status", "Status", nameOf, status.OutcomeNames(outcomes)...)
}

// filterUser is for Connect servers. With more users than fit in a menu, the name is typed.
func (t *table[T]) filterUser(of func(T) string) *table[T] {
	if t.App.Connect == nil {
		return t
	}
	const menuLength = 200
	field := ui.Field{Name: "user", Label: "User"}
	if users := t.App.Connect.Users; len(users) <= menuLength {
		field.Options = []ui.Option{{Text: "Any"}}
		for _, counts := range users {
			if counts.User != "" {
				field.Options = append(field.Options, ui.Option{Value: counts.User, Text: counts.User})
			}
		}
	}
	if t.field(field) != "" {
		user := t.Query.Get(t.prefix + "user")
		t.filters = append(t.filters, func(row T) bool { return of(row) == user })
	}
	return t
}

// leastDuration adds its field, and returns its value.
func (t *table[T]) leastDuration() int64 {
	t.field(ui.Field{Name: "longer", Label: "Took at least", Placeholder: "5 s, 2 min"})
	return t.Duration(t.prefix + "longer")
}

func (t *table[T]) filterDuration(of func(T) int64) *table[T] {
	if least := t.leastDuration(); least > 0 {
		t.filters = append(t.filters, func(row T) bool { return of(row) >= least })
	}
	return t
}

// form is nil where filters would be no help.
func (t *table[T]) form(total int) *ui.Form {
	form := t.formOf(t.fields, t.prefix+"page")
	if len(t.fields) == 0 || form.Clear == "" && total <= fewRows {
		return nil
	}
	form.Action += t.fragment()
	if form.Clear != "" {
		var cleared []string
		for _, field := range t.fields {
			cleared = append(cleared, field.Name, "")
		}
		form.Clear = t.firstPage(cleared...)
	}
	return form
}

// period adds the fields of a page's main table for its period, and returns that.
// It shows dates only once they are set.
func (t *table[T]) period() status.Period {
	for _, field := range t.periodFields() {
		if field.Options != nil || field.Value != "" {
			t.field(field)
		}
	}
	t.noteCombinedPeriod()
	return t.Period()
}

// filterPeriod keeps the rows that were alive in the period.
func (t *table[T]) filterPeriod(life func(T) (start, end int64)) *table[T] {
	if period := t.period(); period != (status.Period{}) {
		t.filters = append(t.filters, func(row T) bool { return period.Overlaps(life(row)) })
	}
	return t
}

// outcomeChoice adds a menu of outcomes, and returns the one chosen, or Pending.
func (t *table[T]) outcomeChoice(name, label string, outcomes ...status.Outcome) status.Outcome {
	t.choice(name, label, status.OutcomeNames(outcomes)...)
	return t.Outcome(t.prefix+name, outcomes...)
}

// inPeriod is an address with this page's time range, and more parameters as pairs.
func (p *page) inPeriod(address string, pairs ...string) string {
	for _, name := range []string{"last", "from", "to"} {
		if value := p.Query.Get(name); value != "" {
			pairs = append(pairs, name, value)
		}
	}
	return with(address, pairs...)
}
