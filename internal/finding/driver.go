package finding

import (
	"fmt"
	"slices"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

// minPlanning is above what a server's first query usually takes while its JVM warms up.
const minPlanning = 4000

// driverTime looks at the time in which no task ran.
func driverTime(s *subject) (findings []Finding) {
	for _, call := range s.calls {
		time := breakdown.OfCall(s.view, call)
		found := s.gapsInWork(time)
		if planning := time.Parts[breakdown.Planning]; planning >= minPlanning {
			slow := longPlanning("Analysis and planning took %s, not counting any job.", planning)
			slow.Query = plan.MainQuery(s.view, insight.LookUp(call.QueryIDs(s.view), s.view.Query))
			found = append(found, s.withPlanningAdvice(slow, call.Operations()[0].Number == 1))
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
			found = s.aboutQueryAt(found, gap.Start)
			isFirst := found.Query != nil && len(found.Query.Jobs) > 0 && found.Query.Jobs[0].ID == 0
			findings = append(findings, s.withPlanningAdvice(found, isFirst))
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
	}
}

// withPlanningAdvice goes by the size of the plan, and by whether it was the driver's first.
func (s *subject) withPlanningAdvice(found Finding, isFirst bool) Finding {
	const largePlan = 200
	switch {
	case found.Query != nil && len(plan.Structure(s.view, found.Query).Nodes) >= largePlan:
		found.Advice = "Its plan has hundreds of operators. Break long chains of unions or joins with a checkpoint."
		found.Fix = "df = df.localCheckpoint()"
	case isFirst:
		found.Advice = "A driver's first query also loads classes and connects to the catalog. " +
			"Only a driver that stays up saves that."
	default:
		found.Advice = "Look for a plan that is built up in a loop of withColumn or union, for a slow catalog, " +
			"and for a table with very many files or partitions."
	}
	found.like = found.Advice
	return found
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
			found.Evidence = fmt.Sprintf("No task ran for %s, while the query was open.",
				format.Duration(gap.Duration()))
			found.Advice = "The log does not say why. It is usually a call to the catalog, a listing of files, or a " +
				"broadcast being built. The driver's own log will tell."
		default:
			continue
		}
		findings = append(findings, s.aboutQueryAt(found, gap.Start))
	}
	return findings
}
