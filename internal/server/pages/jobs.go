package pages

import (
	"cmp"

	"historyd/internal/format"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
	"historyd/internal/usage"
	ui "historyd/web/templates"
)

func jobOutcome(job *status.Job) status.Outcome { return job.State() }

func (p *page) jobDuration(job *status.Job) int64 { return job.Duration(p.now) }

func (p *page) jobSpans(job *status.Job) []span {
	return p.lifeSpan(job.Start, job.Until(), job.State())
}

// workStates are those that a job or a query can have.
var workStates = []status.Outcome{status.Succeeded, status.Failed, status.Canceled, status.Running, status.NoEnd}

// whyNone is for an empty list of some kind of work.
func (p *page) whyNone(what string) string {
	switch {
	case p.App.Compacted:
		return "No " + what + " is left in this log, which Spark has compacted."
	case !p.View.Whole():
		return "Your sessions have run no " + what + "."
	default:
		return "This application's log has no " + what + "."
	}
}

func jobGroup(job *status.Job) string {
	if job.Group == nil {
		return ""
	}
	return *job.Group
}

func jobsPage(p *page) error {
	p.heading("Jobs")
	jobs := p.View.Jobs()
	if len(jobs) > 0 {
		p.add(kvstore.Memo(p.View, "jobs chart", func() (*ui.Chart, int) {
			return outcomeChart(
				p,
				"Jobs running, on average",
				usage.CoreSlots,
				jobs,
				jobOutcome,
				func(extent status.Period, running []float64, job *status.Job) {
					extent.Spread(running, job.Start, cmp.Or(job.Until(), extent.To), 1)
				},
			), 8 * usage.CoreSlots * status.NumOutcomes
		}).View())
	}
	type row = *status.Job
	p.add(jobTable(p).whenEmpty(p.whyNone("job")).
		search(func(job row, has matcher) bool {
			shown := func() string { return p.jobTitle(job) }
			return has(jobGroup(job)) || p.workMentions(job.Owner, job.Title(), shown, has)
		}).
		filterOutcome(jobOutcome, workStates...).
		filterUser(func(job row) string { return job.Owner.User }).filterDuration(p.jobDuration).show(jobs))
	return nil
}

// descriptionColumn titles jobs, stages and queries, and links them to their page and their owner.
func descriptionColumn[T any](
	p *page,
	describe func(T) (owner status.Owner, title, callSite string),
	href func(T) string,
) column[T] {
	return textColumn("description", "Description", func(row T) string {
		_, title, _ := describe(row)
		return title
	}).as(mainColumn).shownAs(func(row T) ui.Cell {
		owner, title, callSite := describe(row)
		if callSite == title || plan.SaysNothing(callSite) {
			callSite = ""
		}
		return ui.Cell{
			Text:  format.Shorten(shortTitle(title), 160),
			Href:  href(row),
			Below: dotted(p.ownerLine(owner), words(format.Line(callSite, 80))),
		}
	})
}

// sortedInLongListsBy has a large application's descriptions sort by their statements, or by Spark's own names.
// A title from the plan takes too long to work out for every row.
func (c column[T]) sortedInLongListsBy(p *page, name func(T) (status.Owner, string)) column[T] {
	const manyStages = 2000
	if p.App.Counts.Stages > manyStages {
		c.sortText = func(row T) string { return p.title(name(row)) }
	}
	return c
}

func jobTable(p *page) *table[*status.Job] {
	type row = *status.Job
	href := func(job row) string { return p.links.job(job.ID) }
	return newTable(p, "Jobs", "-id",
		numberColumn("id", "Job", format.Identifier, func(job row) int64 { return job.ID }).linked(href),
		outcomeColumn(jobOutcome),
		descriptionColumn(
			p,
			func(job row) (status.Owner, string, string) { return job.Owner, p.jobTitle(job), job.Name },
			href,
		).sortedInLongListsBy(p, func(job row) (status.Owner, string) { return job.Owner, job.Title() }),
		textColumn("user", "", func(job row) string { return job.Owner.User }).csvOnly(),
		textColumn("group", "", jobGroup).csvOnly(),
		numberColumn("started", "Started", format.Instant, func(job row) int64 { return job.Start }),
		numberColumn("duration", "Duration", format.Millis, p.jobDuration),
		numberColumn(
			"stages",
			"Stages",
			format.Quantity,
			func(job row) int64 { return int64(len(job.StageIDs) - len(job.SkippedStages)) },
		),
		numberColumn("tasks", "Tasks", format.Quantity, row.NeededTasks).shownAs(jobTasks),
		sparseColumn("coreTime", "Core time", format.Millis, row.AllCoreTime),
		timelineColumn(p.jobSpans).as("timeline short"),
	)
}

func jobTasks(job *status.Job) ui.Cell {
	return taskCounts(job.Computed, job.NeededTasks(), job.Tally)
}
