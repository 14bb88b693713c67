package ledger

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"historyd/internal/status"
	"historyd/internal/usage"
)

// FailureCount is some failures that have one cause and one user, and lie close together.
type FailureCount struct {
	Cause       int64 // a CauseID
	Count       int64
	First, Last int64
}

// failureKey names the failures of one cause and user in one minute. who is a key.
type failureKey struct {
	audience int64
	who      string
	cause    int64
	minute   int64
}

// failureRollupKey names one row of failure_rollups, which has a FailureCount for each cause in each of its slots.
type failureRollupKey struct {
	hours, start, audience int64
	who                    string
}

func (k failureRollupKey) matches() clause {
	return sqlOf("hours = ? AND start = ? AND audience = ? AND who = ?", k.hours, k.start, k.audience, k.who)
}

// causeInSlot names one FailureCount of a rollup.
type causeInSlot struct{ cause, start int64 }

// flushFailures counts each touched slot again from the records, since a first or last time cannot be taken back.
func (b *batch) flushFailures() {
	for _, hours := range rollupHours {
		length := hours * status.Hour
		width := length / usage.RollupSlots
		touched := map[failureRollupKey]map[causeInSlot]bool{}
		for failure := range b.failures {
			key := failureRollupKey{hours, roundDown(failure.minute, length), failure.audience, failure.who}
			if touched[key] == nil {
				touched[key] = map[causeInSlot]bool{}
			}
			touched[key][causeInSlot{failure.cause, roundDown(failure.minute, width)}] = true
		}
		for key, slots := range touched {
			b.recountFailures(key, slots, width)
		}
	}
}

func (b *batch) recountFailures(key failureRollupKey, slots map[causeInSlot]bool, width int64) {
	var body []byte
	var counts []FailureCount
	b.one(sqlOf("SELECT body FROM failure_rollups WHERE").thenClause(key.matches()), &body)
	b.eachFailureCount(body, key.start, func(count FailureCount) {
		if !slots[causeInSlot{count.Cause, roundDown(count.First, width)}] {
			counts = append(counts, count)
		}
	})
	for slot := range slots {
		count := FailureCount{Cause: slot.cause}
		query := sqlOf("SELECT count(*), coalesce(min(failed), 0), coalesce(max(failed), 0) FROM records" +
			b.engine.using("failures_by_cause") + " WHERE").
			thenClause(failuresOf(slot.cause, key.audience, key.who, span{slot.start, slot.start + width}))
		b.one(query, &count.Count, &count.First, &count.Last)
		if count.Count > 0 {
			counts = append(counts, count)
		}
	}
	if len(counts) == 0 {
		b.exec(sqlOf("DELETE FROM failure_rollups WHERE").thenClause(key.matches()))
		return
	}
	b.exec(insertInto("failure_rollups", "hours, start, audience, who",
		field{"hours", key.hours},
		field{"start", key.start},
		field{"audience", key.audience},
		field{"who", key.who},
		field{"body", packFailureCounts(counts, key.start)}))
}

func failuresOf(cause, audience int64, who string, during span) clause {
	return sqlOf("cause = ? AND failed >= ? AND failed < ? AND audience = ? AND who = ? AND failed > 0",
		cause, during.start, during.end, audience, who)
}

// packFailureCounts writes each as its cause in eight bytes, and then three varints: its count, its first time
// from the rollup's start, and its last time from its first.
func packFailureCounts(counts []FailureCount, start int64) (body []byte) {
	slices.SortFunc(counts, func(a, b FailureCount) int {
		return cmp.Or(cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.First, b.First))
	})
	for _, count := range counts {
		body = binary.LittleEndian.AppendUint64(body, uint64(count.Cause))
		body = binary.AppendUvarint(body, uint64(count.Count))
		body = binary.AppendUvarint(body, uint64(count.First-start))
		body = binary.AppendUvarint(body, uint64(count.Last-count.First))
	}
	return body
}

var errBadFailureRollup = errors.New("a rollup of failures is cut short")

func (t *transaction) eachFailureCount(body []byte, start int64, visit func(FailureCount)) {
	const causeSize = 8
	for len(body) > 0 {
		var numbers [3]int64
		rest := body[min(len(body), causeSize):]
		for i := range numbers {
			number, size := binary.Uvarint(rest)
			if size <= 0 {
				t.failToDecode(errBadFailureRollup)
				return
			}
			numbers[i], rest = int64(number), rest[size:]
		}
		first := start + numbers[1]
		visit(FailureCount{int64(binary.LittleEndian.Uint64(body)), numbers[0], first, first + numbers[2]})
		body = rest
	}
}
