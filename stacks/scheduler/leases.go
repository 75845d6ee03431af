package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// DefaultLease is how long a running run, or a replica, may go without a heartbeat.
const DefaultLease = 30 * time.Second

// LeaseLife sets the pace of everything that a failure of one replica holds up.
type LeaseLife time.Duration

// Beat is the time between heartbeats.
func (l LeaseLife) Beat() time.Duration { return time.Duration(l) / 6 }

// Stall is how long a silent replica can keep the others from writing.
func (l LeaseLife) Stall() time.Duration { return time.Duration(l) / 4 }

// trust is how long a replica works on after a heartbeat. It outlasts a beat and a
// stall, and leaves time to stop before anyone may take over.
func (l LeaseLife) trust() time.Duration { return time.Duration(l) * 2 / 3 }

// ErrLeaseLost means that the run has been given to another job, or may have been.
var ErrLeaseLost = errors.New("the run's lease was lost")

// JobOf is the job that holds a run's lease.
func JobOf(r *run.Run) queue.Job { return queue.Job{Run: r.ID, Epoch: r.Lease.Epoch} }

// StackOf is the stack of a run's pool.
func StackOf(r *run.Run) localbackend.Stack {
	return localbackend.Stack{Project: r.Cluster, Name: r.Pool}
}

func (s *Scheduler) leaseEnd(tx *store.Tx) (time.Time, error) {
	now, err := tx.Clock()
	return now.Add(time.Duration(s.lease)), err
}

// grantLease gives a run a new job, for any replica to take, and shuts out whoever had it before.
func (s *Scheduler) grantLease(tx *store.Tx, r *run.Run) error {
	until, err := s.leaseEnd(tx)
	if err != nil {
		return err
	}
	if r.Status == api.RunRunning {
		if err := s.jobs.Drop(tx, r.ID); err != nil {
			return fmt.Errorf("drop the last job: %w", err)
		}
	}
	if err := s.Move(tx, r, run.Start(until)); err != nil {
		return err
	}
	return s.jobs.Add(tx, JobOf(r))
}

func (s *Scheduler) renew(tx *store.Tx, r *run.Run) (err error) {
	if r.Lease.Until, err = s.leaseEnd(tx); err != nil {
		return err
	}
	return tx.SaveRun(r)
}

// Leased returns the stored run, if the lease is still the job's.
func Leased(q store.Queries, job queue.Job) (*run.Run, error) {
	stored, err := q.Run(job.Run)
	if err == nil && (stored == nil || stored.Lease.Epoch != job.Epoch || stored.Status != api.RunRunning) {
		return nil, ErrLeaseLost
	}
	return stored, err
}

// UnderLease is a write that only the holder of a run's lease may make. If the database
// fails, nobody knows what it stored, so the run has to start again from its record.
func (s *Scheduler) UnderLease(ctx context.Context, job queue.Job, change func(*store.Tx, *run.Run) error) error {
	err := s.DB.Write(ctx, func(tx *store.Tx) error {
		stored, err := Leased(tx.Queries, job)
		if err != nil {
			return err
		}
		return change(tx, stored)
	})
	if errors.Is(err, store.ErrUnreachable) {
		return fmt.Errorf("%w: %w", ErrLeaseLost, err)
	}
	return err
}

// Take returns a job's run, or ErrLeaseLost. A replica renews the lease first, since its heartbeats vouch only for
// a whole one.
func (s *Scheduler) Take(ctx context.Context, job queue.Job) (r *run.Run, err error) {
	if !s.DB.Shared() {
		return Leased(s.DB.Queries, job)
	}
	err = s.UnderLease(ctx, job, func(tx *store.Tx, stored *run.Run) error {
		if r, err = stored, s.checkSalt(tx); err != nil {
			return err
		}
		return s.renew(tx, r)
	})
	if err == nil {
		s.Log.Info("this replica executes a run", "run", job.Run, "epoch", job.Epoch)
	}
	return r, err
}

// HandOver spares the other replicas the wait for a lease to lapse, if it still can.
func (s *Scheduler) HandOver(ctx context.Context, job queue.Job, unsaved []api.Event, reason error) {
	if !s.DB.Shared() {
		return
	}
	err := s.UnderLease(ctx, job, func(tx *store.Tx, stored *run.Run) error {
		if err := tx.AddEvents(job.Run, unsaved...); err != nil {
			return err
		}
		return s.grantLease(tx, stored)
	})
	s.Log.Info("this replica has let go of a run", "run", job.Run, "reason", reason, "handedOver", err == nil)
}

// ReclaimAll takes over every running run. Only the sole user of the database may.
func (s *Scheduler) ReclaimAll(tx *store.Tx) error {
	open, err := tx.OpenRuns()
	if err != nil {
		return err
	}
	for _, left := range open {
		if left.Status != api.RunRunning {
			continue
		}
		r, err := tx.Run(left.ID)
		if err != nil {
			return err
		}
		if err := s.grantLease(tx, r); err != nil {
			return fmt.Errorf("resume run %s: %w", r.ID, err)
		}
		s.Log.Info("resuming a run that the last service left", "run", r.ID)
	}
	return nil
}
