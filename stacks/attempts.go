package stacks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

const (
	// maxCrashes bounds the attempts of a run whose worker or plugin keeps dying.
	maxCrashes = 5
	// maxLooks bounds the attempts of a preview whose pool keeps changing under it.
	maxLooks = 4
	// How long a run waits, in all, for passing errors to pass. Someone is watching a preview.
	retryLimit, previewRetryLimit = 10 * time.Minute, time.Minute
	// recoveryLimit bounds the reading that follows a run that went wrong.
	recoveryLimit = 2 * time.Minute
)

// errAwaitingApproval parks the run.
var errAwaitingApproval = errors.New("the run needs approval")

// persist takes the run as far as it can go, and leaves its record true to the cloud.
func (x *execution) persist(ctx context.Context) error {
	err := x.retry(ctx)
	for looks := 1; err != nil && looks < maxLooks && x.previewedStaleRecord(ctx); looks++ {
		if err = x.load(); err == nil {
			err = x.retry(ctx)
		}
	}
	if x.givesUpSurge(ctx, err) {
		x.logf("%v; rolling back", err)
		x.run.Work.Undo = x.explain(err)
		err = x.retry(ctx)
	}
	if mustHandOver(ctx, err) {
		return err
	}
	if err != nil && x.run.Work != nil {
		x.recover(ctx, err)
	}
	if x.pool.Live != nil && !x.run.Request.DryRun && !x.abandons() {
		x.service.listNodes(ctx, x.cluster, x.pool.Live).note(0, x.pool)
	}
	return err
}

// previewedStaleRecord reports whether a preview has met the work of a run beside it, such as the pool's own create.
func (x *execution) previewedStaleRecord(ctx context.Context) bool {
	if !x.run.Request.DryRun || ctx.Err() != nil {
		return false
	}
	stored, err := x.q.Pool(x.run.Cluster, x.run.Pool)
	if stored == nil {
		return err == nil && len(x.pool.Generations) > 0
	}
	return !sameJSON(stored.Generations, x.pool.Generations) && len(stored.Generations)+len(x.pool.Generations) > 0
}

// retry attempts the run until it succeeds or cannot. Each attempt starts by
// reading the cloud and does only what is left, so it is safe after any failure.
func (x *execution) retry(ctx context.Context) error {
	crashes, budget := 0, min(retryLimit, time.Duration(x.config.RunTimeout)/2)
	if x.run.Request.DryRun {
		budget = min(budget, previewRetryLimit)
	}
	deadline, _ := ctx.Deadline()
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := x.withSession(ctx, x.attempt)
		x.resumed = x.resumed || x.run.Work != nil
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
		backoff.WithBackOff(newRetryWaits(budget, deadline.Add(-x.lag()))),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, wait time.Duration) {
			x.waitFor(fmt.Sprintf("an error to pass: %v", err))
			x.logf("%v; looking again in %s", err, wait.Round(time.Millisecond))
		}))
	return backoff.LastError(err)
}

// recover finds out what a failed, canceled or overdue run left in the cloud.
// If it cannot, the record keeps its claim, and the pool's next run finds out.
func (x *execution) recover(ctx context.Context, failure error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(recoveryLimit, max(time.Duration(x.config.RunTimeout), 10*time.Second)))
	defer cancel()
	if successor := x.pool.Successor; successor != nil && successor.Generation.N == 0 {
		x.dropSuccessor() // Nothing was sent for it.
	}
	if !x.pool.Current.Claims() || x.abandons() || x.mustPause(failure) {
		return
	}
	if err := x.withSession(ctx, x.read); err != nil {
		x.logf("could not read the pool afterwards: %v", err)
	} else if x.pool.Current.State == store.Intended {
		x.pool.Current.State = store.Gone
	}
	if err := x.uncordon(ctx); err != nil {
		x.logf("could not uncordon the pool's nodes: %v", err)
		x.leftCordoned = true
	}
}

func (x *execution) abandons() bool {
	return x.run.Request.Action == api.ActionDelete && x.policy() == spec.Abandon
}

// goesOnUnread lets a patch that only abandons a pool through a failed reading, or
// the record of a pool whose cloud is out of reach for good could never be removed.
func (x *execution) goesOnUnread(failure error) bool {
	_, byEngine := errors.AsType[*engine.Error](failure)
	patch := spec.Flatten(x.run.Request.Patch)
	return byEngine && !engine.IsKind(failure, engine.Crashed) && x.run.Request.Action == api.ActionPatch && !x.run.Request.DryRun &&
		len(patch) == 1 && sameJSON(patch["deletionPolicy"], spec.MustJSON(spec.Abandon))
}

// attempt is one pass over a run: read, decide, change, verify.
func (x *execution) attempt(ctx context.Context) error {
	request := x.run.Request
	x.waitFor("")
	if request.Action == api.ActionImport {
		return x.adopt(ctx)
	}
	if x.run.Work == nil {
		x.enter(spec.PhaseReading)
	}
	if request.Rebuild {
		if err := x.session.SetAside(x.now); err != nil {
			return err
		}
	}
	if !x.abandons() {
		if err := x.read(ctx); err != nil && !x.goesOnUnread(err) {
			return err
		}
	}
	switch {
	case request.Action == api.ActionRefresh:
		return nil
	case request.DryRun:
		return x.preview(ctx)
	case x.run.Work == nil:
		if err := x.begin(ctx); err != nil {
			return err
		}
	}
	return x.apply(ctx)
}
