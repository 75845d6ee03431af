// Package monitor refreshes every pool periodically, to find drift and failures that no run has seen.
// It takes no slot and no lock, so it never delays a run.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/notify"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/stacks/store"
)

// Monitor is for one goroutine.
type Monitor struct {
	Scheduler *scheduler.Scheduler
	Driver    driver.Driver
	Submit    scheduler.Submit
	// LastPass is when the pools were last refreshed.
	LastPass time.Time
}

// Refresh makes one pass over all clusters, unless the last was less than observeEvery ago.
func (m *Monitor) Refresh(ctx context.Context) error {
	c, now := m.Scheduler.Config(), m.Scheduler.Now()
	if every := time.Duration(*c.ObserveEvery); every == 0 || now.Sub(m.LastPass) < every {
		return nil
	}
	m.LastPass = now
	var failures []error
	for _, name := range c.ClusterNames() {
		if err := m.refreshCluster(ctx, c.Clusters[name]); err != nil {
			failures = append(failures, fmt.Errorf("refresh cluster %s: %w", name, err))
		}
	}
	return errors.Join(failures...)
}

func (m *Monitor) refreshCluster(ctx context.Context, cluster *config.Cluster) error {
	s, count, start := m.Scheduler, 0, time.Now()
	for after := ""; ctx.Err() == nil && !s.Draining.Load(); {
		pools, err := s.DB.PoolsAfter(cluster.Name, after, batchSize)
		if len(pools) == 0 {
			if count > 0 {
				s.Log.Info("observed", "cluster", cluster.Name, "pools", count, "took", time.Since(start))
			}
			return err
		}
		after, count = pools[len(pools)-1].Name, count+len(pools)
		if err := m.refreshBatch(ctx, cluster, pools); err != nil {
			return err
		}
	}
	return nil
}

func (m *Monitor) refreshBatch(ctx context.Context, cluster *config.Cluster, pools []pool.Pool) error {
	// The longer an unconfirmed create stands, the likelier it is that a pool of that name is unmanaged.
	for _, p := range pools {
		if p.Current.Presence() == pool.Unknown && p.Activity == "" {
			m.submitRefresh(ctx, &p)
		}
	}
	pools = slices.DeleteFunc(pools, func(p pool.Pool) bool { return !p.Current.Exists() || p.Activity != "" })
	if len(pools) == 0 {
		return nil
	}
	observations := m.observe(ctx, cluster, pools)
	if ctx.Err() != nil {
		return nil
	}
	var gone []*pool.Pool
	err := m.Scheduler.DB.Write(ctx, func(tx *store.Tx) error {
		for i := range pools {
			if isGone, err := m.record(tx, cluster, &pools[i], observations[i]); err != nil {
				return fmt.Errorf("record pool %s: %w", pools[i].Name, err)
			} else if isGone {
				gone = append(gone, &pools[i])
			}
		}
		return nil
	})
	for _, p := range gone {
		m.submitRefresh(ctx, p)
	}
	return err
}

// record stores an observation, unless a run has touched the pool since it was listed, or the pool seems to be gone.
func (m *Monitor) record(tx *store.Tx, cluster *config.Cluster, listed *pool.Pool, o observation) (gone bool, _ error) {
	s := m.Scheduler
	p, err := tx.Pool(listed.Cluster, listed.Name)
	if p == nil || !p.UpdatedAt.Equal(listed.UpdatedAt) {
		return false, err
	}
	if queue, err := tx.Queue(p.Cluster, p.Name); err != nil || queue.Busy() {
		return false, err
	}
	before, resolver, failure := p.Clone(), pool.Resolver{Pool: p, Cluster: cluster}, o.Err
	if failure == nil {
		if o.Reading.Parts[cloud.Main].ID == "" {
			return true, nil
		}
		if failure = resolver.Observe(p.Current, *o.Reading, s.Now(), false); errors.Is(failure, pool.ErrUnmanaged) {
			return true, nil
		}
	}
	if o.nodes != nil {
		p.Current.SetNodes(o.nodes)
	}
	if failure == nil {
		failure = o.nodesErr
	}
	if failure != nil {
		p.Current.Outputs.Error = s.Explain(failure)
	}
	resolver.Assess()
	if err := s.Announce(tx, notify.OfPool(before, p, s.Now())...); err != nil {
		return false, err
	}
	return false, tx.SavePool(p)
}

// submitRefresh is for what only a run may do: change a pool's stack. If it fails, the next pass asks again.
func (m *Monitor) submitRefresh(ctx context.Context, p *pool.Pool) {
	queue, err := m.Scheduler.DB.Queue(p.Cluster, p.Name)
	if err == nil && !queue.Busy() {
		refresh := &run.Run{Cluster: p.Cluster, Pool: p.Name, Request: api.Request{Action: api.ActionRefresh}}
		_, err = m.Submit(ctx, access.Root(access.System, "sweep"), refresh)
	}
	if err != nil {
		m.Scheduler.Log.Warn("could not ask for a refresh", "cluster", p.Cluster, "pool", p.Name, "error", err)
	}
}
