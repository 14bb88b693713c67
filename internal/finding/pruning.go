package finding

import (
	"fmt"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/plan"
)

// mostKept is the share of a scan's rows above which reading less would gain little.
const mostKept = 0.1

// disguises hide a column from the source, and can mostly be turned into a range of the bare column.
var disguises = []string{
	"cast(", "date_format(", "substring(", "substr(", "year(", "month(", "trunc(", "from_unixtime(",
}

// scramblers make a condition that no layout of the table could serve. The last is a join's own filter.
var scramblers = []string{"sha1(", "sha2(", "md5(", "hash(", "hash64(", "rand(", "might_contain"}

func hasAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func unprunedScan(s *subject, profile *plan.Profile, scan *plan.Operator) *Finding {
	if scan.Kind != plan.Scan {
		return nil
	}
	operators := filterAbove(profile, scan)
	if operators == nil {
		return nil
	}
	filter := operators[len(operators)-1]
	kept, evidence := keptBy(filter, scan)
	if filter.RowsOut < 0 || kept > mostKept || hasAny(filter.Condition(), scramblers) {
		return nil
	}
	found := &Finding{
		Rule:     UnprunedScan,
		AtStake:  part(s.costOf(operators...), 1-kept),
		Table:    scan.Table(),
		Evidence: evidence + " with " + format.Line(filter.Condition(), 120) + ".",
		like:     scan.Table(),
	}
	partitions := scan.Total("number of partitions read")
	pruning, hasPartitionFilters := scan.Listed("PartitionFilters")
	pushed, canPush := scan.Listed("PushedFilters")
	canSkip := canPush && slices.Contains([]string{"parquet", "orc", "jdbc"}, scan.Format())
	switch {
	case narrows(pruning):
		return nil
	case partitions > 1 && hasPartitionFilters:
		found.Title = "A scan read every partition to keep few rows"
		found.Evidence += fmt.Sprintf(" No filter is on a partition column, so all %s were read.",
			format.Counted(partitions, "partition"))
		found.Advice = "Filter on the partition column too, so that Spark can skip the other folders. " +
			"If this condition has nothing to do with it, the table may be partitioned by the wrong column."
		if column := partitionColumn(scan); column != "" {
			found.Fix = fmt.Sprintf("df.filter(F.col(%q) == …)", column)
		}
	case canSkip && !narrows(pushed) && hasAny(filter.Condition(), disguises):
		found.Title = "A filter could not be pushed into the scan"
		found.Advice = "Compare the bare column with a constant, without a function or a cast around it. " +
			"The source can then skip what cannot match, as far as its rows are ordered by that column."
	default:
		return nil
	}
	return found
}

// keptBy is the share of a scan's rows that pass a filter, with the start of a sentence that says so.
func keptBy(filter, scan *plan.Operator) (share float64, evidence string) {
	pushed, _ := scan.Listed("PushedFilters")
	// These parsers drop rows before Spark counts them, though they read every byte. So only the bytes can tell.
	if (scan.Format() == "json" || scan.Format() == "csv") && narrows(pushed) && scan.Bytes() > 0 {
		const usualLine = 250
		evidence = fmt.Sprintf("It read %s of %s, and kept only %s",
			format.Bytes(scan.Bytes()), tableName(scan), format.Counted(filter.RowsOut, "row"))
		return float64(filter.RowsOut*usualLine) / float64(scan.Bytes()), evidence
	}
	if scan.RowsOut <= 0 {
		return 1, ""
	}
	evidence = fmt.Sprintf("It read %s of %s, and kept %s of them",
		format.Counted(scan.RowsOut, "row"), tableName(scan), format.Percent(filter.RowsOut, scan.RowsOut))
	return float64(filter.RowsOut) / float64(scan.RowsOut), evidence
}

// filterAbove is a scan with the operators up to the filter that takes its rows. It is nil if no filter does.
func filterAbove(profile *plan.Profile, scan *plan.Operator) []*plan.Operator {
	operators := []*plan.Operator{scan}
	for at := profile.OutputOf(scan); at != nil; at = profile.OutputOf(at) {
		operators = append(operators, at)
		if at.Kind == plan.Filter {
			return operators
		}
		if at.Kind != plan.Plumbing {
			break
		}
	}
	return nil
}

// narrows reports whether some filters do more than leave out nulls.
func narrows(filters []string) bool {
	return slices.ContainsFunc(filters, func(filter string) bool {
		return !strings.HasPrefix(strings.ToLower(strings.TrimPrefix(filter, "*")), "isnotnull(")
	})
}

// partitionColumn is the first column that a scan gives out and does not read from its files, or "".
func partitionColumn(scan *plan.Operator) string {
	_, schema, _ := strings.Cut(scan.Detail, "ReadSchema: struct")
	if !strings.HasSuffix(schema, ">") {
		return "" // Spark has cut it short.
	}
	for _, column := range scan.Columns() {
		isRead := strings.Contains(schema, "<"+column+":") || strings.Contains(schema, ","+column+":")
		if !isRead && !strings.Contains(column, " ") {
			return column
		}
	}
	return ""
}
