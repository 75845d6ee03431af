package runner

import (
	"context"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// delete removes a generation from the cloud and the stack, and returns nil once the cloud has confirmed that.
func (x *execution) delete(ctx context.Context, step *run.Step, g *pool.Generation) error {
	if g == nil {
		return nil
	}
	if g.Exists() {
		if err := x.start(ctx, step); err != nil {
			return err
		}
		if err := x.deleteFromCloud(ctx, g); err != nil {
			return err
		}
	}
	// A provider that gave up on the pool has left its other parts.
	if err := x.clearStack(ctx, g); err != nil {
		return err
	}
	step.State = api.StepDone
	hadTwo := x.Pool.Retire(g)
	if err := x.checkpoint(ctx); err != nil || !hadTwo {
		return err
	}
	return x.read(ctx, x.Pool.Current) // This makes the stack's outputs those of the one that is left.
}

func (x *execution) deleteFromCloud(ctx context.Context, g *pool.Generation) (failure error) {
	if g.Live.Status.State != cloud.Deleting {
		if failure = x.clearStack(ctx, g); failure != nil && !isAnswer(failure) {
			return failure
		}
	}
	// The provider's word is not enough: some take a refusal, or a pool that is still there, for success.
	shown, err := x.awaitEffect(ctx, x.lagAfter(failure), func() (bool, error) {
		err := x.read(ctx, g)
		return !g.Exists() || g.Live.Status.State == cloud.Deleting, err
	})
	if err == nil && shown {
		err = x.awaitStatus(ctx, g, func(status cloud.Status) bool { return status.State != cloud.Deleting })
	}
	switch {
	case err != nil || !shown && isRefusal(failure):
		return unverified(failure, err)
	case g.Exists():
		return errKept(x.Pool.Name, g.Live.Status)
	}
	return nil
}

// clearStack leaves the stack without a generation. What it holds of ours is deleted from the
// cloud; anything else is only set aside.
func (x *execution) clearStack(ctx context.Context, g *pool.Generation) error {
	stack := x.stack(g)
	if g.State == pool.Foreign {
		return stack.SetAside(x.now())
	}
	state, err := stack.State()
	if err != nil || len(state.Parts) == 0 {
		return err
	}
	if _, holdsPool := state.Parts[cloud.Main]; holdsPool && !g.MayExist() {
		return stack.SetAside(x.now())
	}
	return x.watch(ctx, g, isKept, stack.Destroy)
}

func errKept(name string, status cloud.Status) error {
	return api.Errorf(api.CloudError, "the cloud accepted the delete, and still has pool %s, with %s", name, status)
}
