package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/scheduler"
)

const (
	// maxCrashes bounds the attempts of a run whose worker or plugin keeps dying.
	maxCrashes = 5
	// maxReloads bounds the attempts of a preview whose pool keeps changing under it.
	maxReloads = 3
	// How long a run waits, in all, for transient errors to pass. Someone is watching a preview.
	retryLimit, previewRetryLimit = 10 * time.Minute, time.Minute
	// cleanUpLimit bounds the work that follows a failure.
	cleanUpLimit = 2 * time.Minute
)

// carryOut takes the run as far as it can go, and leaves its record true to the cloud.
func (x *execution) carryOut(ctx context.Context) error {
	err := x.retry(ctx)
	for reloads := 0; err != nil && reloads < maxReloads && x.previewedStaleRecord(ctx); reloads++ {
		if err = x.load(); err == nil {
			err = x.retry(ctx)
		}
	}
	responds := func(with run.Response) bool {
		return err != nil && x.Run.Begun() && !mustHandOver(ctx, err) && x.Run.RespondTo(err, x.Pool) == with
	}
	if responds(run.Undo) {
		x.journal.logf("%v; rolling back", err)
		x.Run.Work.RollBack(x.explain(err))
		err = x.retry(ctx)
	}
	if responds(run.End) {
		x.cleanUp(ctx, err)
	}
	if x.Pool.Current.Exists() && !x.Run.Request.DryRun && !x.Abandons() && !mustHandOver(ctx, err) {
		x.listNodes(ctx, x.Pool.Current)
	}
	return err
}

// previewedStaleRecord reports whether a preview has met the work of a run beside it, such as the pool's own create.
func (x *execution) previewedStaleRecord(ctx context.Context) bool {
	if !x.Run.Request.DryRun || ctx.Err() != nil {
		return false
	}
	stored, err := x.Scheduler.DB.Pool(x.Run.Cluster, x.Run.Pool)
	if stored == nil {
		stored = &pool.Pool{}
	}
	return err == nil && !spec.SameJSON(stored.View().Generations, x.before.View().Generations)
}

// retry attempts the run until it succeeds or cannot. Each attempt starts by
// reading the cloud and does only what is left, so it is safe after any failure.
func (x *execution) retry(ctx context.Context) error {
	crashes, budget := 0, min(retryLimit, x.timeout/2)
	if x.Run.Request.DryRun {
		budget = min(budget, previewRetryLimit)
	}
	deadline, _ := ctx.Deadline()
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := x.withSession(ctx, x.attempt)
		again := engine.IsKind(err, engine.Transient, engine.Unconfirmed)
		if engine.IsKind(err, engine.Crashed) {
			crashes++
			again = crashes < maxCrashes
		}
		if !again {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	},
		backoff.WithBackOff(newRetryWaits(x.Run.Pool, budget, deadline.Add(-x.lag()))),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, wait time.Duration) {
			x.journal.waitFor(fmt.Sprintf("an error to pass: %v", err))
			x.journal.logf("%v; looking again in %s", err, wait.Round(time.Millisecond))
		}))
	return backoff.LastError(err)
}

// attempt is one pass over a run: read, decide, take the steps.
func (x *execution) attempt(ctx context.Context) error {
	request := x.Run.Request
	x.journal.waitFor("")
	if !x.Run.Begun() {
		x.journal.enter(spec.PhaseReading)
	}
	if request.Action == api.ActionImport {
		return x.importPool(ctx)
	}
	if request.Rebuild {
		if err := x.session.SetAside(x.now()); err != nil {
			return fmt.Errorf("set the stack aside: %w", err)
		}
	}
	if err := x.readPool(ctx); err != nil {
		return err
	}
	switch {
	case request.Action == api.ActionRefresh:
		return nil
	case request.DryRun:
		return x.preview(ctx)
	case !x.Run.Begun():
		if err := x.begin(ctx); err != nil {
			return err
		}
	}
	return x.takeSteps(ctx)
}

// cleanUp finds out what a failed, canceled or overdue run left in the cloud, and undoes its cordons.
// If the cloud does not answer, the record keeps its claim, and the pool's next run finds out.
func (x *execution) cleanUp(ctx context.Context, failure error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(cleanUpLimit, max(x.timeout, 10*time.Second)))
	defer cancel()
	g, work := x.Pool.Current, x.Run.Work
	if !g.MayExist() || x.Abandons() {
		return
	}
	err := x.withSession(ctx, func(ctx context.Context) error {
		if err := x.read(ctx, g); err != nil || g.State != pool.Intended || api.HasCode(failure, api.CloudError) {
			return err
		}
		// The create was cut short before the cloud could answer for it.
		return x.awaitCreated(ctx, g, min(x.lag(), lateCreateLag))
	})
	if err != nil {
		x.journal.logf("could not read the pool afterwards: %v", err)
	} else if g.State == pool.Intended {
		g.State = pool.Gone
	}
	if work.MayHaveCordoned(g) {
		work.Rollback = &run.Rollback{Steps: run.StepsOn(g.N, g.CloudName, api.StepUncordon), Reason: *x.explain(failure)}
		if err := x.take(ctx, &work.Rollback.Steps[0]); err != nil {
			x.journal.logf("could not uncordon the pool's nodes: %v", err)
		}
	}
}

// target is the run's stack. A preview changes none, and so needs no lease on it.
func (x *execution) target() engine.Target {
	var job queue.Job
	if !x.Run.Request.DryRun {
		job = scheduler.JobOf(x.Run)
	}
	return engine.Target{
		Stack: scheduler.StackOf(x.Run), Store: x.Scheduler.StateFor(job), DryRun: x.Run.Request.DryRun,
		Grace: x.grace, Log: x.journal.log,
	}
}

// withSession runs work with a worker, and a plugin that has today's credentials.
func (x *execution) withSession(ctx context.Context, work func(context.Context) error) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if x.Abandons() {
		return work(ctx)
	}
	if x.session, err = x.Driver.Open(ctx, x.Cluster, x.target()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.session.Close()) }()
	return work(ctx)
}
