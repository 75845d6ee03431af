package stacks

import (
	"context"
	"errors"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

// read brings the stack and the pool's record in line with the cloud. Afterwards
// pool.Live is nil only if the cloud has confirmed that the pool is not there.
func (x *execution) read(ctx context.Context) error {
	x.aim()
	generation := x.pool.Current
	if generation.MayLandLate() {
		if err := x.lookForLateCreate(ctx); err != nil {
			return err
		}
	}
	if !generation.Claims() {
		x.pool.Live, x.pool.Outputs = nil, nil
		return nil
	}
	if err := x.session.CheckHolds(generation.IDs); err != nil {
		return err
	}
	reading, err := x.session.Refresh(ctx, x.creation(generation.Spec), generation.N)
	if err == nil && reading.Parts[cloud.Main].ID == "" {
		reading, err = x.search(ctx)
	}
	if err == nil {
		err = x.note(reading)
	}
	switch {
	case errors.Is(err, errAnotherPool):
		return x.disown(ctx)
	case err != nil:
		return err
	case x.pool.Live == nil && (generation.State != store.Intended || generation.Run != x.run.ID):
		generation.State = store.Gone
	case x.pool.Live == nil:
		// This run's create may yet land, so it keeps its claim.
	case !canBeOurs(generation, x.pool.Live):
		return x.disown(ctx)
	case generation.State == store.Intended || generation.State == store.Found:
		generation.State = store.Created
	}
	return nil
}

// search looks for a pool that the stack does not hold: one whose create was cut
// short, whose checkpoint was lost, or that the provider wrongly took for gone.
func (x *execution) search(ctx context.Context) (cloud.Reading, error) {
	generation := x.pool.Current
	pool, known := x.creation(generation.Spec), generation.IDs[cloud.Main]
	found, err := x.session.Find(ctx, pool, known)
	if err != nil || len(found) == 0 && !x.run.Request.Rebuild {
		return cloud.Reading{}, err
	}
	if found[cloud.Main] != "" {
		if err := x.awaitImportable(ctx, generation.Ref()); err != nil {
			return cloud.Reading{}, err
		}
	}
	x.logf("adding what the cloud has of %s to its stack", generation.CloudName)
	if known != "" {
		// One at a time, since any of the pool's other parts may have gone.
		for part, id := range generation.IDs {
			if part == cloud.Main {
				continue
			}
			if _, err := x.session.Import(ctx, pool, engine.IDs{part: id}, generation.N); err != nil && !engine.IsKind(err, engine.NotFound) {
				return cloud.Reading{}, err
			}
		}
	} else if found[cloud.Main] != "" {
		generation.State = store.Found
		if err := x.checkpoint(ctx); err != nil {
			return cloud.Reading{}, err
		}
	}
	reading, err := x.session.Import(ctx, pool, found, generation.N)
	if engine.IsKind(err, engine.NotFound) {
		return reading, &engine.Error{Kind: engine.Transient, Message: "the pool went while it was being read"}
	}
	return reading, err
}
