package store

import (
	"fmt"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
)

// Gather returns facts that have their pool, cluster and run, with what other records say that bears on them.
func (q Queries) Gather(f plan.Facts) (_ plan.Facts, err error) {
	p, request := f.Pool, f.Run.Request
	if f.Queue, err = q.Queue(p.Cluster, p.Name); err != nil {
		return f, fmt.Errorf("list the pool's runs: %w", err)
	}
	if f.Freeze, err = q.Freeze(p.Cluster); err != nil {
		return f, fmt.Errorf("read the cluster's freeze: %w", err)
	}
	if f.Cluster.Guardrails.LimitsNodes() {
		err := scalars(q, []any{&f.ClusterNodes, &f.TeamNodes}, `SELECT COALESCE(SUM(nodes), 0),
			COALESCE(SUM(CASE WHEN team = $2 THEN nodes END), 0) FROM pools WHERE cluster = $1`, p.Cluster, p.Team)
		if err != nil {
			return f, fmt.Errorf("count the cluster's nodes: %w", err)
		}
	}
	switch {
	case request.Action == api.ActionRollback:
		f.Revision, err = q.Revision(p.Cluster, p.Name, request.Rollback.Revision)
	case p.Current == nil:
		f.Expired, err = one[pool.Expired](q, `SELECT doc FROM expired WHERE cluster = $1 AND name = $2`, p.Cluster, p.Name)
	}
	return f, err
}
