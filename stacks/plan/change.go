package plan

import (
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/mask"
)

// change decides a request that creates, updates or replaces the pool.
func (f Facts) change() (d Decision, err error) {
	asked, override, err := f.desired()
	if err != nil {
		return d, err
	}
	if err := checkSpecSize(asked, f.Pool.LastSpec()); err != nil {
		return d, err
	}
	// A spec that was read through a mask may be sent back.
	preset := spec.MustDecode[spec.Spec](f.Cluster.Presets[asked.Preset])
	if asked, err = mask.Of(f.Cluster).Restore(asked, f.Pool.LastSpec(), preset); err != nil {
		return d, err
	}
	d.Work.Override, d.Work.Preset = override, f.presetOf(asked)
	d.Spec = new(detached(asked, d.Work.Preset))
	if d.Work.Return, err = f.returnOf(override, *d.Spec); err != nil {
		return d, err
	}
	for _, rule := range []func(*Decision) error{
		f.compare, f.size, f.checkSchedules, f.checkReturn, f.checkControlPlaneTimers,
	} {
		if err := rule(&d); err != nil {
			return d, err
		}
	}
	d.Plan.ExpiredAt, d.Plan.Notes = f.expiredAt(*d.Spec), f.notes(d)
	d.asked = asked
	return d, nil
}

// compare makes a decision's plan. A request about some fields leaves the others as they have drifted,
// unless the pool is to be made anew.
func (f Facts) compare(d *Decision) (err error) {
	g, request := f.Pool.Current, f.Run.Request
	broken := g.FailedToCreate() && !f.editsOnlyRecord()
	if named, whole := f.named(); !whole && !broken {
		d.Work.Kept = f.Provider().UntouchedDrift(f.Goal(g, *d.Spec, d.Work), named)
	}
	goal := f.Goal(g, *d.Spec, d.Work)
	// A whole spec for an imported pool may be the one that created it.
	goal.Adopted = request.Action == api.ActionPut && g != nil && g.Imported
	d.Plan, err = f.Provider().Plan(goal)
	if d.Plan.Action == spec.ActionReplace && d.Work.Kept != nil {
		d.Work.Kept, goal.Kept = nil, nil
		d.Plan, err = f.Provider().Plan(goal)
	}
	if err != nil {
		return err
	}
	if more := f.overrideChanges(d.Work.Override); more != nil {
		if d.Plan.Changes = append(d.Plan.Changes, more...); d.Plan.Action == spec.ActionNone {
			d.Plan.Action = spec.ActionUpdate
		}
	}
	// A change in place, such as a smaller size, may mend it. Otherwise only a new pool can.
	if broken && (request.Replace != "" || len(f.CloudChanges(d.Plan)) == 0) {
		d.Plan.Action, d.Plan.Disruption = spec.ActionReplace, spec.DisruptionReplaces
	}
	// No import knows the size that an autoscaled pool started at.
	givesStartingSize := goal.Adopted && f.Pool.LastSpec().Size == nil
	if f.onlyResizesAutoscaled(*d) && !givesStartingSize {
		return errSizeOfAutoscaled
	}
	return nil
}

// onlyResizesAutoscaled reports whether all that a new spec does is give an autoscaled pool another size.
func (f Facts) onlyResizesAutoscaled(d Decision) bool {
	if d.Plan.Action != spec.ActionNone || f.Run.Request.Action == api.ActionRollback || f.Pool.Spec == nil {
		return false
	}
	return d.Spec.Size != nil && f.Autoscales(*d.Spec) && !spec.SameJSON(d.Spec.Size, f.Pool.Spec.Size)
}

// size completes the pool to be created, if there is one, and counts the nodes that the plan needs.
func (f Facts) size(d *Decision) (err error) {
	goal := f.Goal(f.Pool.Current, *d.Spec, d.Work)
	if f.surges(d.Plan) {
		if f.Cluster.Kubeconfig == "" {
			return api.Errorf(api.ReplacementRefused, "a surge has to see the new nodes ready and drain the old ones, "+
				"and poolkeeper has no kubeconfig for cluster %s: ask its operator for one, or ask again with replace=recreate",
				f.Cluster.Name)
		}
		goal.CloudName, d.peak = f.newCloudName(d.Plan), f.Pool.Nodes
	}
	var target cloud.Pool
	if d.Plan.Action == spec.ActionCreate || d.Plan.Action == spec.ActionReplace {
		if target, err = f.Provider().Creation(goal); err != nil {
			return err
		}
		d.Work.Create = &target.Spec
	} else {
		target, _ = f.Provider().Remaining(goal)
	}
	_, d.nodes = target.Spec.Largest()
	d.peak += max(d.nodes, f.MaxNodesLater(*d.Spec, d.Work.Override, d.Work.Return))
	if d.Plan.Action == spec.ActionReplace {
		return cloud.RefuseUnknown(f.Cluster.Provider, f.Unreported).Err()
	}
	return nil
}

// expiredAt is when the last pool of this name deleted itself, if it had the same spec, or was
// last sent the same one and edited since. Otherwise it is zero.
func (f Facts) expiredAt(desired spec.Spec) (at time.Time) {
	same := func(a, b *spec.Spec) bool {
		return a != nil && b != nil && len(f.Completed(*a).Fields().Changed(f.Completed(*b).Fields())) == 0
	}
	if last := f.Expired; last != nil && (same(&last.Spec, &desired) || same(last.LastPut, f.Run.Request.Spec)) {
		return last.At
	}
	return at
}
