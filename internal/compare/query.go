package compare

import (
	"fmt"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/plan"
	"historyd/internal/status"
)

const (
	// MaxQueries is how many of a side's queries are compared: its first ones, so that both sides have the same.
	MaxQueries = 500
	// These bound the operators of one query, and those of a side.
	maxSteps, maxAllSteps = 1000, 50_000
)

// Query is an outermost query, with the plan of the one in it that did the work.
type Query struct {
	ID       int64
	Title    string
	Outcome  status.Outcome
	Duration int64
	Steps    []Step

	// keys tell which query of another run is the same one. The first is the surest.
	keys [3]string
}

// Step is an operator of a plan.
type Step struct {
	Name, Subject string
	Kind          plan.Kind
	Depth         int
	// Rows is status.None where the log does not tell.
	Rows, Bytes int64

	// role is equal for operators that do the same for the query, however Spark runs them.
	role string
}

// HasFigures reports the kinds of operator whose rows and bytes are compared.
func (s *Step) HasFigures() bool {
	return s.Kind == plan.Scan || s.Kind == plan.Write || s.Kind.IsJoin()
}

// Label names the operator in a sentence.
func (s *Step) Label() string {
	name := s.Name
	if s.Kind.IsJoin() {
		name = "Join"
	}
	return format.Line(name+" "+s.Subject, 100)
}

func (s *Side) addQueries(view *kvstore.View, ids []int64) {
	var steps int
	for _, id := range ids {
		if len(s.Queries) == MaxQueries || steps > maxAllSteps {
			s.HasMoreQueries = true
			break
		}
		query := view.Query(id)
		if query != nil && query.Root == query.ID {
			s.Queries = append(s.Queries, queryOf(view, query))
			steps += len(s.Queries[len(s.Queries)-1].Steps)
		}
	}
	s.addFiguresOfOperators()
}

// addFiguresOfOperators is needed because tasks often report only a part of the bytes that they read.
func (s *Side) addFiguresOfOperators() {
	rows, bytes := map[plan.Kind]int64{}, map[plan.Kind]int64{}
	for _, query := range s.Queries {
		for _, step := range query.Steps {
			rows[step.Kind] += max(0, step.Rows)
			bytes[step.Kind] += step.Bytes
		}
	}
	s.Figures = append(s.Figures,
		Figure{"Rows scanned", format.Quantity, rows[plan.Scan]},
		Figure{"Size of the files scanned", format.Size, bytes[plan.Scan]},
		Figure{"Rows written", format.Quantity, rows[plan.Write]})
}

func queryOf(view *kvstore.View, row *status.Query) *Query {
	inner := view.QueriesWithin(row)
	inner = inner[:min(len(inner), insight.MaxLookedUp)]
	profile := plan.ProfileOf(view, plan.MainQuery(view, append([]*status.Query{row}, inner...)))
	query := &Query{
		ID:       row.ID,
		Title:    format.Line(insight.QueryTitle(view, row), 200),
		Outcome:  row.State(),
		Duration: row.Duration(view.App.Now()),
		Steps:    stepsOf(profile),
	}
	var roles, subjects []string
	for _, step := range query.Steps {
		if isLogical(step.Kind) {
			roles = append(roles, step.role)
			subjects = append(subjects, step.Subject)
		}
	}
	// The optimizer may put the same joins in another order.
	slices.Sort(roles)
	slices.Sort(subjects)
	shape := strings.Join(roles, "\n")
	var statement uint64
	if operation := view.Operation(row.Owner.Operation); operation != nil {
		statement = operation.Fingerprint
	}
	query.keys = [...]string{
		fmt.Sprint(statement, shape, subjects),
		fmt.Sprint(shape, withoutNumbers(strings.Join(subjects, "\n"))),
		shape,
	}
	return query
}

// isLogical reports a kind of operator that the user asked for. Spark adds and drops the others as it sees fit.
func isLogical(kind plan.Kind) bool {
	switch kind {
	case plan.Plumbing, plan.Project, plan.Filter, plan.Sort, plan.Shuffle, plan.Broadcast, plan.Subquery:
		return false
	default:
		return true
	}
}

// stepsOf leaves out plumbing, which differs between versions, and between a plan that ran and one that did not.
func stepsOf(profile *plan.Profile) (steps []Step) {
	depths := make([]int, len(profile.Operators))
	for _, operator := range profile.Operators {
		if operator.Output != nil {
			depths[operator.ID] = depths[operator.Output.ID]
		}
		if operator.Kind == plan.Plumbing || operator.Name == "" || len(steps) == maxSteps {
			continue
		}
		step := Step{
			Name:    operator.ShortName(),
			Subject: operator.Subject(),
			Kind:    operator.Kind,
			Depth:   depths[operator.ID],
			Rows:    operator.RowsOut,
			Bytes:   operator.Bytes(),
			role:    roleOf(operator),
		}
		// A scan that fills a cache, or whose shuffle is there already, stands in plans that did not run it.
		if len(operator.Stages) == 0 {
			step.Rows, step.Bytes = status.None, 0
		}
		steps = append(steps, step)
		depths[operator.ID]++
	}
	return steps
}

func roleOf(operator *plan.Operator) string {
	switch {
	case operator.Kind.IsJoin():
		return "join"
	case operator.Table() != "":
		return fmt.Sprint(operator.Kind, lastingName(operator.Table()))
	case operator.Kind == plan.Other, operator.Kind == plan.Scan:
		return operator.ShortName()
	default:
		return fmt.Sprint(operator.Kind)
	}
}

// lastingName is a table's name or, of a path, the last folder that is no date or partition.
// The folders above it may be temporary ones.
func lastingName(table string) string {
	folders := strings.Split(strings.TrimSuffix(table, "/"), "/")
	for len(folders) > 1 && strings.ContainsAny(folders[len(folders)-1], "=0123456789") {
		folders = folders[:len(folders)-1]
	}
	return withoutNumbers(folders[len(folders)-1])
}

// withoutNumbers makes texts equal that differ only in dates and counts.
func withoutNumbers(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}
