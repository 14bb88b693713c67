package ledger

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Texts are cut into tokens here, and not by the database, so that both engines find the same.

// indexedTables each have a text index, whose rowid is their id.
var indexedTables = []string{"attempts", "records", "sessions"}

func textIndexOf(table string) string { return table + "_text" }

const (
	maxToken = 64 // bytes
	// maxTokens keeps a document within the megabyte that PostgreSQL allows. Beyond half of it, repeats are left out.
	maxTokens = 24_000
)

// standsAlone reports a character of a script that is written without spaces. Each is a token.
func standsAlone(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// eachWord passes on the runs of letters and digits.
func eachWord(text string, visit func(word string)) {
	start := -1
	for at, r := range text {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
		if start >= 0 && (!inWord || standsAlone(r)) {
			visit(text[start:at])
			start = -1
		}
		if standsAlone(r) {
			visit(string(r))
		} else if inWord && start < 0 {
			start = at
		}
	}
	if start >= 0 {
		visit(text[start:])
	}
}

func tokenOf(word string) string {
	token := strings.ToLower(word)
	if len(token) > maxToken {
		return strings.ToValidUTF8(token[:maxToken], "")
	}
	return token
}

func tokensOf(text string) (tokens []string) {
	eachWord(text, func(word string) { tokens = append(tokens, tokenOf(word)) })
	return tokens
}

// document is the tokens that a row is found by, in order.
type document []string

func documentOf(texts ...string) (tokens document) {
	var inner []string
	seen := map[string]bool{}
	for _, text := range texts {
		eachWord(text, func(word string) {
			token := tokenOf(word)
			if len(tokens) >= maxTokens/2 {
				if seen[token] || len(tokens) >= maxTokens {
					return
				}
				seen[token] = true
			}
			tokens = append(tokens, token)
			inner = appendInnerWords(inner, word)
		})
	}
	slices.Sort(inner)
	inner = slices.Compact(inner)
	return append(tokens, inner[:min(len(inner), maxTokens/20)]...)
}

// appendInnerWords lets NotFound find FileNotFoundException.
func appendInnerWords(tokens []string, word string) []string {
	for i := 1; i < min(len(word), maxToken); i++ {
		if 'A' <= word[i] && word[i] <= 'Z' && 'a' <= word[i-1] && word[i-1] <= 'z' {
			tokens = append(tokens, tokenOf(word[i:]))
		}
	}
	return tokens
}

// A label is a token that stands for a column's value. With labels a text index narrows a search by itself, however
// common the words are. No text gives one, since an underscore is no part of a word.
func label(kind string, value int64) string {
	return "_" + kind + strconv.FormatUint(uint64(value), 36)
}

func audienceLabel(audience int64) string { return label("a", audience) }
func attemptLabel(attempt int64) string   { return label("t", attempt) }
func userLabel(user string) string        { return label("u", hashOf(user)) }
func ownerLabel(user string) string       { return label("o", hashOf(user)) }

// wordLabel is for an outcome or a kind.
func wordLabel(word string) string { return "_" + strings.Join(tokensOf(word), "") }

const (
	lastingLabel = "_lasting"
	callLabel    = "_call" // any record but a spark.sql() command that its fetch stands for
	failureLabel = "_failure"
)

// phrase is tokens that must come one after another.
type phrase struct {
	tokens   []string
	isPrefix bool // the last token may be the start of a longer one
}

// textQuery matches a document that has all of its phrases, and a label from each of its sets.
type textQuery struct {
	phrases   []phrase
	labelSets [][]string
}

// maxQueryTokens is far more than it takes to tell one error from another.
const maxQueryTokens = 100

// parseText reads what somebody typed. Each word is a phrase, since it may be a path or an id, and so is text in
// quotes. The last word may be unfinished.
func parseText(text string) (query textQuery) {
	budget := maxQueryTokens
	add := func(words string, quoted bool) {
		tokens := tokensOf(words)
		tokens = tokens[:min(len(tokens), budget)]
		budget -= len(tokens)
		if len(tokens) > 0 {
			query.phrases = append(query.phrases, phrase{tokens, !quoted})
		}
	}
	pieces := strings.Split(strings.NewReplacer("“", `"`, "”", `"`).Replace(text), `"`)
	for i, piece := range pieces {
		if i%2 == 1 && i < len(pieces)-1 {
			add(piece, true)
			continue
		}
		for word := range strings.FieldsSeq(piece) {
			add(word, false)
		}
	}
	for i := range len(query.phrases) - 1 {
		query.phrases[i].isPrefix = false
	}
	return query
}

// write puts the query in an engine's syntax.
func (q textQuery) write(writePhrase func(phrase) string, and, or string) string {
	var parts []string
	for _, p := range q.phrases {
		parts = append(parts, "("+writePhrase(p)+")")
	}
	for _, labels := range q.labelSets {
		var choices []string
		for _, label := range labels {
			choices = append(choices, writePhrase(phrase{tokens: []string{label}}))
		}
		parts = append(parts, "("+strings.Join(choices, or)+")")
	}
	return strings.Join(parts, and)
}
