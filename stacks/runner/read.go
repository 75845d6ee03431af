package runner

import (
	"context"
	"errors"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/pool"
)

// stack returns the pool's stack, set to work on one generation alone.
func (x *execution) stack(g *pool.Generation) driver.Stack {
	x.session.Exclude(x.Pool.Beside(g.N))
	return x.session
}

func (x *execution) observe(g *pool.Generation, reading cloud.Reading) error {
	return x.Observe(g, reading, x.now(), x.Run.Begun())
}

// readPool reads the generations that the run depends on.
func (x *execution) readPool(ctx context.Context) error {
	if x.Abandons() {
		return nil
	}
	err := x.read(ctx, x.Pool.Current)
	if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Kind != engine.Crashed && x.SetsAbandon() {
		return nil
	}
	if err != nil || x.Run.Request.DryRun {
		return err
	}
	return x.read(ctx, x.Pool.Next)
}

// read brings the stack and a generation in line with the cloud.
// Afterwards the generation is Unknown only if this run's own create may yet appear.
func (x *execution) read(ctx context.Context, g *pool.Generation) error {
	if g.MayAppearLate() {
		if err := x.lookForLateCreate(ctx, g); err != nil {
			return err
		}
	}
	if !g.MayExist() {
		return nil
	}
	if err := x.stack(g).CheckHolds(g.IDs); err != nil {
		return err
	}
	reading, err := x.stack(g).Refresh(ctx, x.NewTarget(g, g.Spec), g.N)
	if err == nil && reading.Parts[cloud.Main].ID == "" {
		reading, err = x.search(ctx, g)
	}
	if err == nil {
		err = x.observe(g, reading)
	}
	switch {
	case errors.Is(err, pool.ErrUnmanaged) || err == nil && g.Exists() && !x.IsOurs(g):
		return x.disown(ctx, g)
	case err != nil:
		return err
	case !g.Exists() && (g.State != pool.Intended || g.Run != x.Run.ID):
		g.State = pool.Gone
	case g.Exists() && g.State != pool.Verified:
		g.State = pool.Created
	}
	return nil
}

// search looks for a generation that the stack does not hold: one whose create was cut
// short, whose checkpoint was lost, or that the provider wrongly took for gone.
func (x *execution) search(ctx context.Context, g *pool.Generation) (none cloud.Reading, _ error) {
	target, known := x.NewTarget(g, g.Spec), g.IDs[cloud.Main]
	found, err := x.session.Find(ctx, target, known)
	if err != nil || len(found) == 0 && !x.Run.Request.Rebuild {
		return none, err
	}
	if found[cloud.Main] != "" {
		if err := x.awaitImportable(ctx, g.Ref()); err != nil {
			return none, err
		}
	}
	x.journal.logf("adding what the cloud has of %s to its stack", g.CloudName)
	if known == "" && found[cloud.Main] != "" {
		g.State = pool.Found
		if err := x.checkpoint(ctx); err != nil {
			return none, err
		}
	}
	// One at a time, since any of the pool's other parts may have gone.
	for part, id := range g.IDs {
		if part == cloud.Main {
			continue
		}
		_, err := x.stack(g).Import(ctx, target, engine.IDs{part: id}, g.N)
		if err != nil && !engine.IsKind(err, engine.NotFound) {
			return none, err
		}
	}
	reading, err := x.stack(g).Import(ctx, target, found, g.N)
	if engine.IsKind(err, engine.NotFound) {
		return none, &engine.Error{Kind: engine.Transient, Message: "the pool went while it was being read"}
	}
	return reading, err
}

// lookForLateCreate renews the claim of a create that was given up, if its name has turned up since.
func (x *execution) lookForLateCreate(ctx context.Context, g *pool.Generation) error {
	if used, err := x.Scheduler.DB.NameInUse(x.Run.Cluster, g.CloudName, x.Run.Pool); used || err != nil {
		return err
	}
	status, err := x.session.Status(ctx, g.Ref())
	if status != nil {
		g.State = pool.Intended
	}
	if isRefusal(err) {
		return nil // The create may have failed for this same reason, and its record must stay deletable.
	}
	return err
}

// disown gives up the claim to a pool that turned out to be unmanaged.
func (x *execution) disown(ctx context.Context, g *pool.Generation) error {
	// What our create made before it lost the name is still ours, unless the other pool uses it.
	ours := g.Live.IDs()
	if delete(ours, cloud.Main); x.Provider().OwnsParts(g.Live.Spec) {
		ours = nil
	}
	// The record first: it is what stops the stack from being used again.
	g.State, g.IDs, g.Mark, g.Live, g.Outputs = pool.Foreign, nil, "", nil, nil
	if err := x.checkpoint(ctx); err != nil {
		return err
	}
	if err := x.session.SetAside(x.now()); err != nil {
		return err
	}
	if len(ours) > 0 {
		if _, err := x.stack(g).Import(ctx, x.NewTarget(g, g.Spec), ours, g.N); err != nil {
			return err
		}
		g.State = pool.Gone // The next create or delete removes what the stack holds.
	}
	if x.Run.Kind() == api.KindUp {
		return errNameTaken(g.CloudName, "")
	}
	return nil
}
