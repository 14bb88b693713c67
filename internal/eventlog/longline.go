package eventlog

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"unicode/utf8"
)

// Decoding, masking and storing a text each make a copy of it. For a line near MaxLine that is more memory than
// a server has, so such a line keeps only the start of its longest texts. The log's download has them whole.
const (
	// hugeLine is the length from which a line's texts are shortened.
	hugeLine = 32 << 20
	// keptOfText is how much of each of them is kept.
	keptOfText = 4 << 20
)

// freeAfter frees at once the copies that a step has left of a huge line. The collector would wait until the next
// step had made its own.
func freeAfter(length int) {
	if length >= hugeLine {
		debug.FreeOSMemory()
	}
}

// shortenTexts cuts the long JSON strings of a huge line, in place.
func shortenTexts(line []byte) []byte {
	if len(line) < hugeLine {
		return line
	}
	short, rest := line[:0], line
	for {
		start := bytes.IndexByte(rest, '"') + 1
		length := stringLength(rest[start:])
		if start == 0 || length < 0 {
			return append(short, rest...)
		}
		const roomForNote = 100
		if length < keptOfText+roomForNote {
			short = append(short, rest[:start+length+1]...)
		} else {
			kept := cutPlace(rest[start:][:keptOfText])
			short = append(short, rest[:start+kept]...)
			short = fmt.Appendf(short, `\n[%d more bytes are only in the log]"`, length-kept)
		}
		rest = rest[start+length+1:]
	}
}

// stringLength is where the closing quote is in the rest of a JSON string, or -1.
func stringLength(text []byte) int {
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at
		}
	}
	return -1
}

// cutPlace is near the end of the start of a JSON string. It is at a line's end if it can be, and else at a word's,
// so that no secret is left in a form that masking would miss. It is never inside an escape or a character.
func cutPlace(text []byte) int {
	var lineEnd, wordEnd, characterEnd int
	for at := 0; at < len(text); at++ {
		switch rest := text[at:]; {
		case bytes.HasPrefix(rest, []byte(`\u`)):
			at += len(`u0000`)
		case bytes.HasPrefix(rest, []byte(`\n`)):
			lineEnd = at
			at++
		case rest[0] == '\\':
			at++
		case rest[0] == ' ':
			wordEnd = at
		case utf8.RuneStart(rest[0]):
			characterEnd = at
		}
	}
	for _, end := range []int{lineEnd, wordEnd} {
		if end > len(text)/2 {
			return end
		}
	}
	return characterEnd
}
