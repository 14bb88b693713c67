// Package brief makes what the ledger keeps of an attempt from its store file.
package brief

import (
	"fmt"
	"iter"

	"historyd/internal/finding"
	"historyd/internal/kvstore"
	"historyd/internal/ledger"
	"historyd/internal/status"
)

// stepRows is about how many rows one step has.
const stepRows = 500

// Pass is what the caller knows of a pass beyond the file.
type Pass struct {
	Replay, Since    int64
	LacksEarlierWork bool
	// WithFindings is false while they would be too costly to work out again, as after each append.
	WithFindings bool
	End          ledger.PassEnd
}

// Steps yields the steps that bring the ledger up to a view, which must see the whole application.
// The caller checks the view's Err before it applies one.
func Steps(view *kvstore.View, pass Pass) iter.Seq[*ledger.Update] {
	return func(yield func(*ledger.Update) bool) {
		s := stepper{view: view, pass: pass, yield: yield}
		s.beginStep()
		s.step.Begins = true
		changes := view.ChangesSince(pass.Since)
		added := addEach(&s, changes.Sessions, addSession) &&
			addEach(&s, changes.Operations, addRecord) &&
			addEach(&s, changes.Queries, addQuery) &&
			addEach(&s, changes.Hours, addHour) &&
			addEach(&s, changes.LostHours, addLostHour)
		if added {
			s.step.End = passEnd(view, pass)
			yield(s.step)
		}
	}
}

// stepper cuts a pass into steps.
type stepper struct {
	view  *kvstore.View
	pass  Pass
	yield func(*ledger.Update) bool
	step  *ledger.Update

	gaveEarlyHours bool
}

func (s *stepper) beginStep() {
	s.step = &ledger.Update{
		App:              s.view.App,
		Replay:           s.pass.Replay,
		Since:            s.pass.Since,
		LacksEarlierWork: s.pass.LacksEarlierWork,
		HoursEndedAfter:  s.hoursEndedAfter,
	}
}

// hoursEndedAfter answers once in a pass, since it reads tasks and the answer is for all of its steps.
func (s *stepper) hoursEndedAfter(time int64) (hours []ledger.Hour) {
	if s.gaveEarlyHours {
		return nil
	}
	s.gaveEarlyHours = true
	for _, hour := range s.view.HoursEndedAfter(time) {
		hours = append(hours, hourOf(s.view, hour))
	}
	return hours
}

// addEach reports false once no more steps are wanted.
func addEach[K any](s *stepper, keys []K, add func(*ledger.Update, *kvstore.View, K)) bool {
	for _, key := range keys {
		add(s.step, s.view, key)
		if s.step.Rows() < stepRows {
			continue
		}
		if !s.yield(s.step) {
			return false
		}
		s.beginStep()
	}
	return true
}

func addSession(step *ledger.Update, view *kvstore.View, number int64) {
	if session := view.Session(number); session != nil {
		step.Sessions = append(step.Sessions, session)
	}
}

func addHour(step *ledger.Update, view *kvstore.View, key status.HourKey) {
	if hour := view.Hour(key); hour != nil {
		step.Hours = append(step.Hours, hourOf(view, hour))
	}
}

// addLostHour adds an empty hour for one that is no longer there, which takes it out of the ledger.
func addLostHour(step *ledger.Update, view *kvstore.View, key status.HourKey) {
	hour := view.LostHour(key)
	if hour == nil {
		hour = &status.HourOfWork{Key: key}
		if session := view.Session(key.Session); session != nil {
			hour.User = session.User
		}
	}
	step.LostHours = append(step.LostHours, hourOf(view, hour))
}

func hourOf(view *kvstore.View, hour *status.HourOfWork) ledger.Hour {
	kept := ledger.Hour{HourOfWork: hour}
	if session := view.Session(hour.Key.Session); session != nil {
		kept.SessionID = session.ID
	}
	return kept
}

func passEnd(view *kvstore.View, pass Pass) *ledger.PassEnd {
	end := pass.End
	end.Revision = view.Revision()
	for _, hour := range view.ChangingHours() {
		end.OpenHours = append(end.OpenHours, hourOf(view, hour))
	}
	if !pass.WithFindings {
		return &end
	}
	end.Findings = []ledger.Finding{}
	for _, found := range finding.OfApplication(view) {
		end.Findings = append(end.Findings, keptFinding(found))
	}
	return &end
}

func keptFinding(found finding.Finding) ledger.Finding {
	kept := ledger.Finding{
		Rule:     string(found.Rule),
		Title:    found.Title,
		Evidence: found.Evidence,
		Advice:   found.Advice,
		Fix:      found.Fix,
		Source:   found.Source,
		AtStake:  found.AtStake,
		IsCost:   found.IsCost,
	}
	for _, effect := range found.Effects {
		kept.Evidence += " It led to this: " + effect.Title + ". " + effect.Evidence
	}
	switch {
	case found.Stage != nil:
		kept.About, kept.Operation = fmt.Sprint("stage ", found.Stage.ID), found.Stage.Owner.Operation
	case found.Query != nil:
		kept.About, kept.Operation = fmt.Sprint("query ", found.Query.ID), found.Query.Owner.Operation
	case found.Operation != nil:
		kept.Operation = found.Operation.Number
	}
	return kept
}
