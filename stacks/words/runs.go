package words

import (
	"cmp"
	"strings"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// timers describes the interfaces of the runs that poolkeeper starts itself.
var timers = map[string]string{
	"schedule": "a schedule", "expiry": "the pool's expiry", "repair": "drift repair", "timer": "the end of an override",
	"sweep": "the periodic reading",
}

// Requester is the person or timer that asked for a run.
func Requester(run api.Run) string { return cmp.Or(timers[run.Interface], run.RequestedBy) }

// IsTimed reports whether one of a pool's timers asked for a run.
func IsTimed(run api.Run) bool { return timers[run.Interface] != "" }

var steps = map[spec.Phase]string{
	spec.PhaseCreating: "create the new pool", spec.PhaseAwaitingNodes: "wait for its nodes",
	spec.PhaseDraining: "drain the old nodes", spec.PhaseDeleting: "delete the old pool",
}

// Step says what one of a plan's phases does.
func Step(plan spec.Plan, phase spec.Phase) string {
	if plan.Action == spec.ActionDelete {
		return strings.Replace(steps[phase], "old ", "", 1)
	}
	return steps[phase]
}

// Steps writes a plan's phases on one line.
func Steps(plan spec.Plan) string {
	all := make([]string, len(plan.Phases))
	for i, phase := range plan.Phases {
		all[i] = Step(plan, phase)
	}
	return strings.Join(all, ", then ")
}

// ReplaceEffect says what a way of replacing a pool means for its workloads.
// Before one is chosen, it says what both have in common.
func ReplaceEffect(way api.Replace) string {
	switch way {
	case api.Surge:
		return "the workloads move to new nodes before the old ones are deleted"
	case api.Recreate:
		return "every node is deleted before the new pool is created"
	}
	return "every node is deleted, and a new pool takes its place"
}

// NoSurge is why a cluster without a kubeconfig offers only recreate.
const NoSurge = "A surge, which moves the workloads first, needs a kubeconfig for this cluster: ask poolkeeper's operator for one."

// ForgetNote says what a plan does that deletes only a pool's record, because the pool
// is abandoned or the cloud does not have it. It is empty for any other plan.
func ForgetNote(plan spec.Plan) string {
	if plan.Action != spec.ActionDelete || plan.Disruption != spec.DisruptionNone {
		return ""
	}
	return "This forgets the pool. No node is deleted."
}
