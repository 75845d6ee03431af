package stacks

import (
	"cmp"
	"context"
	"errors"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

// adopt imports a pool into the stack and derives its spec. The record claims
// the pool only when the run finishes, so a failure leaves nothing behind.
func (x *execution) adopt(ctx context.Context) error {
	x.enter(spec.PhaseReading)
	if _, err := x.decide(); err != nil {
		return err
	}
	if state, err := x.session.State(); x.pool.Current != nil && (err != nil || len(state.Parts) > 0 && state.Parts[cloud.Main].ID == "") {
		return errors.Join(err, api.Errorf(api.Conflict, "pool %s has left something in the cloud: delete it before importing under its name", x.pool.Name))
	}
	before := *x.pool
	err := x.session.SetAside(x.now)
	if err == nil {
		err = x.derive(ctx)
	}
	if err != nil {
		*x.pool = before
		return errors.Join(err, x.session.Forget())
	}
	return nil
}

func (x *execution) derive(ctx context.Context) error {
	provider, id := x.cluster.Program(), x.run.Request.Import.ID
	generation := &store.Generation{N: x.nextGeneration(), State: store.Verified, Run: x.run.ID}
	x.pool.Current, x.pool.Spec, x.pool.Override = generation, nil, nil
	if err := x.awaitImportable(ctx, cloud.Ref{ID: id}); err != nil {
		return err
	}
	reading, err := x.session.Import(ctx, cloud.Pool{}, engine.IDs{cloud.Main: id}, generation.N)
	if err == nil {
		err = x.note(reading)
	}
	switch live := x.pool.Live; {
	case engine.IsKind(err, engine.NotFound) || err == nil && live == nil:
		return schema.Invalid("id", "the cloud has no pool %s", id)
	case err != nil:
		return err
	case live.ClusterID != x.cluster.ID:
		return schema.Invalid("id", "that pool is not in cluster %s", x.cluster.Name)
	}
	generation.CloudName = x.pool.Live.CloudName
	if err := x.checkUnclaimed(x.q, generation.CloudName); err != nil {
		return err
	}
	derived, err := provider.ReadSpec(spec.MustJSON(provider.Derive(x.pool.Live)))
	var plan spec.Plan
	if err == nil {
		plan, err = provider.Plan(x.goal(derived))
	}
	if err == nil && plan.Action != spec.ActionNone {
		err = errNotConverged(plan.Changes)
	}
	if err != nil {
		return schema.Invalid("id", "no spec can describe that pool as it is: %v", err)
	}
	if x.run.Pinned && !sameJSON(&derived, x.run.Spec) {
		return api.Errorf(api.PlanChanged, "that pool has changed since the preview, so it was not imported: ask again to see it as it is")
	}
	x.publish(decision{plan: plan, spec: &derived})
	// The provider may know a reason to replace it that no spec shows.
	target, _ := provider.Remaining(x.goal(derived))
	generation.Spec = target.Spec
	return x.session.Preview(ctx, target, generation.N)
}

// awaitImportable waits in the place of a provider that would do so in silence. A preview does not wait.
func (x *execution) awaitImportable(ctx context.Context, ref cloud.Ref) error {
	if !x.cluster.Program().Waits.ToImport {
		return nil
	}
	return x.await(ctx, func() (string, error) {
		status, err := x.session.Status(ctx, ref)
		if status == nil {
			return "", err
		}
		obstacle, err := x.session.ClusterBusyWith(ctx, ref.Spec)
		if status.Busy() {
			obstacle = cmp.Or(obstacle, "the cloud is changing the pool")
		}
		if obstacle != "" && x.run.Request.DryRun {
			return "", api.Errorf(api.Conflict, "%s, and its provider imports a pool only at rest: ask again afterwards", obstacle)
		}
		return obstacle, err
	})
}
