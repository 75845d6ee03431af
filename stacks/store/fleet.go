package store

import (
	"database/sql"
	"strings"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/run"
)

// Tally counts the pools of one machine type in one cluster.
type Tally struct {
	Cluster, MachineType             string
	Pools, Nodes, Drifted, Unhealthy int
}

// Tallies sums up all the pools that Pools would list.
func (q Queries) Tallies(grants []access.Grant, want PoolFilter) ([]Tally, error) {
	var tallies []Tally
	f := want.filter(grants)
	err := each(q, func(rows *sql.Rows) error {
		var t Tally
		err := rows.Scan(&t.Cluster, &t.MachineType, &t.Pools, &t.Nodes, &t.Drifted, &t.Unhealthy)
		tallies = append(tallies, t)
		return err
	}, `SELECT cluster, machine_type, COUNT(*), SUM(current_size),
			COUNT(*) FILTER (WHERE drifted), COUNT(*) FILTER (WHERE status IN ('failed', 'degraded', 'missing'))
		FROM pools WHERE `+strings.Join(f.clauses, " AND ")+` GROUP BY cluster, machine_type`, f.args...)
	return tallies, err
}

// RunsWithoutPreviews lists the latest runs under a pool's name, newest first.
func (q Queries) RunsWithoutPreviews(cluster, pool string, limit int) ([]run.Run, error) {
	return all[run.Run](q,
		`SELECT doc FROM runs WHERE cluster = $1 AND pool = $2 AND NOT dry_run ORDER BY seq DESC LIMIT $3`,
		cluster, pool, limit)
}
