package request

import (
	"strings"

	"historyd/internal/status"
)

// ExecutorLogs is where an executor's logs are. With an ExecutorLogURL, its {{NAME}}s are filled from the executor's
// attributes, and {{FILE_NAME}} from each of LOG_FILES. An executor that lacks one of them keeps its own addresses.
func (s Site) ExecutorLogs(executor *status.Executor) status.Settings {
	if s.ExecutorLogURL == "" {
		return executor.Logs
	}
	const perFile = "{{FILE_NAME}}"
	address := s.ExecutorLogURL
	for _, attribute := range executor.Attributes {
		address = strings.ReplaceAll(address, "{{"+attribute.Key+"}}", attribute.Value)
	}
	files, hasFiles := executor.Attributes.Get("LOG_FILES")
	switch {
	case !strings.Contains(address, "{{"):
		return status.Settings{{Key: "log", Value: address}}
	case !hasFiles || strings.Contains(strings.ReplaceAll(address, perFile, ""), "{{"):
		return executor.Logs
	}
	logs := map[string]string{}
	for file := range strings.SplitSeq(files, ",") {
		logs[file] = strings.ReplaceAll(address, perFile, file)
	}
	return status.SettingsOf(logs)
}
