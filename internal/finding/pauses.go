package finding

import (
	"fmt"
	"strings"

	"historyd/internal/breakdown"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
)

const (
	// A pause of minPause counts, once such pauses come to minPauses together.
	minPause, minPauses = 1000, 3000
	// usualStart is what a program may take from its SparkContext to its first work, and go unremarked.
	usualStart = 8000
)

// pausesBetweenWork is the time in which the program asked nothing of Spark.
func (s *subject) pausesBetweenWork() *Finding {
	// Where the log has lost events, a pause may be work that it does not show.
	if app := s.view.App; app.Compacted || app.Losses.NoStart || app.Losses.Count+app.Losses.Strays > 0 {
		return nil
	}
	var longest breakdown.Gap
	var total, count int64
	for _, gap := range s.time.Gaps {
		if !gap.IsOutsideWork || gap.Duration() < minPause || s.isExplained(gap) {
			continue
		}
		if gap.Duration() < usualStart && !s.startedWarm() && s.isBeforeFirstWork(gap) {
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
		found.Evidence += fmt.Sprintf(" With %s, that is %s.",
			format.Counted(count-1, "shorter pause"), format.Duration(total))
	}
	found.Advice = s.adviceOnPause(longest)
	return &found
}

func (s *subject) adviceOnPause(pause breakdown.Gap) string {
	const hour = 3_600_000
	switch {
	case isInteractive(s.view.App) || pause.Duration() > hour:
		return "If a person or a service sets the pace here, this is only a matter of cost. " +
			"If not, look at what the program did in that time, which the log cannot tell."
	case pause.End == s.view.App.End:
		return "The log cannot tell what the program did. If it needed Spark no more, call spark.stop() sooner."
	case s.isBeforeFirstWork(pause):
		return "The log cannot tell what the program did. It is usually imports, the session's first use of the " +
			"catalog, or a plan that is built up in a loop of withColumn or union."
	default:
		return "The log cannot tell what the program did. Look there for a wait, a call to another system, " +
			"work in pandas, or a plan that is built up in a loop of withColumn or union."
	}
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
	return hasAny(strings.ToLower(app.Name), []string{"shell", "zeppelin", "livy-session", "jupyter", "notebook"})
}

// startedWarm reports a JVM that had run Spark before, as its context was up at once. It has nothing more to load.
func (s *subject) startedWarm() bool {
	const atOnce = 100
	return s.isLocal() && s.time.Parts[breakdown.WaitingForExecutors] < atOnce
}
