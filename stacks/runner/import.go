package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// importPool adds a pool to the stack and derives its spec. The record claims
// the pool only when the run finishes, so a failure leaves nothing behind.
func (x *execution) importPool(ctx context.Context) error {
	if _, err := plan.Decide(x.Facts); err != nil {
		return err
	}
	if state, err := x.session.State(); x.Pool.Current != nil && err != nil {
		return err
	} else if x.Pool.Current != nil && len(state.Parts) > 0 && state.Parts[cloud.Main].ID == "" {
		return api.Errorf(api.Conflict,
			"pool %s has left something in the cloud: delete it before importing under its name", x.Pool.Name)
	}
	if err := x.session.SetAside(x.now()); err != nil {
		return fmt.Errorf("set the stack aside: %w", err)
	}
	err := x.derive(ctx)
	if err != nil {
		x.Pool = x.before.Clone()
		err = errors.Join(err, x.session.Forget())
	}
	return err
}

func (x *execution) derive(ctx context.Context) error {
	id := x.Run.Request.Import.ID
	g := &pool.Generation{N: x.Pool.NextNumber(), State: pool.Verified, Run: x.Run.ID, Imported: true}
	x.Pool.Current, x.Pool.Spec, x.Pool.Override = g, nil, nil
	if err := x.awaitImportable(ctx, cloud.Ref{ID: id}); err != nil {
		return err
	}
	reading, err := x.session.Import(ctx, cloud.Pool{}, engine.IDs{cloud.Main: id}, g.N)
	if err == nil {
		err = x.observe(g, reading)
	}
	if engine.IsKind(err, engine.NotFound) || err == nil && !g.Exists() {
		return schema.Invalid("id", "the cloud has no pool %s", id)
	} else if err != nil {
		return err
	}
	g.CloudName = g.Live.CloudName
	d, err := plan.Import(x.Facts)
	if err != nil {
		return err
	}
	if err := x.checkUnclaimed(x.Scheduler.DB.Queries, g.CloudName); err != nil {
		return err
	}
	x.Publish(d)
	x.announcePlan()
	// The provider may know a reason to replace it that no spec shows.
	target, _ := x.Provider().Remaining(x.Goal(g, *d.Spec, run.Work{}))
	g.Spec = target.Spec
	return x.session.Preview(ctx, target, g.N)
}

// awaitImportable waits in the place of a provider that would do so in silence. A preview does not wait.
func (x *execution) awaitImportable(ctx context.Context, ref cloud.Ref) error {
	if !x.Provider().Waits.ToImport {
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
		if obstacle != "" && x.Run.Request.DryRun {
			return "", api.Errorf(api.Conflict,
				"%s, and its provider imports a pool only at rest: ask again afterwards", obstacle)
		}
		return obstacle, err
	})
}
