package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	json "github.com/goccy/go-json"
	"github.com/tinylib/msgp/msgp"
	"github.com/zeebo/xxh3"
)

// This file turns Go values into those of columns.

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// maxName keeps a name within what PostgreSQL can index.
const maxName = 400

// nameKey is a text from a log as a column holds it. Equal keys mean equal texts. Nearly every text is its own key.
func nameKey(text string) string {
	if len(text) <= maxName && utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\x01") {
		return text
	}
	start := strings.ToValidUTF8(text[:min(len(text), maxName/2)], "")
	return strings.ReplaceAll(start, "\x00", "") + "\x01" + digestOf(text)
}

// shownName is the name that a key stands for, shortened if it was too long to be its own key.
func shownName(key string) string {
	if start, _, shortened := strings.Cut(key, "\x01"); shortened {
		return start + "…"
	}
	return key
}

// digestOf is the same only for the same texts, even if somebody chooses them.
func digestOf(texts ...string) string {
	sum := sha256.New()
	for _, text := range texts {
		sum.Write([]byte(strconv.Itoa(len(text)) + ":" + text))
	}
	return hex.EncodeToString(sum.Sum(nil)[:20])
}

// hashOf is never zero.
func hashOf(texts ...string) int64 {
	var hash uint64
	for _, text := range texts {
		hash = xxh3.HashStringSeed(text, hash)
	}
	return int64(hash | 1)
}

// An id is a time with a number below it, so rows lie in the order of their starts, in tables and in text indexes.
const (
	idNumberBits = 20
	latestIDTime = 1<<(62-idNumberBits) - 1
)

// firstID is the lowest id of a row that started at a time.
func firstID(time int64) int64 { return min(max(time, 0), latestIDTime) << idNumberBits }

// idFor is the same for the same time and number, so that replicas and rebuilds order their rows alike.
func idFor(time, number int64) int64 {
	const numberMask = 1<<idNumberBits - 1
	return firstID(time) + max(1, number&numberMask)
}

// freeID is idFor or, if a table has that, the next that it does not have.
func (t *transaction) freeID(table string, time, number int64) int64 {
	id := idFor(time, number)
	for t.number(sqlOf("SELECT 1 FROM "+table+" WHERE id = ?", id)) == 1 {
		id++
	}
	return id
}

func toJSON[T any](value T) string {
	text, _ := json.MarshalWithOption(value, json.DisableHTMLEscape()) // plain data cannot fail to encode
	return string(text)
}

func fromJSON[T any](t *transaction, text string) *T {
	value := new(T)
	t.failToDecode(json.Unmarshal([]byte(text), value))
	return value
}

func pack(value msgp.Marshaler) []byte {
	packed, _ := value.MarshalMsg(nil) // plain data cannot fail to encode
	return packed
}

func (t *transaction) unpack(packed []byte, into msgp.Unmarshaler) {
	_, err := into.UnmarshalMsg(packed)
	t.failToDecode(err)
}
