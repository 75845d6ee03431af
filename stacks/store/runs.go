package store

import (
	"database/sql"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
)

// Run returns a run's record.
func (q Queries) Run(id string) (*run.Run, error) {
	return one[run.Run](q, `SELECT doc FROM runs WHERE id = $1`, id)
}

// RunByRetryKey returns the run that was stored with a key.
func (q Queries) RunByRetryKey(key string) (*run.Run, error) {
	return one[run.Run](q, `SELECT doc FROM runs WHERE retry_key = $1`, key)
}

// RunsDue lists the runs whose wait for approval has run out by now, or whose lease has by the database's clock.
func (q Queries) RunsDue(now time.Time) ([]run.Run, error) {
	clock, err := q.Clock()
	if err != nil {
		return nil, err
	}
	return all[run.Run](q,
		`SELECT doc FROM runs WHERE status = 'awaiting_approval' AND due <= $1 OR status = 'running' AND due <= $2`,
		millis(now), millis(clock))
}

// CancelOf is the topic that is signaled when a running run is canceled.
func CancelOf(id string) string { return "cancel " + id }

// RunFilter narrows a list of runs. Empty fields match everything.
type RunFilter struct {
	Cluster, Pool, Team, Kind, Status string
	Paging
}

// Runs lists the runs that the grants cover, newest first.
func (q Queries) Runs(grants []access.Grant, want RunFilter) (api.Page[run.Run], error) {
	var f filter
	f.visible(grants)
	f.equal("cluster", want.Cluster)
	f.equal("pool", want.Pool)
	f.equal("team", want.Team)
	f.equal("kind", want.Kind)
	f.equal("status", want.Status)
	if err := f.below("seq", want.After); err != nil {
		return api.Page[run.Run]{}, err
	}
	return page[run.Run](q, "runs", "seq", "seq DESC", f, want.Limit)
}

const openRuns = `SELECT id, cluster, pool, team, requested_by, blocked_by, kind, status, dry_run, begun FROM runs
	WHERE status IN ('queued', 'running', 'awaiting_approval', 'paused')`

// OpenRuns lists the runs that have not finished, oldest first.
func (q Queries) OpenRuns() ([]run.Open, error) { return q.openRuns(openRuns + ` ORDER BY seq`) }

// Queue lists those that may write a pool's record.
func (q Queries) Queue(cluster, pool string) (run.Queue, error) {
	return q.openRuns(openRuns+` AND finished_at IS NULL AND cluster = $1 AND pool = $2 AND NOT dry_run ORDER BY seq`,
		cluster, pool)
}

func (q Queries) openRuns(query string, args ...any) (open []run.Open, err error) {
	err = each(q, func(rows *sql.Rows) error {
		var r run.Open
		err := rows.Scan(&r.ID, &r.Cluster, &r.Pool, &r.Team, &r.RequestedBy, &r.BlockedBy, &r.Kind,
			&r.Status, &r.DryRun, &r.Begun)
		open = append(open, r)
		return err
	}, query, args...)
	return open, err
}

// SaveRun inserts or replaces a run's record.
func (tx *Tx) SaveRun(r *run.Run) error {
	var due time.Time
	switch r.Status {
	case api.RunRunning:
		if due = r.Lease.Until; r.CanceledBy != "" {
			tx.Signal(CancelOf(r.ID))
		}
	case api.RunAwaitingApproval:
		due = r.Approval.ExpiresAt
	}
	tx.Signal(r.ID)
	return tx.exec(`INSERT INTO runs (id, cluster, pool, team, kind, dry_run, retry_key, status, blocked_by, due, finished_at, doc, begun, requested_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
		ON CONFLICT (id) DO UPDATE SET status = $8, blocked_by = $9, due = $10, finished_at = $11, doc = $12, begun = $13`,
		r.ID, r.Cluster, r.Pool, r.Team, string(r.Kind()), r.Request.DryRun, nullable(r.RetryKey),
		string(r.Status), r.BlockedBy, millis(due), millis(r.FinishedAt), encode(r), r.Begun(), r.RequestedBy)
}

// PruneRuns removes a batch of the runs that finished before a time, with their events.
func (tx *Tx) PruneRuns(before time.Time) error {
	return tx.exec(`DELETE FROM runs WHERE seq IN (SELECT seq FROM runs WHERE finished_at < $1 LIMIT 500)`, millis(before))
}
