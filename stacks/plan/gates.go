package plan

import (
	"errors"
	"slices"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/mask"
	"poolkeeper/stacks/pool"
)

// ErrNeedsApproval means that a run may begin only once a second person has agreed.
var ErrNeedsApproval = errors.New("the run needs approval")

// Admit refuses a request as it is submitted, if the pool's record shows that its run would be refused. A preview
// is admitted whatever its plan's refusals.
func Admit(f Facts) error {
	request, g := f.Run.Request, f.Pool.Current
	if frozen := f.checkFreeze(Decision{}); frozen != nil && !request.DryRun {
		return frozen
	}
	// The record says nothing about a run that others come before, or whose own reading is likely to differ.
	stale := f.Queue.Busy() || g.Presence() == pool.Unknown || g.FailedToCreate()
	// A timer's refusal is recorded on a run, where people can see it. What a repair leaves undone shows as drift.
	if stale || f.Run.Timer != "" && f.Run.Timer != pool.Repair {
		return f.checkAlone()
	}
	d, err := Decide(f)
	if err != nil || request.DryRun {
		return err
	}
	return d.Refusal()
}

// checkAlone refuses a whole spec that no state of the pool could make valid.
func (f Facts) checkAlone() error {
	if f.Run.Request.Action != api.ActionPut {
		return nil
	}
	s, err := f.put()
	if err != nil {
		return err
	}
	return s.Check().Err()
}

// Publish puts a decision on the run, for people to see.
func (f Facts) Publish(d Decision) {
	f.Run.Plan, f.Run.Spec, f.Run.PoolVersion = &d.Plan, d.Spec, f.version()
}

// Begin is the gate between reading and changing. Unless it fails, it gives the run its work and has the pool claim
// the nodes for it, and both are to be stored in the transaction that gathered the facts.
func Begin(f Facts) error {
	r, p := f.Run, f.Pool
	d, err := Decide(f)
	if err != nil {
		return err
	}
	if r.Pinned && (r.PoolVersion != f.version() || !d.Plan.Same(*r.Plan) || !spec.SameJSON(d.Spec, r.Spec)) {
		return api.Errorf(api.PlanChanged,
			"pool %s has changed since this plan was made, so nothing was applied: ask again to see the new plan", p.Name)
	}
	f.Publish(d)
	switch {
	case d.Refusal() != nil:
		return d.Refusal()
	case r.CanceledBy != "":
		return r.Cancellation()
	case d.Plan.NeedsApproval && !r.Approved():
		return ErrNeedsApproval
	}
	if r.Request.Action == api.ActionScale {
		p.Timers.SizeBefore, p.Timers.SizeAsked = f.sizeBefore(), d.Work.Override.Size
	}
	if d.Work.Steps.Surges() {
		p.LastSurge = p.NextNumber()
	}
	r.Work, p.Nodes, p.Activity = &d.Work, max(p.Nodes, d.peak), activities[d.Plan.Action]
	return nil
}

var activities = map[spec.Action]api.PoolStatus{
	spec.ActionCreate: api.PoolCreating, spec.ActionUpdate: api.PoolUpdating,
	spec.ActionReplace: api.PoolUpdating, spec.ActionDelete: api.PoolDeleting,
}

// version is empty for a pool that nothing has been done for, whose record may not be stored yet.
func (f Facts) version() string {
	if f.Pool.Current == nil {
		return ""
	}
	return f.Pool.Version()
}

// Abandons reports whether the run only forgets its pool, which has to work with the cloud out of reach.
func (f Facts) Abandons() bool {
	return f.Run.Request.Action == api.ActionDelete && DeletionPolicy(f.Pool) == spec.Abandon
}

// SetsAbandon reports whether the request only makes the pool's deletionPolicy abandon. It may go ahead without a
// reading, or the record of a pool whose cloud is out of reach for good could never be removed.
func (f Facts) SetsAbandon() bool {
	request := f.Run.Request
	patch := spec.Flatten(request.Patch)
	return request.Action == api.ActionPatch && !request.DryRun &&
		len(patch) == 1 && spec.SameJSON(patch["deletionPolicy"], spec.MustJSON(spec.Abandon))
}

// Secrets are the admin-only values that a log line or a message about the run might quote. Those are
// stored once for all readers, so admins do not see the values there either.
func (f Facts) Secrets() []string {
	specs := []*spec.Spec{f.Run.Request.Spec, f.Run.Spec, f.Pool.Spec}
	if g := f.Pool.Current; g.Exists() {
		specs = append(specs, &g.Live.Spec)
	}
	m := mask.Of(f.Cluster)
	texts := m.Texts(f.Run.Request.Patch)
	for _, s := range specs {
		if s != nil {
			texts = slices.Concat(texts, m.Texts(spec.MustJSON(s)), m.Texts(f.Cluster.Presets[s.Preset]))
		}
	}
	return texts
}
