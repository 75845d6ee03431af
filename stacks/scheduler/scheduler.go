// Package scheduler says which run goes next, hands out the leases under which runs execute, and fires due timers.
package scheduler

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/env"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// Jobs is the job queue. What a call adds or drops takes effect with its transaction.
type Jobs interface {
	Add(*store.Tx, queue.Job) error
	Drop(tx *store.Tx, run string) error
	Deliver(*store.Tx, queue.Delivery) error
}

// Scheduler makes every change to a run's status.
type Scheduler struct {
	env.Env
	// Replica is this process's ID among those that share a database.
	Replica string
	// Draining is set once the service is shutting down.
	Draining atomic.Bool

	jobs  Jobs
	lease LeaseLife
	// order is used only inside transactions, which run one at a time.
	order Order
	membership

	mu        sync.Mutex
	executing map[string]execution
}

// New returns a scheduler that has nothing running in the background.
func New(e env.Env, jobs Jobs, lease LeaseLife) *Scheduler {
	return &Scheduler{Env: e, Replica: rand.Text(), jobs: jobs, lease: lease, executing: map[string]execution{}}
}

// Move makes a move and stores the run. If its status has changed, everything that follows from that is done too.
func (s *Scheduler) Move(tx *store.Tx, r *run.Run, move run.Move) error {
	was := r.Status
	if err := move(r, s.Now()); err != nil {
		return err
	}
	if err := tx.SaveRun(r); err != nil || r.Status == was {
		return err
	}
	if err := s.announceStatus(tx, r); err != nil || r.Status == api.RunRunning {
		return err
	}
	if was == api.RunRunning && !r.Request.DryRun && s.DB.Shared() {
		if err := tx.UnlockStack(StackOf(r)); err != nil {
			return fmt.Errorf("unlock the stack: %w", err)
		}
	}
	if r.Status.Finished() && !r.Request.DryRun {
		if err := s.release(tx, r); err != nil {
			return fmt.Errorf("release the pool: %w", err)
		}
	}
	return s.Dispatch(tx)
}

// release updates the pool of a run that has ended. A record that only reserves a name goes once no run wants it.
func (s *Scheduler) release(tx *store.Tx, ended *run.Run) error {
	p, err := tx.Pool(ended.Cluster, ended.Pool)
	switch {
	case p == nil:
		return err
	case plan.RenewsWarning(p, ended, s.Now()):
		p.Expiry.Warned = false
		return tx.SavePool(p)
	case p.Current != nil:
		return nil
	}
	if queued, err := tx.Queue(p.Cluster, p.Name); err != nil || len(queued) > 0 {
		return err
	}
	return tx.DeletePool(p.Cluster, p.Name)
}

// Dispatch starts the queued runs that may start, and tells the others what they wait for.
func (s *Scheduler) Dispatch(tx *store.Tx) error {
	open, err := tx.OpenRuns()
	if err != nil || s.Draining.Load() && !s.DB.Shared() { // Other replicas can start what this one lets go.
		return err
	}
	c := s.Config()
	blockers := s.order.Blockers(open, Limits{Runs: c.MaxRuns, Previews: c.MaxPreviews, Changes: func(name string) int {
		if cluster := c.Clusters[name]; cluster != nil {
			return cluster.Concurrency
		}
		return 1
	}})
	for _, waiting := range open {
		blocker, queued := blockers[waiting.ID]
		if !queued || blocker != "" && blocker == waiting.BlockedBy {
			continue
		}
		r, err := tx.Run(waiting.ID)
		if err != nil {
			return err
		}
		if r.BlockedBy = blocker; blocker == "" {
			err = s.grantLease(tx, r)
		} else {
			err = tx.SaveRun(r)
		}
		if err != nil {
			return fmt.Errorf("dispatch run %s: %w", r.ID, err)
		}
	}
	return nil
}

// HandleDueRuns expires approvals, and gives a new job to a run whose lease has lapsed.
func (s *Scheduler) HandleDueRuns(ctx context.Context) error {
	if due, err := s.DB.RunsDue(s.Now()); len(due) == 0 || s.Draining.Load() {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		due, err := tx.RunsDue(s.Now())
		for _, r := range due {
			switch {
			case err != nil:
			case r.Status == api.RunAwaitingApproval:
				err = s.Move(tx, &r, run.Finish(run.ErrApprovalExpired))
			case !s.isExecuting(JobOf(&r)):
				s.Log.Warn("resuming a run whose lease has lapsed", "run", r.ID)
				err = s.grantLease(tx, &r)
			}
		}
		return err
	})
}

// PruneRuns removes a batch of the runs that are older than the config keeps.
func (s *Scheduler) PruneRuns(ctx context.Context) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.PruneRuns(s.Now().Add(-time.Duration(s.Config().KeepRunsFor)))
	})
}
