package plan

import (
	"fmt"
	"strings"

	"historyd/internal/format"
)

// noteAdaptations reads the final plan, in which each kind of change leaves its own mark.
func (p *Profile) noteAdaptations() {
	for _, operator := range p.Operators {
		switch {
		case operator.Kind == BroadcastJoin && p.BroadcastsAShuffle(operator):
			operator.Adaptation = "switched from a shuffle join to a broadcast"
		case operator.Kind == ShuffleJoin && strings.Contains(operator.Name, "skew=true"):
			operator.Adaptation = "split its skewed partitions"
		case strings.Contains(operator.Name, "ShuffleRead") && len(p.InputsOf(operator)) == 1:
			shuffle := p.InputsOf(operator)[0]
			for shuffle.Kind == Plumbing && len(p.InputsOf(shuffle)) == 1 {
				shuffle = p.InputsOf(shuffle)[0]
			}
			shuffle.Adaptation = readChange(operator, shuffle)
		}
	}
}

// BroadcastsAShuffle reports a join whose small side was shuffled first, as only a plan that has changed does.
func (p *Profile) BroadcastsAShuffle(join *Operator) bool {
	for _, input := range join.RowInputs() {
		if input.Kind != Broadcast {
			continue
		}
		below := input.mainInput()
		for below != nil && below.Kind == Plumbing {
			below = below.mainInput()
		}
		if below != nil && below.Kind == Shuffle && !below.Partitioning().IsRequested {
			return true
		}
	}
	return false
}

func readChange(read, shuffle *Operator) string {
	before := shuffle.Total("number of partitions", "partitions")
	after := read.Total("number of partitions", "partitions")
	skewed := read.Total("number of skewed partitions")
	switch {
	case skewed > 0:
		splits := format.Count(read.Total("number of skewed splits"))
		return fmt.Sprintf("split %s into %s", format.Counted(skewed, "skewed partition"), splits)
	case strings.Contains(read.Detail, "local"):
		return "read it on the executors that wrote it"
	case !strings.Contains(read.Detail, "coalesced"):
		return ""
	case before > 0 && after > 0:
		return fmt.Sprintf("merged %s into %s", format.Counted(before, "partition"), format.Count(after))
	default:
		return "merged small partitions"
	}
}
