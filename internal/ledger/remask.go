package ledger

import (
	"context"
	"strings"

	"historyd/internal/cause"
	"historyd/internal/format"
	"historyd/internal/redact"
	"historyd/internal/status"
)

// AdoptMasking makes this process's masking rules the ledger's. A replica with others can then no longer write.
// It is apart from Open, so that a start which is refused for another reason disturbs no running server.
func (l *Ledger) AdoptMasking(ctx context.Context) error {
	l.adopted.Store(true)
	return l.use(func(p pools) error { return l.transact(ctx, p.writer, nil, l.adoptMasking) })
}

func (l *Ledger) adoptMasking(tx *transaction) {
	var masking string
	var masked bool
	tx.one(sqlOf("SELECT masking, masked FROM state"), &masking, &masked)
	if fingerprint := l.options.Masker.Fingerprint(); masking != fingerprint {
		masked = masking == "" // it is new, and so empty
		tx.exec(sqlOf("UPDATE state SET masking = ?, masked = ?", fingerprint, flag(masked)))
	}
	l.masked.Store(masked)
}

// Masked reports that all that is kept has been masked by the present rules. Until then nothing can be read.
func (l *Ledger) Masked() bool { return l.options.Masker == nil || l.masked.Load() }

// remaskStep is how many rows one transaction masks.
const remaskStep = 2000

// Remask applies the present masking rules to what was kept under others. What those masked stays masked.
func (l *Ledger) Remask(ctx context.Context) error {
	if l.Masked() {
		return nil
	}
	l.options.Logger.Info("applying changed masking rules to the ledger")
	m := remasker{l.options.Masker}
	// Attempts come first, since a record is also found by its application's name.
	for _, step := range []func(*batch, clause) int64{m.attempts, m.sessions, m.records} {
		for last := int64(-1); last != 0; {
			next := sqlOf("id > ? ORDER BY id LIMIT ?", last, remaskStep)
			if err := l.write(ctx, func(b *batch) { last = step(b, next) }); err != nil {
				return err
			}
		}
	}
	if err := l.use(func(p pools) error { return l.engine.scrub(ctx, p.writer) }); err != nil {
		return err
	}
	err := l.write(ctx, func(b *batch) { b.exec(sqlOf("UPDATE state SET masked = 1")) })
	l.masked.Store(err == nil)
	return err
}

// remasker has a method for each table. It masks the rows that meet a condition, and returns the last one's id.
type remasker struct{ *redact.Masker }

func (m remasker) mask(texts ...*string) {
	for _, text := range texts {
		*text = m.Text(*text)
	}
}

func (m remasker) maskEach(lists ...[]string) {
	for _, list := range lists {
		for i := range list {
			m.mask(&list[i])
		}
	}
}

func (m remasker) attempts(b *batch, condition clause) (last int64) {
	for _, attempt := range b.attemptsToChange(condition) {
		last = attempt.id
		app := attempt.App
		before := toJSON(app) + attempt.findings
		m.mask(&app.Name)
		m.maskEach(app.Tables)
		for i := range app.Losses.First {
			m.mask(&app.Losses.First[i].Cause)
		}
		findings := *fromJSON[[]Finding](b.transaction, attempt.findings)
		for i := range findings {
			kept := &findings[i]
			m.mask(&kept.Title, &kept.Evidence, &kept.Advice, &kept.Fix, &kept.Source)
		}
		attempt.findings = toJSON(findings)
		if toJSON(app)+attempt.findings == before {
			continue
		}
		b.saveAttempt(attempt)
		for _, row := range b.records(sqlOf("attempt = ? AND outcome IN ('FAILED', 'CANCELED')", attempt.id)) {
			b.removeText("records", row.id)
			b.addText("records", row.id, b.recordDocument(attempt, row))
		}
	}
	return last
}

func (m remasker) sessions(b *batch, condition clause) (last int64) {
	for _, row := range b.sessionRows(condition) {
		last = row.id
		if masked := m.Text(row.Name); masked != row.Name {
			b.session(row.key).Name = masked
		}
	}
	return last
}

func (m remasker) records(b *batch, condition clause) (last int64) {
	for _, old := range b.records(condition) {
		last = old.id
		row := *old
		row.Operation = fromJSON[status.Operation](b.transaction, old.body)
		texts := fromJSON[Texts](b.transaction, old.texts)
		m.maskRecord(row.Operation, texts)
		row.body, row.texts = toJSON(row.Operation), toJSON(texts)
		if row.texts == old.texts && row.body == toJSON(old.Operation) {
			continue
		}
		for _, attempt := range b.attempts(sqlOf("id = ?", old.attempt)) {
			b.removeRecord(old)
			b.addRecord(attempt, &row)
		}
	}
	return last
}

func (m remasker) maskRecord(record *status.Operation, texts *Texts) {
	statement, message := texts.Statement, texts.Message
	m.mask(&texts.Statement, &texts.Message, &texts.Code, &texts.Advice)
	m.maskEach(texts.Trace, texts.Chain, record.Tables)
	m.mask(&record.Title, &record.SessionName, &record.CallSite)
	// A title or a summary may end inside a secret, where no rule would know it. So it is made again from the whole.
	if texts.Statement != statement && isShortened(record.Title) {
		record.Title = format.Line(texts.Statement, len(record.Title))
	}
	if c := record.Cause; c != nil {
		m.mask(&c.Summary, &c.Group, &c.Source.Place, &c.Source.Code)
		if texts.Message != message {
			meaning := cause.Of(texts.Message)
			c.Summary, c.Group = meaning.Summary, meaning.Group
		}
	}
	if c := record.Culprit; c != nil {
		m.mask(&c.Source.Place, &c.Source.Code, &c.CallSite)
	}
	if record.Overrides != nil {
		settings := *record.Overrides
		for i, setting := range settings {
			settings[i] = status.Setting{Key: m.Text(setting.Key), Value: m.Setting(setting.Key, setting.Value)}
		}
	}
}

func isShortened(title string) bool { return strings.Contains(title, "…") }
