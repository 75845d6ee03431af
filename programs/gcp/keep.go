package gcp

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// sentWhole are the objects in nodeConfig of which an update sends either all or nothing.
var sentWhole = []string{
	"confidentialNodes", "containerdConfig", "fastSocket", "gcfsConfig", "gvnic", "kubeletConfig",
	"linuxNodeConfig", "taintConfig",
}

// keepUnnamed makes an update repeat what GKE holds and the request does not change.
func keepUnnamed(settings properties, pool cloud.Pool) {
	have := propertiesOf(pool.Live.Spec.Block)
	// Observe gives the sandbox under both of its names, and the provider may hold only one.
	const sandbox = "nodeConfig.sandboxConfig"
	setAt(have, sandbox,
		prune(valueAt(cloud.Current[properties](pool), sandbox), schema.At(blockSchema(), sandbox), zeros))
	keepReplacing("", settings, have, blockSchema())

	// The provider would send these objects partly empty, or try to remove them.
	config := ensure(settings, "nodeConfig")
	for _, name := range sentWhole {
		path := "nodeConfig." + name
		if object(config, name)["enabled"] == false && object(have, path) == nil {
			delete(config, name) // It is off already, and sending it would roll the nodes.
		}
		keepMissing(path, settings, have)
	}
	if pools := object(have, "nodeConfig")["storagePools"]; pools != nil {
		setDefault(config, "storagePools", pools)
	}
	if tier := object(have, "networkConfig.networkPerformanceConfig"); tier != nil {
		setDefault(ensure(settings, "networkConfig"), "networkPerformanceConfig", tier)
	}
	declareUpgrade(settings, have)
	// GKE leaves out a location policy that nobody has set, and declaring the usual one would be a change.
	const policy = "autoscaling.locationPolicy"
	unset := pool.Live.Spec.Autoscaling != nil && valueAt(have, policy) == nil
	if unset && valueAt(settings, policy) == usualLocationPolicy(settings) {
		delete(object(settings, "autoscaling"), "locationPolicy")
	}
	if own := googlesLabels(pool); len(own) > 0 {
		maps.Copy(ensure(config, "resourceLabels"), own)
	}
}

// keepMissing gives want each field of an object that only have has, of those that stay when left out.
func keepMissing(parent string, want, have properties) {
	for name, value := range object(have, parent) {
		switch path := parent + "." + name; {
		case schema.At(blockSchema(), path).Properties != nil:
			keepMissing(path, want, have)
		case valueAt(want, path) != nil:
		case rules().For("gcp."+path).Omitted == spec.Kept:
			setAt(want, path, value)
		case name == "sysctls":
			setAt(want, path, properties{}) // Left out, they would stay.
		}
	}
}

// keepReplacing takes the settings that replace a pool from the cloud. A real change to one never
// arrives as an update, but the provider also replaces for metadata or GPU drivers that GKE has
// added, and for an object that turns nothing on.
func keepReplacing(parent string, want, have properties, s *schema.Schema) {
	for name, property := range s.Properties {
		path := schema.Join(parent, name)
		switch {
		case path == "nodeConfig" || path == "networkConfig":
			if have[name] != nil || want[name] != nil {
				keepReplacing(path, ensure(want, name), object(have, name), property)
			}
		case fields[path].rule.Effect != spec.Replaces:
		case have[name] == nil:
			delete(want, name)
		default:
			want[name] = have[name]
		}
	}
}

func isGoogles(resourceLabel string) bool { return strings.HasPrefix(resourceLabel, "goog-") }

// googlesLabels are the resource labels that GKE has added to a pool.
func googlesLabels(pool cloud.Pool) properties {
	labels := object(cloud.Current[properties](pool), "nodeConfig.resourceLabels")
	maps.DeleteFunc(labels, func(key string, _ any) bool { return !isGoogles(key) })
	return labels
}

// unknownPaths lists the settings in have that are newer than our schema.
// Ignoring them keeps an update from resetting them.
func unknownPaths(path string, want, have properties, s *schema.Schema) []string {
	var paths []string
	for name, value := range have {
		field := schema.Join(path, name)
		property, known := s.Properties[name]
		switch isObject := known && property.Properties != nil; {
		case isObject && object(want, name) != nil:
			paths = append(paths, unknownPaths(field, object(want, name), object(have, name), property)...)
		case path == "" || value == nil || slices.Contains(commonPaths, field):
		case !known || isObject && prune(value, property, zeros) == nil:
			paths = append(paths, field)
		}
	}
	return paths
}
