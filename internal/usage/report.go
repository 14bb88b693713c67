package usage

import (
	"cmp"
	"math"
	"slices"

	"historyd/internal/status"
)

// CoreSlots is how many equal parts of the period a series of cores has.
const CoreSlots = 120

// Owner is who some work counts for.
type Owner struct {
	User string
	// Untagged marks work that belongs to no operation. User is then the owner of its application.
	Untagged bool
}

// Session names a session in any application.
type Session struct {
	AppID, AttemptID string
	User, ID         string
	Name             string
}

// Consumer is what one user or one session did.
type Consumer struct {
	Owner
	Session Session // empty for a user
	Totals
	Median, P95 [status.NumPhases]int64
	Cores       []float64 // for a user: the average in use in each of CoreSlots parts of the extent
}

// Report is who used the cluster in a period. An operation counts if it started in it. Core time counts for the part
// that lies in it, and a task with its bytes if it ended in it.
type Report struct {
	Period status.Period
	Extent status.Period // of the series

	Total           Consumer
	Users, Sessions []*Consumer // once finished, the most core time first
	MoreSessions    bool        // sessions with less core time are left out

	byOwner map[Owner]*Consumer
}

// NewReport starts an empty report.
func NewReport(period, extent status.Period) *Report {
	return &Report{Period: period, Extent: extent, byOwner: map[Owner]*Consumer{}}
}

func (r *Report) user(owner Owner) *Consumer {
	user := r.byOwner[owner]
	if user == nil {
		user = &Consumer{Owner: owner, Cores: make([]float64, CoreSlots)}
		r.byOwner[owner] = user
		r.Users = append(r.Users, user)
	}
	return user
}

// AddSession lists a session, and returns its totals for the caller to fill.
func (r *Report) AddSession(session Session) *Totals {
	consumer := &Consumer{Owner: Owner{User: session.User}, Session: session}
	r.Sessions = append(r.Sessions, consumer)
	return &consumer.Totals
}

// AddOperation counts an operation for its user and, unless that is nil, for its session.
func (r *Report) AddOperation(owner Owner, operation *status.Operation, session *Totals) {
	if !r.Period.Has(operation.Started) {
		return
	}
	r.user(owner).AddOperation(operation, 1)
	if session != nil {
		session.AddOperation(operation, 1)
	}
}

// AddHour counts an hour's tasks for their owner and, unless that is nil, for their session.
func (r *Report) AddHour(owner Owner, hour *status.HourOfWork, session *Totals) {
	if !r.Period.Overlaps(hour.Key.Start, hour.Key.Start+status.Hour-1) {
		return
	}
	user := r.user(owner)
	user.AddHour(hour, r.Period, 1)
	if session != nil {
		session.AddHour(hour, r.Period, 1)
	}
	for i, coreTime := range hour.Cores.Busy {
		start, end := hour.Cores.Slot(i)
		from, to := max(start, r.Period.From), min(end, r.Period.End())
		if coreTime > 0 && to > from {
			r.chart(user, from, to, float64(coreTime)*float64(to-from)/float64(end-start))
		}
	}
}

// AddRollup counts whole hours that lie in the period.
func (r *Report) AddRollup(owner Owner, rollup *Rollup, start, length int64) {
	user := r.user(owner)
	user.Add(&rollup.Totals)
	width := length / RollupSlots
	for slot, coreTime := range rollup.CoreTime {
		if coreTime > 0 {
			from := start + int64(slot)*width
			r.chart(user, from, from+width, float64(coreTime))
		}
	}
}

// chart spreads core time over the part of a slot that is in the extent, since no work ran outside that.
func (r *Report) chart(user *Consumer, from, to int64, coreTime float64) {
	from, to = max(from, r.Extent.From), min(to, r.Extent.To)
	if to > from {
		r.Extent.Spread(user.Cores, from, to, coreTime/float64(to-from))
	}
}

// Finish works out the total and the percentiles, and leaves out those who did nothing in the period.
func (r *Report) Finish() *Report {
	r.Users = ranked(r.Users)
	r.Sessions = ranked(r.Sessions)
	var bins, all binCounts
	for phase := range r.Total.Phases {
		all.reset()
		for _, user := range r.Users {
			user.takePercentiles(phase, &bins)
			all.add(&bins)
		}
		r.Total.setPercentiles(phase, &all)
		for _, session := range r.Sessions {
			session.takePercentiles(phase, &bins)
		}
	}
	for _, user := range r.Users {
		r.Total.Add(&user.Totals)
		// The last digits depend on the order of the sum, and replicas must give the same answer.
		for slot, cores := range user.Cores {
			user.Cores[slot] = math.Round(cores*1e9) / 1e9
		}
	}
	r.Total.compactOverrides()
	return r
}

// KeepSessions leaves a finished report with only the costliest.
func (r *Report) KeepSessions(most int) {
	if len(r.Sessions) > most {
		r.Sessions, r.MoreSessions = r.Sessions[:most], true
	}
}

func ranked(consumers []*Consumer) []*Consumer {
	consumers = slices.DeleteFunc(consumers, func(consumer *Consumer) bool { return consumer.Empty() })
	for _, consumer := range consumers {
		consumer.compactOverrides()
	}
	slices.SortFunc(consumers, func(a, b *Consumer) int {
		return cmp.Or(
			cmp.Compare(b.CoreTime, a.CoreTime),
			cmp.Compare(a.User, b.User),
			cmp.Compare(a.Session.ID, b.Session.ID),
			cmp.Compare(a.Session.AppID, b.Session.AppID),
			cmp.Compare(b.Outcomes.Total(), a.Outcomes.Total()))
	})
	return consumers
}

// takePercentiles moves a phase's histogram into bins, since only its percentiles are kept.
func (c *Consumer) takePercentiles(phase int, bins *binCounts) {
	bins.reset()
	bins.read(c.Phases[phase])
	c.Phases[phase] = nil
	c.setPercentiles(phase, bins)
}

func (c *Consumer) setPercentiles(phase int, bins *binCounts) {
	c.Median[phase] = bins.quantile(0.5)
	c.P95[phase] = bins.quantile(0.95)
}
