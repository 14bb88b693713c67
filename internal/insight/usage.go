package insight

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"historyd/internal/kvstore"
	"historyd/internal/rank"
	"historyd/internal/status"
)

// CoreSlots is how many equal parts of the period a series of cores has.
const CoreSlots = 120

// maxOverrides is how many distinct settings a Consumer lists.
const maxOverrides = 50

// Consumer is what one user or one session did.
type Consumer struct {
	User string
	// Untagged marks work that belongs to no Connect operation. User is then the owner of its applications.
	Untagged bool

	App                    *App // for a session
	SessionID, SessionName string

	Outcomes    status.Tally
	Calls       status.Tally // the same, with each spark.sql() call counted once
	Median, P95 [status.NumPhases]int64
	Usage       status.Usage // without its Profile
	Rows        int64
	HeldCores   float64         // by running tasks
	Overrides   status.Settings // a key repeats for each value
	Cores       []float64       // for a user: in use over the period

	phases [status.NumPhases][]int64
}

// Usage is who used the cluster in a period.
type Usage struct {
	Users, Sessions []*Consumer // the most core time first
	Total           Consumer
	Extent          status.Period // of the series
}

type consumerKey struct {
	user, session string
	app           *App
	untagged      bool
}

// Usage adds up a period. An operation counts if it started in it. Tasks count for the part of their time that lies in it,
// so a stream that started long ago still shows.
func (s *Source) Usage(period status.Period) *Usage {
	return memo(s, "usage", period, func() *Usage {
		usage := &Usage{Extent: s.Extent(period)}
		users, sessions := map[consumerKey]*Consumer{}, map[consumerKey]*Consumer{}
		userRow := func(key consumerKey) *Consumer {
			if users[key] == nil {
				users[key] = &Consumer{User: key.user, Untagged: key.untagged, Cores: make([]float64, CoreSlots)}
			}
			return users[key]
		}
		for record := range s.All(period, kvstore.Filter{}) {
			used := record.Used()
			share, held := shareIn(period, used, record.Started), heldIn(period, record.App, record.Open)
			if record.Kind != status.KindOperation || share == 0 && held == 0 && !period.Has(record.Started) {
				continue
			}
			key := consumerKey{user: record.User, session: record.SessionID, app: record.App}
			if sessions[key] == nil {
				sessions[key] = &Consumer{User: record.User, App: record.App, SessionID: record.SessionID}
			}
			session, user := sessions[key], userRow(consumerKey{user: record.User})
			session.SessionName = cmp.Or(session.SessionName, record.SessionName)
			for _, consumer := range []*Consumer{session, user, &usage.Total} {
				consumer.addUsage(used, share)
				consumer.HeldCores += held
				if period.Has(record.Started) {
					consumer.addOperation(record.Operation)
				}
			}
			usage.Extent.SpreadProfile(user.Cores, &used.Profile, record.Started, record.App.Now())
		}
		for _, app := range s.Apps {
			used := app.Untagged.With(app.Open)
			if share := shareIn(period, used, app.Start); share > 0 && used.Tasks > 0 {
				owner := userRow(consumerKey{user: app.User, untagged: true})
				for _, consumer := range []*Consumer{owner, &usage.Total} {
					consumer.addUsage(used, share)
					consumer.HeldCores += heldIn(period, app, app.Open)
				}
				usage.Extent.SpreadProfile(owner.Cores, &used.Profile, app.Start, app.Now())
			}
		}
		usage.Users, usage.Sessions = finish(users), finish(sessions)
		usage.Total.finish()
		return usage
	})
}

// heldIn is the cores that some work holds, if the period reaches to its application's last event.
func heldIn(period status.Period, app *App, open *status.OpenWork) float64 {
	if !period.Has(app.Now()) {
		return 0
	}
	return open.Cores()
}

// shareIn is how much of some work lies in a period, from 0 to 1.
func shareIn(period status.Period, usage *status.Usage, start int64) float64 {
	from, to := usage.Profile.Span()
	switch {
	case usage.CoreTime == 0 && period.Has(start), usage.CoreTime > 0 && period.Has(from) && period.Has(to):
		return 1
	case usage.CoreTime == 0:
		return 0
	}
	return usage.Profile.Between(period.From, cmp.Or(period.To, to)) / max(1, usage.Profile.Between(from, to))
}

func (c *Consumer) addUsage(usage *status.Usage, share float64) {
	part := func(total int64) int64 {
		if share == 1 {
			return total
		}
		return int64(math.Round(float64(total) * share))
	}
	c.Usage.Tasks += part(usage.Tasks)
	c.Usage.CoreTime += part(usage.CoreTime)
	c.Usage.Input += part(usage.Input)
	c.Usage.Output += part(usage.Output)
	c.Usage.ShuffleRead += part(usage.ShuffleRead)
	c.Usage.ShuffleWrite += part(usage.ShuffleWrite)
	c.Usage.Spill += part(usage.Spill)
}

func (c *Consumer) addOperation(operation *status.Operation) {
	c.Outcomes[operation.Outcome()]++
	if !operation.InFetch() {
		c.Calls[operation.Outcome()]++
	}
	if operation.Rows != nil {
		c.Rows += *operation.Rows
	}
	spans, _ := operation.Phases()
	for phase, span := range spans {
		if span.End != 0 {
			c.phases[phase] = append(c.phases[phase], span.Duration())
		}
	}
	// A stream's snapshot has settings that Spark made, and the user never typed.
	if operation.Overrides != nil && operation.Role != status.RoleStream {
		for _, setting := range *operation.Overrides {
			if len(c.Overrides) < maxOverrides && !slices.Contains(c.Overrides, setting) {
				c.Overrides = append(c.Overrides, setting)
			}
		}
	}
}

func (c *Consumer) finish() {
	for phase, durations := range c.phases {
		quantiles := rank.Quantiles(durations, 0.5, 0.95)
		c.Median[phase], c.P95[phase], c.phases[phase] = quantiles[0], quantiles[1], nil
	}
	slices.SortFunc(c.Overrides, func(a, b status.Setting) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value)) })
}

func finish(consumers map[consumerKey]*Consumer) []*Consumer {
	for _, consumer := range consumers {
		consumer.finish()
	}
	return slices.SortedFunc(maps.Values(consumers), func(a, b *Consumer) int {
		return cmp.Or(cmp.Compare(b.Usage.CoreTime, a.Usage.CoreTime), cmp.Compare(a.User, b.User),
			cmp.Compare(a.SessionID, b.SessionID), cmp.Compare(b.Outcomes.Total(), a.Outcomes.Total()))
	})
}

// Running is the operations that are open now and started in a period, oldest first.
func (s *Source) Running(period status.Period) (records []Record) {
	for _, app := range s.Apps {
		if app.Connect == nil || app.Connect.Total().Outcomes[status.Running] == 0 {
			continue
		}
		for record := range s.Of(app, kvstore.Filter{Field: kvstore.ByOutcome, Value: status.Running.String()}) {
			if period.Has(record.Started) {
				records = append(records, record)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b Record) int { return cmp.Compare(a.Started, b.Started) })
	return records
}
