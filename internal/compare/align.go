package compare

import (
	"regexp"
	"strings"
)

// Both is the same thing on two sides. A nil side lacks it.
type Both[T any] struct{ A, B *T }

// align pairs the longest common subsequence of two lists. Each has at most a few thousand items.
func align[T any](a, b []T, same func(a, b *T) bool) (pairs []Both[T]) {
	// Most lists are the same throughout, and need no table.
	for len(a) > 0 && len(b) > 0 && same(&a[0], &b[0]) {
		pairs = append(pairs, Both[T]{&a[0], &b[0]})
		a, b = a[1:], b[1:]
	}
	common := make([][]uint16, len(a)+1) // of a[i:] and b[j:]
	for i := len(a); i >= 0; i-- {
		common[i] = make([]uint16, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if same(&a[i], &b[j]) {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && same(&a[i], &b[j]):
			pairs = append(pairs, Both[T]{&a[i], &b[j]})
			i++
			j++
		case j == len(b) || i < len(a) && common[i+1][j] >= common[i][j+1]:
			pairs = append(pairs, Both[T]{A: &a[i]})
			i++
		default:
			pairs = append(pairs, Both[T]{B: &b[j]})
			j++
		}
	}
	return pairs
}

// Piece is a part of a text that is held against another.
type Piece struct {
	Text    string
	Differs bool
}

// word ends at a space or a comma. A very long one is cut up, so that a change inside it can be shown.
var word = regexp.MustCompile(`[^\s,]{1,80},?|,`)

// Differences is a text in pieces, with what another text lacks marked. Long runs that both have lose their middle.
func Differences(text, other string) (pieces []Piece) {
	const mostWords = 2000
	own, others := word.FindAllString(text, -1), word.FindAllString(other, -1)
	var same []string
	for len(own) > 0 && len(others) > 0 && own[0] == others[0] {
		same = append(same, own[0])
		own, others = own[1:], others[1:]
	}
	isEqual := func(a, b *string) bool { return *a == *b }
	for _, pair := range align(own[:min(len(own), mostWords)], others[:min(len(others), mostWords)], isEqual) {
		if pair.A != nil && pair.B != nil {
			same = append(same, *pair.A)
			continue
		}
		pieces = appendSame(pieces, same)
		same = nil
		if pair.A != nil {
			pieces = appendDiffering(pieces, *pair.A)
		}
	}
	if len(own) > mostWords {
		same = append(same, "…")
	}
	return appendSame(pieces, same)
}

func appendDiffering(pieces []Piece, word string) []Piece {
	if last := len(pieces) - 1; last >= 0 && pieces[last].Differs {
		pieces[last].Text += " " + word
		return pieces
	}
	return append(pieces, Piece{Text: word, Differs: true})
}

func appendSame(pieces []Piece, words []string) []Piece {
	const longest = 120
	text := strings.Join(words, " ")
	if len(text) > longest && len(words) > 2 {
		text = words[0] + " … " + words[len(words)-1]
	}
	if text == "" {
		return pieces
	}
	return append(pieces, Piece{Text: text})
}
