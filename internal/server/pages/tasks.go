package pages

import (
	"math"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// taskColumns also says which metric each column sorts by: there may be a million rows, so they are sorted
// where they lie, and only the shown ones are built.
func (p *page) taskColumns(knowsPartitions bool) (all []column[*status.Task], sortBy map[string]status.Metric) {
	type row = *status.Task
	sortBy = map[string]status.Metric{}
	add := func(metric status.Metric, c column[row]) { all, sortBy[c.key] = append(all, c), metric }
	own := func(key, title string, unit format.Unit, metric status.Metric) column[row] {
		return numberColumn(key, title, unit, func(task row) int64 { return task.Get(metric) })
	}
	add(status.TaskID, own("id", "Task", format.Identifier, status.TaskID).linked(func(task row) string {
		return p.links.task(task.Stage, task.StageAttempt, task.Get(status.TaskID))
	}))
	// Spark logs partitions from 3.3 on. A task's index is another number where a stage computes only some of them.
	index := own("index", "Index", format.Identifier, status.TaskIndex)
	if knowsPartitions {
		add(status.TaskPartition, own("partition", "Partition", format.Identifier, status.TaskPartition))
		index = index.csvOnly()
	}
	add(status.TaskIndex, index)
	add(status.TaskAttempt, own("attempt", "Retry", format.Identifier, status.TaskAttempt).optional())
	add(status.TaskOutcome, outcomeColumn(row.State).shownAs(func(task row) ui.Cell {
		cell := ui.Cell{Outcome: task.State().String()}
		if task.Get(status.TaskSpeculative) != 0 {
			cell.Below = note("speculative")
		}
		return cell
	}))
	summaries := map[status.Blob]string{0: ""}
	add(status.TaskError, textColumn("error", "Error", func(task row) string {
		if _, known := summaries[task.Error()]; !known {
			summaries[task.Error()] = format.Line(
				insight.TaskError(p.View.Text(task.Error()), task.Outcome()).Summary,
				120,
			)
		}
		return summaries[task.Error()]
	}).optional().as(wideColumn))
	add(
		status.TaskPlace,
		textColumn(
			"executor",
			"Executor",
			func(task row) string { return task.Place.Executor },
		).shownAs(func(task row) ui.Cell {
			cell := p.executorCell(task.Place.Executor)
			cell.Below = note(format.Shorten(task.Place.Host, 24))
			return cell
		}),
	)
	add(status.TaskPlace, textColumn("host", "", func(task row) string { return task.Place.Host }).csvOnly())
	add(status.TaskLaunch, own("launched", "Launched", format.Instant, status.TaskLaunch))
	add(
		status.TaskDuration,
		numberColumn("duration", "Duration", format.Millis, func(task row) int64 { return task.Duration(p.now) }),
	)
	for _, shown := range shownMetrics[1:] {
		c := metricColumn(shown.Metric, row.Get)
		c.unshown = !shown.inTable
		add(shown.Metric, c)
	}
	return append(all, timelineColumn(func(task row) []span {
		launch := task.Get(status.TaskLaunch)
		return p.lifeSpan(launch, launch+task.Duration(p.now), task.State())
	}).as("timeline short")), sortBy
}

func (p *page) taskTable(stage *status.Stage, tasks *status.TaskSet) templ.Component {
	_, knowsPartitions := tasks.Tasks([]int{0})[0].Partition()
	all, sortBy := p.taskColumns(knowsPartitions)
	t := newTable(p, "Tasks", "-duration", all...)
	t.pageSize = 25
	whole := axisOver([]*status.Stage{stage}, p.stageSpans)
	t.axis = ui.ElapsedAxis(whole.From, max(whole.To, stage.LastFinish), 3)

	state := t.state()
	if state.sort == nil {
		return nil
	}
	query := insight.TaskQuery{
		Sort:       sortBy[state.sort.key],
		Descending: state.descending,
		Offset:     state.offset,
		Limit:      state.limit,
		Now:        p.now,
	}
	outcomes := []status.Outcome{status.Succeeded, status.Failed, status.Killed, status.Running, status.NoEnd}
	names := status.OutcomeNames(outcomes)
	if at := slices.Index(names, t.choice("status", "Status", names...)); at >= 0 {
		query.Outcomes = outcomes[at : at+1]
	}
	if executor := t.field(ui.Field{Name: "executor", Label: "Executor or host"}); executor != "" {
		isID := strings.Trim(executor, "0123456789") == "" ||
			executor == status.DriverID // and so no part of a host's name
		query.Place = func(place status.Place) bool {
			return place.Executor == executor || !isID && strings.Contains(place.Host, executor)
		}
	}
	query.MinDuration = t.leastDuration()
	if failures := insight.TaskFailures(p.View, stage); len(failures) > 0 {
		options := []ui.Option{{Text: "Any"}}
		for _, failure := range failures[:min(len(failures), defaultPageSize)] {
			options = append(options, ui.Option{Value: reasonOf(failure), Text: format.Line(reasonOf(failure), 80)})
		}
		if reason := t.field(ui.Field{Name: "reason", Label: "Failed with", Options: options}); reason != "" {
			query.Errors = []status.Blob{}
			if at := slices.IndexFunc(
				failures,
				func(f *insight.TaskFailure) bool { return reasonOf(f) == reason },
			); at >= 0 {
				query.Errors = failures[at].Errors
			}
		}
	}
	t.offerCSV(func(yield func(*status.Task) bool) {
		query.Offset, query.Limit = 0, math.MaxInt
		rows, _ := query.Select(tasks)
		tasks.Each(rows)(yield)
	})
	rows, matching := query.Select(tasks)
	return t.showPage(state, tasks.Tasks(rows), matching)
}
