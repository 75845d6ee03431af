package gcp

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi-gcp/sdk/v8/go/gcp/container"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

func checkSize(pool cloud.Pool, b block, zones int) (problems schema.Problems) {
	s, a := pool.Spec, valueOf(b.Autoscaling)
	perZone := wholePoolBounds(b.Autoscaling, zones)
	switch {
	case perZone != nil && s.Autoscaling != nil:
		problems.Addf("gcp.autoscaling", "GKE takes either per-zone bounds or the spec's own autoscaling, not both")
	case perZone != nil && perZone.Min > perZone.Max:
		problems.Addf("gcp.autoscaling.minNodeCount", "%d is above maxNodeCount (%d)", *a.MinNodeCount, *a.MaxNodeCount)
	case perZone == nil && (a.MinNodeCount != nil || a.MaxNodeCount != nil):
		problems.Addf("gcp.autoscaling.maxNodeCount", "per-zone bounds need a maximum of at least 1")
	case perZone == nil && s.Autoscaling == nil && a.LocationPolicy != nil:
		problems.Addf("gcp.autoscaling.locationPolicy", "applies only to a pool with autoscaling")
	}
	if s.Size == nil {
		return problems
	}
	sameZones := pool.Live != nil && zones == len(cloud.Current[outputs](pool).NodeLocations)
	switch below := *s.Size / zones * zones; {
	case sameZones && *s.Size == *pool.Live.Spec.Size:
	case *s.Size != below:
		problems.Addf("size", "GKE gives each of the pool's %d zones the same count, so %d is not possible: "+
			"use %d or %d", zones, *s.Size, below, below+zones)
	case sameZones && s.Autoscaling == nil && perZone == nil && *s.Size/zones == *pool.Live.Spec.Size/zones:
		problems.Addf("size", "the pool's %d nodes are uneven over its zones, "+
			"and the provider rounds them down to %d, so it would send nothing: resize to %d first",
			*pool.Live.Spec.Size, *s.Size, below+zones)
	}
	return problems
}

// checkUpgrade catches what the provider rejects only when it applies.
func checkUpgrade(u *container.NodePoolUpgradeSettings) (problems schema.Problems) {
	if u == nil {
		return nil
	}
	blueGreen := valueOf(u.Strategy) == "BLUE_GREEN"
	batches := valueOf(u.BlueGreenSettings).StandardRolloutPolicy
	switch {
	case blueGreen && (u.MaxSurge != nil || u.MaxUnavailable != nil):
		problems.Addf("gcp.upgradeSettings", "maxSurge and maxUnavailable apply only to strategy SURGE")
	case !blueGreen && u.BlueGreenSettings != nil:
		problems.Addf("gcp.upgradeSettings.blueGreenSettings", "needs strategy BLUE_GREEN")
	case batches.BatchNodeCount != nil && batches.BatchPercentage != nil:
		problems.Addf("gcp."+rollout, "give either batchNodeCount or batchPercentage")
	}
	return problems
}

func checkRollout(settings properties) (problems schema.Problems) {
	if object(settings, autoscaledRollout) != nil && object(settings, rollout) != nil {
		problems.Addf("gcp."+autoscaledRollout, "give either this or standardRolloutPolicy")
	}
	return problems
}

// checkVersion refuses a downgrade that GKE would undo by itself.
func checkVersion(pool cloud.Pool, b block) (problems schema.Problems) {
	have, autoUpgrade := cloud.Current[outputs](pool).Version, valueOf(b.Management).AutoUpgrade
	if spec.IsOlder(valueOf(b.Version), have) && (autoUpgrade == nil || *autoUpgrade) {
		problems.Addf("gcp.version", "the pool is already at %s, and GKE upgrades it automatically: "+
			"leave version out, or turn management.autoUpgrade off to go back", have)
	}
	return problems
}

// checkPrivacy guards a new pool against a provider that asks for public nodes along with any network setting.
func checkPrivacy(settings properties) (problems schema.Problems) {
	if settings["networkConfig"] != nil && valueAt(settings, privateNodes) == nil {
		problems.Addf("gcp."+privateNodes, "required beside any other network setting: "+
			"without it, the provider asks for public nodes even in a private cluster")
	}
	return problems
}

func checkNodeConfig(pool cloud.Pool, b block) (problems schema.Problems) {
	config := valueOf(b.NodeConfig)
	if valueOf(config.Spot) && valueOf(config.Preemptible) {
		problems.Addf("gcp.nodeConfig.spot", "a pool is either spot or preemptible")
	}
	hasNoGPUs := func(a container.NodePoolNodeConfigGuestAccelerator) bool { return a.Count == 0 }
	if slices.ContainsFunc(config.GuestAccelerators, hasNoGPUs) {
		problems.Addf("gcp.nodeConfig.guestAccelerators",
			"count must be at least 1; the provider drops an entry with 0")
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(config.ResourceLabels)), isGoogles) {
		problems.Addf("gcp.nodeConfig.resourceLabels", "keys that start with goog- belong to Google")
	}
	problems = append(problems, cloud.RefuseMark("gcp.nodeConfig.resourceLabels", config.ResourceLabels)...)
	if pool.Live != nil {
		const lastLabel = "GKE's provider cannot remove the last label: keep at least one"
		if len(pool.Spec.Labels) == 0 && len(pool.Live.Spec.Labels) > 0 {
			problems.Addf("labels", lastLabel)
		}
		have := valueOf(spec.Settings[block](pool.Live.Spec.Block).NodeConfig).ResourceLabels
		if len(pool.Marked(config.ResourceLabels)) == 0 && len(have) > 0 && len(googlesLabels(pool)) == 0 {
			problems.Addf("gcp.nodeConfig.resourceLabels", lastLabel)
		}
	}
	return problems
}

// checkLists holds the limits on lists that the SDK's types do not show.
func checkLists(b block, added nodeAdditions) (problems schema.Problems) {
	config := valueOf(b.NodeConfig)
	atMostOne := func(path string, length int) {
		if length > 1 {
			problems.Addf("gcp."+path, "GKE takes only one entry")
		}
	}
	atMostOne("maintenancePolicies", len(b.MaintenancePolicies))
	for i, policy := range b.MaintenancePolicies {
		atMostOne(fmt.Sprintf("maintenancePolicies[%d].exclusionUntilEndOfSupports", i),
			len(policy.ExclusionUntilEndOfSupports))
	}
	atMostOne("nodeConfig.secondaryBootDisks", len(config.SecondaryBootDisks))
	atMostOne("nodeDrainConfigs", len(b.NodeDrainConfigs))

	atLeastOne := func(path string, length int) {
		if length == 0 {
			problems.Addf("gcp."+path, "required, with at least one entry")
		}
	}
	if tenancy := config.SoleTenantConfig; tenancy != nil {
		atLeastOne(affinity, len(tenancy.NodeAffinities))
		for i, entry := range tenancy.NodeAffinities {
			atLeastOne(fmt.Sprintf("%s[%d].values", affinity, i), len(entry.Values))
		}
	}
	registries := valueOf(valueOf(config.ContainerdConfig).PrivateRegistryAccessConfig)
	for i, entry := range registries.CertificateAuthorityDomainConfigs {
		atLeastOne(fmt.Sprintf("%s[%d].fqdns", domains, i), len(entry.Fqdns))
	}
	for i, server := range added.ContainerdConfig.RegistryHosts {
		for j, host := range server.Hosts {
			for k, header := range host.Headers {
				path := fmt.Sprintf("nodeConfig.containerdConfig.registryHosts[%d].hosts[%d].headers[%d].values",
					i, j, k)
				atLeastOne(path, len(header.Values))
			}
		}
	}
	return problems
}
