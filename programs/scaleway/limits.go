package scaleway

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

var (
	// tooSmall are the node types that have too little memory for a pool.
	tooSmall = []string{"dev1_s", "play2_pico", "stardust1_s"}
	// localDisks are the largest l_ssd volumes, in GB, and blockOnly the families that have none.
	localDisks = map[string]int{
		"dev1_m": 40, "dev1_l": 80, "dev1_xl": 120, "gp1_xs": 150, "gp1_s": 300, "gp1_m": 600,
		"gp1_l": 600, "gp1_xl": 600,
	}
	blockOnly = []string{"coparm1", "ent1", "play2", "pop2", "pro2"}
)

// misplacedArgs are the kubelet's arguments for what a pool has a field of its own for.
var misplacedArgs = map[string]string{
	"node-labels": cloud.UseLabels, "nodeLabels": cloud.UseLabels,
	"register-with-taints": cloud.UseTaints, "registerWithTaints": cloud.UseTaints,
}

// CheckLimits implements cloud.Limiter.
func (Cloud) CheckLimits(s spec.Spec) (problems schema.Problems) {
	b := spec.Settings[block](s.Block)
	if slices.Contains(tooSmall, s.MachineType) {
		problems.Addf("machineType", "%s has too little memory for a Kubernetes node", s.MachineType)
	}
	family, _, _ := strings.Cut(s.MachineType, "_")
	switch most, listed := localDisks[s.MachineType]; {
	case b.RootVolumeType != "l_ssd":
	case slices.Contains(blockOnly, family):
		problems.Addf("scaleway.rootVolumeType", "%s has no local storage: use sbs_5k", s.MachineType)
	case listed && b.RootVolumeSizeInGb > most:
		problems.Addf("scaleway.rootVolumeSizeInGb", "%s has %d GB of local storage", s.MachineType, most)
	}
	for _, name := range slices.Sorted(maps.Keys(b.KubeletArgs)) {
		field := "scaleway.kubeletArgs." + name
		if advice, misplaced := misplacedArgs[strings.TrimLeft(name, "-")]; misplaced {
			problems.Addf(field, "Scaleway refuses this argument: %s", advice)
		} else if strings.Contains(name, "-") {
			problems.Addf(field, "Scaleway takes the names of the kubelet's config file, not its flags%s",
				schema.Suggest(name, kubeletArgs))
		}
	}
	return problems
}
