package finding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"historyd/internal/plan"
)

// computation is one time that an operator's rows were worked out.
type computation struct {
	profile  *plan.Profile
	operator *plan.Operator
	// These are what it and the operators that feed it add to the duration, and how much of that is columnar scans.
	cost, scanning int64
}

// computationKey is equal for the same rows in one session. Another session could not use this one's cache.
type computationKey struct {
	session   int64
	signature uint64
}

func repeatedWork(s *subject, profiles []*plan.Profile) (findings []Finding) {
	groups := map[computationKey][]computation{}
	for _, profile := range profiles {
		if profile.Query.Batch {
			continue
		}
		signatures := profile.Signatures()
		for _, each := range computations(s, profile) {
			key := computationKey{profile.Query.Session, signatures[each.operator.ID]}
			groups[key] = append(groups[key], each)
		}
	}
	maps.DeleteFunc(groups, func(_ computationKey, group []computation) bool { return saving(group) < minExamined })
	// The largest repeats come first, and what overlaps with one is not told again.
	ordered := slices.SortedFunc(maps.Values(groups), func(a, b []computation) int {
		return cmp.Or(
			cmp.Compare(saving(b), saving(a)),
			cmp.Compare(a[0].profile.Query.ID, b[0].profile.Query.ID),
			cmp.Compare(a[0].operator.ID, b[0].operator.ID))
	})
	told, aboveTold := map[*plan.Operator]bool{}, map[*plan.Operator]bool{}
	for _, group := range ordered {
		group = slices.DeleteFunc(group, func(each computation) bool {
			return aboveTold[each.operator] || each.isInside(told)
		})
		if saving(group) < minExamined {
			continue
		}
		if found := describeRepeat(group); found != nil {
			for _, each := range group {
				told[each.operator] = true
				for at := each.operator; at != nil; at = each.profile.OutputOf(at) {
					aboveTold[at] = true
				}
			}
			profile, operator := group[0].profile, group[0].operator
			for operator.Kind == plan.Project && len(profile.InputsOf(operator)) == 1 {
				operator = profile.InputsOf(operator)[0]
			}
			found.loopShape = s.rootOf(profile.Query).Shape
			findings = append(findings, s.aboutOperator(found, profile, operator))
		}
	}
	return findings
}

func computations(s *subject, profile *plan.Profile) (all []computation) {
	sums := make([]computation, len(profile.Operators))
	// An operator's first taker has a lower id, so this goes from the leaves up.
	for _, operator := range slices.Backward(profile.Operators) {
		sum := &sums[operator.ID]
		sum.profile, sum.operator = profile, operator
		own := s.costOf(operator)
		sum.cost += own
		if isColumnarScan(operator) || operator.Kind == plan.Plumbing {
			sum.scanning += own
		}
		// What fills a cache is computed once, however often the cache is read.
		if output := profile.OutputOf(operator); output != nil && output.Kind != plan.CacheScan {
			sums[output.ID].cost += sum.cost
			sums[output.ID].scanning += sum.scanning
		}
		canBeKept := operator.Kind != plan.Plumbing && operator.Kind != plan.Write && operator.Kind != plan.CacheScan
		if sum.cost > 0 && canBeKept {
			all = append(all, *sum)
		}
	}
	return all
}

func isColumnarScan(operator *plan.Operator) bool {
	return operator.Kind == plan.Scan && (operator.Format() == "parquet" || operator.Format() == "orc")
}

func (c computation) isInside(operators map[*plan.Operator]bool) bool {
	for at := c.operator; at != nil; at = c.profile.OutputOf(at) {
		if operators[at] {
			return true
		}
	}
	return false
}

// saving is the cost of all but one of some computations.
func saving(group []computation) (total int64) {
	for _, each := range group {
		total += each.cost
	}
	return total - total/max(1, int64(len(group)))
}

func describeRepeat(group []computation) *Finding {
	var cost, scanning int64
	queries := map[int64]bool{}
	for _, each := range group {
		cost += each.cost
		scanning += each.scanning
		queries[each.profile.Query.ID] = true
	}
	operator := group[0].operator
	times := fmt.Sprintf("%d times in this query", len(group))
	if len(queries) > 1 {
		times = fmt.Sprintf("%d times, in %d queries", len(group), len(queries))
	}
	found := &Finding{
		Rule:    RepeatedWork,
		Title:   "The same rows were computed again and again",
		AtStake: saving(group),
		Table:   operator.MainTable(),
		Evidence: fmt.Sprintf("Spark ran “%s” %s, since it keeps no result unless it is told to.",
			operator.Steps(), times),
		Advice: "Cache the DataFrame that they share, or write it out once and read that.",
		Fix:    "df = df.cache()",
		like:   operator.MainTable(),
	}
	const mostlyScan, fewestScans = 0.6, 3
	if float64(scanning) < mostlyScan*float64(cost) {
		return found
	}
	if len(group) < fewestScans {
		return nil
	}
	found.Title = "One table was scanned again and again"
	found.Evidence = fmt.Sprintf("It read the same columns of %s %s.", plan.ShortTable(operator.MainTable()), times)
	found.Advice = "Read it once, and work out all the figures in that pass, each under its own condition."
	found.Fix = "sum(CASE WHEN condition THEN 1 ELSE 0 END)"
	if len(queries) > 1 {
		// Reading a cache is not much quicker than reading columnar files.
		found.AtStake /= 2
	}
	return found
}
