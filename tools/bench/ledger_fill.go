package main

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"historyd/internal/ledger"
	"historyd/internal/redact"
	"historyd/internal/status"
)

// The made-up cluster. Replaying a million logs would take hours, so its ledger is filled through the ledger's own API.
const (
	ledgerDays          = 400
	owners, clients     = 200, 300
	causes              = 2000
	appsPerServer       = 1000
	operationsPerServer = 10_000
	operationsInSession = 20
)

// cluster makes up applications, oldest first. A few users and causes have most of the work, as in real ones.
type cluster struct {
	random *rand.Rand
	zipf   *rand.Zipf
	book   *ledger.Ledger

	listings []ledger.Listing
	updates  []*ledger.Update
	rows     int
}

func fillLedger(address string, apps int) error {
	masker, err := redact.New(redact.Patterns{})
	if err != nil {
		return err
	}
	options := ledger.Options{Address: address, Masker: masker, Logger: slog.Default()}
	book, err := ledger.Open(context.Background(), options)
	if err != nil {
		return err
	}
	defer book.Close()
	if err := book.AdoptMasking(context.Background()); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	c := &cluster{random: random, zipf: rand.NewZipf(random, 1.1, 4, 1<<16), book: book}
	first := time.Now().UnixMilli() - (ledgerDays-1)*status.Day
	for n := range apps {
		start := first + int64(n)*(ledgerDays-2)*status.Day/int64(apps)
		if n%appsPerServer == 0 {
			c.addServer(n, start)
		} else {
			c.addBatchJob(n, start)
		}
		if c.rows < 20_000 && n < apps-1 {
			continue
		}
		if err := c.write(); err != nil {
			return err
		}
	}
	return nil
}

// write records what has been made up, and then lets its logs expire.
func (c *cluster) write() error {
	ctx := context.Background()
	if err := c.book.List(ctx, c.listings); err != nil {
		return err
	}
	if err := c.book.Apply(ctx, c.updates); err != nil {
		return err
	}
	for i := range c.listings {
		c.listings[i].App = nil
	}
	err := c.book.List(ctx, c.listings)
	c.listings, c.updates, c.rows = nil, nil, 0
	return err
}

func (c *cluster) popular(count int) int { return int(c.zipf.Uint64()) % count }

// duration is spread evenly over the orders of magnitude from one to a limit.
func (c *cluster) duration(limitBits int) int64 {
	return 1 + c.random.Int64N(int64(2)<<c.random.IntN(limitBits))
}

func (c *cluster) uuid() string {
	r := c.random
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x",
		r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
}

func (c *cluster) begin(app *status.Application) *ledger.Update {
	update := &ledger.Update{App: app, Replay: 1 << 60, Begins: true, End: &ledger.PassEnd{Revision: 1, Stamp: 1}}
	c.listings = append(c.listings, ledger.Listing{Key: ledger.KeyOf(app), App: app})
	c.updates = append(c.updates, update)
	return update
}

func (c *cluster) fail(record *ledger.Record, at int64) {
	group := fmt.Sprintf("ERROR_CLASS_%d", c.popular(causes))
	summary := fmt.Sprintf("The table or view `sales`.`t%d` cannot be found. Verify the spelling of the schema.",
		c.popular(5000))
	record.Failed = at
	record.Cause = &status.Cause{Class: group, Group: group, Summary: summary, SQLState: "42P01"}
	record.Texts.Message = "[" + group + "] " + summary + " SQLSTATE: 42P01"
}

func (c *cluster) addBatchJob(n int, start int64) {
	job := c.popular(20 * owners)
	app := &status.Application{
		ID:           fmt.Sprintf("application_1700000000000_%07d", n),
		Name:         fmt.Sprintf("nightly_%d_load", job),
		User:         fmt.Sprint("owner", job%owners),
		SparkVersion: "4.1.2",
		Start:        start,
		End:          start + 10_000 + c.duration(22),
		ACL:          status.ACL{Groups: []string{fmt.Sprint("team", job%owners%20)}},
		Counts:       status.Counts{Jobs: c.duration(8), Queries: 1},
		Tables:       []string{fmt.Sprintf("sales.t%d", c.popular(5000))},
	}
	update := c.begin(app)
	save := &status.Operation{Kind: status.KindQuery, ID: "0", Title: "save at load.py:42", Started: start + 5000}
	query := ledger.Record{Operation: save}
	if c.random.IntN(30) == 0 {
		c.fail(&query, app.End)
		query.Number, app.LastFailure, app.Counts.Failures = 1, 1, 1
	} else {
		query.Finished = app.End
	}
	update.Records = []ledger.Record{query}
	hours := hourSet{update: update, session: status.None}
	hours.book(start, app.End, 16)
	c.rows += update.Rows()
}

func (c *cluster) addServer(n int, start int64) {
	const life = 20 * status.Hour
	app := &status.Application{
		ID:           fmt.Sprintf("app-server-%07d", n),
		Name:         "Spark Connect server",
		User:         "spark",
		SparkVersion: "4.1.2",
		Start:        start,
		End:          start + life + 3*status.Hour,
		Connect:      &status.Connect{Port: 15002},
	}
	update := c.begin(app)
	counts := map[string]*status.UserCounts{}
	for number := range int64(operationsPerServer / operationsInSession) {
		user := fmt.Sprint("client", c.popular(clients))
		if counts[user] == nil {
			counts[user] = &status.UserCounts{User: user}
		}
		session := &status.Session{Number: number + 1, ID: c.uuid(), User: user, Start: start + c.random.Int64N(life)}
		c.addSession(update, session, counts[user])
	}
	for _, user := range counts {
		app.Connect.Users = append(app.Connect.Users, *user)
	}
	c.rows += update.Rows()
}

func (c *cluster) addSession(update *ledger.Update, session *status.Session, counts *status.UserCounts) {
	update.Sessions = append(update.Sessions, session)
	counts.Sessions++
	hours := hourSet{update: update, session: session.Number, user: session.User, sessionID: session.ID}
	overrides := &status.Settings{{Key: "spark.sql.shuffle.partitions", Value: fmt.Sprint(8 << c.random.IntN(6))}}
	at := session.Start
	for range operationsInSession {
		table := c.popular(5000)
		o := &status.Operation{
			Number:    int64(len(update.Records) + 1),
			Kind:      status.KindOperation,
			ID:        c.uuid(),
			User:      session.User,
			SessionID: session.ID,
			Session:   session.Number,
			Title: fmt.Sprintf("SELECT region, sum(amount) FROM sales.t%d WHERE day = %d GROUP BY region",
				table, c.random.IntN(400)),
			Fingerprint: uint64(table + 1),
			Started:     at,
			Analyzed:    at + c.duration(10),
			Overrides:   overrides,
		}
		o.Tag = "SparkConnect_OperationTag_User_" + o.User + "_Session_" + o.SessionID + "_Operation_" + o.ID
		o.Ready = o.Analyzed + c.duration(10)
		o.Closed = o.Ready + c.duration(17)
		record := ledger.Record{Operation: o}
		if c.random.IntN(20) == 0 {
			c.fail(&record, o.Closed)
			counts.Failures++
		} else {
			o.Finished, o.Closed = o.Closed, o.Closed+c.duration(8)
		}
		counts.Outcomes[o.Outcome()]++
		counts.Calls[o.Outcome()]++
		update.Records = append(update.Records, record)
		hours.book(o.Ready, o.Closed, 4)
		at = o.Closed + c.duration(18)
	}
}

// hourSet adds one session's hours to an update.
type hourSet struct {
	update          *ledger.Update
	session         int64
	user, sessionID string
	last            *status.HourOfWork
}

// book takes tasks in the order of time.
func (h *hourSet) book(from, to int64, cores float64) {
	status.BookTask(from, to, cores, &status.Metrics{status.InputBytes: 1 << 20}, func(start int64) *status.HourOfWork {
		if h.last == nil || h.last.Key.Start != start {
			h.last = &status.HourOfWork{Key: status.HourKey{Session: h.session, Start: start}, User: h.user}
			h.update.Hours = append(h.update.Hours, ledger.Hour{HourOfWork: h.last, SessionID: h.sessionID})
		}
		return h.last
	})
}
