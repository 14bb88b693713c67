package finding

import (
	"fmt"
	"slices"
	"strings"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/plan"
	"historyd/internal/status"
)

func largeResult(s *subject, stage *status.Stage) *Finding {
	// Every task sends back its metrics, which for a large plan come to tens of kilobytes.
	const large, metricsOfTask = 8 * mebibyte, 64 << 10
	// The program is taken to spend at most this long on each mebibyte, so a longer pause has another reason.
	const millisPerMebibyte = 1000
	bytes := stage.Metrics[status.ResultSize]
	if bytes-stage.Tasks.Succeeded*metricsOfTask < large || stage.Metrics[status.ShuffleWriteBytes] > 0 ||
		insight.PurposeOf(s.view, stage) != insight.UsersOwn || feedsTheQuery(s, stage) {
		return nil
	}
	found := &Finding{
		Rule:     LargeResult,
		Title:    "A large result was brought to the driver",
		Evidence: "Tasks sent it " + format.Bytes(bytes),
		Advice:   "Aggregate or limit before you collect, or write the result to files.",
		causes:   []Rule{GC, Skew, SinglePartition},
	}
	// What the operators did would still be needed. The rest is turning rows into bytes, and sending those.
	sending := stage.CoreTime
	for _, operator := range s.operatorsOf(stage) {
		if operator.Kind != plan.Plumbing && operator.Kind != plan.Project && operator.Kind != plan.Filter {
			sending -= operator.TimeIn(stage)
		}
	}
	afterwards := s.timeAfter(stage, bytes/mebibyte*millisPerMebibyte)
	found.AtStake = min(s.onTheClock(stage, sending), bytes/mebibyte*millisPerMebibyte/10) + afterwards
	if afterwards >= minPause {
		found.Evidence += fmt.Sprintf(", and no task ran in the %s after that", format.Duration(afterwards))
	}
	found.Evidence += "."
	const arrow = "spark.sql.execution.arrow.pyspark.enabled"
	query := s.view.Query(stage.Query)
	if query != nil && strings.HasPrefix(query.Description, "toPandas") && !s.isOn(query, arrow) {
		found.Advice += " If you need it all, Arrow makes toPandas() far quicker."
		found.Fix = arrow + "=true"
	}
	return found
}

// feedsTheQuery reports a stage whose rows the driver collects for a broadcast or a subquery.
func feedsTheQuery(s *subject, stage *status.Stage) bool {
	operators := s.operatorsOf(stage)
	if len(operators) == 0 || operators[0].Output == nil {
		return false
	}
	return operators[0].Output.Kind == plan.Broadcast || operators[0].Output.Kind == plan.Subquery
}

var handlingAResult = []breakdown.Kind{breakdown.AfterLastTask, breakdown.Transfer, breakdown.Driver}

// timeAfter is the time without tasks that follows a stage, up to the next query and to a limit.
func (s *subject) timeAfter(stage *status.Stage, limit int64) (total int64) {
	at := stage.LastFinish
	for _, gap := range s.breakdownOf(stage).GapsIn(status.Span{Start: at, End: at + limit}) {
		if gap.Start != at || !slices.Contains(handlingAResult, gap.Kind) {
			break
		}
		at = gap.End
	}
	if at-stage.LastFinish < limit {
		s.explained = append(s.explained, status.Span{Start: stage.LastFinish, End: at})
	}
	return at - stage.LastFinish
}

// localIterator is toLocalIterator(), which runs a job for each partition after its query has ended.
func localIterator(s *subject, profile *plan.Profile) *Finding {
	query := profile.Query
	found := &Finding{
		Rule:   DriverLoop,
		Title:  "The result was fetched one partition at a time",
		Query:  query,
		Source: s.sourceOf(query),
		Advice: "toLocalIterator() runs one task at a time. Work on the rows in foreachPartition, " +
			"or at least fetch the next partition meanwhile.",
		Fix: "df.toLocalIterator(prefetchPartitions=True)",
	}
	var jobs, bytes int64
	for _, stage := range profile.Stages {
		if query.End != 0 && stage.Start >= query.End && stage.NumTasks == 1 {
			jobs++
			bytes += stage.Metrics[status.ResultSize]
			found.AtStake += s.timeOf(stage).Tail
		}
	}
	if jobs < fewestRounds {
		return nil
	}
	found.Evidence = fmt.Sprintf("%s of one task each ran one after another, and sent %s to the driver.",
		format.Counted(jobs, "job"), format.Bytes(bytes))
	return found
}
