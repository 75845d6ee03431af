package scaleway

import (
	"maps"
	"slices"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// kubeletArgs are those that Scaleway's versions list as available. Later ones may add to them.
var kubeletArgs = []string{
	"containerLogMaxFiles", "containerLogMaxSize", "cpuCFSQuota", "cpuCFSQuotaPeriod", "cpuManagerPolicy",
	"cpuManagerPolicyOptions", "enableDebuggingHandlers", "evictionHard", "evictionMinimumReclaim",
	"imageGCHighThresholdPercent", "imageGCLowThresholdPercent", "maxParallelImagePulls", "maxPods",
	"registryBurst", "registryPullQPS", "serializeImagePulls",
}

const securityGroup = "scaleway.securityGroupId"

// Replacement implements cloud.Replacer.
func (c Cloud) Replacement(pool cloud.Pool, applied spec.Spec) (spec.Spec, schema.Problems) {
	unknown := cloud.UnknownOutputs[outputs](pool, "createdAt", "updatedAt", "srn")
	problems := cloud.RefuseUnknown(provider, unknown)
	completed, _ := c.Complete(pool)
	s, want, have := pool.Spec, spec.Settings[block](completed.Block), spec.Settings[block](pool.Live.Spec.Block)

	switch moves := want.Zone != have.Zone; {
	case moves && want.SecurityGroupID != "" && want.SecurityGroupID == have.SecurityGroupID:
		problems.Addf(securityGroup, "that group is in %s: name one in %s, or none", have.Zone, want.Zone)
	case !moves && want.SecurityGroupID == "" && applied.Fields()[securityGroup] == nil:
		s = s.Taking([]string{securityGroup}, pool.Live.Spec)
	}
	if spec.IsOlder(want.Version, have.Version) {
		problems.Addf("scaleway.version", "a new pool starts at the cluster's version, which is at least %s",
			have.Version)
	}
	for _, name := range slices.Sorted(maps.Keys(want.KubeletArgs)) {
		if _, accepted := have.KubeletArgs[name]; !accepted && !slices.Contains(kubeletArgs, name) {
			problems.Addf("scaleway.kubeletArgs."+name, "Scaleway may refuse this argument once the old pool is gone: "+
				"set it in a request of its own first%s", schema.Suggest(name, kubeletArgs))
		}
	}
	return s, problems
}

// MayChoose implements cloud.Chooser. The default volume goes with the node type, and the security group with the zone.
func (Cloud) MayChoose(asked, observed spec.Spec, field string) bool {
	have := spec.Settings[block](observed.Block)
	if field == securityGroup {
		return spec.Settings[block](asked.Block).Zone == have.Zone
	}
	isPremium := field == "scaleway.rootVolumeType" && have.RootVolumeType == "sbs_15k"
	return asked.MachineType == observed.MachineType && !isPremium
}
