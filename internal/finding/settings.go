package finding

import (
	"strconv"
	"strings"

	"historyd/internal/status"
)

// The settings that advice reads or names.
const (
	adaptive           = "spark.sql.adaptive.enabled"
	shufflePartitions  = "spark.sql.shuffle.partitions"
	broadcastThreshold = "spark.sql.autoBroadcastJoinThreshold"
	dynamicAllocation  = "spark.dynamicAllocation.enabled"
	minExecutors       = "spark.dynamicAllocation.minExecutors"
	executorMemory     = "spark.executor.memory"
	driverMemory       = "spark.driver.memory"
)

const (
	mebibyte = 1 << 20
	// goodPartition is the size that Spark itself aims for when it splits files.
	goodPartition = 128 * mebibyte
)

// setting is the value in force for a query, which may be nil. It is "" where Spark's default holds.
func (s *subject) setting(query *status.Query, key string) string {
	if query != nil {
		if value, isSet := s.view.Settings(query.Overrides).Get(key); isSet {
			return strings.TrimSpace(value)
		}
	}
	value, _ := s.view.Baseline(key)
	return strings.TrimSpace(value)
}

func (s *subject) isOn(query *status.Query, key string) bool {
	return strings.EqualFold(s.setting(query, key), "true")
}

func (s *subject) isOff(query *status.Query, key string) bool {
	return strings.EqualFold(s.setting(query, key), "false")
}

// isLocal reports an application that has no executors but its driver.
func (s *subject) isLocal() bool {
	master := s.setting(nil, "spark.master")
	return strings.HasPrefix(master, "local") && !strings.HasPrefix(master, "local-cluster")
}

func (s *subject) isDatabricks() bool {
	return s.setting(nil, "spark.databricks.clusterUsageTags.sparkVersion") != ""
}

// bytesOf reads a size as Spark does, such as "10m" or "2GB". unit is that of a bare number.
func bytesOf(text string, unit int64) (bytes int64, ok bool) {
	text = strings.ToLower(text)
	digits := strings.TrimRight(text, "kmgtpb")
	number, err := strconv.ParseInt(digits, 10, 64)
	if suffix := text[len(digits):]; suffix != "" {
		unit = 1 << (10 * strings.IndexByte("bkmgtp", suffix[0]))
	}
	return number * unit, err == nil
}

// sizeSetting writes at least some bytes as a round value for a setting.
func sizeSetting(bytes int64) string {
	mebibytes := int64(16)
	for mebibytes*mebibyte < bytes {
		mebibytes *= 2
	}
	if mebibytes >= 1024 {
		return strconv.FormatInt(mebibytes/1024, 10) + "g"
	}
	return strconv.FormatInt(mebibytes, 10) + "m"
}

// heap is the setting that sizes the JVM in which tasks run, with its bytes.
func (s *subject) heap() (key string, bytes int64) {
	key = executorMemory
	if s.isLocal() {
		key = driverMemory
	}
	bytes, isSet := bytesOf(s.setting(nil, key), mebibyte)
	if !isSet {
		return key, 1024 * mebibyte
	}
	return key, bytes
}

// moreMemory is the setting that doubles the heap.
func (s *subject) moreMemory() string {
	key, bytes := s.heap()
	return key + "=" + strconv.FormatInt(2*bytes/mebibyte, 10) + "m"
}
