package finding

import (
	"fmt"
	"slices"
	"strings"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

const (
	// minPlanning is above what a server's first query takes while its JVM warms up.
	minPlanning = 4000
	// A pause of minPause counts, once such pauses come to minPauses together.
	minPause, minPauses = 1000, 3000
	// usualStart is what a program may take from its SparkContext to its first work, and go unremarked.
	usualStart = 8000
)

// driverTime looks at the time in which no task ran.
func driverTime(s *subject) (findings []Finding) {
	for _, call := range s.calls {
		time := breakdown.OfCall(s.view, call, s.now())
		found := s.gapsInWork(time)
		if planning := time.Parts[breakdown.Planning]; planning >= minPlanning {
			found = append(found, longPlanning("Analysis and planning took %s, without any job that ran in them.", planning))
		}
		for _, each := range found {
			each.Operation, each.Source = call.Operation, call.CallSite
			findings = append(findings, each)
		}
	}
	if s.time == nil {
		return findings
	}
	for _, gap := range s.time.Gaps {
		if gap.Kind == breakdown.Planning && gap.Duration() >= minPlanning {
			found := longPlanning("The driver worked for %s before the query's first job.", gap.Duration())
			findings = append(findings, s.aboutQueryAt(found, gap.Start))
		}
	}
	if found := s.pausesBetweenWork(); found != nil {
		findings = append(findings, *found)
	}
	return append(findings, s.gapsInWork(s.time)...)
}

func longPlanning(evidence string, took int64) Finding {
	return Finding{
		Rule:     LongPlanning,
		Title:    "Planning took long",
		AtStake:  took,
		Evidence: fmt.Sprintf(evidence, format.Duration(took)),
		Advice: "Long chains of withColumn or union make huge plans: add the columns in one call, or checkpoint " +
			"part of the way. Listing many files or partitions also counts here.",
		Fix: "df.withColumns({name: column, …})",
	}
}

// queryAt is the outermost query that was open at a time or, if none was, the next to start. It may be nil.
func (s *subject) queryAt(time int64) *status.Query {
	isIt := func(query *kvstore.QueryBrief) bool {
		return query.Root == query.ID && (query.End() == 0 || query.End() > time)
	}
	if !s.isApplication || s.time == nil {
		for _, query := range s.queries {
			if span := s.spanOf(query); span.Start <= time && time < span.End && query.Root == query.ID {
				return query
			}
		}
		return nil
	}
	for query := range s.view.QueryBriefs {
		if isIt(query) {
			return s.view.Query(query.ID)
		}
	}
	return nil
}

func (s *subject) aboutQueryAt(found Finding, time int64) Finding {
	if found.Query = s.queryAt(time); found.Query != nil {
		found.Source = s.sourceOf(found.Query)
	}
	return found
}

func (s *subject) isExplained(gap breakdown.Gap) bool {
	return slices.ContainsFunc(s.explained, func(span status.Span) bool {
		return span.Start <= gap.Start && gap.Start < span.End
	})
}

// gapsInWork are the driver's long pauses inside a query or a call.
func (s *subject) gapsInWork(time *breakdown.Breakdown) (findings []Finding) {
	for _, gap := range time.Gaps {
		if gap.IsOutsideWork || gap.Duration() < minPlanning || s.isExplained(gap) || len(findings) == maxExamined {
			continue
		}
		found := Finding{Rule: DriverGap, AtStake: gap.Duration()}
		switch gap.Kind {
		case breakdown.AfterLastTask:
			found.Title = "The driver worked on after the last task"
			found.Evidence = fmt.Sprintf("The query ended %s after its last task.", format.Duration(gap.Duration()))
			found.Advice = "After a write, the driver moves the files into place and updates the catalog. " +
				"Write fewer files and partitions and, on an object store, use its committer or a table format."
		case breakdown.Driver:
			found.Title = "The driver worked alone inside a query"
			found.Evidence = fmt.Sprintf("No task ran for %s, while the query was open.", format.Duration(gap.Duration()))
			found.Advice = "The log does not say why. It is usually a call to the catalog, a listing of files, or a " +
				"broadcast being built. The driver's own log will tell."
		default:
			continue
		}
		findings = append(findings, s.aboutQueryAt(found, gap.Start))
	}
	return findings
}

// pausesBetweenWork is the time in which the program asked nothing of Spark.
func (s *subject) pausesBetweenWork() *Finding {
	var longest breakdown.Gap
	var total, count int64
	for _, gap := range s.time.Gaps {
		if !gap.IsOutsideWork || gap.Duration() < minPause || s.isExplained(gap) {
			continue
		}
		if s.isBeforeFirstWork(gap) && gap.Duration() < usualStart {
			continue
		}
		total += gap.Duration()
		count++
		if gap.Duration() > longest.Duration() {
			longest = gap
		}
	}
	if total < minPauses || len(s.time.Path) == 0 {
		return nil
	}
	found := s.aboutQueryAt(Finding{Rule: DriverGap, Title: "Spark waited for the driver", AtStake: total}, longest.End)
	found.Evidence = fmt.Sprintf("Nothing was asked of Spark for %s, %s.",
		format.Duration(longest.Duration()), s.placeOf(longest, found.Query))
	if count > 1 {
		found.Evidence += fmt.Sprintf(" With %s, that is %s.", format.Counted(count-1, "shorter pause"), format.Duration(total))
	}
	found.Advice = "The log cannot tell what the program did. Look there for a wait, a call to another system, " +
		"work in pandas, or a plan that is built up in a loop of withColumn or union."
	if isInteractive(s.view.App) {
		found.Advice = "In a shell or a notebook this may be a person at work, and is then only a matter of cost. " +
			found.Advice
	}
	return &found
}

func (s *subject) isBeforeFirstWork(gap breakdown.Gap) bool {
	if len(s.time.Path) > 0 && s.time.Path[0].Start < gap.Start {
		return false
	}
	next := s.queryAt(0)
	return next == nil || next.Start >= gap.End
}

// placeOf says where in the run a pause was. next is the first query after it, or nil.
func (s *subject) placeOf(pause breakdown.Gap, next *status.Query) string {
	switch {
	case pause.End == s.view.App.End:
		return "after the last job"
	case s.isBeforeFirstWork(pause):
		return "before the first job"
	case next != nil && next.Start == pause.End:
		return fmt.Sprintf("before query %d (%s)", next.ID, format.Line(insight.QueryTitle(s.view, next), 80))
	default:
		return "from " + format.Duration(pause.Start-s.view.App.Start) + " into the run"
	}
}

func isInteractive(app *status.Application) bool {
	name := strings.ToLower(app.Name)
	return slices.ContainsFunc([]string{"shell", "zeppelin", "livy-session", "jupyter", "notebook"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}
