// Package runner carries out runs: it reads the cloud, asks plan what to do, and takes the stored steps under a lease.
package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/stacks/store"
)

// Runner executes the jobs that its scheduler hands out.
type Runner struct {
	Scheduler *scheduler.Scheduler
	Driver    driver.Driver
}

// execution is one job's work on a run. While it holds the lease, it alone
// writes the pool's record; a preview writes only the run's.
type execution struct {
	Runner
	// Facts has the run and, once loaded, its pool and cluster.
	plan.Facts
	// before is the pool as it was loaded.
	before         *pool.Pool
	timeout, grace time.Duration
	session        driver.Session
	journal        *journal
}

// errConfigBehind means that another replica knows a cluster, since no config may drop one that has pools.
var errConfigBehind = errors.New("this replica's config does not have the run's cluster yet")

// Execute takes a job's run as far as it can go. After an error, the run is left to a later lease.
func (rn Runner) Execute(ctx context.Context, job queue.Job) error {
	s, c := rn.Scheduler, rn.Scheduler.Config()
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer s.Register(job, stop)()
	// Watched before the run is read, so that no cancel falls between the two.
	cancels, unwatch := s.DB.Watch(store.CancelOf(job.Run))
	defer unwatch()
	r, err := s.Take(ctx, job)
	if errors.Is(err, scheduler.ErrLeaseLost) {
		return nil
	} else if err != nil {
		return fmt.Errorf("take run %s: %w", job.Run, err)
	}
	if r.CanceledBy != "" {
		stop(r.Cancellation())
	}
	x := &execution{
		Runner: rn, Run: r, Currency: c.Currency, Cluster: c.Clusters[r.Cluster], journal: newJournal(s.Now, r.Phase),
		timeout: time.Duration(c.RunTimeout), grace: time.Duration(c.InterruptGrace),
	}
	ctx, cancel := context.WithTimeoutCause(ctx, x.timeout,
		api.Errorf(api.DeadlineExceeded, "the run did not finish within %s", x.timeout))
	defer cancel()
	stopFollowing := x.follow(ctx, cancels, stop)
	outcome := x.safely(ctx)
	stopFollowing()
	if !mustHandOver(ctx, outcome) {
		outcome = x.finish(ctx, outcome)
	}
	if mustHandOver(ctx, outcome) {
		s.HandOver(ctx, job, x.journal.take(), outcome)
	} else if outcome != nil {
		s.Log.Error("could not store a run's outcome; it will resume when its lease lapses", "run", r.ID, "error", outcome)
	}
	return nil
}

// mustHandOver reports whether a failure is this process's, and no reason for the run to fail.
func mustHandOver(ctx context.Context, failure error) bool {
	ours := []error{api.ErrShuttingDown, scheduler.ErrLeaseLost, errConfigBehind, store.ErrUnreachable}
	return failure != nil && errors.Is(context.Cause(ctx), scheduler.ErrLeaseLost) ||
		slices.ContainsFunc(ours, func(err error) bool { return errors.Is(failure, err) })
}

// safely turns a panic into the failure of this run alone.
func (x *execution) safely(ctx context.Context) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("run %s panicked: %v\n%s", x.Run.ID, reason, debug.Stack())
		}
	}()
	if err := x.load(); err != nil {
		return err
	}
	return x.carryOut(ctx)
}

// load finds the run's pool, which may have gone while the run was queued.
func (x *execution) load() error {
	r, db := x.Run, x.Scheduler.DB
	p, err := db.Pool(r.Cluster, r.Pool)
	switch {
	case err != nil:
		return fmt.Errorf("load the pool: %w", err)
	case x.Cluster == nil && p != nil && db.Shared():
		time.Sleep(time.Second) // This replica may well get the next job too.
		return errConfigBehind
	case x.Cluster == nil:
		return api.Errorf(api.NotFound, "cluster %s is no longer configured", r.Cluster)
	case p == nil && !r.Request.Creates():
		return api.NoPool(r.Cluster, r.Pool)
	case p == nil:
		p = pool.New(x.Cluster, r.Pool, r.Team, x.now())
	case p.Team != r.Team:
		return api.Errorf(api.Conflict, "pool %s now belongs to another team", r.Pool)
	}
	x.Pool, x.before = p, p.Clone()
	x.journal.hide(x.Secrets())
	return nil
}

func (x *execution) now() time.Time { return x.Scheduler.Now() }

// facts are the execution's own, with what other records say now.
func (x *execution) facts(q store.Queries) (plan.Facts, error) {
	x.Now = x.now()
	return q.Gather(x.Facts)
}

// write is every write of an execution. It checks the lease, and takes in what others may change meanwhile:
// a cancel of the run, and an extension of the pool's life.
func (x *execution) write(ctx context.Context, change func(*store.Tx) error) error {
	return x.Scheduler.UnderLease(ctx, scheduler.JobOf(x.Run), func(tx *store.Tx, stored *run.Run) error {
		x.Run.Lease, x.Run.CanceledBy = stored.Lease, stored.CanceledBy
		if p := x.Pool; p != nil && p.Expiry != nil {
			latest, err := tx.Pool(p.Cluster, p.Name)
			if err != nil {
				return fmt.Errorf("read the pool's expiry: %w", err)
			}
			if latest != nil {
				p.Expiry, p.Timers.ExtensionKey = latest.Expiry, latest.Timers.ExtensionKey
			}
		}
		return change(tx)
	})
}

// checkpoint stores the run and the pool as they now stand.
func (x *execution) checkpoint(ctx context.Context) error { return x.write(ctx, x.save) }

func (x *execution) save(tx *store.Tx) error {
	if err := x.journal.store(tx, x.Run); err != nil || x.Pool == nil || x.Run.Request.DryRun {
		return err
	}
	x.Pool.UpdatedAt = x.now()
	return tx.SavePool(x.Pool)
}
