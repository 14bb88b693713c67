package cause

import (
	"regexp"
	"sync"
)

// pattern ignores case. It is compiled on first use, which keeps the start quick.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// remedies are tried in order on an error's class, exception and summary. An error that explains its own fix has none.
var remedies = []struct {
	pattern func() *regexp.Regexp
	advice  string
}{
	{
		pattern(`GPU OutOfMemory|Gpu\w*OOM`),
		"Lower spark.rapids.sql.concurrentGpuTasks, spark.rapids.sql.batchSizeBytes or " +
			"spark.sql.files.maxPartitionBytes.",
	},
	{pattern(`maxResultSize`),
		"Write the result to storage, or aggregate it, instead of collecting it. Or raise spark.driver.maxResultSize."},
	{pattern(`Could not execute broadcast|Cannot broadcast the table|to build and broadcast`),
		"Drop the broadcast hint, or set spark.sql.autoBroadcastJoinThreshold to -1 for this query."},
	{pattern(`Python worker exited unexpectedly`),
		"The Python process ran out of memory, or crashed. Set spark.python.worker.faulthandler.enabled to see where."},
	{pattern(`No space left on device`), "Give executors more local disk, or shuffle and spill less."},
	{pattern(`Task not serializable|NotSerializableException|not serializable result`),
		"Create that object inside the function that the tasks run, or copy what they need of it into a local value."},
	{pattern(`ModuleNotFoundError`), "Install the module on the executors, or ship it with --py-files or --archives."},
	{pattern(`ClassNotFoundException|NoClassDefFoundError|DATA_SOURCE_NOT_FOUND`),
		"Add the library with --jars or --packages."},
	{pattern(`NoSuchMethodError`), "Build against the versions of Spark, Scala and the library that the cluster has."},
	{pattern(`FILE_NOT_EXIST|FileNotFoundException`),
		"Check the path. If another job rewrote the files during the read, run this after it, or use REFRESH TABLE."},
	{pattern(`AccessDenied|AccessControlException|Status Code: 403|Permission denied`),
		"Give the identity that the application runs as the right to that path."},
	{
		pattern(`cannot run anywhere due to`),
		"Every executor was excluded after this task failed there. Fix the task's error, or add executors on " +
			"other nodes.",
	},
	{pattern(`ran past its query timeout`),
		"Make the statement quicker, or raise the client's timeout and spark.sql.thriftServer.queryTimeout."},
	{pattern(`^DIVIDE_BY_ZERO`), "Use try_divide, or filter out the rows whose divisor is 0."},
	{pattern(`^CAST_(INVALID_INPUT|OVERFLOW)`), "Clean the value first, or use try_cast, which gives NULL for it."},
	{pattern(`^PATH_ALREADY_EXISTS`), "Write with the mode overwrite or append, or to another path."},
	{pattern(`driver exited with code 11\b`), "Too many executors failed. The Executors page has their reasons."},
	{pattern(`driver exited with code`), "The event log has no error for this. Read the end of the driver's own log."},
}

var outOfMemory = pattern(`OutOfMemoryError|OUT_OF_MEMORY|UNABLE_TO_ACQUIRE_MEMORY`)

// Advice says in a line what to try, or is "". executor ran the task that failed, and is "" if none did.
func Advice(c Cause, executor string) string {
	text := c.Class + " " + c.Exception + " " + c.Summary
	for _, remedy := range remedies {
		if remedy.pattern().MatchString(text) {
			return remedy.advice
		}
	}
	switch {
	case !outOfMemory().MatchString(text):
		return ""
	case executor == "driver":
		return "In local mode tasks run in the driver: raise spark.driver.memory, or use more partitions."
	case executor != "":
		return moreHeap
	default:
		return "No task failed, so look at the driver: collect or broadcast less, or raise spark.driver.memory."
	}
}

// IsOutOfMemory reports a task that failed for lack of memory: in its JVM, on its GPU, or with its executor.
func IsOutOfMemory(taskError string) bool {
	if id, reason := LostExecutor(taskError); id != "" {
		return RemovalOf(reason).OutOfMemory
	}
	// RAPIDS throws a GpuRetryOOM or a GpuSplitAndRetryOOM, and Python a MemoryError.
	return containsAny(taskError, "OutOfMemory", "OUT_OF_MEMORY", "RetryOOM", "MemoryError")
}

// IsExecutorLimit reports that the cluster or the driver gave up because executors kept dying.
func IsExecutorLimit(message string) bool {
	return containsAny(message, "Master removed our application: FAILED", "Max number of executor failures",
		"driver exited with code 11.")
}
