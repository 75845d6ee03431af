package gcp

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// lateFields are fixed at creation, and yet an imported pool's spec may lack them: they are
// newer than its import. Any other such field that a spec leaves out is GKE's to choose again.
var lateFields = []string{
	"nodeConfig.advancedMachineFeatures.performanceMonitoringUnit",
	"nodeConfig.confidentialNodes.confidentialInstanceType",
	"nodeConfig.ephemeralStorageLocalSsdConfig.dataCacheCount", "nodeConfig.flexStart", "nodeConfig.gpudirectStrategy",
	"nodeConfig.localSsdEncryptionMode", "nodeConfig.maxRunDuration", "nodeConfig.sandboxConfig.type",
	"nodeConfig.soleTenantConfig.minNodeCpus", subnetwork,
}

// Replacement implements cloud.Replacer.
func (Cloud) Replacement(pool cloud.Pool, applied spec.Spec) (spec.Spec, schema.Problems) {
	r := replacement{
		want: propertiesOf(pool.Spec.Block), was: propertiesOf(applied.Block), have: propertiesOf(pool.Live.Spec.Block),
		sameMachine: pool.Spec.MachineType == pool.Live.Spec.MachineType,
	}
	next, had := propertiesOf(pool.Spec.Block), blockFields(pool.Live.Spec)
	for _, path := range slices.Sorted(maps.Keys(had)) {
		// Which disk type is usual depends on the machine type, and has changed over the years.
		matters := !isUsual(path, had[path]) || path == "nodeConfig.diskType" && r.sameMachine
		if matters && r.leavesOut(path) && r.suits(path) {
			setAt(next, path, valueAt(r.have, path))
		}
	}
	implicitlyPublic := valueAt(next, privateNodes) == false && valueAt(r.want, privateNodes) == nil
	if implicitlyPublic && len(object(next, "networkConfig")) == 1 {
		delete(next, "networkConfig") // With no other network setting, the cluster decides.
	}
	s := pool.Spec
	s.Block = spec.NewBlock(provider, next)

	problems := cloud.RefuseUnknown(provider, unknownSettings(cloud.Current[properties](pool)))
	// The strategy comes and goes with nodes that end by themselves. On any other pool it would be lost.
	if isShortLived(r.have) && !endsByItself(r.have) && !endsByItself(next) && next["upgradeSettings"] == nil {
		problems.Addf("gcp.upgradeSettings.strategy",
			"the pool's is %s, which the provider cannot ask for: name another", shortLived)
	}
	return s, append(problems, checkUntried(next, r.have)...)
}

// replacement holds the blocks of the new spec, of the last applied one, and of the pool to replace.
type replacement struct {
	want, was, have properties
	sameMachine     bool
}

// leavesOut reports whether a field is one that stays as it is when no spec names it, and none does.
func (r replacement) leavesOut(path string) bool {
	names := func(path string) bool { return valueAt(r.want, path) != nil || valueAt(r.was, path) != nil }
	if schema.Within(path, swap) {
		return !names(swap)
	}
	rule := rules().For("gcp." + path)
	stays := rule.Omitted == spec.Kept && (rule.Effect != spec.Replaces || slices.Contains(lateFields, path))
	return stays && !names(path) && !names(twinOf(path))
}

// suits reports whether the old pool's value of a field still goes with the new spec.
func (r replacement) suits(path string) bool {
	keeps := func(path string) bool {
		return valueAt(r.want, path) == nil || valueAt(r.want, path) == valueAt(r.have, path)
	}
	switch parent := parentOf(path); {
	case path == subnetwork:
		return valueAt(r.want, podRange) != nil && keeps(podRange)
	case slices.Contains(provisioned, path):
		return r.sameMachine && keeps("nodeConfig.diskType") && keeps("nodeConfig.bootDisk.diskType")
	case parent == "nodeConfig.bootDisk":
		return false // It goes under its older name.
	case valueAt(r.want, parent+".enabled") == false:
		return false
	case slices.Contains(lateFields, path) && parent != "nodeConfig":
		return object(r.want, parent) != nil || object(r.was, parent) == nil
	case schema.Within(path, "nodeConfig.windowsNodeConfig") || schema.Within(path, linux):
		return keeps("nodeConfig.imageType")
	}
	return true
}

// notSettings are the outputs that say what a pool is or does, or that the spec has outside the block.
var notSettings = append([]string{
	"id", "project", "location", "cluster", "name", "namePrefix", "nodeCount", "initialNodeCount",
	"ignoreNodeCountChanges",
	"instanceGroupUrls", "managedInstanceGroupUrls", "operation", "deletionPolicy", "timeouts",
	"maintenancePolicies.exclusionUntilEndOfSupports.startTime",
	"maintenancePolicies.exclusionUntilEndOfSupports.endTime",
}, commonPaths...)

// unknownSettings lists what a pool's outputs have set and our schema lacks.
func unknownSettings(outputs properties) []string {
	if image, _ := valueAt(outputs, "nodeConfig.imageType").(string); !strings.HasPrefix(image, "CUSTOM") {
		delete(object(outputs, "nodeConfig"), "nodeImageConfigs") // GKE names its own image there too.
	}
	return slices.Compact(slices.Sorted(slices.Values(unknownBelow("", outputs, blockSchema()))))
}

func unknownBelow(path string, value any, s *schema.Schema) (paths []string) {
	switch {
	case slices.Contains(notSettings, path) || spec.IsEmpty(spec.MustJSON(value)) || isUnspecified(value):
	case s == nil:
		return []string{path}
	case s.Items != nil:
		items, _ := value.([]any)
		for _, item := range items {
			paths = append(paths, unknownBelow(path, item, s.Items)...)
		}
	case s.Properties != nil:
		members, _ := value.(properties)
		for name, member := range members {
			paths = append(paths, unknownBelow(schema.Join(path, name), member, s.Properties[name])...)
		}
	}
	return paths
}
