package insight

import (
	"slices"
	"strings"

	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// Purpose is why Spark ran a stage that the user did not ask for.
type Purpose uint8

// The purposes.
const (
	UsersOwn Purpose = iota
	ListsFiles
	ReadsFooters // of Parquet or ORC files, for their schema
	InfersSchema // by reading text files
	FeedsBroadcast
)

// readerCalls are the call sites at which a read is set up. A Connect server hides them, as does SQL.
var readerCalls = []string{
	"csv at ", "json at ", "xml at ", "parquet at ", "orc at ", "load at ", "sql at ", "table at ",
	status.ConnectCallSite,
}

// PurposeOf goes by the stage's call site and its RDDs, since Spark labels few such stages.
func PurposeOf(view *kvstore.View, stage *status.Stage) Purpose {
	title := stage.Title()
	if strings.HasPrefix(title, "Listing leaf files") {
		return ListsFiles
	}
	rdds := view.StageGraph(stage).RDDs
	has := func(word string) bool {
		return slices.ContainsFunc(rdds, func(rdd status.GraphRDD) bool {
			return strings.Contains(rdd.Scope, word) || strings.Contains(rdd.Name, word)
		})
	}
	if strings.HasPrefix(strings.ToLower(title), "broadcast exchange") || has("BroadcastExchange") {
		return FeedsBroadcast
	}
	isReader := slices.ContainsFunc(readerCalls, func(call string) bool { return strings.HasPrefix(stage.Name, call) })
	hasOutput := stage.Metrics[status.ShuffleWriteBytes] > 0 || stage.Metrics[status.OutputRecords] > 0
	if !isReader || hasOutput || len(stage.ParentIDs) > 0 || !endsInMapPartitions(rdds) {
		return UsersOwn
	}
	switch {
	case has("Scan text"), has("binaryFiles"), has("BinaryFileRDD"), has("File: "):
		return InfersSchema
	case has("parallelize") && len(rdds) == 2:
		return ReadsFooters
	default:
		return UsersOwn
	}
}

// endsInMapPartitions is false for a query's own stage, whose last RDD has an operator for its scope.
func endsInMapPartitions(rdds []status.GraphRDD) bool {
	if len(rdds) == 0 {
		return false
	}
	last := slices.MaxFunc(rdds, func(a, b status.GraphRDD) int { return int(a.ID - b.ID) })
	return last.Scope == "mapPartitions"
}
