package ctl

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/stacks/api"
)

// queueCheck is how often a queued run's pool is checked for a paused run, which no event of its own would tell of.
const queueCheck = 2 * time.Second

// errPaused gives a paused run's reason, and the commands that move it on.
func errPaused(run api.Run) error {
	choices := "to try again: poolctl continue " + run.ID
	if run.Pause.CanRollBack {
		choices += "\nto put the pool back as it was: poolctl rollback " + run.ID
	}
	return fmt.Errorf("%s is %w: %s\n%s", run.ID, ErrPaused, reason(&run.Pause.Reason).Message, choices)
}

// pausedRuns returns the paused runs that pass a filter. A pool has at most one.
func (s *Session) pausedRuns(ctx context.Context, filter Filter) ([]api.Run, error) {
	filter.Status = string(api.RunPaused)
	return client.List[api.Run](ctx, s.Client, "/v1/runs", filter.query())
}

// watchQueue returns an error once a queued run waits behind a paused one, and nil when ctx ends.
func (s *Session) watchQueue(ctx context.Context, run api.Run, queued *atomic.Bool) error {
	for ticks := time.Tick(queueCheck); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if !queued.Load() {
			continue
		}
		// Whatever stops this call stops the run's events too, which then report it.
		paused, _ := s.pausedRuns(ctx, Filter{Cluster: run.Cluster, Pool: run.Pool})
		if len(paused) > 0 && paused[0].ID != run.ID {
			return fmt.Errorf("%s stays queued, since %w", run.ID, errPaused(paused[0]))
		}
	}
}
