package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/plan"
	"historyd/internal/status"
)

const manyFiles, smallFile = 200, mebibyte

func tableName(operator *plan.Operator) string {
	return cmp.Or(plan.ShortTable(operator.Table()), "its source")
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

func unprunedScan(s *subject, profile *plan.Profile, scan *plan.Operator) *Finding {
	const mostKept = 0.1
	if scan.Kind != plan.Scan || scan.RowsOut <= 0 {
		return nil
	}
	operators := filterAbove(profile, scan)
	if operators == nil {
		return nil
	}
	filter := operators[len(operators)-1]
	kept := float64(filter.RowsOut) / float64(scan.RowsOut)
	// What a join's own filter drops at run time, no change to the query could have left unread.
	if filter.RowsOut < 0 || kept > mostKept || strings.Contains(filter.Detail, "might_contain") {
		return nil
	}
	found := &Finding{
		Rule:    UnprunedScan,
		AtStake: part(s.costOf(operators...), 1-kept),
		Table:   scan.Table(),
		Evidence: fmt.Sprintf("It read %s of %s, and kept %s of them with %s.",
			format.Counted(scan.RowsOut, "row"), tableName(scan), format.Percent(filter.RowsOut, scan.RowsOut),
			format.Line(filter.Condition(), 120)),
		like: scan.Table(),
	}
	partitions := scan.Total("number of partitions read")
	pruning, hasPartitionFilters := scan.Listed("PartitionFilters")
	pushed, canPush := scan.Listed("PushedFilters")
	canSkip := slices.Contains([]string{"parquet", "orc", "jdbc"}, scan.Format())
	switch {
	case partitions > 1 && hasPartitionFilters && !narrows(pruning):
		found.Title = "A scan read every partition to keep few rows"
		found.Evidence += fmt.Sprintf(" No filter is on a partition column, so all %s were read.",
			format.Counted(partitions, "partition"))
		found.Advice = "Filter on the partition column itself, so that Spark can skip the other folders."
		if column := partitionColumn(scan); column != "" {
			found.Fix = fmt.Sprintf("df.filter(F.col(%q) == …)", column)
		}
	case canSkip && canPush && !narrows(pushed) && !narrows(pruning):
		found.Title = "A filter could not be pushed into the scan"
		found.Advice = "Compare the bare column with a constant, without a function or a cast around it. " +
			"The source can then skip what cannot match, as far as its rows are ordered by that column."
	default:
		return nil
	}
	return found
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

func smallFiles(s *subject, _ *plan.Profile, scan *plan.Operator) *Finding {
	files, bytes := scan.Files(), scan.Bytes()
	if scan.Kind != plan.Scan || files < manyFiles || bytes == 0 || bytes/files >= smallFile {
		return nil
	}
	// With files this small, opening them is nearly all that the scan does, and the reason for most of its tasks.
	stake := s.costOf(scan)
	for _, stage := range stagesOf(scan) {
		stake += s.tasksOnTheClock(stage, taskOverhead(stage))
	}
	if s.only == nil {
		stake += scan.Time("metadata time")
	}
	return &Finding{
		Rule:    SmallFiles,
		Title:   "It read many small files",
		AtStake: stake,
		Table:   scan.Table(),
		Evidence: fmt.Sprintf("The scan of %s read %s of %s on average.",
			tableName(scan), format.Counted(files, "file"), format.Bytes(bytes/files)),
		Advice: "Compact the table into files of about 128 MiB, and partition it by fewer columns.",
		Fix:    fmt.Sprintf("df.repartition(%d).write…", 1+bytes/goodPartition),
		like:   scan.Table(),
		causes: []Rule{TinyTasks},
	}
}

func fileListing(s *subject, stage *status.Stage) *Finding {
	if insight.PurposeOf(s.view, stage) != insight.ListsFiles {
		return nil
	}
	// The description reads "Listing leaf files and directories for 1824 paths:<br/>first path, ...".
	what, _, _ := strings.Cut(strings.TrimPrefix(stage.Title(), "Listing leaf files and directories for "), ":")
	return &Finding{
		Rule:     SmallFiles,
		Title:    "Listing files took long",
		AtStake:  s.timeOf(stage).Share,
		Evidence: fmt.Sprintf("Spark ran a job to list %s before it could plan the read.", format.Line(what, 40)),
		Advice: "Read it as a table of a catalog, or of a format that keeps its list of files, such as Delta or " +
			"Iceberg. Or read only the folders that you need, or write fewer partitions.",
	}
}

func schemaInference(s *subject, stage *status.Stage) *Finding {
	found := &Finding{Rule: SchemaInference, AtStake: s.timeOf(stage).Share, causes: []Rule{GC, Skew}}
	switch insight.PurposeOf(s.view, stage) {
	case insight.InfersSchema:
		found.Title = "It read the files once just to infer their schema"
		found.Evidence = fmt.Sprintf("Before the query, Spark read %s to guess the columns' types.",
			format.Bytes(stage.Metrics[status.InputBytes]))
		found.Advice = "Give the schema. df.schema.simpleString() prints the one that Spark found."
	case insight.ReadsFooters:
		// One task reads one footer, and is slow only on a cold JVM.
		if stage.NumTasks == 1 {
			return nil
		}
		found.Title = "It read the schema of every file"
		found.Evidence = "Before the query, Spark opened the files to merge their schemas."
		found.Advice = "Give the schema, or turn mergeSchema off."
	default:
		return nil
	}
	found.Fix = `spark.read.schema("id long, name string, …")`
	return found
}
