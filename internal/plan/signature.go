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
			hash = xxh3.HashStringSeed(p.identity(operator), hash)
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

// opaque are in the line of an operator that does more than its line says: it calls the user's code, or Spark has
// cut the line short.
var opaque = []string{"UDF", "Lambda", "lambda", " more fields"}

func (p *Profile) identity(o *Operator) string {
	isOpaque := slices.ContainsFunc(opaque, func(word string) bool { return strings.Contains(o.Detail, word) })
	switch {
	case o.Kind == Scan && o.Table() != "" && o.Bytes() > 0:
		// Scans of the same columns of the same files read the same, whichever rows each goes on to keep.
		partitions, _ := o.Listed("PartitionFilters")
		return fmt.Sprint(o.Table(), strings.Join(o.Columns(), ","), partitions, o.Files(), o.Bytes())
	case o.Kind == Python:
		// Two functions can have one name, but each call of one has an id. The ids of its results are new in each plan.
		calls, _, _ := strings.Cut(o.Detail, ", [pythonUDF")
		return fmt.Sprint(calls, o.RowsOut)
	case o.Kind == Aggregate && strings.Contains(o.Detail, "UDF"):
		return fmt.Sprint(p.Query.ID, o.ID) // Its line has no id of the call.
	case o.Kind == Scan && o.Table() == "", isOpaque && !strings.Contains(o.Detail, "pythonUDF"):
		// The ids of its columns are equal only if it comes from the same DataFrame.
		return fmt.Sprint(o.Detail, o.RowsOut)
	default:
		return fmt.Sprint(o.Name, withoutIDs(o.Detail), o.RowsOut)
	}
}
