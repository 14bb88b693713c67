package ledger

import (
	"context"
	"time"
)

// A lease says which replica records an attempt. It holds for as long as that replica keeps saying that it is alive.
// Leases only save work: two replicas that record one attempt still count it once.
const (
	// HeartbeatInterval is how often a replica must call Heartbeat.
	HeartbeatInterval = time.Second
	leaseTime         = 10 * HeartbeatInterval
)

// Claim is the answer to a replica that wants to record an attempt.
type Claim uint8

// The answers.
const (
	Granted Claim = iota
	AlreadyRecorded
	HeldElsewhere
)

// IsShared reports that other replicas may be using the ledger.
func (l *Ledger) IsShared() bool { return l.engine.isShared() }

// writeLeases does not wait for other replicas' writes, since leases are no part of any sum.
func (l *Ledger) writeLeases(ctx context.Context, work func(*transaction)) error {
	if !l.IsShared() {
		return nil
	}
	return l.use(func(p pools) error { return l.transact(ctx, p.writer, nil, work) })
}

// Heartbeat keeps this replica's leases.
func (l *Ledger) Heartbeat(ctx context.Context) error {
	return l.writeLeases(ctx, func(tx *transaction) {
		// The database's clock is the only one that all replicas agree on.
		now := tx.number(sqlOf("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint"))
		tx.exec(insertInto("replicas", "id", field{"id", l.replica}, field{"seen", now}))
		// After an outage all rows are old, and two replicas that waited for each other's would deadlock.
		tx.exec(sqlOf("DELETE FROM replicas WHERE id IN "+
			"(SELECT id FROM replicas WHERE seen < ? FOR UPDATE SKIP LOCKED)",
			now-leaseTime.Milliseconds()))
	})
}

// Claim asks for the lease of an attempt whose log has a stamp. Without a stamp it is never AlreadyRecorded.
func (l *Ledger) Claim(ctx context.Context, key Key, stamp Stamp) (claim Claim, err error) {
	err = l.writeLeases(ctx, func(tx *transaction) {
		if stamp != 0 && tx.logOf(key).Recorded == stamp {
			claim = AlreadyRecorded
			return
		}
		take := insertInto("leases", "app_id, attempt_id",
			field{"app_id", nameKey(key.ID)},
			field{"attempt_id", nameKey(key.AttemptID)},
			field{"holder", l.replica})
		take = take.then("WHERE leases.holder = excluded.holder OR leases.holder NOT IN (SELECT id FROM replicas)")
		if tx.exec(take) == 0 {
			claim = HeldElsewhere
		}
	})
	return claim, err
}

// Release gives a lease back.
func (l *Ledger) Release(ctx context.Context, key Key) error {
	return l.writeLeases(ctx, func(tx *transaction) {
		tx.exec(sqlOf("DELETE FROM leases WHERE holder = ? AND", l.replica).thenClause(key.matches()))
	})
}

// leave gives all leases back. If that fails, they run out by themselves.
func (l *Ledger) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), HeartbeatInterval)
	defer cancel()
	_ = l.writeLeases(ctx, func(tx *transaction) {
		tx.exec(sqlOf("DELETE FROM replicas WHERE id = ?", l.replica))
		tx.exec(sqlOf("DELETE FROM leases WHERE holder NOT IN (SELECT id FROM replicas)"))
	})
}
