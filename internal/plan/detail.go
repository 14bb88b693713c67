package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file reads a node's Detail, which is the line that Spark's explain() prints for it.

var (
	columnWithID = regexp.MustCompile(`(\w+)#(\d+)`)
	functionCall = regexp.MustCompile(`([\w<>]+)\(`)
	sortOrder    = strings.NewReplacer(" ASC NULLS FIRST", "", " DESC NULLS LAST", " DESC")
)

// withoutIDs removes the numbers that Spark gives to columns and exchanges, which differ from query to query.
func withoutIDs(text string) string {
	if at := strings.LastIndex(text, ", [plan_id="); at >= 0 {
		_, rest, _ := strings.Cut(text[at:], "]")
		text = text[:at] + rest
	}
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, "#")
		plain.WriteString(before)
		if !found {
			return strings.ReplaceAll(plain.String(), ", [id=]", "")
		}
		text = strings.TrimLeft(after, "0123456789")
		if len(text) == len(after) {
			plain.WriteByte('#')
		} else {
			text = strings.TrimPrefix(text, "L")
		}
	}
}

// maxArguments is how much of a line is read. A projection of thousands of columns says no more than its start.
const maxArguments = 4000

// arguments is Detail without the operator's name and ids.
func (n *Node) arguments() string { return withoutIDs(n.rawArguments()) }

func (n *Node) rawArguments() string {
	detail := n.Detail[:min(len(n.Detail), maxArguments)]
	if n.Kind != Scan {
		detail = strings.TrimPrefix(strings.TrimLeft(detail, "!"), n.Name)
	}
	return strings.TrimSpace(detail)
}

// split cuts a list at the commas that are in no brackets.
func split(list string) (items []string) {
	depth, start := 0, 0
	for at, char := range list {
		switch char {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case ',':
			if depth == 0 {
				items = append(items, strings.TrimSpace(list[start:at]))
				start = at + 1
			}
		}
	}
	if last := strings.TrimSpace(list[start:]); last != "" {
		items = append(items, last)
	}
	return items
}

// enclosed is what stands in the brackets that open with the end of a label. It may have been cut short by Spark.
func enclosed(text, label string) (inside string, found bool) {
	_, rest, found := strings.Cut(text, label)
	depth := 1
	for at, char := range rest {
		switch {
		case char == '(' || char == '[':
			depth++
		case char == ')' || char == ']':
			depth--
		case strings.HasPrefix(rest[at:], "..., "):
			return rest[:at] + "…", found
		}
		if depth == 0 {
			return rest[:at], found
		}
	}
	return rest, found
}

// unwrapped removes the brackets around a whole text.
func unwrapped(text string) string {
	if text == "" || text[0] != '(' && text[0] != '[' {
		return text
	}
	inside, _ := enclosed(text, text[:1])
	if len(inside) == len(text)-2 {
		return inside
	}
	return text
}

// Join is how a join matches its rows.
type Join struct {
	Type                string // Inner, LeftOuter and so on
	LeftKeys, RightKeys []string
	Condition           string // beyond the keys
	BuildsLeft          bool
}

var joinTypes = []string{"Inner", "Cross", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti", "LeftSingle"}

// Join reads the line of a join.
func (n *Node) Join() Join {
	join := Join{Type: "Inner"}
	for _, raw := range split(strings.TrimPrefix(n.rawArguments(), "(skew=true)")) {
		switch item := withoutIDs(raw); {
		case item == "" || item == "true" || item == "false":
		case item[0] == '[' && join.LeftKeys == nil:
			join.LeftKeys = split(unwrapped(item))
		case item[0] == '[':
			join.RightKeys = split(unwrapped(item))
		case slices.Contains(joinTypes, item), strings.HasPrefix(item, "ExistenceJoin"):
			join.Type = item
		case strings.HasSuffix(item, "BuildLeft"):
			join.BuildsLeft = true
		case !strings.HasSuffix(item, "BuildRight"):
			join.Condition = unwrapped(item)
			if hasTwoColumnsOfOneName(raw) {
				join.Condition = unwrapped(raw)
			}
		}
	}
	return join
}

// hasTwoColumnsOfOneName reports a condition that would read as "id = id" without its ids.
func hasTwoColumnsOfOneName(condition string) bool {
	ids := map[string]string{}
	for _, column := range columnWithID.FindAllStringSubmatch(condition, -1) {
		if id, isKnown := ids[column[1]]; isKnown && id != column[2] {
			return true
		}
		ids[column[1]] = column[2]
	}
	return false
}

// On is the join's keys, or its condition if it has none.
func (j Join) On() string {
	if len(j.LeftKeys) == 0 || len(j.LeftKeys) != len(j.RightKeys) {
		return j.Condition
	}
	pairs := slices.Clone(j.LeftKeys)
	for i, right := range j.RightKeys {
		if right != pairs[i] {
			pairs[i] += " = " + right
		}
	}
	return strings.Join(pairs, ", ")
}

// Partitioning is how a shuffle deals out its rows.
type Partitioning struct {
	Keys        []string
	IsSingle    bool
	IsRequested bool // by repartition(), and not by an operator's need
}

// Partitioning reads the line of a shuffle.
func (n *Node) Partitioning() Partitioning {
	arguments := n.arguments()
	inside, _ := enclosed(arguments, "partitioning(")
	keys := split(sortOrder.Replace(inside))
	return Partitioning{
		Keys:        keys[:max(0, len(keys)-1)], // The last is the number of partitions.
		IsSingle:    strings.Contains(strings.ToLower(arguments), "singlepartition"),
		IsRequested: strings.Contains(arguments, "REPARTITION") || strings.Contains(arguments, "RoundRobin"),
	}
}

// Functions are the names of those that a Python operator calls.
func (n *Node) Functions() (names []string) {
	for _, item := range split(n.arguments()) {
		for _, call := range split(unwrapped(item)) {
			if match := functionCall.FindStringSubmatch(call); match != nil && !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
		if len(names) > 0 {
			break
		}
	}
	return names
}

// CallsPythonByRow reports a UDF that is called once for each row. With Arrow, such a UDF has the type 101.
func (n *Node) CallsPythonByRow() bool {
	return strings.HasPrefix(n.Name, "BatchEvalPython") || n.Kind == Python && strings.HasSuffix(n.Detail, ", 101")
}
