package brief

import (
	"cmp"
	"strconv"
	"strings"

	"historyd/internal/cause"
	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// The longest texts that are kept, in characters.
const (
	maxStatement = 256 << 10
	maxMessage   = 8 << 10
	maxTitle     = 200
	maxLine      = 600
)

func addRecord(step *ledger.Update, view *kvstore.View, number int64) {
	stored := view.Record(number)
	if stored == nil {
		step.Withdrawn = append(step.Withdrawn, number)
		return
	}
	record := ledger.Record{Operation: withoutDetail(stored)}
	record.Texts.Statement = view.Text(stored.Readable)
	if stored.Kind == status.KindQuery {
		id, _ := strconv.ParseInt(stored.ID, 10, 64)
		record.Texts.Statement = cmp.Or(view.Query(id), new(status.Query)).Description
	}
	record.Texts.Statement = statementBeyond(stored.Title, record.Texts.Statement)
	if stored.Cause != nil {
		addExplanation(&record.Texts, insight.ExplainRecord(view, stored))
	}
	step.Records = append(step.Records, record)
}

// withoutDetail leaves out what only means something inside one store file.
func withoutDetail(stored *status.Operation) *status.Operation {
	record := *stored
	record.Statement, record.Readable, record.Error = 0, 0, 0
	// No overrides differ from none logged, and JSON would write a nil list as it writes a nil pointer.
	if stored.Overrides != nil && len(*stored.Overrides) == 0 {
		record.Overrides = &status.Settings{}
	}
	return &record
}

// statementBeyond is empty if the title is all of the statement.
func statementBeyond(title, statement string) string {
	if statement == title {
		return ""
	}
	return format.Shorten(statement, maxStatement)
}

func addExplanation(texts *ledger.Texts, explanation *insight.Explanation) {
	texts.Message = format.Shorten(withoutFrames(explanation.Message), maxMessage)
	texts.Code = format.Shorten(cmp.Or(explanation.Source.Code, explanation.SQL), maxMessage)
	texts.Advice = explanation.Advice
	for _, frame := range cause.TopOfTrace(cmp.Or(explanation.Trace, explanation.Message)) {
		texts.Trace = append(texts.Trace, format.Shorten(frame, maxLine))
	}
	for _, step := range explanation.Chain {
		texts.Chain = append(texts.Chain, step.Text)
	}
}

// withoutFrames keeps the messages of a stack trace, which are what people search for.
func withoutFrames(message string) string {
	var kept strings.Builder
	for line := range strings.Lines(message) {
		if !strings.HasPrefix(line, "\tat ") && !strings.HasPrefix(line, "\t... ") {
			kept.WriteString(line)
		}
	}
	return strings.TrimSpace(kept.String())
}

// addQuery adds an outermost query that is no part of an operation or a stream. One that failed has a record already.
func addQuery(step *ledger.Update, view *kvstore.View, id int64) {
	query := view.Query(id)
	if query == nil || query.Root != query.ID || query.Batch || query.Owner.Operation != 0 {
		return
	}
	if view.Record(query.Failure) != nil {
		return
	}
	record := &status.Operation{
		Kind:    status.KindQuery,
		ID:      strconv.FormatInt(id, 10),
		Title:   format.Line(insight.QueryTitle(view, query), maxTitle),
		Started: query.Start,
	}
	switch query.State() {
	case status.Running:
	case status.Succeeded:
		record.Finished = query.End
	case status.Canceled:
		record.Canceled = query.Until()
	default:
		record.Abandoned = query.Until()
	}
	texts := ledger.Texts{Statement: statementBeyond(record.Title, query.Description)}
	step.Records = append(step.Records, ledger.Record{Operation: record, Texts: texts})
}
