package eventlog

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"unicode/utf8"
)

// Decoding, masking and storing a text each make a copy of it. For a line near MaxLine that is more memory than
// a server has, so such a line keeps only the start of its longest texts and lists. The download has all.
const (
	// hugeLine is the length from which a line is shortened.
	hugeLine        = 32 << 20
	keptOfText      = 4 << 20
	keptOfLaterText = 1 << 10 // once what is kept of the line is itself huge
	keptOfList      = 100_000 // elements of an array, or fields of an object
	maxDepth        = 10_000  // The decoder refuses deeper lines.
)

const shortenedCause = "the line is so long that only the start of its longest texts and lists was read"

// freeAfter frees at once the copies that a step has left of a huge line. The collector would wait until the next
// step had made its own.
func freeAfter(length int) {
	if length >= hugeLine {
		debug.FreeOSMemory()
	}
}

// shorten cuts the long strings, arrays and objects of a huge line of JSON, in place.
func shorten(line []byte) []byte {
	if len(line) < hugeLine {
		return line
	}
	short := line[:0]
	commas := []int{0} // of each open array or object
	for rest := line; len(rest) > 0; {
		last := len(commas) - 1
		switch rest[0] {
		case '"':
			length := stringLength(rest)
			short = appendString(short, rest[:length])
			rest = rest[length:]
			continue
		case '[', '{':
			if last > maxDepth {
				return append(short, rest...)
			}
			commas = append(commas, 0)
		case ']', '}':
			commas = commas[:max(1, last)]
		case ',':
			commas[last]++
			if commas[last] >= keptOfList {
				rest = fromClosingBracket(rest)
				continue
			}
		}
		short = append(short, rest[0])
		rest = rest[1:]
	}
	return short
}

// appendString takes a JSON string with its quotes, and never appends more than its length.
func appendString(short, quoted []byte) []byte {
	const roomForNote = 100
	limit := keptOfText
	if len(short) >= hugeLine {
		limit = keptOfLaterText
	}
	if len(quoted) < limit+roomForNote {
		return append(short, quoted...)
	}
	kept := max(len(`"`), cutPlace(quoted[:limit]))
	short = append(short, quoted[:kept]...)
	return fmt.Appendf(short, `\n[%d more bytes are only in the log]"`, len(quoted)-kept-len(`"`))
}

// fromClosingBracket passes over the rest of an array or object.
func fromClosingBracket(rest []byte) []byte {
	for depth := 0; len(rest) > 0; {
		length := 1
		switch rest[0] {
		case '"':
			length = stringLength(rest)
		case '[', '{':
			depth++
		case ']', '}':
			if depth == 0 {
				return rest
			}
			depth--
		}
		rest = rest[length:]
	}
	return rest
}

// stringLength is that of the JSON string that text starts with, quotes included.
func stringLength(text []byte) int {
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

// cutPlace is where to end the first part of a JSON string: at a line's end if it can be, and else at a word's,
// so that no secret is left in a form that masking would miss. It is never inside an escape or a character.
func cutPlace(text []byte) int {
	var lineEnd, wordEnd, characterEnd int
	for at := 0; at < len(text); at++ {
		rest := text[at:]
		if utf8.RuneStart(rest[0]) {
			characterEnd = at
		}
		switch {
		case bytes.HasPrefix(rest, []byte(`\u`)):
			at += len(`u0000`)
		case bytes.HasPrefix(rest, []byte(`\n`)):
			lineEnd = at
			at++
		case rest[0] == '\\':
			at++
		case rest[0] == ' ':
			wordEnd = at
		}
	}
	for _, end := range []int{lineEnd, wordEnd} {
		if end > len(text)/2 {
			return end
		}
	}
	return characterEnd
}
