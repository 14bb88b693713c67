package compare

import (
	"cmp"
	"slices"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Side is one operation or application, as far as it can be compared. It outlives the view that it was read from.
type Side struct {
	App       *insight.App
	Operation *status.Operation // nil for a whole application
	Figures   []Figure
	Settings  status.Settings // overrides, or an application's properties
	Baseline  status.Settings // for an operation: the application's properties, if the reader may see them
	Hadoop    status.Settings // the application's, if the reader may see them
	Queries   []*Query
	// HasMoreQueries is true if it has more than MaxQueries, or than their operators have room for.
	HasMoreQueries bool
}

// Figure is one number of a Side.
type Figure struct {
	Name  string
	Unit  format.Unit
	Value int64
}

// OperationSide reads the call that an operation is part of, for a comparison.
func OperationSide(app *insight.App, view *kvstore.View, operation *status.Operation) *Side {
	call := insight.CallOf(view, operation)
	side := &Side{App: app, Operation: call.Operation, Baseline: view.Environment().Spark}
	side.Settings, _ = insight.OverridesOf(view, call.Operation)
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
	side.Hadoop = view.Environment().Hadoop
	side.addQueries(view, call.QueryIDs(view))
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
func ApplicationSide(app *insight.App, view *kvstore.View) *Side {
	side := &Side{App: app, Settings: slices.DeleteFunc(slices.Clone(view.Environment().Spark), differsEveryRun)}
	side.Figures = []Figure{
		{"Duration", format.Millis, app.Duration()},
		{"Executors", format.Quantity, countExecutors(view)},
		{"Queries", format.Quantity, app.Counts.Queries},
		{"Jobs", format.Quantity, app.Counts.Jobs},
		{"Failed jobs", format.Quantity, app.Counts.FailedJobs},
	}
	side.addUsage(insight.TotalUsage(view))
	side.Hadoop = view.Environment().Hadoop
	var ids []int64
	for query := range view.QueryBriefs {
		// How many batches a stream runs depends on the clock.
		if query.Root == query.ID && !query.Batch {
			ids = append(ids, query.ID)
		}
	}
	side.addQueries(view, ids)
	return side
}

func differsEveryRun(setting status.Setting) bool {
	return slices.Contains([]string{
		"spark.app.id", "spark.app.attempt.id", "spark.app.startTime", "spark.app.submitTime",
		"spark.driver.port", "spark.driver.host", "spark.driver.appUIAddress",
		"spark.repl.class.outputDir", "spark.repl.class.uri", "spark.kubernetes.driver.pod.name",
	}, setting.Key)
}

func (s *Side) addUsage(usage *status.Usage) {
	s.Figures = append(s.Figures,
		Figure{"Tasks", format.Quantity, usage.Tasks}, Figure{"Core time", format.Millis, usage.CoreTime},
		Figure{"Input", format.Size, usage.Input}, Figure{"Output", format.Size, usage.Output},
		Figure{"Shuffle read", format.Size, usage.ShuffleRead}, Figure{"Shuffle write",
			format.Size, usage.ShuffleWrite},
		Figure{"Spill to disk", format.Size, usage.Spill})
}
