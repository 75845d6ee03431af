package stacks

import (
	"context"
	"errors"
	"slices"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

// sweeper returns the chore that reads every pool once each observeEvery. It
// takes no slot and no lock, so it never delays a run.
func (s *Service) sweeper() func(context.Context) error {
	last := s.now()
	return func(ctx context.Context) (err error) {
		c := s.Config()
		if every := time.Duration(*c.ObserveEvery); every == 0 || s.now().Sub(last) < every {
			return nil
		}
		last = s.now()
		for _, name := range c.ClusterNames() {
			err = errors.Join(err, s.sweep(ctx, c.Clusters[name]))
		}
		return err
	}
}

func (s *Service) sweep(ctx context.Context, cluster *config.Cluster) error {
	swept, start := 0, time.Now()
	for after := ""; ctx.Err() == nil && !s.draining.Load(); {
		pools, err := s.db.PoolsAfter(cluster.Name, after, sweepBatch)
		if len(pools) == 0 {
			if swept > 0 {
				s.log.Info("observed", "cluster", cluster.Name, "pools", swept, "took", time.Since(start))
			}
			return err
		}
		after, swept = pools[len(pools)-1].Name, swept+len(pools)
		s.settleDoubts(ctx, pools)
		pools = slices.DeleteFunc(pools, func(p store.Pool) bool {
			return p.Live == nil || !slices.Contains([]api.PoolStatus{api.PoolReady, api.PoolDegraded, api.PoolFailed}, p.Status)
		})
		if len(pools) == 0 {
			continue
		}
		lives := make([]*cloud.Live, len(pools))
		for i, pool := range pools {
			lives[i] = pool.Live
		}
		if subjects := s.survey(ctx, cluster, pools); ctx.Err() == nil {
			if err := s.recordSurvey(ctx, cluster, pools, subjects, s.listNodes(ctx, cluster, lives...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordSurvey stores the readings of the pools that no run has touched since they were listed.
func (s *Service) recordSurvey(ctx context.Context, cluster *config.Cluster, listed []store.Pool, subjects []*engine.BatchItem, nodes listing) error {
	var gone []string
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		open, err := tx.OpenRuns()
		if err != nil {
			return err
		}
		for i, subject := range subjects {
			pool, err := tx.Pool(cluster.Name, listed[i].Name)
			if err != nil {
				return err
			}
			if pool == nil || !pool.UpdatedAt.Equal(listed[i].UpdatedAt) || isBusy(open, pool) {
				continue
			}
			p, failure := planner{cluster: cluster, pool: pool, run: &store.Run{}}, subject.Err
			missing := failure == nil && subject.Reading.Parts[cloud.Main].ID == ""
			if failure == nil && !missing {
				failure = p.noteReading(*subject.Reading, s.now())
			}
			if missing || errors.Is(failure, errAnotherPool) {
				gone = append(gone, pool.Name)
				continue
			}
			if nodes.note(i, pool); failure != nil {
				pool.Outputs.Error = s.Explain(failure)
			}
			if err := s.takeStock(tx, p); err != nil {
				return err
			}
			if err := tx.SavePool(pool); err != nil {
				return err
			}
		}
		return nil
	})
	for _, name := range gone {
		s.askForRefresh(ctx, cluster.Name, name)
	}
	return err
}

// settleDoubts looks again for the pools whose create may have gone through. The longer
// such a claim stands, the likelier it is that a pool of that name is a stranger's.
func (s *Service) settleDoubts(ctx context.Context, pools []store.Pool) {
	for _, pool := range pools {
		if pool.Live == nil && pool.Current.Claims() && pool.Status == api.PoolFailed {
			if open, err := openRunsOf(s.db.Queries, pool.Cluster, pool.Name); err != nil {
				s.log.Error("could not list a pool's runs", "cluster", pool.Cluster, "pool", pool.Name, "error", err)
			} else if len(open) == 0 {
				s.askForRefresh(ctx, pool.Cluster, pool.Name)
			}
		}
	}
}

// askForRefresh is for what only a run may do: change a pool's stack. A refusal is audited, and the next sweep asks again.
func (s *Service) askForRefresh(ctx context.Context, cluster, name string) {
	run := &store.Run{Cluster: cluster, Pool: name, Request: api.Request{Action: api.ActionRefresh}}
	if _, err := s.enqueue(ctx, access.Root(systemName, "sweep"), run); err != nil {
		s.log.Warn("could not ask for a refresh", "cluster", cluster, "pool", name, "error", err)
	}
}

// isBusy reports whether a running run owns the pool's record.
func isBusy(open []store.OpenRun, pool *store.Pool) bool {
	return slices.ContainsFunc(open, func(r store.OpenRun) bool { return r.Changes(pool) && r.Status == api.RunRunning })
}
