package plan

import (
	"slices"
	"strings"

	"historyd/internal/status"
)

// internalPlaces are where Spark finds itself called from when Python, a thread pool or a server is the caller.
var internalPlaces = []string{
	"MethodAccessorImpl.java:", "DirectMethodHandleAccessor.java:", "<unknown>:", "ThreadPoolExecutor.java:",
	"CompletableFuture.java:", "FutureTask.java:", "Future.scala:", "SQLExecution.scala:", "AccessController.java:",
	"LexicalThreadLocal.scala:", "PythonRDD.scala:",
}

// SaysNothing reports a name or description that is only one of Spark's own call sites.
func SaysNothing(name string) bool {
	action, place, isCallSite := strings.Cut(name, " at ")
	isInternal := func(internal string) bool { return strings.Contains(place, internal) }
	return name == "" ||
		strings.HasPrefix(name, status.ConnectCallSite) ||
		strings.HasPrefix(name, "$anonfun$") ||
		strings.HasPrefix(strings.ToLower(name), "broadcast exchange") ||
		isCallSite && !strings.Contains(action, " ") && slices.ContainsFunc(internalPlaces, isInternal)
}

// ActionOf is what is left of a call site that says nothing: "count" of "count at <unknown>:0". It may be empty.
func ActionOf(name string) string {
	action, _, isCallSite := strings.Cut(name, " at ")
	if !isCallSite || strings.ContainsAny(action, "$ ") {
		return ""
	}
	return action
}
