package pages

import (
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// operationWork is what an operation ran. Of a stream it has only the first batch, and the roots of the later ones.
type operationWork struct {
	queries      []*status.Query
	jobs         []*status.Job
	laterBatches []*status.Query
	cut          bool
}

func (p *page) workOf(call insight.Call) *operationWork {
	work := new(operationWork)
	queryIDs, jobIDs := call.QueryIDs(p.View), call.JobIDs(p.View)
	if call.Role == status.RoleStream {
		queryIDs, jobIDs = nil, nil
		for _, query := range p.View.Queries() {
			switch {
			case query.Owner.Operation != call.Number:
			case len(queryIDs) == 0 || query.Root == queryIDs[0]:
				queryIDs = append(queryIDs, query.ID)
				jobIDs = append(jobIDs, query.JobIDs()...)
			case query.Root == query.ID:
				work.laterBatches = append(work.laterBatches, query)
			}
		}
	}
	work.queries, work.jobs = insight.LookUp(queryIDs, p.View.Query), insight.LookUp(jobIDs, p.View.Job)
	work.cut = max(len(queryIDs), len(jobIDs)) > insight.MaxLookedUp
	return work
}

// workIn is what a query and those inside it ran. The query itself is left out, since its page is about it.
func (p *page) workIn(query *status.Query, inner []*status.Query) *operationWork {
	jobIDs := query.JobIDs()
	for _, each := range inner {
		jobIDs = append(jobIDs, each.JobIDs()...)
	}
	return &operationWork{
		queries: inner,
		jobs:    insight.LookUp(jobIDs, p.View.Job),
		cut:     len(jobIDs) > insight.MaxLookedUp,
	}
}

// titledSteps is how far down a waterfall names its stages, which takes a look at each one's tasks.
const titledSteps = 200

// step is a row of a waterfall.
type step struct {
	label   ui.Cell
	outcome string
	spans   []span
}

func waterfallNote(call insight.Call) (sentences ui.Sentence) {
	if command := call.Command; command != nil {
		sentences = note("spark.sql() is two operations: a command, and then a fetch.")
		const longPause = 1000
		if pause := call.Started - command.Started - call.CommandTime; pause >= longPause {
			sentences = append(sentences, words("The client's "+format.Duration(pause)+" between them is not counted."))
		}
	}
	if call.Thrift {
		sentences = note("A Thrift server logs no phases, so analysis is all the time before the first query.")
	}
	if call.Finished != 0 {
		sentences = append(sentences, words("Transfer includes the wait for the client to release the result."))
	}
	return sentences
}

// phaseSteps has a row for each phase of a call.
func (p *page) phaseSteps(call insight.Call, jobs []*status.Job) (steps []step) {
	for _, part := range call.Timeline(p.now) {
		name := part.Phase.String()
		label := ui.Cell{Swatch: name, Text: capitalized(name), Style: ui.Strong}
		if part.Operation == call.Command {
			label.Items = ui.Sentence{muted("of the command")}
		} else if call.Command != nil {
			label.Items = ui.Sentence{muted("of the fetch")}
		}
		if inJobs := insight.TimeInJobs(jobs, part.Span); inJobs > 0 && part.Phase != status.Execution {
			label.Below = note(format.Duration(inJobs) + " of it went to jobs")
		}
		steps = append(steps, step{label: label, spans: []span{phaseSpan(part)}})
	}
	if call.Outcome() != status.Succeeded && len(steps) > 0 {
		steps[len(steps)-1].outcome = call.Outcome().String()
	}
	return steps
}

// waterfall has some first steps, and then the queries, jobs and stages of some work, with its critical path marked.
func (p *page) waterfall(steps []step, work *operationWork, time *breakdown.Breakdown) templ.Component {
	path := map[kvstore.Key][]span{}
	for _, each := range time.Path {
		key := kvstore.StageKey(each.Stage.ID, each.Stage.Attempt)
		path[key] = append(path[key], span{each.Start, each.End, criticalClass, "on the critical path"})
	}
	for _, query := range work.queries {
		label := link("Query "+decimal(query.ID), p.links.query(query.ID))
		steps = append(steps, step{label, query.State().String(), p.querySpans(query)})
		steps = p.appendJobs(steps, work.jobs, path, 1, func(job *status.Job) bool { return job.Query == query.ID })
	}
	steps = p.appendJobs(steps, work.jobs, path, 0, func(job *status.Job) bool {
		return !slices.ContainsFunc(work.queries, func(query *status.Query) bool { return query.ID == job.Query })
	})
	if work.cut {
		steps = append(steps, step{label: link("The rest is under Jobs", p.links.page("/jobs"))})
	}
	t := p.stepTable("Waterfall", steps)
	if len(path) > 0 {
		t.legend = []ui.Key{
			{Class: "waiting", Name: "Before its first task"},
			{Class: criticalClass, Name: "Critical path"},
		}
	}
	return t.showAny(steps)
}

func (p *page) appendJobs(
	steps []step,
	jobs []*status.Job,
	path map[kvstore.Key][]span,
	depth int,
	wanted func(*status.Job) bool,
) []step {
	for _, job := range jobs {
		if !wanted(job) {
			continue
		}
		label := p.jobLink(job.ID)
		label.Depth = depth
		steps = append(steps, step{label, job.State().String(), p.jobSpans(job)})
		for _, stage := range p.View.StageAttempts(slices.Sorted(slices.Values(job.StageIDs))...) {
			if stage.Start != 0 && !job.Skipped(stage.ID) || stage.Attempt > 0 {
				label := p.stageLink(stage)
				label.Depth, label.Items = depth+1, ui.Sentence{muted(format.Counted(stage.NumTasks, "task"))}
				critical := path[kvstore.StageKey(stage.ID, stage.Attempt)]
				if len(critical) > 0 {
					label.Style = ui.Strong
				}
				if len(steps) < titledSteps {
					label.Below = note(format.Line(p.planStepsOf(stage), 70))
				}
				steps = append(steps, step{label, stage.State().String(), append(p.stageSpans(stage), critical...)})
			}
		}
	}
	return steps
}

func (p *page) stepTable(caption string, steps []step) *table[step] {
	timeline := timelineColumn(func(s step) []span { return s.spans }).as("timeline waterfall")
	t := fixedTable(p, caption,
		cellColumn("Step", func(s step) ui.Cell { return s.label }),
		cellColumn("Status", func(s step) ui.Cell { return ui.Cell{Outcome: s.outcome} }),
		cellColumn("Duration", func(s step) ui.Cell {
			if from, to := extentOf(s.spans); from != 0 {
				return words(format.Duration(to - from))
			}
			return ui.Cell{}
		}).as("number"),
		timeline)
	whole := axisOver(steps, timeline.bars)
	t.axis = ui.ElapsedAxis(whole.From, whole.To, 6)
	return t
}
