package runner

import (
	"context"
	"fmt"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
)

// takeSteps does what is left of the run's work. A rollback that is complete returns its reason.
func (x *execution) takeSteps(ctx context.Context) error {
	work, p := x.Run.Work, x.Pool
	switch {
	case work.Rollback != nil && p.Next != nil && !p.Current.Exists():
		work.AbandonRollback()
		return api.Errorf(api.NotInCloud, "the cloud no longer has the old pool, so there is nothing to go back to")
	case work.Rollback != nil:
		x.journal.enter(spec.PhaseRollingBack)
		if err := x.checkpoint(ctx); err != nil {
			return err
		}
	case work.Create != nil && !work.Steps.Surges() && p.Current.Exists() && p.Current.Run != x.Run.ID:
		// Whatever the provider can refuse beforehand, it refuses while the old pool stands.
		if err := x.session.Preview(ctx, x.NewTarget(p.Current, *work.Create), 1); err != nil {
			return err
		}
	}
	for i, step := range work.Remaining(p) {
		// The steps before may have taken hours, in which an unmanaged pool may have taken this one's name.
		if i > 0 && (step.Action == api.StepDrain || step.Action == api.StepDelete) {
			if err := x.read(ctx, p.Generation(step.Generation)); err != nil {
				return err
			}
		}
		if work.Rollback == nil && step.Phase() != "" {
			x.journal.enter(step.Phase())
		}
		if err := x.take(ctx, step); err != nil {
			return err
		}
	}
	if work.Rollback != nil {
		return &work.Rollback.Reason
	}
	return nil
}

// take carries out one step. That it is done is stored with the next write: until then, it would be taken again.
func (x *execution) take(ctx context.Context, step *run.Step) (err error) {
	switch g := x.Pool.Generation(step.Generation); step.Action {
	case api.StepCreate:
		err = x.create(ctx, step, g)
	case api.StepUpdate, api.StepAwaitCloud:
		err = x.converge(ctx, step, g)
	case api.StepAwaitNodes:
		err = x.awaitNodes(ctx, g)
	case api.StepDrain:
		err = x.drain(ctx, step, g)
	case api.StepUncordon:
		err = x.uncordon(ctx, g)
	case api.StepDelete:
		err = x.delete(ctx, step, g)
	case api.StepForget:
		err = x.Driver.RemoveStack(context.WithoutCancel(ctx), x.target())
	default:
		err = fmt.Errorf("unknown step %q", step.Action)
	}
	if err == nil {
		step.State = api.StepDone
	}
	return err
}

// start stores that a step is about to change something.
func (x *execution) start(ctx context.Context, step *run.Step) error {
	if step.State == api.StepStarted {
		return nil
	}
	step.State = api.StepStarted
	return x.checkpoint(ctx)
}
