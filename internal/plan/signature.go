package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Signatures has, by node id, a hash that is equal for operators that worked out the same rows from the same data,
// in this query or in another. Counts are part of it, since Spark cuts long lines, and a table can change.
func (p *Profile) Signatures() []uint64 {
	signatures := make([]uint64, len(p.Operators))
	var sign func(*Operator) uint64
	sign = func(operator *Operator) uint64 {
		if signatures[operator.ID] != 0 {
			return signatures[operator.ID]
		}
		var hash uint64
		for _, input := range p.InputsOf(operator) {
			hash = hash*31 + sign(input)
		}
		if operator.Kind != Plumbing {
			hash = xxh3.HashStringSeed(operator.identity(), hash)
		}
		signatures[operator.ID] = hash
		return hash
	}
	for _, operator := range slices.Backward(p.Operators) {
		if !operator.IsCluster {
			sign(operator)
		}
	}
	return signatures
}

func (o *Operator) identity() string {
	// Only the ids of its columns tell one RDD, or one piece of local data, from another.
	if o.Kind == Scan && o.Table() == "" {
		return fmt.Sprint(o.Detail, o.RowsOut)
	}
	if o.Kind != Scan || o.Bytes() == 0 {
		return fmt.Sprint(o.Name, withoutIDs(o.Detail), o.RowsOut)
	}
	// Scans of the same columns of the same files read the same, whichever rows each goes on to keep.
	partitions, _ := o.Listed("PartitionFilters")
	return fmt.Sprint(o.Table(), strings.Join(o.Columns(), ","), partitions, o.Files(), o.Bytes())
}
