package plan

import (
	"slices"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/words"
)

// refusals applies every rule that can stand in the way of a valid plan. Those that asking again can lift come last.
func (f Facts) refusals(d Decision) []spec.Refusal {
	refusals := []spec.Refusal{}
	for _, rule := range []func(Decision) *api.Error{
		f.checkRole, f.checkFreeze, f.checkGuardrails, f.checkTimer,
		f.checkProtection, f.checkRevival, f.checkReplacement, f.checkControlPlane,
	} {
		if err := rule(d); err != nil {
			refusals = append(refusals, spec.Refusal{Code: string(err.Code), Detail: err.Message, Errors: err.Fields})
		}
	}
	return refusals
}

func (f Facts) checkRole(Decision) *api.Error {
	if r := f.Run; r.ByViewer {
		return api.Errorf(api.Forbidden, "%s is not operator for team %s on cluster %s", r.RequestedBy, r.Team, r.Cluster)
	}
	return nil
}

// checkFreeze lets people correct a pool's record after a restore.
func (f Facts) checkFreeze(d Decision) *api.Error {
	action := f.Run.Request.Action
	reachesCloud := d.Work.Create != nil || len(f.CloudChanges(d.Plan)) > 0
	switch {
	case f.Freeze == nil || action == api.ActionRefresh || action == api.ActionImport:
		return nil
	case f.Freeze.Restored && f.Run.Timer == "" && !reachesCloud:
		return nil
	}
	return Frozen(f.Cluster.Name, f.Freeze)
}

// Frozen is the refusal that a cluster's freeze makes.
func Frozen(cluster string, freeze *api.Freeze) *api.Error {
	return api.Errorf(api.Frozen, "%s has frozen cluster %s: %s", freeze.By, cluster, freeze.Reason)
}

func (f Facts) checkProtection(d Decision) *api.Error {
	destroys := d.Plan.Action == spec.ActionReplace || d.Plan.Action == spec.ActionDelete
	if destroys && f.Pool.Current.Exists() && DeletionPolicy(f.Pool) == spec.Prevent {
		return api.Errorf(api.DeletionPrevented, "this would %s pool %s, whose deletionPolicy is prevent: "+
			"change that first, in a request of its own", d.Plan.Action, f.Pool.Name)
	}
	return nil
}

// checkRevival stops a pipeline from bringing an expired pool back on its next pass.
func (f Facts) checkRevival(d Decision) *api.Error {
	if at := d.Plan.ExpiredAt; !at.IsZero() && !f.Run.Request.Revive {
		return api.Errorf(api.Expired, "pool %s expired at %s with this same spec: "+
			"to create it anew, ask again with revive=true", f.Pool.Name, at.Format(time.RFC3339))
	}
	return nil
}

func (f Facts) checkReplacement(d Decision) *api.Error {
	if d.Plan.Action != spec.ActionReplace || f.Run.Request.Replace != "" {
		return nil
	}
	const recreate = "with replace=recreate, which deletes every node before it creates the new pool"
	advice := "ask again " + recreate + ". " + words.NoSurge
	if f.Cluster.Kubeconfig != "" {
		advice = "ask again with replace=surge (recommended), which moves the workloads to new nodes first, or " + recreate
	}
	causes := slices.DeleteFunc(slices.Clone(d.Plan.Changes), func(c spec.Change) bool { return !c.Replaces })
	if len(causes) == 0 {
		return api.Errorf(api.ReplacementRefused, "the cloud failed to create pool %s (%s): "+
			"ask for something that it can give, or %s", f.Pool.Name, f.Pool.Current.Live.Status, advice)
	}
	refusal := api.Errorf(api.ReplacementRefused, "changing %s replaces pool %s: %s", causes[0].Field, f.Pool.Name, advice)
	for _, cause := range causes {
		refusal.Fields.Addf(cause.Field, "changing this replaces the pool")
	}
	return refusal
}

func (f Facts) checkControlPlane(d Decision) *api.Error {
	if field := d.Plan.ControlPlaneLoss; field != "" && !f.Run.Request.AllowControlPlaneLoss {
		refusal := api.Errorf(api.ConsentRequired, "this takes nodes away from the cluster's control plane (%s): "+
			"if it can spare them, ask again with allowControlPlaneLoss=true", field)
		refusal.Fields.Addf(field, "this makes the nodes part of the control plane")
		return refusal
	}
	return nil
}

// needsApproval applies the cluster's approval policy. A timer carries out what was
// approved when it was set, except for a repair, whose plan nobody has seen.
func (f Facts) needsApproval(d Decision) bool {
	if d.Plan.Action == spec.ActionNone || f.Run.Timer != "" && f.Run.Timer != pool.Repair {
		return false
	}
	policy := f.Cluster.Approval
	return policy == api.ApproveAlways || policy == api.ApproveDestructive && (takesAway(d.Plan) || f.armsTimers(d))
}

func takesAway(plan spec.Plan) bool {
	return plan.Action == spec.ActionDelete || plan.Disruption != spec.DisruptionNone
}
