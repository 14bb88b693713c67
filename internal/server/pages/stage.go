package pages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/finding"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func stagePage(p *page) error {
	attempts := p.View.StageAttempts(p.ID("id"))
	at := len(attempts) - 1
	if p.Query.Has("attempt") {
		wanted := p.ID("attempt")
		at = slices.IndexFunc(attempts, func(stage *status.Stage) bool { return stage.Attempt == wanted })
	}
	if at < 0 {
		return request.NotFound("unknown stage or attempt: %s", p.Query.Get("id"))
	}
	stage := attempts[at]
	if p.Query.Has("task") {
		return taskPage(p, stage)
	}
	p.heading(stageName(stage) + ": " + shortTitle(p.stageTitle(stage)))
	p.frame.Outcome = stage.State().String()
	switch stage.State() {
	case status.Failed:
		p.add(p.failure(insight.ExplainStage(p.View, stage), failedAfter(p.stageDuration(stage))))
	case status.Canceled:
		p.add(p.canceled(p.stageDuration(stage), stage.Error))
	case status.NoEnd:
		p.add(noEnd("stage", stage.LastSeen))
	}
	p.add(ui.Facts(p.stageFacts(stage, attempts)...), p.findings(finding.OfStage(p.View, stage)))
	switch tasks := p.View.Tasks(stage); {
	case stage.Outcome == status.Skipped:
		p.add(ui.Empty("This stage was skipped: its output was there already, or its job ended before its turn."))
	case tasks.Len() == 0:
		p.add(ui.Empty("No task of this stage has started."))
	default:
		chart, quantiles := p.taskSpread(stage)
		p.add(
			p.stageOperators(stage),
			columns(
				section("Task durations", note("A spike at the right is skew."), chart),
				section("Quantiles", note("Of the tasks that succeeded."), quantiles),
			),
			section("Failures by reason", resubmittedNote(stage), p.taskFailures(stage)),
			section("By executor", nil, p.stageExecutors(stage)),
			section("Accumulators", nil, p.accumulators(stage.Accumulators)),
			section("Tasks", nil, p.taskTable(stage, tasks)),
		)
	}
	p.add(p.rddGraph(stage), p.textBlock("call-site", "Call site", p.View.Text(stage.Details)))
	return nil
}

func (p *page) stageFacts(stage *status.Stage, attempts []*status.Stage) []ui.Fact {
	var others, pool ui.Cell
	if len(attempts) > 1 {
		others = some(
			slices.DeleteFunc(slices.Clone(attempts), func(other *status.Stage) bool { return other == stage }),
			8,
			p.stageLink,
		)
	}
	if stage.Pool != "default" && stage.Start != 0 {
		pool = link(format.Line(stage.Pool, 60), p.links.pool(stage.Pool))
	}
	var localities []string
	for level, count := range stage.Localities {
		if count > 0 {
			localities = append(localities, format.Count(count)+" "+localityName(int64(level)))
		}
	}
	jobs := insight.LookUp(stage.JobIDs[:min(len(stage.JobIDs), shortList)], p.View.Job)
	usage := status.Usage{
		CoreTime:     stage.AllCoreTime(),
		Input:        stage.Metrics[status.InputBytes],
		Output:       stage.Metrics[status.OutputBytes],
		Spill:        stage.Metrics[status.DiskSpilled],
		ShuffleRead:  stage.Metrics.Get(status.ShuffleReadBytes),
		ShuffleWrite: stage.Metrics[status.ShuffleWriteBytes],
	}
	return slices.Concat(p.ownerFacts(stage.Owner), []ui.Fact{
		fact("Query", p.queryLink(stage.Query)),
		fact("Job", some(jobs, shortList, func(job *status.Job) ui.Cell { return p.jobLink(job.ID) })),
		fact("Other attempts", others),
		fact("Pool", pool),
		fact("Started", instant(stage.Start)),
		figure("Duration", format.Millis, p.stageDuration(stage)),
		fact("Tasks", stageTasks(stage)),
		fact("Locality", words(strings.Join(localities, ", "))),
	}, usageFacts(&usage))
}

func localityName(level int64) string {
	return strings.ReplaceAll(strings.ToLower(status.Localities[level]), "_", " ")
}

func resubmittedNote(stage *status.Stage) ui.Sentence {
	if stage.Tally.Resubmitted == 0 {
		return nil
	}
	return note("Besides these, " + format.Counted(stage.Tally.Resubmitted, "task") +
		" succeeded, lost their output with an executor, and were resubmitted. Spark's API counts those as failed.")
}

func (p *page) taskFailures(stage *status.Stage) templ.Component {
	type row = *insight.TaskFailure
	return sideTable(p, "Task failures", "",
		outcomeColumn(func(f row) status.Outcome { return f.Outcome }),
		textColumn("reason", "Reason", func(f row) string { return f.Group }).as(mainColumn).
			shownAs(func(f row) ui.Cell {
				return ui.Cell{
					Text:  causeName(f.Group),
					Href:  p.links.task(stage.ID, stage.Attempt, f.Example.Get(status.TaskID)),
					Below: note(format.Line(f.Summary, 240)),
				}
			}),
		numberColumn(
			"tasks",
			"Tasks",
			format.Quantity,
			func(f row) int64 { return f.Count },
		).linked(func(f row) string {
			return p.tasksThatFailedWith(stage, f)
		}),
		numberColumn("executors", "Executors", format.Quantity, func(f row) int64 { return int64(f.Executors) }),
		numberColumn("time", "Time lost", format.Millis, func(f row) int64 { return f.Time }),
	).showAny(insight.TaskFailures(p.View, stage))
}

func (p *page) stageExecutors(stage *status.Stage) templ.Component {
	type row = *status.StageExecutor
	shares := slices.DeleteFunc(
		p.View.StageExecutors(stage),
		func(e row) bool { return e.Tally == status.TaskTally{} && !e.Excluded },
	)
	get := func(e row, metric status.Metric) int64 { return e.Metrics.Get(metric) }
	return sideTable(p, "Executors", "-taskTime", slices.Concat([]column[row]{
		textColumn("executor", "Executor", func(e row) string { return e.Executor }).shownAs(func(e row) ui.Cell {
			cell := p.executorCell(e.Executor)
			if e.Excluded {
				cell.Items = ui.Sentence{{Outcome: "EXCLUDED"}}
			}
			return cell
		}),
		numberColumn("taskTime", "Task time", format.Millis, func(e row) int64 { return e.Tally.Time }),
		numberColumn("succeeded", "Succeeded", format.Quantity, func(e row) int64 { return e.Tally.Succeeded }),
		sparseColumn("failed", "Failed", format.Quantity, func(e row) int64 { return e.Tally.Failed }).styled(ui.Bad),
		sparseColumn("killed", "Killed", format.Quantity, func(e row) int64 { return e.Tally.Killed }),
		sparseColumn("resubmitted", "Resubmitted", format.Quantity, func(e row) int64 { return e.Tally.Resubmitted }),
		metricColumn(status.GCTime, get),
		sparseColumn("peakHeap", "Peak heap", format.Size, func(e row) int64 { return e.Peaks.Get(status.PeakHeap) }),
	}, volumeColumns(get))...).showAny(shares)
}

func (p *page) accumulators(all []status.Accumulator) templ.Component {
	type row = status.Accumulator
	return sideTable(p, "Accumulators", "",
		textColumn(
			"name",
			"Name",
			func(a row) string { return cmp.Or(a.Name, "accumulator "+decimal(a.ID)) },
		).as(wideColumn),
		textColumn(
			"update",
			"Added by this task",
			func(a row) string { return *cmp.Or(a.Update, new(string)) },
		).optional().
			as(wideColumn),
		textColumn("value", "Value", func(a row) string { return a.Value }).as(wideColumn),
	).showAny(all)
}

func (p *page) rddGraph(stage *status.Stage) templ.Component {
	rdds := p.View.StageGraph(stage).RDDs
	rdds = rdds[:min(len(rdds), maxGraphNodes)]
	graph, nodes := &ui.Graph{Label: "RDD graph"}, map[int64]int{}
	for i, rdd := range rdds {
		node := ui.GraphNode{
			Title: cmp.Or(rdd.Scope, rdd.Name),
			Lines: []string{format.Line(rdd.Name, 30) + " [" + decimal(rdd.ID) + "]"},
			Hint:  format.Line(rdd.Name, maxCell),
		}
		if rdd.CallSite != "" {
			node.Lines = append(node.Lines, rdd.CallSite)
		}
		if rdd.Cached {
			node.Tag = "cached"
		}
		nodes[rdd.ID], graph.Nodes = i, append(graph.Nodes, node)
	}
	for to, rdd := range rdds {
		graph.LinkParents(to, rdd.ParentIDs, nodes)
	}
	if len(rdds) == 0 {
		return nil
	}
	return ui.Folded("rdds", "The RDDs that it computes", false, p.graph(graph))
}
