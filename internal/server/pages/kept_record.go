package pages

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/cause"
	"historyd/internal/format"
	"historyd/internal/ledger"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// recordKinds are what the pages at some paths are about.
var recordKinds = map[string]status.Kind{
	"/connect/operation":         status.KindOperation,
	"/SQL/execution":             status.KindQuery,
	"/jobs/job":                  status.KindJob,
	"/StreamingQuery/statistics": status.KindStream,
}

// keptRecord is what the ledger has of the work that the address names, or nil.
func (p *page) keptRecord() *ledger.Record {
	kind, isRecord := recordKinds[p.path]
	if !isRecord {
		return nil
	}
	name := ledger.RecordName{Kind: kind, TagOrID: cmp.Or(p.Query.Get("jobTag"), p.Query.Get("id"))}
	if kind == status.KindOperation && !p.Query.Has("jobTag") {
		name.Number, _ = strconv.ParseInt(name.TagOrID, 10, 64)
	}
	record := p.Answers.KeptRecord(p.App, name)
	if record == nil || record.Kind != kind {
		return nil
	}
	// As with a log, either operation of a spark.sql() call leads to the call.
	if record.InFetch() && p.App.Gone {
		return cmp.Or(p.Answers.KeptRecord(p.App, ledger.RecordName{Number: record.Partner}), record)
	}
	return record
}

func keptRecordPage(p *page, record *ledger.Record) error {
	p.heading(record.Title)
	p.frame.Outcome = record.Outcome().String()
	duration := record.CallDuration(p.App.Now())
	switch _, phase := record.Phases(); {
	case record.Cause == nil:
	case record.Cause.Canceled:
		p.add(ui.Answer(note("Its work was canceled. Spark's reason: " + record.Cause.Summary)))
	case record.Kind == status.KindOperation:
		p.add(p.keptFailure(record, note("Failed in "+phase.String()+", after "+format.Duration(duration))))
	default:
		p.add(p.keptFailure(record, failedAfter(duration)))
	}
	facts := []ui.Fact{
		fact("User", words(record.Who(p.App.Application))),
		fact("Session", p.links.sessionOf(record.Operation)),
		fact("Tags", p.links.tags(record.Operation)),
		fact("Started", instant(record.CallStart())),
		durationFact(duration),
	}
	if record.Kind == status.KindOperation {
		spans, _ := record.Phases()
		for phase, span := range spans {
			facts = append(facts, figure(phaseKeys[phase].Name, format.Millis, span.Duration()))
		}
		facts = append(facts, figure("Rows produced", format.Quantity, *cmp.Or(record.Rows, new(int64))))
	}
	used := record.Used()
	if record.Role == status.RoleFetch && p.App.Gone {
		if command := p.Answers.KeptRecord(p.App, ledger.RecordName{Number: record.Partner}); command != nil {
			used = new(used.Plus(command.Used()))
		}
	}
	statement := p.text("statement", "Text", cmp.Or(record.Texts.Statement, record.Title))
	statement.Open = true
	p.add(
		ui.Facts(append(facts, usageFacts(used)...)...),
		columns(section("Statement", nil, statement.View()), p.keptOverrides(record)),
		ui.Facts(fact(capitalized(record.Kind.String())+" id", mono(record.ID)), jobTagFact(record.Operation)))
	return nil
}

// keptOverrides is nil if Spark logged none.
func (p *page) keptOverrides(record *ledger.Record) templ.Component {
	if record.Overrides == nil {
		return nil
	}
	type row = status.Setting
	return section("Overrides", nil, fixedTable(p, "Overrides",
		settingKey(func(s row) string { return s.Key }),
		cellColumn("Value", func(s row) ui.Cell { return mono(s.Value) }),
	).whenEmpty("It ran with the server's settings.").show(*record.Overrides))
}

func (p *page) keptFailure(record *ledger.Record, where ui.Sentence) templ.Component {
	name := cause.Cause{Class: record.Cause.Class, Exception: record.Cause.Exception}.Name()
	block := &ui.Failure{
		Class:  cmp.Or(name, "Error"),
		Where:  p.likeThis(where, record.Operation),
		Code:   record.Texts.Code,
		Advice: record.Texts.Advice,
		Top:    strings.Join(record.Texts.Trace, "\n"),
	}
	if record.Cause.Summary != name {
		block.Message = record.Cause.Summary
	}
	if source := record.Source(); source != "" {
		block.Source = ui.Sentence{words("at or near"), mono(source)}
	}
	for _, step := range record.Texts.Chain {
		block.Chain = append(block.Chain, note(step))
	}
	if culprit := record.Culprit; culprit != nil {
		block.Trail = []ui.Fact{
			idFact("Failed job", culprit.Job),
			idFact("Failed stage", culprit.Stage),
			idFact("Failed task", culprit.Task),
			fact("Executor", words(culprit.Executor)),
		}
	}
	if record.Texts.Message != record.Cause.Summary {
		block.Texts = []ui.Text{p.text("message", "Error message", record.Texts.Message)}
	}
	return block.View()
}

// idFact is left out for an id that the log did not tell.
func idFact(label string, id int64) ui.Fact {
	if id == status.None {
		return ui.Fact{}
	}
	return fact(label, words(decimal(id)))
}
