package plan

import (
	"regexp"
	"strings"
)

// This file reads the lines of scans and writes.

var (
	quotedTable     = regexp.MustCompile("(`[^`]+`\\.)+`[^`]+`")
	namedTable      = regexp.MustCompile(`\btable=([\w.-]+)`)
	firstPath       = regexp.MustCompile(`\b[a-z][a-z0-9]*:/[^,\]\s]*`)
	warehouseFolder = regexp.MustCompile(`/(\w+)\.db/(\w+)$`)
	jdbcTable       = regexp.MustCompile(`JDBCRelation\((.*)\) \[numPartitions`)
)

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
