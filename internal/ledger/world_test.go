package ledger_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"

	"historyd/internal/access"
	"historyd/internal/datatest"
	"historyd/internal/ledger"
	"historyd/internal/logtest"
	"historyd/internal/redact"
	"historyd/internal/status"
)

var ctx = context.Background()

func open(t *testing.T, address string, masker *redact.Masker) *ledger.Ledger {
	options := ledger.Options{Address: address, Masker: masker, Logger: slog.New(slog.DiscardHandler)}
	book := datatest.Must(ledger.Open(ctx, options))
	t.Cleanup(book.Close)
	datatest.Check(book.AdoptMasking(ctx))
	datatest.Check(book.Remask(ctx))
	return book
}

// world is some made-up applications, kept both in a ledger and as plain lists that a test can add up by itself.
type world struct {
	*ledger.Ledger
	random  *rand.Rand
	apps    map[string]*madeUp
	replays int64
}

type madeUp struct {
	*status.Application
	operations []*status.Operation
	tasks      []task
}

// task runs for whole minutes, so that its share of any period is exact.
type task struct {
	user           string // empty outside any session
	launch, finish int64
}

const (
	dayOne    = 1_790_000_000_000 / status.Day * status.Day
	worldDays = 300
)

var (
	people  = []string{"ann", "joanna", "bob", "zoë"}
	viewers = []access.Viewer{
		access.Everything,
		{Names: []string{"ann"}},
		{Names: []string{"bob", "robert"}, Groups: []string{"data"}},
		{Names: []string{"nobody"}},
	}
)

func newWorld(t *testing.T, address string) *world {
	random := rand.New(rand.NewPCG(3, 4))
	return &world{Ledger: open(t, address, logtest.Masker), random: random, apps: map[string]*madeUp{}}
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) makeUp(id string) *madeUp {
	// Half begin in the same two days, so that they share rollups.
	start := dayOne + w.random.Int64N(pick[int64](w, 2, worldDays)*status.Day)
	app := &madeUp{Application: &status.Application{
		ID:    id,
		Name:  pick(w, "nightly load", "Spark shell", "server"),
		User:  pick(w, people...),
		Start: start,
		End:   start + 10*status.Minute + w.random.Int64N(pick[int64](w, status.Hour, status.Day, 40*status.Day)),
		ACL: pick(w,
			status.ACL{},
			status.ACL{Users: []string{"ann"}},
			status.ACL{Groups: []string{"data"}},
			status.ACL{Users: []string{"*"}},
		),
	}}
	if app.Name == "server" {
		app.Connect = new(status.Connect)
	}
	for range 3 {
		w.addTask(app, "")
	}
	for number := range w.random.Int64N(40) {
		if app.Connect != nil {
			w.addOperation(app, number+1)
		}
	}
	return app
}

func (w *world) addTask(app *madeUp, user string) {
	minutes := (app.End-app.Start)/status.Minute - 2
	launch := (app.Start/status.Minute + 1 + w.random.Int64N(minutes)) * status.Minute
	length := 1 + w.random.Int64N(min(200, (app.End-launch)/status.Minute))
	app.tasks = append(app.tasks, task{user, launch, launch + length*status.Minute})
}

func (w *world) addOperation(app *madeUp, number int64) {
	user := pick(w, people...)
	operation := &status.Operation{
		Number:    number,
		Kind:      status.KindOperation,
		Tag:       fmt.Sprint("tag-", number),
		User:      user,
		SessionID: "session-of-" + user,
		Title:     "SELECT * FROM " + pick(w, "orders", "order_lines", "customers"),
		Started:   app.Start + w.random.Int64N(app.End-app.Start-status.Minute),
	}
	if end := operation.Started + 1 + w.random.Int64N(status.Minute-1); w.random.IntN(3) == 0 {
		operation.Failed, operation.Cause = end, &status.Cause{Group: pick(w, "DIVIDE_BY_ZERO", "PATH_NOT_FOUND")}
	} else {
		operation.Finished = end
	}
	app.operations = append(app.operations, operation)
	w.addTask(app, user)
	if !slices.ContainsFunc(app.Connect.Users, func(c status.UserCounts) bool { return c.User == user }) {
		app.Connect.Users = append(app.Connect.Users, status.UserCounts{User: user})
	}
}

func (app *madeUp) hours() (hours []ledger.Hour) {
	for _, task := range app.tasks {
		session := int64(slices.Index(people, task.user)) // None for work outside any
		metrics := &status.Metrics{status.InputBytes: 7}
		status.BookTask(task.launch, task.finish, 1, metrics, func(start int64) *status.HourOfWork {
			key := status.HourKey{Session: session, Start: start}
			at := slices.IndexFunc(hours, func(hour ledger.Hour) bool { return hour.Key == key })
			if at < 0 {
				at = len(hours)
				work := &status.HourOfWork{Key: key, User: task.user}
				hours = append(hours, ledger.Hour{HourOfWork: work, SessionID: "session-of-" + task.user})
			}
			return hours[at].HourOfWork
		})
	}
	return hours
}

// steps is a first pass from a new store file, with the records in one step and the hours in another.
func (w *world) steps(app *madeUp) []*ledger.Update {
	w.replays++
	first := &ledger.Update{App: app.Application, Replay: 1000 + w.replays, Begins: true}
	for _, operation := range app.operations {
		first.Records = append(first.Records, ledger.Record{Operation: operation})
	}
	end := &ledger.PassEnd{Revision: 1, Stamp: 1}
	return []*ledger.Update{first, {App: app.Application, Replay: first.Replay, Hours: app.hours(), End: end}}
}

func (w *world) list(app *madeUp) {
	datatest.Check(w.List(ctx, []ledger.Listing{{Key: ledger.KeyOf(app.Application), App: app.Application}}))
}

func (w *world) record(app *madeUp) {
	w.list(app)
	datatest.Check(w.Apply(ctx, w.steps(app)))
	w.apps[app.ID] = app
}

func (w *world) expire(app *madeUp) {
	datatest.Check(w.List(ctx, []ledger.Listing{{Key: ledger.KeyOf(app.Application)}}))
}

// period has its ends on minutes.
func (w *world) period() status.Period {
	length := 1 + w.random.Int64N(pick[int64](w, 90, 3*24*60, worldDays*24*60))
	from := dayOne + w.random.Int64N(pick[int64](w, 2, worldDays)*24*60)*status.Minute
	return pick(w, status.Period{}, status.Period{From: from}, status.Period{To: from - 1},
		status.Period{From: from, To: from + length*status.Minute - 1},
		status.Period{From: from, To: from + length*status.Minute - 1})
}
