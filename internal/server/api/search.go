package api

import (
	"slices"

	"historyd/internal/answer"
	"historyd/internal/server/request"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// Matches is what a search found. Each list has the newest 500 at most, and More says that one is longer.
type Matches struct {
	Exact        bool         `json:"exact"`
	Applications []AppRef     `json:"applications"`
	Sessions     []SessionRef `json:"sessions"`
	Operations   []Record     `json:"operations"`
	More         bool         `json:"more"`
	// Instead is the part of a pasted error that the operations have, if none has all of it.
	Instead string `json:"instead,omitempty"`
}

// SessionRef names a session.
type SessionRef struct {
	AppRef
	SessionID string `json:"sessionId"`
	UserID    string `json:"userId"`
}

func sessionRefOf(s usage.Session) SessionRef {
	return SessionRef{AppRef{AppID: s.AppID, AttemptID: s.AttemptID}, s.ID, s.User}
}

func search(r *request.Request) (Matches, error) {
	found := r.Work().Search(answer.SearchFilter{
		Text:    r.Required("q"),
		Period:  r.Period(),
		Outcome: r.Outcome("status", status.OperationOutcomes...),
	})
	const most = answer.MaxMatches
	apps, records := answer.Newest(found.Apps, most+1), answer.Newest(found.Records, most+1)
	return Matches{
		Exact:        found.Exact,
		Applications: sliceOf(slices.Concat(apps[:min(len(apps), most)]...), refOf),
		Sessions:     sliceOf(found.Sessions, sessionRefOf),
		Operations:   sliceOf(records[:min(len(records), most)], recordOf),
		More:         len(apps) > most || len(records) > most,
		Instead:      found.Instead,
	}, nil
}
