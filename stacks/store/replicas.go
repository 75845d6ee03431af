package store

import (
	"fmt"
	"time"
)

// Clock is the time that leases go by. All replicas agree on it, and nothing puts it forward.
func (q Queries) Clock() (now time.Time, err error) {
	if q.server == nil {
		return time.Now().UTC(), nil
	}
	err = scalars(q, []any{&now}, `SELECT clock_timestamp()`)
	return now.UTC(), err
}

// Attend records that a replica is alive until a time, and forgets those whose time is
// up. It reports whether the replica is the leader, which only a willing one can be.
func (tx *Tx) Attend(replica string, willing bool, now, until time.Time) (leads bool, err error) {
	if err := tx.exec(`DELETE FROM replicas WHERE expires_at <= $1 OR id = $2`, millis(now), replica); err != nil {
		return false, err
	}
	err = scalars(tx.Queries, []any{&leads},
		`INSERT INTO replicas (id, leads, expires_at) VALUES ($1, $2 AND NOT EXISTS (SELECT 1 FROM replicas WHERE leads), $3) RETURNING leads`,
		replica, willing, millis(until))
	return leads, err
}

// Leave lets the others take over a replica's duties at once.
func (tx *Tx) Leave(replica string) error {
	return tx.exec(`DELETE FROM replicas WHERE id = $1`, replica)
}

// CheckStopped fails if any replica is alive.
func (q Queries) CheckStopped() error {
	now, err := q.Clock()
	if err != nil {
		return err
	}
	var count int
	if err = scalars(q, []any{&count}, `SELECT COUNT(*) FROM replicas WHERE expires_at > $1`, millis(now)); count > 0 {
		return fmt.Errorf("stop every replica first, and let its lease lapse: the database has heard lately from %d", count)
	}
	return err
}
