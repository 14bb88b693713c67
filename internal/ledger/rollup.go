package ledger

import (
	"slices"

	"historyd/internal/status"
	"historyd/internal/usage"
)

// rollupHours are the lengths of the rollups, each a multiple of the one before. All count from the epoch.
var rollupHours = []int64{1, 4, 24, 4 * 24, 16 * 24, 64 * 24}

// span is the time from start up to end, which is not part of it.
type span struct{ start, end int64 }

func roundDown(time, length int64) int64 { return time - time%length }
func roundUp(time, length int64) int64   { return roundDown(time+length-1, length) }

// run is some consecutive rollups of one length.
type run struct {
	span
	hours int64
}

func (r run) matches() clause {
	return sqlOf("hours = ? AND start >= ? AND start < ?", r.hours, r.start, r.end)
}

// cover is how a period is put together: whole hours from few rollups, and the rest from records and hours.
type cover struct {
	whole span
	runs  []run
	rest  []span
}

// coverOf uses no rollup of more than half the extent, so that a chart over it has enough slots.
// extent is the part of the period in which anything happened.
func coverOf(period, extent status.Period) cover {
	levels := 1
	for levels < len(rollupHours) && 2*rollupHours[levels]*status.Hour <= extent.To-extent.From {
		levels++
	}
	// Nothing happened outside the extent, so it may be widened for free as far as the period allows.
	longest := rollupHours[levels-1] * status.Hour
	asked := span{max(period.From, roundDown(extent.From, longest)), min(period.End(), roundUp(extent.To+1, longest))}
	whole := span{roundUp(asked.start, status.Hour), roundDown(asked.end, status.Hour)}
	if whole.start >= whole.end {
		return cover{rest: []span{asked}}
	}
	found := cover{whole: whole, rest: []span{{asked.start, whole.start}, {whole.end, asked.end}}}
	left := whole
	for level, hours := range rollupHours[:levels] {
		var inner span
		if level+1 < levels {
			longer := rollupHours[level+1] * status.Hour
			inner = span{roundUp(left.start, longer), roundDown(left.end, longer)}
		}
		if inner.start >= inner.end {
			found.runs = append(found.runs, run{left, hours})
			break
		}
		before := run{span{left.start, inner.start}, hours}
		after := run{span{inner.end, left.end}, hours}
		found.runs = append(found.runs, before, after)
		left = inner
	}
	found.runs = slices.DeleteFunc(found.runs, func(r run) bool { return r.start >= r.end })
	found.rest = slices.DeleteFunc(found.rest, func(s span) bool { return s.start >= s.end })
	return found
}

// usageKey names one row of usage_rollups. The owner's name is a key.
type usageKey struct {
	hours, start, audience int64
	owner                  usage.Owner
}

// usageIn is what one hour gains in this batch.
func (b *batch) usageIn(hour, audience int64, owner usage.Owner) *usage.Rollup {
	key := usageKey{1, hour, audience, owner}
	if b.usage[key] == nil {
		b.usage[key] = new(usage.Rollup)
	}
	return b.usage[key]
}

func (b *batch) flushUsage() {
	for _, hours := range rollupHours {
		length := hours * status.Hour
		gains := map[usageKey]*usage.Rollup{}
		for hour, gain := range b.usage {
			key := usageKey{hours, roundDown(hour.start, length), hour.audience, hour.owner}
			if gains[key] == nil {
				gains[key] = b.storedUsage(key)
			}
			gains[key].Totals.Add(&gain.Totals)
			for minute, coreTime := range gain.CoreTime {
				time := hour.start + int64(minute)*status.Minute
				gains[key].AddCoreTime((time-key.start)*usage.RollupSlots/length, coreTime)
			}
		}
		for key, rollup := range gains {
			b.saveUsage(key, rollup)
		}
	}
}

func (k usageKey) matches() clause {
	return sqlOf("hours = ? AND start = ? AND audience = ? AND who = ? AND untagged = ?",
		k.hours, k.start, k.audience, k.owner.User, flag(k.owner.Untagged))
}

func (b *batch) storedUsage(key usageKey) *usage.Rollup {
	rollup := new(usage.Rollup)
	var body []byte
	if b.one(sqlOf("SELECT body FROM usage_rollups WHERE").thenClause(key.matches()), &body) {
		b.unpack(body, rollup)
	}
	return rollup
}

func (b *batch) saveUsage(key usageKey, rollup *usage.Rollup) {
	rollup.Totals.Compact()
	if rollup.Totals.Empty() {
		b.exec(sqlOf("DELETE FROM usage_rollups WHERE").thenClause(key.matches()))
		return
	}
	b.exec(insertInto("usage_rollups", "hours, start, audience, who, untagged",
		field{"hours", key.hours},
		field{"start", key.start},
		field{"audience", key.audience},
		field{"who", key.owner.User},
		field{"untagged", flag(key.owner.Untagged)},
		field{"body", pack(rollup)}))
}
