package finding

import (
	"slices"

	"historyd/internal/plan"
	"historyd/internal/status"
)

// This file finds the operators that a stage ran.

// profileOf is nil for a stage that is no part of a query.
func (s *subject) profileOf(stage *status.Stage) *plan.Profile {
	query := s.view.Query(stage.Query)
	if query == nil {
		return nil
	}
	return plan.ProfileOf(s.view, query)
}

// operatorsOf are those that ran in a stage, the last step first.
func (s *subject) operatorsOf(stage *status.Stage) []*plan.Operator {
	if profile := s.profileOf(stage); profile != nil {
		return profile.InStage(stage)
	}
	return nil
}

// firstOfKind is nil if there is none.
func firstOfKind(operators []*plan.Operator, kinds ...plan.Kind) *plan.Operator {
	at := slices.IndexFunc(operators, func(operator *plan.Operator) bool {
		return slices.Contains(kinds, operator.Kind)
	})
	if at < 0 {
		return nil
	}
	return operators[at]
}

// shuffleRead is the largest shuffle that a stage read, or nil. profile may be nil.
func shuffleRead(profile *plan.Profile, stage *status.Stage) (largest *plan.Operator) {
	if profile == nil || len(stage.ParentIDs) == 0 {
		return nil
	}
	inStage := profile.InStage(stage)
	for _, operator := range inStage {
		for _, input := range append(profile.InputsOf(operator), operator) {
			// Photon reads a shuffle through two more operators.
			for input.Kind == plan.Plumbing && len(profile.InputsOf(input)) == 1 {
				input = profile.InputsOf(input)[0]
			}
			isRead := input.Kind == plan.Shuffle && !writes(profile, input, inStage)
			if isRead && (largest == nil || input.RowsOut > largest.RowsOut) {
				largest = input
			}
		}
	}
	return largest
}

// writes reports that a shuffle's input is among the operators of a stage.
func writes(profile *plan.Profile, shuffle *plan.Operator, inStage []*plan.Operator) bool {
	return slices.ContainsFunc(profile.InputsOf(shuffle), func(input *plan.Operator) bool {
		return slices.Contains(inStage, input)
	})
}
