package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Profile is what each operator of a query did and cost. It is shared, and must not be changed.
type Profile struct {
	Query *status.Query
	// Operators are by node id. The entry of a cluster has no time.
	Operators []*Operator
	Stages    []*status.Stage // by id, as are those of each operator

	CoreTime int64 // of the query's stages
	// OperatorTime is the part of CoreTime that went to operators. The rest went to starting and finishing tasks,
	// to attempts that failed or still run, and to work that the plan does not show.
	OperatorTime int64

	graph *Graph
}

// ProfileOf reads the tasks of the query's own stages. Those of the queries inside it are in their profiles.
func ProfileOf(view *kvstore.View, query *status.Query) *Profile {
	return kvstore.Memo(view, fmt.Sprint("profile ", query.ID), func() (*Profile, int) {
		graph := Structure(view, query)
		profile := &Profile{Query: query, Stages: view.StagesRunBy(query.JobIDs()), graph: graph}
		slices.SortFunc(profile.Stages, compareStages)
		for _, node := range graph.Nodes {
			profile.Operators = append(profile.Operators, &Operator{Node: node})
		}
		profile.addMetrics(view)
		for _, stage := range profile.Stages {
			profile.noteStage(stage, graph.nodesThatRan(maps.Keys(totalsOf(view, stage).byAccumulator)))
		}
		profile.countRows()
		profile.noteAdaptations()
		for _, stage := range profile.Stages {
			profile.CoreTime += stage.AllCoreTime()
			profile.shareOut(stage, totalsOf(view, stage))
		}
		return profile, 4<<10*len(profile.Operators) + 1<<10*len(profile.Stages)
	})
}

// MainQuery is the one of some queries whose jobs used the most core time. Of a write, that is the inner one.
func MainQuery(view *kvstore.View, queries []*status.Query) (main *status.Query) {
	most := int64(-1)
	for _, query := range queries {
		var coreTime int64
		for _, id := range query.JobIDs() {
			if job := view.Job(id); job != nil {
				coreTime += job.AllCoreTime()
			}
		}
		if coreTime > most {
			main, most = query, coreTime
		}
	}
	return main
}

func (p *Profile) addMetrics(view *kvstore.View) {
	totals := make(map[int64]int64, len(p.graph.owners))
	for _, stage := range p.Stages {
		for accumulator, value := range totalsOf(view, stage).byAccumulator {
			totals[accumulator] += value
		}
	}
	// The driver sets its metrics, and may post one again.
	for _, update := range p.Query.Driver {
		totals[update.Accumulator] = max(totals[update.Accumulator], update.Value)
	}
	for _, operator := range p.Operators {
		operator.totals = totals
	}
}

func (p *Profile) noteStage(stage *status.Stage, ran []bool) {
	for _, operator := range p.Operators {
		if ran[operator.ID] {
			operator.Stages = append(operator.Stages, StageTime{Stage: stage})
		}
	}
}

// countRows works from the leaves up, since an operator that counts no rows may pass on those of its inputs.
func (p *Profile) countRows() {
	done := make([]bool, len(p.Operators))
	var count func(*Operator)
	count = func(operator *Operator) {
		if done[operator.ID] {
			return
		}
		done[operator.ID] = true
		inputs := p.InputsOf(operator)
		if len(inputs) == 0 {
			operator.RowsIn = status.None
		}
		for _, input := range inputs {
			count(input)
			if input.RowsOut == status.None || operator.RowsIn == status.None {
				operator.RowsIn = status.None
			} else {
				operator.RowsIn += input.RowsOut
			}
		}
		operator.RowsOut = operator.outputRows()
	}
	for _, operator := range slices.Backward(p.Operators) {
		count(operator)
	}
}

// InputsOf are the operators whose rows an operator takes.
func (p *Profile) InputsOf(operator *Operator) (inputs []*Operator) {
	for _, input := range operator.RowInputs() {
		inputs = append(inputs, p.Operators[input.ID])
	}
	return inputs
}

// OutputOf is the first operator that takes an operator's rows, or nil.
func (p *Profile) OutputOf(operator *Operator) *Operator {
	if operator.Output == nil {
		return nil
	}
	return p.Operators[operator.Output.ID]
}

// Costliest are the operators without the clusters, by own time.
func (p *Profile) Costliest() []*Operator {
	operators := slices.DeleteFunc(slices.Clone(p.Operators), func(o *Operator) bool { return o.IsCluster })
	slices.SortStableFunc(operators, func(a, b *Operator) int { return cmp.Compare(b.OwnTime, a.OwnTime) })
	return operators
}

// IsMinor reports an operator that only hands rows on or picks columns, and that cost little.
func (p *Profile) IsMinor(operator *Operator) bool {
	const noticeablePercent = 5
	isCheap := operator.OwnTime == 0 || 100*operator.OwnTime < noticeablePercent*p.CoreTime
	return isCheap && len(operator.Inputs) == 1 && (operator.Kind == Plumbing || operator.Kind == Project)
}

// InStage are the operators that ran in a stage, in the plan's order.
func (p *Profile) InStage(stage *status.Stage) (operators []*Operator) {
	for _, operator := range p.Operators {
		if !operator.IsCluster && operator.timeIn(stage) != nil {
			operators = append(operators, operator)
		}
	}
	return operators
}

func compareStages(a, b *status.Stage) int {
	return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Attempt, b.Attempt))
}
