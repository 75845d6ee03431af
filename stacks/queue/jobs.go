// Package queue hands runs and webhook deliveries to River.
package queue

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivermigrate"

	"poolkeeper/stacks/store"
)

// Job is a request to execute a run under one epoch of its lease.
type Job struct {
	Run   string `json:"run"`
	Epoch int    `json:"epoch"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "run" }

// Jobs is the River client. It has to be opened first.
type Jobs struct {
	client *river.Client[*sql.Tx]
	// stopDeliveries cuts short the deliveries under way.
	stopDeliveries context.CancelFunc
}

// Workers carry out each kind of job.
type Workers struct {
	Execute func(context.Context, Job) error
	// Deliver is tried again later if it fails.
	Deliver func(context.Context, Delivery) error
}

// Migrate creates or migrates River's tables.
func Migrate(ctx context.Context, db *store.Store) error {
	migrator, err := rivermigrate.New(riverDriver(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return db.Migrating(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

// Open migrates River's tables, and prepares its client.
func (j *Jobs) Open(ctx context.Context, db *store.Store, log *slog.Logger, work Workers) (err error) {
	if err := Migrate(ctx, db); err != nil {
		return err
	}
	if !db.Shared() {
		// These were cut off when the last service ended, so there is no need to wait for River to rescue them.
		const requeue = `UPDATE river_job SET state = 'available' WHERE kind = $1 AND state = 'running'`
		if _, err := db.SQL.ExecContext(ctx, requeue, Delivery{}.Kind()); err != nil {
			return err
		}
	}
	var stopping context.Context
	stopping, j.stopDeliveries = context.WithCancel(context.Background())
	workers := river.NewWorkers()
	river.AddWorker(workers, &deliveryWorker{stopping: stopping, deliver: work.Deliver})
	river.AddWorker(workers,
		river.WorkFunc(func(ctx context.Context, job *river.Job[Job]) error { return work.Execute(ctx, job.Args) }))
	j.client, err = river.NewClient(newDriver(db), &river.Config{
		Queues: map[string]river.QueueConfig{
			// A job exists only once the scheduler lets its run start, so River needs no limit of its own.
			river.QueueDefault: {MaxWorkers: river.QueueNumWorkersMax},
			deliveryQueue:      {MaxWorkers: maxDeliveries},
		},
		Workers:                     workers,
		Logger:                      slog.New(warningsOnly{log.Handler()}),
		RescueStuckJobsAfter:        deliveryLimit,
		JobTimeout:                  -1, // each kind of job has a deadline of its own
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           2 * time.Second,
		CompletedJobRetentionPeriod: time.Minute,
	})
	return err
}

// Start begins executing jobs.
func (j *Jobs) Start(ctx context.Context) error { return j.client.Start(context.WithoutCancel(ctx)) }

// Stop starts no more jobs and waits for the runs under way, or for ctx.
// Deliveries are left to another replica, or to the next start.
func (j *Jobs) Stop(ctx context.Context) error {
	j.stopDeliveries()
	return j.client.Stop(ctx)
}

// Wait returns once Stop has been called and the last job has ended.
func (j *Jobs) Wait() { <-j.client.Stopped() }

// Add inserts a run's job. It is never retried: a lapsed lease gets a new one.
func (j *Jobs) Add(tx *store.Tx, job Job) error {
	return j.insert(tx, job, &river.InsertOpts{Queue: river.QueueDefault, MaxAttempts: 1})
}

// Drop removes a run's jobs, which a service that has died leaves running for ever.
func (j *Jobs) Drop(tx *store.Tx, run string) error {
	return tx.Raw(func(raw *sql.Tx) error {
		_, err := raw.Exec(`DELETE FROM river_job WHERE kind = $1 AND args ->> 'run' = $2`, Job{}.Kind(), run)
		return err
	})
}

func (j *Jobs) insert(tx *store.Tx, args river.JobArgs, options *river.InsertOpts) error {
	tx.Signal(topicOf(options.Queue))
	return tx.Raw(func(raw *sql.Tx) error {
		_, err := j.client.InsertTx(context.Background(), raw, args, options)
		return err
	})
}

// warningsOnly keeps River's routine messages out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
