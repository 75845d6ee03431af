package gcp

import (
	"slices"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// gVisorKey names the label and the taint that GKE puts on sandboxed nodes, and refuses from a caller.
const gVisorKey = "sandbox.gke.io/runtime"

// gkesTaints are those that GKE adds to some kinds of node.
var gkesTaints = []spec.Taint{
	{Key: "cloud.google.com/gke-queued", Value: "true", Effect: "NoSchedule"},
	{Key: "google.com/tpu", Value: "present", Effect: "NoSchedule"},
	{Key: "kubernetes.io/arch", Value: "arm64", Effect: "NoSchedule"},
	{Key: "node.kubernetes.io/os", Value: "windows", Effect: "NoSchedule"},
	{Key: "nvidia.com/gpu", Value: "present", Effect: "NoSchedule"},
	{Key: gVisorKey, Value: "gvisor", Effect: "NoSchedule"},
}

var wireEffects = map[string]string{
	"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE",
}

// splitTaints tells the effective taints that are the user's from those that are GKE's.
func splitTaints(out outputs) (users, gkes []spec.Taint) {
	for _, taint := range out.NodeConfig.EffectiveTaints {
		for effect, wire := range wireEffects {
			if taint.Effect == wire {
				taint.Effect = effect
			}
		}
		if slices.Contains(gkesTaints, taint) {
			gkes = append(gkes, taint)
		} else {
			users = append(users, taint)
		}
	}
	return users, gkes
}

// usersTaints are a spec's taints without those that merely repeat one that the pool has from GKE.
func usersTaints(pool cloud.Pool) []spec.Taint {
	_, gkes := splitTaints(cloud.Current[outputs](pool))
	return slices.DeleteFunc(slices.Clone(pool.Spec.Taints), func(t spec.Taint) bool {
		return slices.Contains(gkes, t)
	})
}

// taintsOf gives the taints to declare. The provider compares them with those that it has
// declared before, which after an import is none, and GKE then takes them for the whole list.
func taintsOf(pool cloud.Pool) []spec.Taint {
	if pool.Live == nil {
		return onWire(pool.Spec.Taints)
	}
	out := cloud.Current[outputs](pool)
	if slices.Equal(pool.Spec.Taints, pool.Live.Spec.Taints) {
		return out.NodeConfig.Taints
	}
	_, gkes := splitTaints(out)
	if taints := onWire(withGKEs(pool.Spec.Taints, gkes)); !slices.Equal(taints, out.NodeConfig.Taints) {
		return taints
	}
	// It can only remove what it has declared. The next step does.
	return onWire(withGKEs(pool.Live.Spec.Taints, gkes))
}

// withGKEs adds GKE's taints, except gVisor's and any for which the user has another value.
func withGKEs(taints, gkes []spec.Taint) []spec.Taint {
	all := slices.Clone(taints)
	for _, own := range gkes {
		isGiven := slices.ContainsFunc(taints, func(t spec.Taint) bool {
			return t.Key == own.Key && t.Effect == own.Effect
		})
		if !isGiven && own.Key != gVisorKey {
			all = append(all, own)
		}
	}
	return all
}

func onWire(taints []spec.Taint) []spec.Taint {
	taints = slices.Clone(taints)
	for i := range taints {
		taints[i].Effect = wireEffects[taints[i].Effect]
	}
	return taints
}
