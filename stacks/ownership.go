package stacks

import (
	"context"
	"errors"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

// errAnotherPool means that ours has gone, and an unmanaged pool has taken its name and so its ID.
var errAnotherPool = errors.New("the pool of that name is no longer ours")

// checkIdentity compares a reading with the last one. If that proves nothing, only people may go on changing the pool.
func (p planner) checkIdentity(live *cloud.Live) error {
	if live == nil || p.pool.Live == nil {
		return nil
	}
	switch p.cluster.Program().Identify(p.pool.Live, live) {
	case programs.AnotherPool:
		return errAnotherPool
	case programs.Unproven:
		// A run that is changing the pool may well have renewed its nodes.
		if p.run.Work == nil && p.pool.HasTimers() {
			p.pool.TimersHeld = heldByDoubt
		}
	case programs.SamePool:
	}
	return nil
}

// canBeOurs asks for the mark of a pool whose create was never confirmed.
func canBeOurs(generation *store.Generation, live *cloud.Live) bool {
	switch generation.State {
	case store.Found:
		return generation.Mark != "" && live.Mark == generation.Mark
	case store.Intended:
		// The provider has stored this ID, which is enough for a create that carried no mark.
		return generation.Mark == "" || live.Mark == generation.Mark
	default:
		return true
	}
}

// lookForLateCreate renews the claim of a create that was given up, if its name has turned up since.
func (x *execution) lookForLateCreate(ctx context.Context) error {
	generation := x.pool.Current
	if err := x.checkUnclaimed(x.q, generation.CloudName); hasCode(err, api.NameTaken) {
		return nil
	} else if err != nil {
		return err
	}
	status, err := x.session.Status(ctx, generation.Ref())
	if status != nil {
		generation.State = store.Intended
	}
	if isRefusal(err) {
		return nil // The create may have failed for this same reason, and its record must stay deletable.
	}
	return err
}

// disown gives up the claim to a pool that turned out not to be ours.
func (x *execution) disown(ctx context.Context) error {
	// The record first: it is what stops the stack from being used again.
	generation, own := x.pool.Current, x.partsBesideUnmanagedPool()
	generation.State, generation.IDs, generation.Mark, x.pool.Live, x.pool.Outputs = store.Foreign, nil, "", nil, nil
	if err := x.checkpoint(ctx); err != nil {
		return err
	}
	if err := x.session.SetAside(x.now); err != nil {
		return err
	}
	if len(own) > 0 {
		if _, err := x.session.Import(ctx, x.creation(generation.Spec), own, generation.N); err != nil {
			return err
		}
		generation.State = store.Gone // The next create or delete removes what the stack holds.
	}
	if x.run.Kind == api.KindUp {
		return errNameTaken(generation.CloudName, "")
	}
	return nil
}

// partsBesideUnmanagedPool are what our create made before it lost the name, unless the other pool uses them.
func (x *execution) partsBesideUnmanagedPool() engine.IDs {
	live := x.pool.Live
	if x.cluster.Program().OwnsParts(live.Spec) {
		return nil
	}
	ids := live.IDs()
	delete(ids, cloud.Main)
	return ids
}

func errNameTaken(cloudName, id string) error {
	if id != "" {
		id = " (" + id + ")"
	}
	return api.Errorf(api.NameTaken, "the cloud already has a pool named %s%s that poolkeeper did not create: "+
		"choose another name, or have an admin import it", cloudName, id)
}
