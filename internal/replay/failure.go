package replay

import (
	"cmp"
	"strconv"

	"github.com/zeebo/xxh3"

	"historyd/internal/cause"
	"historyd/internal/format"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// Each failure is recorded once, at the outermost thing that failed: an operation, else a stream, else a root query,
// else a job, else the application. Spark logs the end of a job after it has woken whoever waited for it, so the
// outer thing's failure can come before or after the job's.

// explain stores an error message with its meaning. callStack is that of the action which failed, if it is known.
func (l *Listener) explain(record *status.Operation, message string, callStack status.Blob) {
	message = l.masker.Text(message)
	meaning := cause.Of(message)
	record.Error = kvstore.Shelve(l.Writer, kvstore.Errors, message)
	record.Cause = &status.Cause{
		Class:        meaning.Class,
		SQLState:     meaning.SQLState,
		Exception:    meaning.Exception,
		Summary:      meaning.Summary,
		Group:        meaning.Group,
		Canceled:     record.Kind == status.KindOperation && cause.IsCancellation(message),
		FromAnalyzer: cause.IsFromAnalyzer(message),
		Source:       status.Source(cause.SourceOf(message, l.Text(callStack))),
	}
	l.completeCause(record)
}

// completeCause takes the meaning from the failed job, if the record's own message does not get to it.
func (l *Listener) completeCause(record *status.Operation) {
	if record.Cause == nil || record.Culprit == nil || !cause.IsPartial(l.Text(record.Error)) {
		return
	}
	if job := l.Jobs.Peek(kvstore.ID(record.Culprit.Job)); job != nil {
		meaning := cause.Of(l.Text(job.Error))
		record.Cause.Exception = meaning.Exception
		record.Cause.Summary = meaning.Summary
		record.Cause.Group = meaning.Group
	}
}

// newFailure starts the record of a failure outside any operation. The caller explains it.
func (l *Listener) newFailure(kind status.Kind, id, title string, start, end int64) *status.Operation {
	const maxTitle = 200
	title = format.Line(title, maxTitle)
	record := l.newRecord()
	record.Kind, record.ID, record.Title, record.Fingerprint = kind, id, title, xxh3.HashString(title)
	record.Started, record.Failed = start, end
	l.app.Counts.Failures++
	l.noteLastFailure(record)
	return record
}

// withdrawFailure hides a record, as when a query succeeded although one of its jobs failed.
func (l *Listener) withdrawFailure(number int64) {
	if number == 0 {
		return
	}
	if record := l.Operations.Edit(kvstore.ID(number)); record != nil {
		record.Kind = status.KindHidden
		lower(&l.app.Counts.Failures, 1)
	}
	if l.app.LastFailure == number {
		l.app.LastFailure = 0
	}
}

// jobFailed passes a job's culprit on to all that the job is part of.
func (l *Listener) jobFailed(job *status.Job, message string) {
	stream := l.streamOf(job)
	if stream != nil {
		stream.Culprit = job.Culprit
		l.setCulprit(stream.Failure, l.culpritIfQuoted(job.Culprit, stream.Error))
	} else {
		l.setCulprit(job.Owner.Operation, job.Culprit)
		l.statementFailedLate(job, message)
	}

	// A job can carry the id of a query that had ended before it began, as those of toLocalIterator do.
	query := l.Queries.Edit(kvstore.ID(job.Query))
	if query != nil && (query.End == 0 || query.Verdict == status.Failed || job.Start < query.End) {
		l.queryJobFailed(query, job, message)
	} else if stream == nil && job.Owner.Operation == 0 {
		record := l.newFailure(status.KindJob, strconv.FormatInt(job.ID, 10), job.Title(), job.Start, job.End)
		record.Culprit = job.Culprit
		l.explain(record, message, job.CallStack)
	}
}

// setCulprit gives a record its culprit, unless an earlier job has.
func (l *Listener) setCulprit(number int64, culprit *status.Culprit) {
	if number == 0 {
		return
	}
	if record := l.Operations.Edit(kvstore.ID(number)); record != nil {
		record.Culprit = cmp.Or(record.Culprit, culprit)
		l.completeCause(record)
	}
}

func (l *Listener) rootOf(query *status.Query) *status.Query {
	return cmp.Or(l.Queries.Edit(kvstore.ID(query.Root)), query)
}

// queryJobFailed records the failure at once, since old logs and crashed drivers have no other word of it.
func (l *Listener) queryJobFailed(query *status.Query, job *status.Job, message string) {
	root := l.rootOf(query)
	query.Culprit = cmp.Or(query.Culprit, job.Culprit)
	if query.Verdict == status.Succeeded {
		return
	}
	root.Culprit = cmp.Or(root.Culprit, job.Culprit)
	if root.Failure == 0 {
		l.queryFailed(query, message, job.End)
	}
	l.setCulprit(root.Failure, job.Culprit)
}

// queryFailed records a failure at the query's root. The root's own error replaces an earlier one.
func (l *Listener) queryFailed(query *status.Query, message string, time int64) {
	root := l.rootOf(query)
	query.CallSite = l.callSiteOf(query)
	root.CallSite = cmp.Or(l.callSiteOf(root), query.CallSite)
	if root.Owner.Operation != 0 || root.Batch || root.Verdict == status.Succeeded {
		return
	}
	if root.Failure == 0 {
		record := l.newFailure(status.KindQuery, strconv.FormatInt(root.ID, 10),
			l.failureTitle(root, query), root.Start, time)
		record.CallSite = root.CallSite
		root.Failure = record.Number
		l.explain(record, message, root.Details)
	} else if record := l.Operations.Edit(kvstore.ID(root.Failure)); record != nil && query == root {
		l.explain(record, message, root.Details)
		l.noteLastFailure(record)
	}
}

// failureTitle goes by the plan of the query that failed, which for a write is the inner one that names the table.
func (l *Listener) failureTitle(root, failed *status.Query) string {
	if !plan.SaysNothing(root.Description) {
		return root.Description
	}
	l.storePlan(failed.ID)
	return plan.TitleOfTree(root.Description, []byte(l.Text(failed.Plan)), l.Text(failed.PlanText))
}

// callSiteOf is the line that ran a query. Where it has a description of its own, only its jobs have the short form.
func (l *Listener) callSiteOf(query *status.Query) string {
	site := cause.CallSite(query.Description, l.Text(query.Details))
	if site != "" || len(query.Jobs) == 0 {
		return site
	}
	job := cmp.Or(l.Jobs.Peek(kvstore.ID(query.Jobs[0].ID)), new(status.Job))
	return cause.CallSite(job.Name, l.Text(job.CallStack))
}

func (l *Listener) streamFailed(stream *status.Stream, message string) {
	record := l.newFailure(status.KindStream, stream.RunID, stream.Title(), stream.Start, stream.End)
	record.User, record.Culprit = stream.Owner.User, l.culpritIfQuoted(stream.Culprit, stream.Error)
	stream.Failure = record.Number
	l.explain(record, message, 0)
	if stream.Owner.Operation != 0 {
		// It counts for its user, who may see no other failures of the server.
		l.app.Counts.Failures--
		l.userCounts(record.User).Failures++
	}
}
