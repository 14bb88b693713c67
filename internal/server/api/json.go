package api

import (
	"io"
	"iter"
	"time"

	json "github.com/goccy/go-json"

	"historyd/internal/server/request"
)

const jsonType = "application/json"

// List is a JSON array that is written as it is made, so that a long one takes no memory.
type List[T any] func(yield func(T) bool)

// streamer is an answer that writes itself.
type streamer interface{ stream(io.Writer) error }

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // the type and nosniff keep it from being taken for a page
	return encoder
}

func (list List[T]) stream(w io.Writer) error {
	encoder, separator := newEncoder(w), "["
	var item T
	for item = range list {
		_, err := io.WriteString(w, separator)
		if err == nil {
			err = encodeTo(w, encoder, &item)
		}
		if err != nil {
			return err
		}
		separator = ","
	}
	if separator == "[" {
		_, err := io.WriteString(w, "[]\n")
		return err
	}
	_, err := io.WriteString(w, "]\n")
	return err
}

func encodeTo(w io.Writer, encoder *json.Encoder, value any) error {
	if self, ok := value.(streamer); ok {
		return self.stream(w)
	}
	return encoder.Encode(value)
}

func writeJSON(r *request.Request, value any) error {
	r.ContentType(jsonType)
	return encodeTo(r, newEncoder(r), value)
}

// listOf converts rows as they are written.
func listOf[Row, T any](rows []Row, convert func(Row) T) List[T] {
	return func(yield func(T) bool) {
		for _, row := range rows {
			if !yield(convert(row)) {
				return
			}
		}
	}
}

// partOf converts some of a long list's rows as they are written. A negative length is all.
func partOf[Row, T any](rows iter.Seq[Row], offset, length int, convert func(Row) T) List[T] {
	return func(yield func(T) bool) {
		if length == 0 {
			return
		}
		seen := 0
		for row := range rows {
			seen++
			if seen > offset && (!yield(convert(row)) || seen-offset == length) {
				return
			}
		}
	}
}

// sliceOf converts rows. The result is never nil, which would be written as null.
func sliceOf[Row, T any](rows []Row, convert func(Row) T) []T {
	converted := make([]T, len(rows))
	for i, row := range rows {
		converted[i] = convert(row)
	}
	return converted
}

func orEmpty[T any](values []T) []T {
	if values == nil {
		return []T{}
	}
	return values
}

// noCounts is shared, and never written to.
var noCounts = map[string]int64{}

func orNoCounts(counts map[string]int64) map[string]int64 {
	if counts == nil {
		return noCounts
	}
	return counts
}

// window applies the offset and length parameters. A negative length is all.
func window[T any](r *request.Request, rows []T, defaultLength int) []T {
	rows = rows[min(len(rows), r.Int("offset", 0, 0)):]
	if length := r.Int("length", defaultLength, -1); length >= 0 {
		rows = rows[:min(len(rows), length)]
	}
	return rows
}

// date is a time as Spark writes it; empty, and so left out, for what has not happened.
func date(ms int64) string {
	if ms == 0 {
		return ""
	}
	var text [32]byte
	written := time.UnixMilli(ms).UTC().AppendFormat(text[:0], time.RFC3339) // the one layout that has a fast path
	milli := (ms%1000 + 1000) % 1000
	return string(append(written[:len(written)-1], '.', byte('0'+milli/100), byte('0'+milli/10%10), byte('0'+milli%10), 'G', 'M', 'T'))
}
