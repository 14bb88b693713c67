package finding

import (
	"cmp"
	"fmt"

	"historyd/internal/format"
	"historyd/internal/plan"
)

// shuffleBelow is the shuffle that feeds one side of a join, with the sort and plumbing between. It ends in the
// shuffle, and is nil if the side was not shuffled for the join.
func shuffleBelow(profile *plan.Profile, side *plan.Operator) (operators []*plan.Operator) {
	for at := side; len(profile.InputsOf(at)) == 1; at = profile.InputsOf(at)[0] {
		operators = append(operators, at)
		if at.Kind == plan.Shuffle && !at.Partitioning().IsRequested {
			return operators
		}
		if at.Kind != plan.Sort && at.Kind != plan.Plumbing {
			break
		}
	}
	return nil
}

// canBroadcast reports whether a type of join lets one of its sides be broadcast.
func canBroadcast(join plan.Join, isLeft bool) bool {
	switch join.Type {
	case "Inner", "Cross":
		return true
	case "FullOuter":
		return false
	default:
		return isLeft == (join.Type == "RightOuter")
	}
}

func missedBroadcast(s *subject, profile *plan.Profile, join *plan.Operator) *Finding {
	const largestSmallSide, smallestLargeSide, leastRatio = 100 * mebibyte, 16 * mebibyte, 5
	small, large, ok := sides(profile, join)
	if !ok || join.Kind == plan.LoopJoin || !canBroadcast(join.Join(), small == profile.InputsOf(join)[0]) {
		return nil
	}
	wasted := shuffleBelow(profile, large)
	size := sizeInMemory(profile, small)
	isLate := join.Kind == plan.BroadcastJoin && profile.BroadcastsAShuffle(join)
	if wasted == nil || size == 0 || size > largestSmallSide || join.Kind == plan.BroadcastJoin && !isLate {
		return nil
	}
	shuffle := wasted[len(wasted)-1]
	if cmp.Or(shuffle.Total("data size"), shuffle.Bytes()) < max(smallestLargeSide, leastRatio*size) {
		return nil
	}
	found := &Finding{
		Rule:    MissedBroadcast,
		Title:   "A large table was shuffled to join a small one",
		AtStake: s.costOf(wasted...),
		Table:   small.MainTable(),
		Evidence: fmt.Sprintf("%s (%s) were shuffled to meet %s, which take only %s.",
			rowsOf(large), format.Bytes(shuffle.Bytes()), rowsOf(small), format.Bytes(size)),
		Advice: "Broadcast the small side. Spark chooses by its estimate of the size before any filter.",
		Fix:    "large.join(F.broadcast(small), …)",
		like:   small.MainTable(),
		stages: stagesOf(wasted...),
		causes: []Rule{Spill, GC},
	}
	threshold := s.setting(profile.Query, broadcastThreshold)
	limit, isSet := bytesOf(threshold, 1)
	switch {
	case isSet && limit < size && limit < 10*mebibyte:
		found.Advice = fmt.Sprintf("%s is %s, which rules the broadcast out. Raise it, or give a hint.",
			broadcastThreshold, threshold)
		found.Fix = broadcastThreshold + "=" + sizeSetting(2*size)
	case isLate:
		found.Evidence += " Adaptive execution switched to a broadcast, but only after the shuffle."
	case size > max(limit, 10*mebibyte):
		found.Advice = "Broadcast the small side, with a hint or a higher threshold."
		found.Fix = broadcastThreshold + "=" + sizeSetting(2*size)
	}
	return found
}

// sizeInMemory is that of a join's side that was shuffled or broadcast, or zero.
func sizeInMemory(profile *plan.Profile, side *plan.Operator) int64 {
	if below := shuffleBelow(profile, side); below != nil {
		side = below[len(below)-1]
	}
	return cmp.Or(side.Total("data size"), side.Total("num uncompressed bytes written"))
}

func hugeBroadcast(s *subject, profile *plan.Profile, broadcast *plan.Operator) *Finding {
	const huge = 128 * mebibyte
	size := broadcast.Total("data size")
	if broadcast.Kind != plan.Broadcast || size < huge || s.only != nil {
		return nil
	}
	took := broadcast.Time("time to collect", "collect batch time", "time to build", "build time", "time to broadcast")
	s.explained = append(s.explained, s.spanOf(profile.Query))
	found := &Finding{
		Rule:    HugeBroadcast,
		Title:   "It broadcast a huge table",
		AtStake: min(took, profile.Query.Duration(s.now())),
		Table:   broadcast.MainTable(),
		Evidence: fmt.Sprintf("The driver collected %s (%s) and sent them to every executor, which took %s.",
			rowsOf(broadcast), format.Bytes(size), format.Duration(took)),
		Advice: "Select fewer columns or rows before the join, or let Spark shuffle it: remove the broadcast hint, " +
			"or ask for a merge join.",
		Fix:  `df.hint("merge")`,
		like: broadcast.MainTable(),
	}
	if limit, isSet := bytesOf(s.setting(profile.Query, broadcastThreshold), 1); isSet && limit > huge/2 {
		found.Advice = fmt.Sprintf("%s is %s. Lower it, or select fewer columns before the join.",
			broadcastThreshold, format.Bytes(limit))
		found.Fix = broadcastThreshold + "=10m"
	}
	return found
}
