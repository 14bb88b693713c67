package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"historyd/internal/format"
)

// Subject says in a few words what an operator works on: its table, keys or condition. It may be empty.
func (n *Node) Subject() string {
	const longest = 160
	return format.Line(n.subject(), longest)
}

func (n *Node) subject() string {
	switch n.Kind {
	case Scan, Write:
		return n.Table()
	case Filter:
		return n.Condition()
	case BroadcastJoin, ShuffleJoin, LoopJoin:
		return n.joinSubject()
	case Aggregate:
		keys, _ := enclosed(n.arguments(), "=[")
		functions, _ := enclosed(n.arguments(), "functions=[")
		return strings.TrimSpace(strings.ReplaceAll(functions, "partial_", "") + labelled(" by ", keys))
	case Sort:
		keys, _ := enclosed(n.arguments(), "[")
		return labelled("by ", sortOrder.Replace(keys))
	case Shuffle:
		if n.Partitioning().IsSingle {
			return "into one partition"
		}
		return labelled("by ", strings.Join(n.Partitioning().Keys, ", "))
	case Window:
		functions, _, _ := strings.Cut(strings.TrimPrefix(n.arguments(), "["), " windowspecdefinition")
		return functions
	case Python:
		return strings.Join(n.Functions(), ", ")
	case Project:
		columns := split(unwrapped(n.arguments()))
		isPlain := func(column string) bool { return !strings.Contains(column, " AS ") }
		return strings.Join(slices.DeleteFunc(columns, isPlain), ", ")
	case Broadcast, Subquery, CacheScan:
		return labelled("of ", n.MainTable())
	default:
		return unwrapped(n.arguments())
	}
}

func (n *Node) joinSubject() string {
	join := n.Join()
	on := labelled(" on ", join.On())
	if len(n.RowInputs()) != 2 {
		return strings.TrimSpace(on)
	}
	other := n.RowInputs()[1]
	if join.BuildsLeft {
		other = n.RowInputs()[0]
	}
	return strings.TrimSpace(labelled("with ", ShortTable(other.MainTable())) + on)
}

// labelled is empty if text is.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// Condition is a filter's, without the tests for null that the optimizer adds, unless it has no other.
func (n *Node) Condition() string {
	terms := conjuncts(n.arguments())
	isNullTest := func(term string) bool { return strings.HasPrefix(strings.TrimPrefix(term, "gpu"), "isnotnull(") }
	if own := slices.DeleteFunc(slices.Clone(terms), isNullTest); len(own) > 0 {
		terms = own
	}
	return strings.Join(terms, " AND ")
}

// conjuncts takes apart Spark's "((a AND b) AND c)".
func conjuncts(condition string) []string {
	condition = unwrapped(condition)
	depth := 0
	for at, char := range condition {
		switch {
		case char == '(':
			depth++
		case char == ')':
			depth--
		case depth == 0 && strings.HasPrefix(condition[at:], " OR "):
			return []string{"(" + condition + ")"}
		case depth == 0 && strings.HasPrefix(condition[at:], " AND "):
			return append(conjuncts(condition[:at]), conjuncts(condition[at+len(" AND "):])...)
		}
	}
	return []string{condition}
}

// RowInputs are the inputs whose rows it takes. A subquery only gives it a value.
func (n *Node) RowInputs() []*Node {
	return slices.DeleteFunc(slices.Clone(n.Inputs), func(input *Node) bool { return input.Kind == Subquery })
}

// mainInput is the input whose rows stream through it, or nil.
func (n *Node) mainInput() *Node {
	inputs := n.RowInputs()
	switch {
	case len(inputs) == 0:
		return nil
	case len(inputs) == 2 && n.Kind.IsJoin() && strings.Contains(n.Detail, "BuildLeft"):
		return inputs[1]
	default:
		return inputs[0]
	}
}

// MainTable is the table that its rows start from, or "".
func (n *Node) MainTable() string {
	for n.Kind != Scan && n.mainInput() != nil {
		n = n.mainInput()
	}
	return n.Table()
}

// ShortTable keeps the end of a long path, which is what tells it from others.
func ShortTable(table string) string {
	const longest = 40
	folders := strings.Split(strings.TrimSuffix(table, "/"), "/")
	if len(table) <= longest || len(folders) < 4 {
		return table
	}
	// A partition or a date means little without the folder above it.
	last := len(folders) - 1
	if strings.ContainsAny(folders[last], "=0123456789") {
		last--
	}
	return "…/" + strings.Join(folders[last:], "/")
}

// ShortName is an operator's name without the table that a scan's has, and without Spark's "Execute".
func (n *Node) ShortName() string {
	words := strings.Fields(strings.TrimPrefix(n.Name, "Execute "))
	switch {
	case len(words) == 0:
		return "Unnamed operator"
	case strings.HasSuffix(words[0], "InsertIntoHadoopFsRelationCommand"):
		return "Write files"
	case n.Kind == Scan && n.Format() != "":
		return words[0] + " " + n.Format()
	case n.Kind == Scan && n.Table() == "":
		return format.Line(n.Name, 40)
	default:
		return words[0]
	}
}

// step names an operator in a title. It is empty for one that says too little.
func (n *Node) step() string {
	switch n.Kind {
	case Scan:
		return "scan " + cmp.Or(ShortTable(n.Table()), n.Format(), sourceWithoutTable(n.Name))
	case Write:
		if strings.Contains(n.Detail, "NoopWrite") {
			return "write to noop"
		}
		return "write" + labelled(" ", ShortTable(n.Table()))
	case Python:
		return "Python" + labelled(" ", strings.Join(n.Functions(), ", "))
	case Filter:
		if strings.Contains(n.Condition(), "isnotnull(") {
			return ""
		}
	case Explode:
		if strings.Contains(n.Name, "Expand") {
			return ""
		}
	}
	return verbs[n.Kind]
}

func sourceWithoutTable(name string) string {
	switch {
	case strings.Contains(name, "Range"):
		return "range"
	case strings.Contains(name, "LocalTable"), strings.Contains(name, "OneRow"):
		return "local data"
	case strings.Contains(name, "MicroBatch"):
		return "stream"
	case strings.Contains(name, "Batch"):
		return "source"
	default:
		return "RDD"
	}
}

var capitalizedWord = regexp.MustCompile(`[A-Z][a-z]+`)

// commandWords turns "Execute CreateViewCommand" into "create view".
func commandWords(name string) string {
	name = strings.TrimSuffix(strings.TrimPrefix(name, "Execute "), "Command")
	name = strings.ReplaceAll(name, "DataSource", "")
	return strings.ToLower(strings.Join(capitalizedWord.FindAllString(name, -1), " "))
}
