package stacks

import (
	"context"
	"fmt"
	"slices"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/maintenance"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// RefreshRestored lets the runs that a restore has canceled end or pause, and then refreshes every pool.
func (s *Service) RefreshRestored(ctx context.Context) (findings []maintenance.Finding, err error) {
	var open []run.Open
	// Those that have not begun are dropped, since their turn may lie behind a paused one.
	err = s.env.DB.Write(ctx, func(tx *store.Tx) error {
		if open, err = tx.OpenRuns(); err != nil {
			return err
		}
		return s.cancelIf(tx, maintenance.Restorer.Name, func(*run.Run) bool { return true })
	})
	if err != nil {
		return nil, fmt.Errorf("drop the waiting runs: %w", err)
	}
	for _, r := range open {
		if _, err := s.awaitHalt(ctx, r.ID); err != nil {
			return nil, err
		}
	}
	pools, err := s.env.DB.AllPools()
	if err != nil {
		return nil, fmt.Errorf("list the pools: %w", err)
	}
	for batch := range slices.Chunk(pools, s.Config().MaxRuns) {
		found, err := s.refreshAll(ctx, batch)
		if findings = append(findings, found...); err != nil {
			return findings, err
		}
	}
	return findings, nil
}

func (s *Service) refreshAll(ctx context.Context, pools []pool.Pool) (findings []maintenance.Finding, _ error) {
	var ids []string
	for _, p := range pools {
		queue, err := s.env.DB.Queue(p.Cluster, p.Name)
		if err != nil {
			return nil, err
		}
		if queue.Busy() {
			paused := api.Errorf(api.Conflict, "run %s is paused: after the thaw, continue it or roll it back", queue[0].ID)
			findings = append(findings, maintenance.Finding{Pool: p.View(), Unread: paused})
			continue
		}
		refresh := &run.Run{Cluster: p.Cluster, Pool: p.Name, Request: api.Request{Action: api.ActionRefresh}}
		queued, err := s.enqueue(ctx, maintenance.Restorer, refresh)
		if err != nil {
			return nil, err
		}
		ids = append(ids, queued.ID)
	}
	for _, id := range ids {
		r, err := s.awaitHalt(ctx, id)
		if err != nil {
			return findings, err
		}
		p, err := s.Pool(ctx, maintenance.Restorer, r.Cluster, r.Pool)
		if err != nil {
			return findings, err
		}
		findings = append(findings, maintenance.Finding{Pool: *p, Unread: r.Error})
	}
	return findings, nil
}

func (s *Service) awaitHalt(ctx context.Context, id string) (*api.Run, error) {
	r, err := s.Wait(ctx, maintenance.Restorer, id, (*api.Run).Halted)
	if err != nil {
		return nil, fmt.Errorf("wait for run %s: %w", id, err)
	}
	return r, ctx.Err()
}
