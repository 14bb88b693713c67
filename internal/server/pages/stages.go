package pages

import (
	"maps"
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/kvstore"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func stageOutcome(stage *status.Stage) status.Outcome { return stage.State() }

func (p *page) stageDuration(stage *status.Stage) int64 {
	return stage.Duration(p.now)
}

func stagesPage(p *page) error {
	p.heading("Stages")
	p.add(p.stageList(p.View.Stages()), section("Pools", nil, p.pools()))
	return nil
}

func poolPage(p *page) error {
	name := p.Required("poolname")
	stages := slices.DeleteFunc(
		slices.Clone(p.View.Stages()),
		func(stage *status.Stage) bool { return stage.Pool != name || stage.Start == 0 },
	)
	if len(stages) == 0 {
		return request.NotFound("unknown pool: %s", name)
	}
	p.heading("Pool " + format.Line(name, 100))
	p.add(p.stageList(stages))
	return nil
}

func (p *page) stageList(stages []*status.Stage) templ.Component {
	type row = *status.Stage
	return stageTable(p).whenEmpty(p.whyNone("stage")).
		search(func(stage row, has matcher) bool {
			shown := func() string { return p.stageTitle(stage) }
			return stage.Owner.Operation == 0 && has(stage.Name) ||
				p.workMentions(stage.Owner, stage.Title(), shown, has)
		}).
		filterOutcome(stageOutcome, append(slices.Clip(workStates), status.Pending, status.Skipped)...).
		filterUser(func(stage row) string { return stage.Owner.User }).filterDuration(p.stageDuration).show(stages)
}

// volumeColumns are the sums of metrics that tell how much data some tasks moved.
func volumeColumns[T any](get func(T, status.Metric) int64) (all []column[T]) {
	for _, metric := range []status.Metric{status.InputBytes, status.OutputBytes, status.ShuffleReadBytes, status.ShuffleWriteBytes, status.DiskSpilled} {
		all = append(all, metricColumn(metric, get))
	}
	return all
}

func stageTable(p *page) *table[*status.Stage] {
	type row = *status.Stage
	href := func(stage row) string { return p.links.stage(stage.ID, stage.Attempt) }
	return newTable(p, "Stages", "-id", slices.Concat([]column[row]{
		numberColumn(
			"id",
			"Stage",
			format.Identifier,
			func(stage row) int64 { return stage.ID },
		).shownAs(func(stage row) ui.Cell {
			cell := link(decimal(stage.ID), href(stage))
			if stage.Attempt > 0 {
				cell.Below = note("retry " + decimal(stage.Attempt))
			}
			return cell
		}),
		numberColumn("attempt", "", format.Identifier, func(stage row) int64 { return stage.Attempt }).csvOnly(),
		outcomeColumn(stageOutcome),
		descriptionColumn(
			p,
			p.describeStage,
			href,
		).sortedInLongListsBy(p, func(stage row) (status.Owner, string) { return stage.Owner, stage.Title() }),
		numberColumn("started", "Started", format.Instant, func(stage row) int64 { return stage.Start }),
		sparseColumn("duration", "Duration", format.Millis, p.stageDuration),
		numberColumn(
			"tasks",
			"Tasks",
			format.Quantity,
			func(stage row) int64 { return stage.NumTasks },
		).shownAs(stageTasks),
		sparseColumn("coreTime", "Core time", format.Millis, row.AllCoreTime),
	}, volumeColumns(func(stage row, metric status.Metric) int64 { return stage.Metrics.Get(metric) }))...)
}

func stageTasks(stage *status.Stage) ui.Cell {
	if stage.Outcome == status.Skipped {
		return muted(format.Count(stage.NumTasks))
	}
	return taskCounts(stage.Done, stage.NumTasks, stage.Tally)
}

// pools is nil where everything ran in one.
func (p *page) pools() templ.Component {
	type pool struct {
		name                             string
		stages, running, tasks, coreTime int64
	}
	pools := kvstore.Memo(p.View, "pools", func() ([]*pool, int) {
		byName := map[string]*pool{}
		for _, stage := range p.View.Stages() {
			if stage.Start == 0 {
				continue
			}
			each := byName[stage.Pool]
			if each == nil {
				each = &pool{name: stage.Pool}
				byName[stage.Pool] = each
			}
			each.stages++
			each.tasks += stage.Tally.Total()
			each.coreTime += stage.AllCoreTime()
			if stage.State() == status.Running {
				each.running++
			}
		}
		return slices.SortedFunc(
			maps.Values(byName),
			func(a, b *pool) int { return status.CompareIDs(a.name, b.name) },
		), 0
	})
	if len(pools) < 2 {
		return nil
	}
	return sideTable(p, "Pools", "-coreTime",
		textColumn("pool", "Pool", func(each *pool) string { return each.name }).as(mainColumn).
			linked(func(each *pool) string { return p.links.pool(each.name) }),
		numberColumn("stages", "Stages", format.Quantity, func(each *pool) int64 { return each.stages }),
		sparseColumn("running", "Running", format.Quantity, func(each *pool) int64 { return each.running }),
		numberColumn("tasks", "Tasks", format.Quantity, func(each *pool) int64 { return each.tasks }),
		numberColumn("coreTime", "Core time", format.Millis, func(each *pool) int64 { return each.coreTime }),
	).show(pools)
}

// describeStage has the stage's steps below a description, which all stages of its job share.
func (p *page) describeStage(stage *status.Stage) (owner status.Owner, title, below string) {
	title = p.stageTitle(stage)
	if stage.Query != status.None && title == stage.Title() {
		return stage.Owner, title, p.planStepsOf(stage)
	}
	return stage.Owner, title, stage.Name
}
