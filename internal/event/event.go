// Package event turns the lines of a Spark event log into typed events. It is the only code that knows Spark's JSON.
//
// An event has only the fields that historyd uses: skipping the rest is most of what makes a replay fast.
package event

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	json "github.com/goccy/go-json"
)

// Event is a pointer to one of this package's event types.
type Event interface{ isEvent() }

type marker struct{}

func (*marker) isEvent() {}

// Unknown is an event of a kind that historyd does not use.
type Unknown struct{ marker }

var unknown = new(Unknown)

// ErrNotAnEvent means that a line is not a JSON object with an "Event" field.
var ErrNotAnEvent = errors.New("not a Spark event")

// Decoder decodes lines, on one goroutine. Its events share no memory with the lines.
type Decoder struct {
	// A test replaces these two with the standard library and with no trimming.
	unmarshal func(line []byte, into any, options ...json.DecodeOptionFunc) error
	trim      func(line []byte, buffer *[]byte) []byte

	task    taskLine
	trimmed []byte
	names   map[string]string
	peaks   repeated[ExecutorMetrics]
	merged  repeated[mergedShuffle]
	lastJob jobEnding
}

// NewDecoder returns a Decoder.
func NewDecoder() *Decoder {
	return &Decoder{unmarshal: json.UnmarshalWithOption, trim: withoutInternal, names: map[string]string{}}
}

// Decode decodes one line.
func (d *Decoder) Decode(line []byte) (Event, error) {
	kind, err := Kind(line)
	if err != nil {
		return nil, err
	}
	decode, known := kinds[string(kind)]
	if !known {
		return unknown, nil
	}
	event, err := decode(d, line)
	if err != nil {
		return nil, fmt.Errorf("broken %s: %w", kind[bytes.LastIndexByte(kind, '.')+1:], err)
	}
	return event, nil
}

// Kind is a line's "Event" field. It may share memory with the line.
func Kind(line []byte) ([]byte, error) {
	if rest, ok := bytes.CutPrefix(line, []byte(`{"Event":"`)); ok {
		if kind, _, ok := bytes.Cut(rest, []byte(`"`)); ok {
			return kind, nil
		}
	}
	var head struct{ Event string }
	if err := json.Unmarshal(line, &head); err != nil {
		if bytes.HasPrefix(line, []byte("{")) {
			return nil, fmt.Errorf("%w: %w", ErrNotAnEvent, err)
		}
		return nil, ErrNotAnEvent
	}
	if head.Event == "" {
		return nil, ErrNotAnEvent
	}
	return []byte(head.Event), nil
}

type decodeFunc func(*Decoder, []byte) (Event, error)

// as decodes a line into a copy of preset.
func as[T any, P interface {
	*T
	Event
}](preset T) decodeFunc {
	return func(d *Decoder, line []byte) (Event, error) {
		event := preset
		return P(&event), d.unmarshal(line, &event)
	}
}

const (
	core      = "SparkListener"
	scheduler = "org.apache.spark.scheduler.SparkListener"
	sql       = "org.apache.spark.sql.execution.ui.SparkListener"
	streaming = "org.apache.spark.sql.streaming.StreamingQueryListener$"
	connect   = "org.apache.spark.sql.connect.service.SparkListenerConnect"
	thrift    = "org.apache.spark.sql.hive.thriftserver.ui.SparkListenerThriftServer"
)

// The kinds that tell what a log is, without a replay.
const (
	KindLogStart         = core + "LogStart"
	KindDatabricksStart  = "DBCEventLoggingListenerMetadata"
	KindApplicationStart = core + "ApplicationStart"
	KindApplicationEnd   = core + "ApplicationEnd"
	KindEnvironment      = core + "EnvironmentUpdate"
)

// IsWork reports whether a kind of event comes only after the application's start.
func IsWork(kind string) bool {
	return strings.HasPrefix(kind, core+"Task") || strings.HasPrefix(kind, core+"Job") ||
		strings.HasPrefix(kind, connect+"Operation") || strings.HasPrefix(kind, thrift+"Operation")
}

var kinds = map[string]decodeFunc{
	KindLogStart:                  as(LogStart{}),
	KindDatabricksStart:           as(LogStart{}),
	KindApplicationStart:          as(ApplicationStart{}),
	KindApplicationEnd:            as(ApplicationEnd{}),
	KindEnvironment:               as(Environment{}),
	core + "ResourceProfileAdded": as(ResourceProfileAdded{}),

	core + "JobStart":          (*Decoder).jobStart,
	core + "JobEnd":            as(JobEnd{}),
	core + "StageSubmitted":    (*Decoder).stageSubmitted,
	core + "StageCompleted":    as(StageCompleted{}),
	core + "TaskStart":         (*Decoder).taskStart,
	core + "TaskGettingResult": (*Decoder).taskGettingResult,
	core + "TaskEnd":           (*Decoder).taskEnd,

	core + "ExecutorAdded":                  as(ExecutorAdded{}),
	core + "ExecutorRemoved":                as(ExecutorRemoved{}),
	core + "ExecutorMetricsUpdate":          as(ExecutorMetricsUpdate{}),
	core + "StageExecutorMetrics":           as(StageExecutorMetrics{}),
	core + "BlockManagerAdded":              as(BlockManagerAdded{}),
	core + "BlockManagerRemoved":            as(BlockManagerRemoved{}),
	core + "BlockUpdated":                   as(BlockUpdated{}),
	core + "UnpersistRDD":                   as(UnpersistRDD{}),
	scheduler + "MiscellaneousProcessAdded": as(ProcessAdded{}),

	scheduler + "ExecutorExcluded":            as(Exclusion{}),
	scheduler + "ExecutorBlacklisted":         as(Exclusion{}),
	scheduler + "NodeExcluded":                as(Exclusion{}),
	scheduler + "NodeBlacklisted":             as(Exclusion{}),
	scheduler + "ExecutorExcludedForStage":    as(Exclusion{}),
	scheduler + "ExecutorBlacklistedForStage": as(Exclusion{}),
	scheduler + "NodeExcludedForStage":        as(Exclusion{}),
	scheduler + "NodeBlacklistedForStage":     as(Exclusion{}),
	scheduler + "ExecutorUnexcluded":          as(Exclusion{Lifted: true}),
	scheduler + "ExecutorUnblacklisted":       as(Exclusion{Lifted: true}),
	scheduler + "NodeUnexcluded":              as(Exclusion{Lifted: true}),
	scheduler + "NodeUnblacklisted":           as(Exclusion{Lifted: true}),

	sql + "SQLExecutionStart":           (*Decoder).queryStart,
	sql + "SQLAdaptiveExecutionUpdate":  as(QueryReplanned{}),
	sql + "SQLAdaptiveSQLMetricUpdates": as(QueryMetricsAdded{}),
	sql + "DriverAccumUpdates":          as(DriverUpdates{}),
	sql + "SQLExecutionEnd":             as(QueryEnd{}),

	streaming + "QueryStartedEvent":    as(StreamStarted{}),
	streaming + "QueryProgressEvent":   as(StreamProgress{}),
	streaming + "QueryTerminatedEvent": as(StreamTerminated{}),

	connect + "ServiceStarted":             as(Service{}),
	connect + "ServiceEnd":                 as(Service{}),
	connect + "SessionStarted":             as(Session{}),
	connect + "SessionClosed":              as(Session{Closed: true}),
	connect + "OperationStarted":           as(Operation{Step: Started}),
	connect + "OperationAnalyzed":          as(Operation{Step: Analyzed}),
	connect + "OperationReadyForExecution": as(Operation{Step: Ready}),
	connect + "OperationFinished":          as(Operation{Step: Finished}),
	connect + "OperationFailed":            as(Operation{Step: Failed}),
	connect + "OperationCanceled":          as(Operation{Step: Canceled}),
	connect + "OperationClosed":            as(Operation{Step: Closed}),

	// OperationParsed is of no use: it has no time, and comes only after a command has run.
	thrift + "SessionCreated":    thriftSession(false),
	thrift + "SessionClosed":     thriftSession(true),
	thrift + "OperationStart":    thriftStep(Started, ""),
	thrift + "OperationFinish":   thriftStep(Finished, ""),
	thrift + "OperationError":    thriftStep(Failed, ""),
	thrift + "OperationTimeout":  thriftStep(Failed, thriftTimeout),
	thrift + "OperationCanceled": thriftStep(Canceled, ""),
	thrift + "OperationClosed":   thriftStep(Closed, ""),
}
