package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// create sends a create, after storing the intent that lets a later attempt claim its result.
// If it returns nil, the cloud has the pool, though perhaps not yet its nodes.
func (x *execution) create(ctx context.Context, step *run.Step, g *pool.Generation) error {
	if g.Exists() {
		return nil
	}
	if old := x.Pool.Current; old.Exists() {
		if err := x.checkDrainable(ctx, old); err != nil {
			return err
		}
	}
	if err := x.awaitCluster(ctx); err != nil {
		return err
	}
	resending := g.MayExist()
	if !resending {
		g = &pool.Generation{
			N: step.Generation, CloudName: step.CloudName, State: pool.Intended,
			Run: x.Run.ID, Spec: *x.Run.Work.Create, Mark: strings.ToLower(rand.Text()),
		}
		if err := x.intend(ctx, step, g); err != nil {
			return err
		}
	}
	failure := x.up(ctx, g, x.NewTarget(g, g.Spec))
	if !isAnswer(failure) {
		return failure
	}
	if engine.IsKind(failure, engine.NameTaken) && !resending {
		// Someone took the name in the moment since we looked.
		g.State, g.Mark = pool.Gone, ""
		if err := x.checkpoint(ctx); err != nil {
			return err
		}
		return errNameTaken(g.CloudName, "")
	}
	limit := x.lagAfter(failure)
	if engine.IsKind(failure, engine.NameTaken) {
		limit = x.lag() // The name may be taken by our own earlier try.
	}
	if err := x.awaitCreated(ctx, g, limit); err != nil || !g.Exists() {
		return unverified(failure, err)
	}
	return nil
}

// awaitCreated gives a create that long to show, and then reads its generation.
// The cloud is asked first: a refresh that came too early would drop the ID that the provider has stored.
func (x *execution) awaitCreated(ctx context.Context, g *pool.Generation, limit time.Duration) error {
	_, err := x.awaitEffect(ctx, limit, func() (bool, error) {
		status, err := x.session.Status(ctx, g.Ref())
		return status != nil, err
	})
	if err != nil {
		return err
	}
	return x.read(ctx, g)
}

// intend stores a new generation, once its name is known to be free and the stack has room for it.
func (x *execution) intend(ctx context.Context, step *run.Step, g *pool.Generation) error {
	slot := x.Pool.Slot(g.N)
	if last := *slot; last != nil {
		if err := x.clearStack(ctx, last); err != nil {
			return err
		}
	}
	if err := x.checkNameIsFree(ctx, x.NewTarget(g, g.Spec)); err != nil {
		return err
	}
	if x.Pool.Current == nil { // Any stack is that of an earlier pool of this name.
		if err := x.session.SetAside(x.now()); err != nil {
			return fmt.Errorf("set the stack aside: %w", err)
		}
	}
	*slot, step.State = g, api.StepStarted
	return x.checkpoint(ctx)
}

func (x *execution) checkNameIsFree(ctx context.Context, target cloud.Pool) error {
	if err := x.checkUnclaimed(x.Scheduler.DB.Queries, target.CloudName); err != nil {
		return err
	}
	found, err := x.session.Find(ctx, target, "")
	switch {
	case err != nil || len(found) == 0:
		return err
	case found[cloud.Main] != "":
		return errNameTaken(target.CloudName, found[cloud.Main])
	}
	part := slices.Sorted(maps.Keys(found))[0]
	return api.Errorf(api.NameTaken, "the cloud already has the %s (%s) that pool %s would create: "+
		"delete it, or choose another name", part, found[part], target.CloudName)
}

// checkUnclaimed refuses a name in the cloud that belongs to another record.
func (x *execution) checkUnclaimed(q store.Queries, cloudName string) error {
	used, err := q.NameInUse(x.Run.Cluster, cloudName, x.Run.Pool)
	if used {
		return api.Errorf(api.NameTaken, "poolkeeper already manages the cloud's pool %s, under another name", cloudName)
	}
	return err
}

func errNameTaken(cloudName, id string) error {
	if id != "" {
		id = " (" + id + ")"
	}
	return api.Errorf(api.NameTaken, "the cloud already has a pool named %s%s that poolkeeper did not create: "+
		"choose another name, or have an admin import it", cloudName, id)
}
