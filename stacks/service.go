// Package stacks is the service. It authorizes and audits each request, and calls the packages below it.
// REST, the pages and chat all call it, and decide nothing themselves.
package stacks

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/env"
	"poolkeeper/stacks/monitor"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/runner"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/stacks/store"
)

// Service is poolkeeper without its interfaces.
type Service struct {
	Auth      *auth.Auth
	Scheduler *scheduler.Scheduler
	Timers    *scheduler.Timers
	Runner    runner.Runner
	Monitor   *monitor.Monitor

	env        env.Env
	config     atomic.Pointer[config.Config]
	clockAhead func() time.Duration

	// These are set by Start.
	engine    *engine.Engine
	jobs      *queue.Jobs
	stopLoops context.CancelFunc
	loops     sync.WaitGroup
}

// Parts are what a Service is made of.
type Parts struct {
	DB         *store.Store
	Driver     driver.Driver
	Jobs       scheduler.Jobs
	Log        *slog.Logger
	Config     *config.Config
	AdminToken string
	Lease      scheduler.LeaseLife
	// ClockAhead, if set, is how far the sandbox has put the clock forward.
	ClockAhead func() time.Duration
}

// New returns a service that does nothing by itself: the caller executes its jobs and its periodic tasks.
func New(parts Parts) *Service {
	s := &Service{clockAhead: parts.ClockAhead}
	s.config.Store(parts.Config)
	s.env = env.Env{DB: parts.DB, Log: parts.Log, Config: s.Config, Now: s.Now}
	s.Auth = auth.New(s.env, parts.AdminToken, s.cancelWaiting)
	s.Scheduler = scheduler.New(s.env, parts.Jobs, parts.Lease)
	s.Timers = &scheduler.Timers{Scheduler: s.Scheduler, Submit: s.enqueue}
	s.Runner = runner.Runner{Scheduler: s.Scheduler, Driver: parts.Driver}
	s.Monitor = &monitor.Monitor{Scheduler: s.Scheduler, Driver: parts.Driver, Submit: s.enqueue, LastPass: s.Now()}
	return s
}

// Config returns the config in force.
func (s *Service) Config() *config.Config { return s.config.Load() }

// Reload puts a new config in force, unless that would strand a pool. Runs under way keep the one they started with.
func (s *Service) Reload(ctx context.Context, c *config.Config) error {
	// In a transaction, so that no pool is added between the check and the switch.
	return s.env.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.CheckHomes(c); err != nil {
			return err
		}
		s.config.Store(c)
		return s.Scheduler.Dispatch(tx)
	})
}

// Now is the time that schedules, expiries and records go by. The sandbox can put
// it forward, but never while a real cluster would feel that.
func (s *Service) Now() time.Time {
	now := time.Now().UTC()
	if s.clockAhead == nil {
		return now
	}
	for _, cluster := range s.Config().Clusters {
		if !cluster.IsSandbox() {
			return now
		}
	}
	return now.Add(s.clockAhead())
}

// Explain gives the form in which a caller may see an error.
func (s *Service) Explain(err error) *api.Error { return s.env.Explain(err) }

// Ready reports why the service cannot take requests, if it cannot.
func (s *Service) Ready(ctx context.Context) error {
	if s.Scheduler.Draining.Load() {
		return api.ErrShuttingDown
	}
	return s.env.DB.Ping(ctx)
}
