package plan

import (
	"slices"
	"strings"

	"historyd/internal/status"
)

// Most of Spark's timers overlap: a pipeline's duration, an aggregation's build time and a Python worker's time all
// include the operators before them. So only timers that cover one operator alone are taken as they are, and the
// rest of a stage's run time is shared out by how much work each operator had. docs/slow.md states the rule.

// wholeTimers each cover all of one operator's work, and no other's. They are Photon's, RAPIDS' and a columnar scan's.
var wholeTimers = []string{"exclusive time", "op time", "scan time"}

// partTimers cover some of one operator's work. Of each group, the first that it has counts.
var partTimers = [][]string{
	{"rs. shuffle write time", "shuffle write time"},
	{"rs. shuffle read time", "fetch wait time"},
	{"sort time"},
	{"time to build hash map"},
	{"task commit time"},
	{"time to commit changes"},
	{"time to remove"},
}

// nanosPerRow are rough costs. Only their ratios matter, since they divide a time that was measured.
var nanosPerRow = map[Kind]float64{
	Other:         20,
	Plumbing:      3,
	Scan:          100,
	CacheScan:     20,
	Filter:        5,
	Project:       3,
	BroadcastJoin: 20,
	ShuffleJoin:   30,
	LoopJoin:      5,
	Aggregate:     40,
	Sort:          150,
	Window:        100,
	Python:        100,
	Explode:       20,
	Shuffle:       150,
	Limit:         20,
	Write:         300,
}

const (
	nanosPerPair       = 4
	nanosPerCostlyCall = 300
	nanosPerTextRow    = 600
	nanosPerPythonRow  = 800
	nanosPerFileRead   = 3e6
	nanosPerFileWrite  = 10e6

	// Beside a native engine, which times all of its own operators, what is left over is mostly the engine's own.
	// So there an estimate is at most this many times its rough cost.
	maxStretchBesideNative = 10
)

// costlyFunctions hash, match or parse a text, or are a JVM UDF.
var costlyFunctions = []string{
	"sha1(", "sha2(", "md5(", "regexp_", "RLIKE", "json(", "json_", "xpath", "date_format(", "gettimestamp(", "split(",
	"aes_", "levenshtein(", "UDF(", "UDF:", "reflect(",
}

// claim is what one operator asks of a stage's run time.
type claim struct {
	operator *Operator
	measured float64 // milliseconds
	work     float64 // rough milliseconds for what no timer covers
}

// shareOut divides the run time of a stage's tasks among its operators.
func (p *Profile) shareOut(stage *status.Stage, totals *stageTotals) {
	var claims []claim
	var measured, work, pythons float64
	for _, operator := range p.InStage(stage) {
		next := p.claimOf(operator, totals)
		claims = append(claims, next)
		measured += next.measured
		work += next.work
		if operator.Kind == Python {
			pythons++
		}
	}
	runTime := float64(min(totals.runTime, stage.TaskTime(stage.CoreTime)))
	// Timers on background threads can add up to more than the tasks had.
	shrink := min(1, runTime/max(1, measured))
	left := runTime - measured*shrink
	// A task's thread sleeps while Python works.
	var inPython float64
	if pythons > 0 {
		inPython = min(left, float64(totals.offCPU))
		left -= inPython
	}
	if slices.ContainsFunc(claims, func(c claim) bool { return c.operator.isNative() }) {
		left = min(left, maxStretchBesideNative*work)
	}
	for _, each := range claims {
		var estimated float64
		if work > 0 {
			estimated = left * each.work / work
		}
		if each.operator.Kind == Python {
			estimated += inPython / pythons
		}
		own := int64((each.measured*shrink + estimated) * stage.TaskCores)
		each.operator.timeIn(stage).OwnTime = own
		each.operator.OwnTime += own
		each.operator.IsEstimated = each.operator.IsEstimated || estimated >= 1 || shrink < 1
		p.OperatorTime += own
	}
}

func (n *Node) isNative() bool {
	return strings.HasPrefix(n.Name, "Photon") || strings.HasPrefix(n.Name, "Gpu")
}

func (p *Profile) claimOf(operator *Operator, totals *stageTotals) claim {
	for _, name := range wholeTimers {
		time, isDeclared := p.timeOf(operator, name, totals)
		// A scan that reads row by row declares its timer in some versions, and leaves it at zero.
		if isDeclared && (time > 0 || operator.isNative()) {
			return claim{operator: operator, measured: float64(time)}
		}
	}
	found := claim{operator: operator}
	for _, names := range partTimers {
		for _, name := range names {
			if time, isDeclared := p.timeOf(operator, name, totals); isDeclared {
				found.measured += float64(time)
				break
			}
		}
	}
	if !operator.isNative() {
		// A shuffle is written in one stage and read in another, and a sorted output is computed twice.
		found.work = p.nanosOf(operator) / 1e6 / float64(len(operator.Stages))
	}
	return found
}

// nanosOf is the rough cost of all of an operator's work.
func (p *Profile) nanosOf(operator *Operator) float64 {
	rows := float64(max(1, operator.RowsIn, operator.RowsOut))
	perRow := nanosPerRow[operator.Kind]
	switch operator.Kind {
	case Scan:
		if slices.Contains([]string{"csv", "json", "xml", "jdbc"}, operator.Format()) {
			perRow = nanosPerTextRow
		}
		return rows*perRow + float64(operator.Files())*nanosPerFileRead
	case Write:
		if strings.Contains(operator.Detail, "NoopWrite") {
			return 0
		}
		return rows*perRow + float64(operator.Files())*nanosPerFileWrite
	case LoopJoin:
		return rows*perRow + p.Pairs(operator)*nanosPerPair
	case Shuffle:
		return 2 * rows * perRow
	case Python:
		if operator.CallsPythonByRow() {
			perRow = nanosPerPythonRow
		}
	case Filter, Project, Aggregate, Explode:
		perRow += nanosPerCostlyCall * float64(operator.costlyCalls())
	case Plumbing:
		if !strings.Contains(operator.Name, "Columnar") {
			return 0
		}
	}
	return rows * perRow
}

// costlyCalls leaves out the names of columns, since a generated one repeats its expression.
func (n *Node) costlyCalls() (count int) {
	arguments := n.arguments()
	if n.Kind == Aggregate && !strings.Contains(arguments, "partial_") {
		return 0 // The partial aggregation has made the calls.
	}
	for _, item := range split(unwrapped(arguments)) {
		expression, _, _ := strings.Cut(item, " AS ")
		for _, function := range costlyFunctions {
			count += strings.Count(expression, function)
		}
	}
	return count
}

// Pairs is how many pairs of rows a nested-loop join tried, at least.
func (p *Profile) Pairs(join *Operator) float64 {
	inputs := p.InputsOf(join)
	if len(inputs) != 2 {
		return 0
	}
	return float64(max(0, p.RowsThatTriedAll(join))) * float64(max(0, inputs[1].RowsOut))
}

// RowsThatTriedAll are those of a nested-loop join's left side that met every row of its right side.
// A join that only asks whether there is a match stops at the first.
func (p *Profile) RowsThatTriedAll(join *Operator) int64 {
	left := p.InputsOf(join)[0].RowsOut
	switch kind := join.Join().Type; {
	case kind == "LeftSemi":
		return left - join.RowsOut
	case kind == "LeftAnti":
		return join.RowsOut
	case strings.HasPrefix(kind, "ExistenceJoin"):
		return 0 // The log does not count its matches.
	default:
		return left
	}
}
