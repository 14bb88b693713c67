package statement

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxTitle = 200
	arrow    = " → "
)

// title puts the steps on one line. To fit, it shortens the details in the middle first, and then drops steps there.
func title(steps []Step, limit int) string {
	ends := limit / 3
	labels := make([]string, len(steps))
	for _, middle := range [...]int{limit, 48, 24, 0} {
		length := 0
		for i, step := range steps {
			width := middle
			if i == 0 || i == len(steps)-1 {
				width = max(middle, ends)
			}
			labels[i] = label(step, width)
			length += utf8.RuneCountInString(labels[i]) + len(" > ")
			if length > limit+len(" > ") && middle > 0 {
				break
			}
		}
		if length <= limit+len(" > ") {
			return strings.Join(labels, arrow)
		}
	}
	tail, room := len(labels)-1, limit-2*ends-len(" > . > ")
	for tail > 1 {
		room -= utf8.RuneCountInString(labels[tail-1]) + len(" > ")
		if room < 0 {
			break
		}
		tail--
	}
	if labels[0] == ellipsis {
		return ellipsis + arrow + strings.Join(labels[tail:], arrow)
	}
	return labels[0] + arrow + ellipsis + arrow + strings.Join(labels[tail:], arrow)
}

// label describes a step in at most width runes. With no width, it is the verb alone.
func label(step Step, width int) string {
	if width == 0 {
		return oneLine(step.Verb, 24)
	}
	text := step.Verb
	for _, side := range step.Inputs {
		if len(side) > 0 && len(text) < width {
			source := side[0]
			source.Inputs = nil
			if name := label(source, width); !isLostSource(name) {
				text += " (" + name + when(len(side) > 1, arrow+ellipsis) + ")"
			}
		}
	}
	if step.arguments != nil {
		return withArguments(text+" "+step.bareDetail, step.arguments, width)
	}
	if step.Detail != "" && (!isOnlyMarks(step.Detail) || text == "read") {
		text += " " + step.Detail
	}
	return oneLine(text, width)
}

// isOnlyMarks reports a detail of which Spark has left no word, such as "(… = …)".
func isOnlyMarks(detail string) bool {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return strings.Contains(detail, ellipsis) && !strings.ContainsFunc(detail, isWord)
}

func isLostSource(label string) bool { return label == ellipsis || label == "read "+ellipsis }

// WithSource names a table in a title whose start Spark has cut. It leaves any other title as it is.
func WithSource(title, table string) string {
	first, rest, _ := strings.Cut(title, arrow)
	if !isLostSource(first) || rest == "" {
		return title
	}
	// Steps that went with the source are still marked.
	source := oneLine("read "+table, maxTitle/3) + when(first == ellipsis, arrow+ellipsis)
	return oneLine(source+arrow+rest, maxTitle)
}

// oneLine collapses white space and control characters, and keeps at most limit runes.
func oneLine(s string, limit int) string {
	if len(s) <= limit && isOneLine(s) {
		return s
	}
	out := make([]byte, 0, min(len(s), limit+len(ellipsis)))
	count, lastStart, gap := 0, 0, false
	for _, r := range s {
		if r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.IsControl(r)) {
			gap = count > 0
			continue
		}
		if gap && count < limit {
			lastStart, out, count = len(out), append(out, ' '), count+1
		}
		if count == limit {
			return strings.TrimRight(string(out[:lastStart]), " "+ellipsis) + ellipsis
		}
		lastStart, out, count, gap = len(out), utf8.AppendRune(out, r), count+1, false
	}
	return string(out)
}

// isOneLine recognises printable ASCII with single spaces between its words, which most text is. It needs no copy.
func isOneLine(s string) bool {
	previous := byte(' ')
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' || s[i] == ' ' && previous == ' ' {
			return false
		}
		previous = s[i]
	}
	return previous != ' '
}
