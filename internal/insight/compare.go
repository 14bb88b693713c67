package insight

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// Side is one operation, or one application, as far as it can be compared. It outlives the view that it was read from.
type Side struct {
	App       *App
	Operation *status.Operation // nil for a whole application
	Figures   []Figure
	Settings  status.Settings // overrides, or an application's properties
	Baseline  status.Settings // for an operation: the application's properties, if the reader may see them
	Plan      []PlanLine      // of its longest queries
}

// Figure is one number of a Side.
type Figure struct {
	Name  string
	Unit  format.Unit
	Value int64
}

// PlanLine is an operator of a plan.
type PlanLine struct {
	Name, Detail string
	Depth        int
}

// Bounds on how much of a plan is compared.
const (
	comparedQueries = 10
	comparedLines   = 600
)

// OperationSide reads the call that an operation is part of, for a comparison.
func OperationSide(app *App, view *kvstore.View, operation *status.Operation) *Side {
	call := CallOf(view, operation)
	side := &Side{App: app, Operation: call.Operation, Baseline: view.Environment().Spark}
	side.Settings, _ = OverridesOf(view, call.Operation)
	side.Figures = []Figure{{"Duration", format.Millis, call.CallDuration(app.Now())}}
	var phases [status.NumPhases]int64
	for _, part := range call.Timeline(app.Now()) {
		phases[part.Phase] += part.Duration()
	}
	for phase, duration := range phases {
		side.Figures = append(side.Figures, Figure{"Time in " + status.Phase(phase).String(), format.Millis, duration})
	}
	side.Figures = append(side.Figures,
		Figure{"Rows returned", format.Quantity, *cmp.Or(call.Rows, new(int64))},
		Figure{"Jobs", format.Quantity, int64(len(call.JobIDs(view)))})
	side.addUsage(call.Used())
	ids := call.QueryIDs(view)
	side.addPlans(view, LookUp(ids[:min(len(ids), comparedQueries)], view.Query))
	return side
}

// countExecutors leaves out those that never registered, and a driver that runs no tasks itself.
func countExecutors(view *kvstore.View) (count int64) {
	for _, executor := range view.Executors() {
		if executor.Cores > 0 {
			count++
		}
	}
	return count
}

// ApplicationSide reads a whole application for a comparison.
func ApplicationSide(app *App, view *kvstore.View) *Side {
	side := &Side{App: app, Settings: slices.DeleteFunc(slices.Clone(view.Environment().Spark), differsEveryRun)}
	side.Figures = []Figure{
		{"Duration", format.Millis, app.Duration()},
		{"Executors", format.Quantity, countExecutors(view)},
		{"Queries", format.Quantity, app.Counts.Queries},
		{"Jobs", format.Quantity, app.Counts.Jobs},
		{"Failed jobs", format.Quantity, app.Counts.FailedJobs},
	}
	side.addUsage(TotalUsage(view))
	longest := slices.SortedStableFunc(slices.Values(view.Queries()), func(a, b *status.Query) int {
		return cmp.Compare(b.Duration(app.Now()), a.Duration(app.Now()))
	})
	longest = longest[:min(len(longest), comparedQueries)]
	slices.SortFunc(longest, func(a, b *status.Query) int { return cmp.Compare(a.ID, b.ID) })
	side.addPlans(view, longest)
	return side
}

func differsEveryRun(setting status.Setting) bool {
	return slices.Contains([]string{
		"spark.app.id", "spark.app.attempt.id", "spark.app.startTime", "spark.app.submitTime", "spark.driver.port", "spark.driver.host",
		"spark.driver.appUIAddress", "spark.repl.class.outputDir", "spark.repl.class.uri", "spark.kubernetes.driver.pod.name",
	}, setting.Key)
}

func (s *Side) addUsage(usage *status.Usage) {
	s.Figures = append(s.Figures,
		Figure{"Tasks", format.Quantity, usage.Tasks}, Figure{"Core time", format.Millis, usage.CoreTime},
		Figure{"Input", format.Size, usage.Input}, Figure{"Output", format.Size, usage.Output},
		Figure{"Shuffle read", format.Size, usage.ShuffleRead}, Figure{"Shuffle write", format.Size, usage.ShuffleWrite},
		Figure{"Spill to disk", format.Size, usage.Spill})
}

func (s *Side) addPlans(view *kvstore.View, queries []*status.Query) {
	for _, query := range queries {
		for _, node := range plan.Structure(view, query).Nodes {
			if !node.IsCluster && len(s.Plan) < comparedLines {
				s.Plan = append(s.Plan, PlanLine{node.Name, format.Line(strings.TrimPrefix(node.Detail, node.Name), 160), node.Depth})
			}
		}
	}
}

// Comparison is what differs from A to B.
type Comparison struct {
	A, B      *Side
	Settings  []status.Change
	Baseline  []status.Change // between the two operations' applications
	Operators []OperatorChange
	Plan      []PlanPair
}

// OperatorChange is a kind of operator that the two plans have in different numbers.
type OperatorChange struct {
	Name string
	A, B int
}

// PlanPair is one row of two plans side by side. A nil side lacks the other's operator.
type PlanPair struct{ A, B *PlanLine }

// Compare holds two sides against each other. Both are operations, or both applications.
func Compare(a, b *Side) *Comparison {
	comparison := &Comparison{A: a, B: b, Settings: a.Settings.ChangesTo(b.Settings), Plan: align(a.Plan, b.Plan)}
	if len(a.Baseline) > 0 && len(b.Baseline) > 0 {
		comparison.Baseline = slices.DeleteFunc(a.Baseline.ChangesTo(b.Baseline), func(c status.Change) bool {
			return differsEveryRun(status.Setting{Key: c.Key})
		})
	}
	counts := map[string]OperatorChange{}
	for _, line := range a.Plan {
		counts[line.Name] = OperatorChange{line.Name, counts[line.Name].A + 1, 0}
	}
	for _, line := range b.Plan {
		counts[line.Name] = OperatorChange{line.Name, counts[line.Name].A, counts[line.Name].B + 1}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if count := counts[name]; count.A != count.B {
			comparison.Operators = append(comparison.Operators, count)
		}
	}
	return comparison
}

// align pairs the longest common subsequence of operators.
func align(a, b []PlanLine) (pairs []PlanPair) {
	common := make([][]uint16, len(a)+1) // of a[i:] and b[j:]
	for i := len(a); i >= 0; i-- {
		common[i] = make([]uint16, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); a[i].Name == b[j].Name {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i].Name == b[j].Name:
			pairs, i, j = append(pairs, PlanPair{&a[i], &b[j]}), i+1, j+1
		case j == len(b) || i < len(a) && common[i+1][j] >= common[i][j+1]:
			pairs, i = append(pairs, PlanPair{A: &a[i]}), i+1
		default:
			pairs, j = append(pairs, PlanPair{B: &b[j]}), j+1
		}
	}
	return pairs
}
