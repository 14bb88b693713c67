package insight

import (
	"cmp"
	"slices"
	"strings"

	"historyd/internal/event"
	"historyd/internal/kvstore"
	"historyd/internal/status"
)

// MaxMatches is how many records a search lists.
const MaxMatches = 500

// Matches is what a search found.
type Matches struct {
	// Exact means that the text is the id of everything listed.
	Exact    bool
	Apps     []*App
	Sessions []Record // an operation of each
	Records  []Record // newest first
	More     bool     // older records match too
}

// Search finds an id, or else what mentions a text: a user, tag, table, statement or error.
func (s *Source) Search(text string, period status.Period) Matches {
	if text = strings.TrimSpace(text); text == "" {
		return Matches{}
	}
	if exact := s.byID(strings.Trim(text, `"'`)); len(exact.Apps)+len(exact.Sessions)+len(exact.Records) > 0 {
		return exact
	}
	var found Matches
	lower := strings.ToLower(text)
	for _, app := range s.Apps {
		mentions := func(field string) bool { return strings.Contains(strings.ToLower(field), lower) }
		if period.Overlaps(app.Start, app.Now()) && (mentions(app.ID) || mentions(app.Name) || mentions(app.User) || slices.ContainsFunc(app.Tables, mentions)) {
			found.Apps = append(found.Apps, app)
		}
	}
	found.Records, found.More = s.Newest(kvstore.Filter{Text: text}, period)
	return found
}

// Newest is the MaxMatches latest records that match a filter and started in a period.
func (s *Source) Newest(filter kvstore.Filter, period status.Period) (records []Record, more bool) {
	newestFirst := func(a, b Record) int { return cmp.Compare(b.Started, a.Started) }
	apps := slices.SortedFunc(slices.Values(s.Apps), func(a, b *App) int { return cmp.Compare(b.Now(), a.Now()) })
	var oldest int64 // of a full list
	for _, app := range apps {
		if !period.Overlaps(app.Start, app.Now()) || more && app.Now() < oldest {
			continue
		}
		taken := 0
		for record := range s.Of(app, filter) {
			if record.Started < oldest || taken > MaxMatches {
				more = true
				break
			}
			if period.Has(record.Started) {
				records, taken = append(records, record), taken+1
			}
		}
		if len(records) > MaxMatches {
			slices.SortStableFunc(records, newestFirst)
			records, more, oldest = records[:MaxMatches], true, records[MaxMatches-1].Started
		}
	}
	slices.SortStableFunc(records, newestFirst)
	return records, more
}

func (s *Source) byID(id string) Matches {
	found := Matches{Exact: true}
	for _, app := range s.Apps {
		if app.ID == id && len(found.Apps) == 0 {
			found.Apps = append(found.Apps, app)
		}
	}
	const shortestID = 32 // Connect's ids are UUIDs
	if len(found.Apps) > 0 || len(id) < shortestID {
		return found
	}
	// A tag's end only suggests where to look: the whole tag must match.
	isTag := strings.HasPrefix(id, event.OperationTagPrefix)
	operationID := id
	if isTag {
		operationID = id[strings.LastIndexByte(id, '_')+1:]
	}
	for record := range s.All(status.Period{}, kvstore.Filter{Field: kvstore.ByID, Value: operationID}) {
		if record.Kind == status.KindOperation && (!isTag || record.Tag == id) && len(found.Records) < MaxMatches {
			found.Records = append(found.Records, record)
		}
	}
	if len(found.Records) > 0 {
		return found
	}
	for record := range s.All(status.Period{}, kvstore.Filter{Field: kvstore.BySession, Value: id}) {
		if !slices.ContainsFunc(found.Sessions, func(r Record) bool { return r.App == record.App && r.Session == record.Session }) {
			found.Sessions = append(found.Sessions, record)
		}
	}
	return found
}
