package finding

import (
	"cmp"
	"fmt"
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

func smallFiles(s *subject, _ *plan.Profile, scan *plan.Operator) *Finding {
	files, bytes := scan.Files(), scan.Bytes()
	if scan.Kind != plan.Scan || files < manyFiles || bytes == 0 || bytes/files >= smallFile {
		return nil
	}
	// With files this small, opening them is nearly all that the scan does, and the reason for most of its tasks.
	stake := s.costOf(scan)
	for _, stage := range stagesOf(scan) {
		// The scans of a union share one stage.
		own := float64(scan.TimeIn(stage)) / float64(max(1, stage.CoreTime))
		stake += part(s.tasksOnTheClock(stage, taskOverhead(stage)), own)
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
		causes: []Rule{GC, Skew},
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
