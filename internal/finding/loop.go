package finding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	"historyd/internal/breakdown"
	"historyd/internal/cause"
	"historyd/internal/format"
	"historyd/internal/plan"
	"historyd/internal/status"
)

const (
	fewestRounds = 10
	// longestPause is between two rounds of a loop. After a longer one, a person or a timer has asked again.
	longestPause = 2000
	// longRound is from when a round that reads the same data again is told as repeated work.
	longRound = 1500
	maxLoops  = 5
)

// loop is queries of one shape, or jobs of one call site, that ran one after another.
type loop struct {
	rounds []int64 // their ids
	time   int64   // with the driver's pause before each
}

// rounds gathers loops by some key.
type rounds[K comparable] map[K]*loop

// add counts the time since lastEnd, which is when the work before this round ended.
func (r rounds[K]) add(key K, id int64, span status.Span, lastEnd int64) {
	if r[key] == nil {
		r[key] = new(loop)
	}
	start := span.Start
	if span.Start-lastEnd <= longestPause {
		start = lastEnd
	}
	r[key].rounds = append(r[key].rounds, id)
	r[key].time += max(0, span.End-start)
}

func (r rounds[K]) longest() []*loop {
	loops := slices.DeleteFunc(slices.Collect(maps.Values(r)), func(l *loop) bool {
		return len(l.rounds) < fewestRounds || l.time < minStake
	})
	slices.SortFunc(loops, func(a, b *loop) int {
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.rounds[0], b.rounds[0]))
	})
	return loops[:min(len(loops), maxLoops)]
}

func driverLoops(s *subject) (findings []Finding) {
	if !s.isApplication {
		return nil
	}
	for _, each := range loopsOfQueries(s) {
		if found := queryLoop(s, each); found != nil {
			findings = append(findings, *found)
		}
	}
	if s.view.App.Connect != nil || s.view.App.Counts.Streams > 0 {
		return findings
	}
	for _, each := range loopsOfJobs(s) {
		if found := jobLoop(s, each); found != nil {
			findings = append(findings, *found)
		}
	}
	return findings
}

func loopsOfQueries(s *subject) []*loop {
	type key struct {
		session int64
		shape   uint64
	}
	found := rounds[key]{}
	lastEnds := map[int64]int64{}
	for query := range s.view.QueryBriefs {
		if query.Root != query.ID || query.Batch || query.End() == 0 {
			continue
		}
		lastEnd := lastEnds[query.Session]
		if query.Session == 0 || query.Start()-lastEnd <= longestPause {
			found.add(key{query.Session, query.Shape}, query.ID,
				status.Span{Start: query.Start(), End: query.End()}, lastEnd)
		}
		lastEnds[query.Session] = max(lastEnd, query.End())
	}
	return found.longest()
}

func loopsOfJobs(s *subject) []*loop {
	found := rounds[unique.Handle[string]]{}
	var lastEnd int64
	for job := range s.view.PlainJobBriefs {
		// The time since the last such job may have gone to a query.
		before := max(lastEnd, job.Start()-longestPause/10)
		found.add(job.Name, job.ID, status.Span{Start: job.Start(), End: job.End()}, before)
		lastEnd = max(lastEnd, job.End())
	}
	return found.longest()
}

// samples are a few of the rounds. The first is left out, since it also warms the JVM up.
func (l *loop) samples() []int64 {
	return []int64{l.rounds[1], l.rounds[len(l.rounds)/2], l.rounds[len(l.rounds)-1]}
}

// describe is nil for a loop whose rounds keep the cores busy. evenWork is that of its samples together.
func (l *loop) describe(noun string, evenWork int64) *Finding {
	count := int64(len(l.rounds))
	needed := evenWork * count / int64(len(l.samples()))
	if evenWork == 0 || 2*needed > l.time {
		return nil
	}
	return &Finding{
		Rule:    DriverLoop,
		Title:   "A loop ran many small jobs, one after another",
		AtStake: l.time - needed,
		Evidence: fmt.Sprintf("%s of one kind took %s each on average, and %s in all.",
			format.Counted(count, noun), format.Duration(l.time/count), format.Duration(l.time)),
		Advice: "Each round pays for planning and scheduling, and leaves cores idle. Do all rounds in one query, " +
			"with a grouping or a join, or run them from several threads.",
	}
}

func queryLoop(s *subject, l *loop) *Finding {
	var evenWork int64
	var reads [][]uint64
	var query *status.Query
	for _, id := range l.samples() {
		if query = s.view.Query(id); query == nil {
			return nil
		}
		evenWork += breakdown.OfQuery(s.view, query).Parts[breakdown.EvenWork]
		reads = append(reads, scansOf(s, query))
	}
	count := int64(len(l.rounds))
	readsTheSame := len(reads[0]) > 0 && slices.Equal(reads[0], reads[1]) && slices.Equal(reads[0], reads[2])
	isOnePass := readsTheSame && l.time/count < longRound
	if isOnePass {
		evenWork = max(1, evenWork/count)
	}
	found := l.describe("query", evenWork)
	if found == nil {
		return nil
	}
	found.Query = query
	found.like = fmt.Sprint("session ", query.Session) // A round may have several queries.
	found.Source = s.sourceOf(query)
	found.Evidence += fmt.Sprintf(" The last was “%s”.", plan.Title(s.view, query))
	if isOnePass {
		found.Evidence += " Those that were looked into all read the same data."
		found.Fix = `df.groupBy("key").agg(…).collect()`
		found.causes = []Rule{RepeatedWork}
		found.loopShape = query.Shape
	}
	return found
}

// scansOf are the signatures of what a query reads.
func scansOf(s *subject, query *status.Query) (scans []uint64) {
	for _, each := range append([]*status.Query{query}, s.view.QueriesWithin(query)...) {
		profile := plan.ProfileOf(s.view, each)
		signatures := profile.Signatures()
		for _, operator := range profile.Operators {
			if operator.Kind == plan.Scan {
				scans = append(scans, signatures[operator.ID])
			}
		}
	}
	return scans
}

func jobLoop(s *subject, l *loop) *Finding {
	var evenWork int64
	var job *status.Job
	for _, id := range l.samples() {
		if job = s.view.Job(id); job == nil {
			return nil
		}
		evenWork += breakdown.OfJob(s.view, job).Parts[breakdown.EvenWork]
	}
	// The rounds of a library's algorithm, and Spark's own jobs, are not the user's to merge.
	_, place, _ := strings.Cut(job.Name, " at ")
	if place == "" || cause.CallSite(job.Name, s.view.Text(job.CallStack)) != place {
		return nil
	}
	found := l.describe("job", evenWork)
	if found != nil {
		found.Source = place
	}
	return found
}
