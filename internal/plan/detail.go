package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file reads a node's Detail, which is the line that Spark's explain() prints for it.

var (
	quotedTable     = regexp.MustCompile("(`[^`]+`\\.)+`[^`]+`")
	namedTable      = regexp.MustCompile(`\btable=([\w.-]+)`)
	firstPath       = regexp.MustCompile(`\b[a-z][a-z0-9]*:/[^,\]\s]*`)
	warehouseFolder = regexp.MustCompile(`/(\w+)\.db/(\w+)$`)
	jdbcTable       = regexp.MustCompile(`JDBCRelation\((.*)\) \[numPartitions`)
	functionCall    = regexp.MustCompile(`([\w<>]+)\(`)
	sortOrder       = strings.NewReplacer(" ASC NULLS FIRST", "", " DESC NULLS LAST", " DESC")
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
func (n *Node) arguments() string {
	detail := n.Detail[:min(len(n.Detail), maxArguments)]
	if n.Kind != Scan {
		detail = strings.TrimPrefix(strings.TrimLeft(detail, "!"), n.Name)
	}
	return strings.TrimSpace(withoutIDs(detail))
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

// Listed is the items of a list in a scan's line, such as "PartitionFilters". found is false if it has no such list.
func (n *Node) Listed(name string) (items []string, found bool) {
	inside, found := enclosed(n.Detail, name+": [")
	return split(withoutIDs(inside)), found
}

// Columns are those that a scan gives out.
func (n *Node) Columns() []string {
	inside, _ := enclosed(n.arguments(), "[")
	return split(inside)
}

// Format is the kind of source that a scan reads, such as "parquet", in lower case. It is empty if Spark names none.
func (n *Node) Format() string {
	if strings.Contains(n.Name, "JDBCRelation") {
		return "jdbc"
	}
	for _, format := range []string{"parquet", "orc", "csv", "json", "text", "avro", "xml"} {
		words := strings.Fields(strings.ToLower(n.Name))
		if len(words) > 1 && words[1] == format || strings.Contains(n.Detail, "] "+formatScan(format)) {
			return format
		}
	}
	return ""
}

// formatScan is how a BatchScan names a format.
func formatScan(format string) string {
	if format == "csv" {
		return "CSVScan"
	}
	return strings.ToUpper(format[:1]) + format[1:] + "Scan"
}

// Table is the table or path that a scan reads or a write writes, or "".
func (n *Node) Table() string {
	var table string
	switch n.Kind {
	case Scan:
		table = n.scannedTable()
	case Write:
		table = writtenTable(n.Detail)
	}
	return plainTable(table)
}

func plainTable(table string) string {
	table = strings.TrimPrefix(strings.ReplaceAll(table, "`", ""), "spark_catalog.")
	return strings.TrimPrefix(table, "file:")
}

func (n *Node) scannedTable() string {
	if match := jdbcTable.FindStringSubmatch(n.Name); match != nil {
		return match[1]
	}
	words := strings.Fields(n.Name)
	if last := words[len(words)-1]; len(words) <= 3 && strings.Contains(last, ".") {
		return last
	}
	return firstPath.FindString(n.Detail[max(0, strings.Index(n.Detail, "Location: ")):])
}

func writtenTable(detail string) string {
	if table := quotedTable.FindString(detail); table != "" {
		return table
	}
	if match := namedTable.FindStringSubmatch(detail); match != nil {
		return match[1]
	}
	path := firstPath.FindString(detail)
	// A table that is being made has only its folder here, which a warehouse names after it.
	if match := warehouseFolder.FindStringSubmatch(path); match != nil {
		return match[1] + "." + match[2]
	}
	return path
}

// PartitionColumns are those by which a write divides its files into folders.
func (n *Node) PartitionColumns() []string {
	// The line has the path, a flag and then, only if there are any, these columns.
	for _, item := range split(n.arguments()) {
		if strings.HasPrefix(item, "[") && !strings.Contains(item, "=") {
			return split(unwrapped(item))
		}
	}
	return nil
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
	for _, item := range split(strings.TrimPrefix(n.arguments(), "(skew=true)")) {
		switch {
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
		}
	}
	return join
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
