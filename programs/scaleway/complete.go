package scaleway

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

const maxPlacementGroupNodes = 20

var zonePattern = regexp.MustCompile(`^([a-z]{2}-[a-z]{3})-[1-9]$`)

func regionOf(cluster cloud.Cluster) string { return path.Dir(cluster.ID) }

func inRegion(zone string, cluster cloud.Cluster) bool {
	match := zonePattern.FindStringSubmatch(zone)
	return match != nil && match[1] == regionOf(cluster)
}

// CheckCluster implements cloud.Cloud.
func (Cloud) CheckCluster(cluster cloud.Cluster) (problems schema.Problems) {
	if !regionalID.MatchString(cluster.ID) {
		// With a bare UUID the provider would plan a replacement on every run.
		problems.Addf("id", "expected {region}/{uuid}, such as fr-par/11111111-2222-3333-4444-555555555555")
		return problems
	}
	for _, zone := range cluster.Zones {
		if !inRegion(zone, cluster) {
			problems.Addf("zones", "%q is not a zone of %s", zone, regionOf(cluster))
		}
	}
	return problems
}

// Complete implements cloud.Cloud.
func (Cloud) Complete(pool cloud.Pool) (spec.Spec, schema.Problems) {
	s, b := pool.Spec, spec.Settings[block](pool.Spec.Block)
	b.Zone = strings.ToLower(cmp.Or(b.Zone, cmp.Or(pool.DefaultZones...), regionOf(pool.Cluster)+"-1"))
	b.ContainerRuntime = cmp.Or(b.ContainerRuntime, "containerd")
	b.WaitForPoolReady = cmp.Or(b.WaitForPoolReady, new(true))
	b.UpgradePolicy = cmp.Or(b.UpgradePolicy, &upgradePolicy{})
	b.UpgradePolicy.MaxUnavailable = cmp.Or(b.UpgradePolicy.MaxUnavailable, new(1))
	if b.PlacementGroupID != "" && !strings.Contains(b.PlacementGroupID, "/") {
		b.PlacementGroupID = b.Zone + "/" + b.PlacementGroupID
	}
	if b.RootVolumeType == "default_volume_type" {
		b.RootVolumeType = "" // It reads back as the real type.
	}
	if group := b.PlacementGroup; group != nil {
		group.PolicyType = cmp.Or(group.PolicyType, "max_availability")
		group.PolicyMode = cmp.Or(group.PolicyMode, "optional")
	}
	problems := check(pool, b)
	return canonical(s, b), problems
}

// canonical spells what has several spellings as the API echoes it.
func canonical(s spec.Spec, b block) spec.Spec {
	s.MachineType = strings.ReplaceAll(strings.ToLower(s.MachineType), "-", "_")
	b.PlacementGroupID = strings.ToLower(b.PlacementGroupID)
	b.SecurityGroupID = strings.ToLower(b.SecurityGroupID[strings.Index(b.SecurityGroupID, "/")+1:])
	b.StartupTaints = spec.SortTaints(b.StartupTaints)
	s.Block = spec.NewBlock(provider, b)
	return s
}

func check(pool cloud.Pool, b block) schema.Problems {
	problems := spec.CheckTaints("scaleway.startupTaints", b.StartupTaints)
	now := cloud.Current[outputs](pool)
	allowed := slices.Concat(pool.Cluster.Zones, pool.DefaultZones, []string{now.Zone})
	switch {
	case !inRegion(b.Zone, pool.Cluster):
		problems.Addf("scaleway.zone", "%q is not a zone of %s", b.Zone, regionOf(pool.Cluster))
	case len(pool.Cluster.Zones) > 0 && !slices.Contains(allowed, b.Zone):
		problems.Addf("scaleway.zone", "this cluster uses %s", strings.Join(pool.Cluster.Zones, ", "))
	}
	if b.PlacementGroupID != "" && !strings.EqualFold(path.Dir(b.PlacementGroupID), b.Zone) {
		problems.Addf("scaleway.placementGroupId", "the group must be in the pool's zone, %s", b.Zone)
	}
	if b.PlacementGroupID != "" && b.PlacementGroup != nil {
		problems.Addf("scaleway.placementGroup", "give either placementGroup or placementGroupId")
	}
	inGroup := b.PlacementGroupID != "" || b.PlacementGroup != nil
	if field, most := pool.Spec.Largest(); inGroup && most > maxPlacementGroupNodes {
		problems.Addf(field, "a placement group holds at most %d nodes", maxPlacementGroupNodes)
	}
	if b.RootVolumeType == "b_ssd" && now.RootVolumeType != "b_ssd" {
		problems.Addf("scaleway.rootVolumeType", "Scaleway no longer creates pools on b_ssd: use sbs_5k")
	}
	if spec.IsOlder(b.Version, now.Version) {
		problems.Addf("scaleway.version", "the pool is already at %s, and Scaleway does not downgrade", now.Version)
	}
	if *b.UpgradePolicy.MaxUnavailable == 0 && b.UpgradePolicy.MaxSurge == 0 {
		problems.Addf("scaleway.upgradePolicy", "maxUnavailable and maxSurge cannot both be 0")
	}
	for i, tag := range b.Tags {
		if _, isTaint := taintOfTag(tag); isTaint {
			problems.Addf(fmt.Sprintf("scaleway.tags[%d]", i), cloud.UseTaints)
		} else if strings.HasPrefix(tag, markTag) {
			problems.Addf(fmt.Sprintf("scaleway.tags[%d]", i), cloud.MarkIsOurs)
		}
	}
	return problems
}
