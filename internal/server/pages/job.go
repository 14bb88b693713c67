package pages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/server/request"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

func jobPage(p *page) error {
	job := p.View.Job(p.ID("id"))
	if job == nil {
		return request.NotFound("unknown job: %s", p.Query.Get("id"))
	}
	p.heading("Job " + decimal(job.ID) + ": " + shortTitle(p.jobTitle(job)))
	p.frame.Outcome = job.State().String()
	switch job.State() {
	case status.Failed:
		p.add(p.failure(insight.ExplainJob(p.View, job), failedAfter(p.jobDuration(job))))
	case status.Canceled:
		p.add(p.canceled(p.jobDuration(job), job.Error))
	case status.NoEnd:
		p.add(noEnd("job", job.LastSeen))
	}
	stages := p.View.StageAttempts(slices.Sorted(slices.Values(job.StageIDs))...)
	list := stageTable(p).inside(timelineColumn(p.stageSpans)).whenEmpty("This job had no stage to run.")
	p.add(
		ui.Facts(append(
			p.ownerFacts(job.Owner),
			fact("Query", p.queryLink(job.Query)),
			fact("Group", words(format.Line(jobGroup(job), 80))),
			fact("Started", instant(job.Start)),
			durationFact(p.jobDuration(job)),
			fact("Tasks", jobTasks(job)),
			figure("Skipped tasks", format.Quantity, max(0, job.NumTasks-job.NeededTasks())),
			figure("Core time", format.Millis, job.AllCoreTime()),
		)...),
		section("Stages", nil, list.show(stages)),
		section("Stage graph", note("Data flows upward."), p.stageGraph(stages)),
		p.textBlock("tags", "Job tags", strings.ReplaceAll(p.View.Text(job.Tags), ",", "\n")))
	return nil
}

// stageGraph draws the last attempt of each stage.
func (p *page) stageGraph(attempts []*status.Stage) templ.Component {
	graph, nodes := &ui.Graph{Label: "Stage graph"}, map[int64]int{}
	var stages []*status.Stage
	for _, stage := range slices.Backward(attempts) {
		if _, drawn := nodes[stage.ID]; drawn || len(stages) == maxGraphNodes {
			continue
		}
		nodes[stage.ID], stages = len(stages), append(stages, stage)
		node := ui.GraphNode{
			Title: stageName(stage),
			Tag:   strings.ToLower(stage.State().String()),
			Class: classOf(stage.State()),
			Href:  p.links.stage(stage.ID, stage.Attempt),
		}
		if node.Lines = []string{format.Counted(stage.NumTasks, "task")}; stage.Start != 0 {
			node.Lines[0] += ", " + format.Duration(p.stageDuration(stage))
		}
		steps := stepsIn(p.View.StageGraph(stage))
		node.Lines, node.Hint = append(
			node.Lines,
			steps[:min(len(steps), 6)]...), format.Shorten(
			strings.Join(steps, "\n"),
			maxCell,
		)
		graph.Nodes = append(graph.Nodes, node)
	}
	for to, stage := range stages {
		graph.LinkParents(to, stage.ParentIDs, nodes)
	}
	if len(stages) == 0 {
		return nil
	}
	return p.graph(graph)
}

// stepsIn names what a stage does, last step first.
func stepsIn(graph status.StageGraph) (steps []string) {
	newestFirst := func(a, b status.GraphRDD) int { return cmp.Compare(b.ID, a.ID) }
	for _, rdd := range slices.SortedFunc(slices.Values(graph.RDDs), newestFirst) {
		steps = append(steps, cmp.Or(rdd.Scope, rdd.Name))
	}
	return slices.Compact(steps)
}
