package kvstore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"historyd/internal/status"
)

// Scope is how much of an application a reader may see: all of it, or the work of some Connect users.
// The zero Scope sees nothing.
type Scope struct {
	Whole bool
	Users []string
}

// Sees reports whether a Connect user's work is in scope. Work without a user takes the whole scope.
func (s Scope) Sees(user string) bool { return s.Whole || user != "" && slices.Contains(s.Users, user) }

func (s Scope) key() string {
	if s.Whole {
		return ""
	}
	return "\x00" + strings.Join(s.Users, "\x00")
}

// Narrow is an application's summary without what is out of scope.
func (s Scope) Narrow(app *status.Application) *status.Application {
	if s.Whole {
		return app
	}
	narrow := &status.Application{
		ID: app.ID, AttemptID: app.AttemptID, Name: app.Name, User: app.User, SparkVersion: app.SparkVersion,
		Start: app.Start, End: app.End, LastEvent: app.LastEvent, ExitCode: app.ExitCode,
		CutShort: app.CutShort, Compacted: app.Compacted,
		Losses: status.Losses{Count: app.Losses.Count, NoStart: app.Losses.NoStart, Strays: app.Losses.Strays},
	}
	if app.Connect != nil {
		narrow.Connect = &status.Connect{Thrift: app.Connect.Thrift, Host: app.Connect.Host, Port: app.Connect.Port}
		for _, counts := range app.Connect.Users {
			if s.Sees(counts.User) {
				narrow.Connect.Users = append(narrow.Connect.Users, counts)
			}
		}
	}
	return narrow
}

// View reads an attempt for one reader, on one goroutine. What is out of its scope reads as absent.
// Rows are shared, and must not be changed.
//
// A failed read also reads as absent, and sets Err: check that before an answer goes out.
type View struct {
	App *status.Application

	attempt  *Attempt
	revision *revision
	progress *status.Progress
	scope    Scope
	blocks   map[int64][]byte
	err      error

	lists map[string]*kept // those it has read, which stay shared while it lives
	needs []*kept          // of the memo that is being built
	busy  []busyPage
}

// View starts reading.
func (a *Attempt) View(scope Scope) *View {
	latest := a.latest.Load()
	app := scope.Narrow(&latest.progress.App)
	return &View{App: app, attempt: a, revision: latest, progress: latest.progress, scope: scope}
}

// Err is the first error of any read.
func (v *View) Err() error { return v.err }

// Whole reports whether the reader sees all of the application.
func (v *View) Whole() bool { return v.scope.Whole }

func (v *View) fail(err error) {
	if v.err == nil {
		v.err = err
	}
}

// one is a row, if it is there and its user is in scope.
func one[T any](v *View, t table[T], key Key, user func(*T) string) *T {
	row, err := t.get(v.attempt.file, key)
	v.fail(err)
	if row == nil || !v.scope.Sees(user(row)) {
		return nil
	}
	return row
}

// all is the rows of a table whose users are in scope.
func all[T any](v *View, t table[T], user func(*T) string) []*T {
	return whole(v, t).values(func(row *T) bool { return v.scope.Whole || v.scope.Sees(user(row)) })
}

// within is the rows that belong to one that the reader has already been given.
func within[T any](v *View, t table[T], keys Range) []*T {
	found, err := t.scan(v.attempt.file, keys)
	v.fail(err)
	return found.rows
}

func nobody[T any](*T) string              { return "" }
func jobUser(job *status.Job) string       { return job.Owner.User }
func stageUser(stage *status.Stage) string { return stage.Owner.User }
func queryUser(query *status.Query) string { return query.Owner.User }

func (v *View) decode(blob status.Blob, into msgp.Unmarshaler) {
	if body := v.Bytes(blob); body != nil {
		_, err := into.UnmarshalMsg(body)
		v.fail(err)
	}
}

func (v *View) environment() *status.Environment {
	return Memo(v, "environment", func() (*status.Environment, int) {
		environment := new(status.Environment)
		v.decode(v.progress.Environment, environment)
		return environment, 2 * environment.Msgsize()
	})
}

// Environment is the driver's configuration.
func (v *View) Environment() *status.Environment {
	if !v.scope.Whole {
		return new(status.Environment)
	}
	return v.environment()
}

// Baseline is the application's own value of a setting that the reader has overridden.
func (v *View) Baseline(key string) (value string, logged bool) {
	return v.environment().Spark.Get(key)
}

// Settings is a query's overrides.
func (v *View) Settings(blob status.Blob) (settings status.Settings) {
	v.decode(blob, &settings)
	return settings
}

// ResourceProfiles are in the order in which they were added.
func (v *View) ResourceProfiles() []status.ResourceProfile {
	if !v.scope.Whole {
		return nil
	}
	return v.progress.ResourceProfiles
}

// Executors are the driver, and then the executors by id.
func (v *View) Executors() []*status.Executor {
	executors := all(v, executorTable, nobody)
	rank := func(e *status.Executor) int {
		if e.ID == status.DriverID {
			return 0
		}
		return len(e.ID)
	}
	slices.SortFunc(executors, func(a, b *status.Executor) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.ID, b.ID))
	})
	return executors
}

// Executor is one executor, or nil.
func (v *View) Executor(id string) *status.Executor { return one(v, executorTable, Named(id), nobody) }

// Removal is when and why an executor went.
type Removal struct {
	Executor   string
	Time       int64
	Reason     string
	Registered bool
}

// Removals are oldest first. Any reader may have them, since they can be why that reader's own work failed.
func (v *View) Removals() (removals []Removal) {
	for _, executor := range whole(v, executorTable).values(always) {
		if executor.Removed != 0 {
			removals = append(
				removals,
				Removal{executor.ID, executor.Removed, executor.RemoveReason, executor.Registered()},
			)
		}
	}
	slices.SortFunc(removals, func(a, b Removal) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), status.CompareIDs(a.Executor, b.Executor))
	})
	return removals
}

// Processes are the application's other processes.
func (v *View) Processes() []*status.Process { return all(v, processTable, nobody) }

// PersistedRDDs counts the RDDs that were computed with a storage level, and not unpersisted.
func (v *View) PersistedRDDs() int { return len(all(v, rddTable, nobody)) }

// RDDs are the persisted RDDs that have cached partitions, by id.
func (v *View) RDDs() []*status.RDD {
	return slices.DeleteFunc(
		all(v, rddTable, nobody),
		func(rdd *status.RDD) bool { return len(rdd.Partitions) == 0 },
	)
}

// RDD is one persisted RDD, or nil.
func (v *View) RDD(id int64) *status.RDD { return one(v, rddTable, ID(id), nobody) }

// StreamBlocks are the blocks that DStream receivers hold.
func (v *View) StreamBlocks() []*status.StreamBlock { return all(v, streamBlockTable, nobody) }
