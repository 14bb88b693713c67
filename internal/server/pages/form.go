package pages

import (
	"maps"
	"slices"
	"time"

	"historyd/internal/format"
	ui "historyd/web/templates"
)

// complainInForm lets a field show what is wrong with its value, in place of an error page.
// A download has no form to show it in.
func (p *page) complainInForm(name string) {
	if p.Query.Get("csv") == "" {
		p.Tolerate(name)
	}
}

// formOf carries along every parameter that is not its own, except those in reset.
// The fields' parameters must have been read by now, or their complaints are missed.
func (p *page) formOf(fields []ui.Field, reset ...string) *ui.Form {
	form := &ui.Form{Action: p.self}
	anySet := false
	for _, field := range fields {
		field.Options = optionsWithValue(field)
		field.Complaint = p.complaintAbout(field)
		form.Fields = append(form.Fields, field)
		reset = append(reset, field.Name)
		anySet = anySet || field.Value != "" || field.Complaint != ""
	}
	var cleared []string
	for _, name := range slices.Sorted(maps.Keys(p.Query)) {
		if slices.Contains(reset, name) {
			cleared = append(cleared, name, "")
		} else {
			form.Hidden = append(form.Hidden, ui.Field{Name: name, Value: p.Query.Get(name)})
		}
	}
	if anySet {
		form.Clear = p.here(cleared...)
	}
	return form
}

// optionsWithValue adds to a menu a value that only the address has. The menu would otherwise read "Any".
func optionsWithValue(field ui.Field) []ui.Option {
	if len(field.Options) == 0 || hasOption(field.Options, field.Value) {
		return field.Options
	}
	return append(slices.Clip(field.Options), ui.Option{Value: field.Value, Text: format.Line(field.Value, 80)})
}

func hasOption(options []ui.Option, value string) bool {
	return slices.ContainsFunc(options, func(option ui.Option) bool { return option.Value == value })
}

func (p *page) complaintAbout(field ui.Field) string {
	expected := p.Expected(field.Name)
	switch {
	case expected == "":
		return ""
	case len(field.Options) > 0:
		return "Choose another from this menu."
	default:
		return "Enter " + expected + "."
	}
}

// periodForm picks the time range that request.Request.Period reads, for all of a page. Other fields come first.
// While the range is bad, the page shows nothing but this form.
func (p *page) periodForm(others ...ui.Field) *ui.Form {
	fields := slices.Concat(others, p.periodFields())
	for _, field := range fields {
		p.complainInForm(field.Name)
	}
	p.noteCombinedPeriod() // Reading the range is also what finds its faults.
	form := p.formOf(fields, "page")
	if form.HasComplaint() {
		p.frame.BadFilters = form
	}
	return form
}

// noteCombinedPeriod says what is left when both the menu and the dates are set.
func (p *page) noteCombinedPeriod() {
	period := p.Period()
	hasDates := p.Query.Get("from") != "" || p.Query.Get("to") != ""
	if p.Query.Get("last") == "" || !hasDates || period.To != 0 && period.To < period.From {
		return
	}
	until := words("now")
	if period.To != 0 {
		until = instant(period.To)
	}
	p.notice(words("Both the period and the dates apply, which leaves the time from"), instant(period.From),
		words("to"), until, words("."), link("Use only the dates", p.here("last", "", "page", "")))
}

func (p *page) periodFields() []ui.Field {
	last := ui.Field{Name: "last", Label: "Period", Value: p.Query.Get("last"), Options: []ui.Option{
		{Text: "All time"},
		{Value: "15m", Text: "Last 15 minutes"},
		{Value: "1h", Text: "Last hour"},
		{Value: "24h", Text: "Last 24 hours"},
		{Value: "7d", Text: "Last 7 days"},
		{Value: "30d", Text: "Last 30 days"},
	}}
	if !hasOption(last.Options, last.Value) {
		last.Options = append(last.Options, ui.Option{Value: last.Value, Text: "Last " + last.Value})
	}
	return []ui.Field{last, p.dateField("from", "From (UTC)"), p.dateField("to", "To (UTC)")}
}

// dateField is a text box if its value is no plain date, which a browser's date box would show as blank.
func (p *page) dateField(name, label string) ui.Field {
	field := ui.Field{Name: name, Label: label, Value: p.Query.Get(name)}
	_, err := time.Parse(time.DateOnly, field.Value)
	if field.Value == "" || err == nil {
		field.Type = "date"
	}
	return field
}
