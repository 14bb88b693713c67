package ledger

import (
	"fmt"
	"slices"
)

// ManyRows is where counting stops. A longer list is said to have more than this.
const ManyRows = 10_000

// countUpTo counts the distinct ids that some queries give, up to one more than ManyRows.
// Only a reader may call it, and each gets the same answer again.
func (t *transaction) countUpTo(queries ...clause) int {
	key := fmt.Sprint(queries)
	count, known := t.counts[key]
	if known {
		return count
	}
	if len(queries) == 1 {
		limited := sqlOf("SELECT count(*) FROM (").thenClause(queries[0]).then("LIMIT ?) counted", ManyRows+1)
		count = int(t.number(limited))
	} else {
		count = t.countDistinct(queries)
	}
	t.counts[key] = count
	return count
}

func (t *transaction) countDistinct(queries []clause) int {
	// Counting in the database is far quicker than reading ids, and one query is often enough to tell.
	var some []clause
	var count int
	for _, query := range queries {
		switch each := t.countUpTo(query); {
		case each > ManyRows:
			return each
		case each > 0:
			some, count = append(some, query), each
		}
	}
	if len(some) < 2 {
		return count
	}
	var ids []int64
	for _, query := range some {
		ids = append(ids, t.numbers(query)...)
	}
	slices.Sort(ids)
	return min(len(slices.Compact(ids)), ManyRows+1)
}
