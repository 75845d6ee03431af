package runner

import (
	"context"
	"slices"
	"strings"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// maxUps bounds the ups that bring one pool to its spec. Magnum can need three.
const maxUps = 4

// converge updates a generation until the cloud is at rest with what was asked, or fails.
func (x *execution) converge(ctx context.Context, step *run.Step, g *pool.Generation) error {
	created, resumed := x.Run.Work.Create != nil, step.Touched()
	if !g.Exists() && !created {
		return api.Errorf(api.NotInCloud, "pool %s disappeared from the cloud during the run", x.Pool.Name)
	}
	// Only a run's first change may meet a pool at work: it may be the one that frees it.
	for ups, rested := 0, created || resumed; ; rested = true {
		if rested {
			if err := x.awaitRest(ctx, g); err != nil {
				return err
			}
		}
		if !g.Exists() {
			return api.Errorf(api.NotConverged,
				"the provider reported success, and the cloud does not have pool %s", x.Pool.Name)
		}
		status, sent := g.Live.Status, created || ups > 0
		target, left := x.remaining(g)
		if !sent && (!resumed || len(left) == 0) {
			left = x.CloudChanges(*x.Run.Plan) // A setting taken out of a partly reported list shows only in the plan.
		}
		switch {
		case len(left) == 0 && x.isSettled(status):
			return nil
		case len(left) == 0 && !rested:
			continue
		case len(left) == 0 && !sent:
			return api.Errorf(api.CloudError, "%s. It already has this spec, so nothing was sent: to make it try again, "+
				"change the size", strings.TrimSuffix(pool.DegradedError(x.Pool.Name, status).Message, "."))
		case len(left) == 0 || status.State == cloud.Failed && created:
			return pool.DegradedError(x.Pool.Name, status)
		case ups == maxUps || slices.ContainsFunc(left, func(c spec.Change) bool { return c.Replaces }):
			return plan.NotConverged(left)
		}
		ups++
		if err := x.update(ctx, step, g, target); err != nil {
			return err
		}
	}
}

// isSettled also holds for a pool at work, if its spec asks not to wait.
func (x *execution) isSettled(status cloud.Status) bool {
	return status.Settled() || status.State == cloud.Working && x.Provider().WaivesWait(*x.Run.Spec)
}

// remaining returns the pool to declare next, and what the generation's last reading lacks.
func (x *execution) remaining(g *pool.Generation) (cloud.Pool, []spec.Change) {
	return x.Provider().Remaining(x.Goal(g, *x.Run.Spec, *x.Run.Work))
}

func (x *execution) lacksNothing(g *pool.Generation) bool {
	// The two differ if the provider has echoed a size that the cloud does not show yet.
	if !g.Exists() || g.Live.Status.Target != *g.Live.Spec.Size {
		return false
	}
	_, left := x.remaining(g)
	return len(left) == 0
}

// update sends one change, and returns nil once the cloud shows that it has taken it.
func (x *execution) update(ctx context.Context, step *run.Step, g *pool.Generation, target cloud.Pool) error {
	before, hadAll := g.Live, x.lacksNothing(g)
	if !before.Status.Busy() {
		if err := x.awaitCluster(ctx); err != nil {
			return err
		}
	}
	if err := x.start(ctx, step); err != nil {
		return err
	}
	failure := x.up(ctx, g, target)
	if failure != nil && !isAnswer(failure) || failure == nil && x.lacksNothing(g) {
		return failure
	}
	shown, err := x.awaitEffect(ctx, x.lagAfter(failure), func() (bool, error) {
		if err := x.read(ctx, g); err != nil || !g.Exists() {
			return true, err
		}
		if isRefusal(failure) {
			return x.lacksNothing(g) && !hadAll, nil // A refusal stands unless the whole change got through.
		}
		return x.lacksNothing(g) || hasMoved(before, g.Live), nil
	})
	switch {
	case err == nil && shown:
		return nil
	case err == nil && failure == nil:
		_, left := x.remaining(g)
		return plan.NotConverged(left)
	}
	return unverified(failure, err)
}

// hasMoved reports whether the provider reads anything differently than before.
func hasMoved(before, now *cloud.Live) bool {
	fields := func(live *cloud.Live) spec.Fields { return spec.Flatten(spec.MustJSON(live.Parts)) }
	return len(fields(before).Changed(fields(now))) > 0
}

// up runs the pool's program. If that succeeds, the record has the generation as it left it.
func (x *execution) up(ctx context.Context, g *pool.Generation, target cloud.Pool) error {
	return x.watch(ctx, g, hasFailed, func(ctx context.Context) error {
		reading, err := x.stack(g).Up(ctx, target, g.N)
		if err != nil {
			return err
		}
		if g.State == pool.Intended {
			g.State = pool.Created
		}
		return x.observe(g, reading)
	})
}

// isAnswer reports whether a change failed on the provider's word, which only the cloud can confirm.
func isAnswer(failure error) bool {
	return isRefusal(failure) || engine.IsKind(failure, engine.Unconfirmed)
}

func isRefusal(failure error) bool {
	return engine.IsKind(failure, engine.Refused, engine.NotFound, engine.NameTaken)
}

// unverified is the outcome of a change that the cloud did not show, or could not be asked about.
// The provider's failure is then final, unless the error in asking is the more telling one.
func unverified(failure, asking error) error {
	if failure == nil || asking != nil && !isRefusal(asking) {
		return asking
	}
	return api.Errorf(api.CloudError, "%v", failure)
}
