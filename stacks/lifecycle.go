package stacks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/notify"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/stacks/store"
)

// Options configure Start.
type Options struct {
	engine.Options
	Config     *config.Config
	AdminToken string
	// DatabaseURL, if set, makes the service one of several replicas on PostgreSQL.
	// That database has the salt, so Key needs only its Passphrase.
	DatabaseURL string
	// Lease is scheduler.DefaultLease unless set.
	Lease time.Duration
	// ClockAhead is asked only while every cluster is in the sandbox.
	ClockAhead func() time.Duration
}

// Start opens the records, takes over the runs that an earlier service left, and begins executing.
// The caller has acquired the data directory, and ends the service with Drain and Shutdown.
func Start(ctx context.Context, options Options) (_ *Service, err error) {
	lease := scheduler.LeaseLife(cmp.Or(options.Lease, scheduler.DefaultLease))
	var db *store.Store
	if options.DatabaseURL == "" {
		db, err = store.Open(ctx, options.Data.Records())
	} else {
		db, err = store.Connect(ctx, options.DatabaseURL, lease.Stall())
	}
	if err != nil {
		return nil, err
	}
	// The engine and the job queue need the service to exist, and it them.
	outside, jobs := &driver.Real{}, &queue.Jobs{}
	s := New(Parts{
		DB: db, Driver: outside, Jobs: jobs, Log: options.Log, Config: options.Config,
		AdminToken: options.AdminToken, Lease: lease, ClockAhead: options.ClockAhead,
	})
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	if err := options.Data.MarkMigrated(); err != nil {
		return nil, fmt.Errorf("record the data format: %w", err)
	}
	if db.Shared() {
		if options.Key, err = db.Unlock(ctx, options.Key.Passphrase); err != nil {
			return nil, err
		}
	}
	if err := db.CheckHomes(options.Config); err != nil {
		return nil, err
	}
	if s.engine, err = engine.New(options.Options); err != nil {
		return nil, err
	}
	outside.Engine, s.jobs = s.engine, jobs
	workers := queue.Workers{Execute: s.Runner.Execute, Deliver: notify.Sender{Config: s.Config, Log: options.Log}.Send}
	if err := jobs.Open(ctx, db, options.Log, workers); err != nil {
		return nil, fmt.Errorf("open the job queue: %w", err)
	}
	if db.Shared() {
		err = s.Scheduler.Join(ctx, options.Key.Salt, s.engine.KeepAlive)
	} else {
		err = db.Write(ctx, s.Scheduler.ReclaimAll)
	}
	if err != nil {
		return nil, err
	}
	if err := db.Write(ctx, s.Scheduler.Dispatch); err != nil {
		return nil, fmt.Errorf("start the queued runs: %w", err)
	}
	if err := jobs.Start(ctx); err != nil {
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	ctx, s.stopLoops = context.WithCancel(context.WithoutCancel(ctx))
	s.every(ctx, lease.Beat(), "heartbeat", s.Scheduler.Heartbeat)
	s.every(ctx, time.Second, "due runs", s.Scheduler.HandleDueRuns)
	s.every(ctx, time.Second, "timers", s.Scheduler.WhileLeading(s.Timers.Fire))
	s.every(ctx, time.Second, "refresh", s.Scheduler.WhileLeading(s.Monitor.Refresh))
	s.every(ctx, time.Minute, "prune runs", s.Scheduler.WhileLeading(s.Scheduler.PruneRuns))
	return s, nil
}

func (s *Service) every(ctx context.Context, period time.Duration, name string, task func(context.Context) error) {
	s.loops.Go(func() {
		for ticks := time.Tick(period); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if err := task(ctx); err != nil {
				s.env.Log.Error("housekeeping failed", "task", name, "error", err)
			}
		}
	})
}

// Drain stops taking and starting runs, and gives those under way the config's
// grace, or until ctx ends. Any that remain are interrupted, and resume on
// another replica or at the next start.
func (s *Service) Drain(ctx context.Context) {
	s.Scheduler.Draining.Store(true)
	grace, cancel := context.WithTimeout(ctx, time.Duration(s.Config().ShutdownGrace))
	defer cancel()
	if s.jobs.Stop(grace) == nil {
		return
	}
	s.Scheduler.InterruptAll(api.ErrShuttingDown)
	s.jobs.Wait()
}

// Shutdown ends a service that has been drained.
func (s *Service) Shutdown() error {
	s.stopLoops()
	s.loops.Wait()
	return s.close()
}

func (s *Service) close() error {
	s.Scheduler.Leave()
	if s.engine != nil {
		s.engine.Close()
	}
	return s.env.DB.Close()
}
