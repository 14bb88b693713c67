package finding

import (
	"cmp"
	"fmt"
	"slices"

	"historyd/internal/format"
	"historyd/internal/status"
)

const (
	// minStake is the least that a person would act on.
	minStake = 1000
	// Of an operation, query or stage, a finding must explain one part in minShare. Of an application, one in
	// minAppShare.
	minShare, minAppShare = 10, 50
	maxFindings           = 10
)

// ranked has a death for lack of memory first, then matters of time, and then those of cost.
func ranked(findings []Finding, atLeast int64) []Finding {
	atLeast = max(minStake, atLeast)
	findings = slices.DeleteFunc(merged(folded(findings)), func(f Finding) bool {
		return f.AtStake < atLeast && !f.isFatal()
	})
	class := func(f *Finding) int {
		switch {
		case f.isFatal():
			return 0
		case f.IsCost:
			return 2
		default:
			return 1
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(class(&a), class(&b)), mostAtStake(a, b))
	})
	// Matters of cost are few, and come last, so the limit would always cut them first.
	times := slices.IndexFunc(findings, func(f Finding) bool { return f.IsCost })
	if times < 0 {
		times = len(findings)
	}
	return slices.Delete(findings, min(times, maxFindings), times)
}

func mostAtStake(a, b Finding) int { return cmp.Compare(b.AtStake, a.AtStake) }

func (f *Finding) isFatal() bool { return f.Rule == OutOfMemory && f.Stage.State() != status.Succeeded }

// folded moves each symptom under the largest finding that caused it.
func folded(findings []Finding) (kept []Finding) {
	slices.SortStableFunc(findings, mostAtStake)
	isSymptom := make([]bool, len(findings))
	for i := range findings {
		for j := range findings {
			if i == j || isSymptom[j] || !findings[j].explains(&findings[i]) {
				continue
			}
			isSymptom[i] = true
			cause := &findings[j]
			cause.AtStake = max(cause.AtStake, findings[i].AtStake)
			cause.Effects = slices.Concat(cause.Effects, findings[i:i+1], findings[i].Effects)
			break
		}
	}
	for i, found := range findings {
		if !isSymptom[i] {
			kept = append(kept, found)
		}
	}
	return kept
}

func (f *Finding) explains(symptom *Finding) bool {
	// A cause that is small beside a symptom cannot be all that is behind it.
	const largestSymptom = 4
	if !slices.Contains(f.causes, symptom.Rule) || symptom.AtStake > largestSymptom*f.AtStake {
		return false
	}
	if f.Rule == DriverLoop {
		return symptom.loopShape == f.loopShape
	}
	return symptom.Stage != nil &&
		slices.ContainsFunc(f.stages, func(stage *status.Stage) bool { return isSameStage(stage, symptom.Stage) })
}

// merged makes one of the findings that one change would cure. It keeps the words of the largest.
func merged(findings []Finding) (kept []Finding) {
	slices.SortStableFunc(findings, mostAtStake)
	var others []int64
	for _, found := range findings {
		at := slices.IndexFunc(kept, func(f Finding) bool {
			return f.Rule == found.Rule && f.Title == found.Title && f.like == found.like
		})
		if at < 0 {
			kept = append(kept, found)
			others = append(others, 0)
			continue
		}
		if found.isFatal() && !kept[at].isFatal() {
			kept[at].Stage, kept[at].Evidence = found.Stage, found.Evidence
		}
		kept[at].AtStake += found.AtStake
		kept[at].Effects = append(kept[at].Effects, found.Effects...)
		others[at]++
	}
	for i := range kept {
		if others[i] > 0 {
			kept[i].Evidence += fmt.Sprintf(" With %s, it comes to %s.",
				format.Counted(others[i], "more such case"), format.Duration(kept[i].AtStake))
		}
		isSlight := func(effect Finding) bool { return effect.AtStake < minStake }
		kept[i].Effects = slices.DeleteFunc(merged(withoutEffects(kept[i].Effects)), isSlight)
	}
	return kept
}

func withoutEffects(findings []Finding) []Finding {
	for i := range findings {
		findings[i].Effects = nil
	}
	return findings
}
