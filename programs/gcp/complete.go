package gcp

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi-gcp/sdk/v8/go/gcp/container"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

var (
	clusterID   = regexp.MustCompile(`^` + clusterPattern + `$`)
	zonePattern = regexp.MustCompile(`^([a-z]+-[a-z]+[0-9]+)-[a-z]$`)
)

type address struct{ project, location, name string }

func addressOf(cluster cloud.Cluster) address {
	match := clusterID.FindStringSubmatch(cluster.ID)
	return address{match[1], match[2], match[3]}
}

func checkZones(problems *schema.Problems, field string, zones []string, cluster cloud.Cluster) {
	region := zonePattern.ReplaceAllString(addressOf(cluster).location, "$1")
	for i, zone := range zones {
		if match := zonePattern.FindStringSubmatch(zone); match == nil || match[1] != region {
			problems.Addf(field, "%q is not a zone of %s", zone, region)
		} else if slices.Contains(zones[:i], zone) {
			problems.Addf(field, "%s is given twice", zone)
		}
	}
}

// CheckCluster implements cloud.Cloud.
func (Cloud) CheckCluster(cluster cloud.Cluster) (problems schema.Problems) {
	if !clusterID.MatchString(cluster.ID) {
		problems.Addf("id", "expected projects/{project}/locations/{location}/clusters/{name}")
		return problems
	}
	if len(cluster.Zones) == 0 && !zonePattern.MatchString(addressOf(cluster).location) {
		problems.Addf("zones", "required for a regional cluster, because GKE counts nodes per zone")
	}
	checkZones(&problems, "zones", cluster.Zones, cluster)
	return problems
}

func zonesOf(pool cloud.Pool, b block) []string {
	switch {
	case len(b.NodeLocations) > 0:
		return b.NodeLocations
	case len(pool.DefaultZones) > 0:
		return pool.DefaultZones
	}
	return []string{addressOf(pool.Cluster).location}
}

// Complete implements cloud.Cloud. Per-zone bounds stay in the block and also
// appear, multiplied out, as the spec's autoscaling.
func (Cloud) Complete(pool cloud.Pool) (spec.Spec, schema.Problems) {
	s, b := pool.Spec, spec.Settings[block](pool.Spec.Block)
	zones := zonesOf(pool, b)
	p := propertiesOf(s.Block)
	completeAutoscaledRollout(p)
	p = pruneFields(p, blockSchema(), blanks)
	problems := slices.Concat(checkSize(pool, b, len(zones)), checkNodeConfig(pool, b), checkVersion(pool, b),
		checkLists(b, spec.Settings[additions](s.Block).NodeConfig), checkUpgrade(b.UpgradeSettings),
		checkRollout(p), checkTwins(p))
	checkZones(&problems, "gcp.nodeLocations", b.NodeLocations, pool.Cluster)

	spellAsGKE(p)
	if pool.Live == nil {
		problems = append(problems, checkPrivacy(p)...)
	} else {
		have := propertiesOf(pool.Live.Spec.Block)
		p, s.Taints = spellAsPool(p, have), usersTaints(pool)
		keepSwap(p, have)
	}
	p["nodeLocations"] = zones
	s.Autoscaling = cmp.Or(s.Autoscaling, wholePoolBounds(b.Autoscaling, len(zones)))
	if s.Autoscaling != nil {
		setDefault(ensure(p, "autoscaling"), "locationPolicy", usualLocationPolicy(p))
	}
	setDefault(ensure(p, "management"), "autoRepair", true)
	setDefault(ensure(p, "management"), "autoUpgrade", true)
	completeUpgradeOf(p, pool.Live)
	setDefault(object(p, "nodeConfig.shieldedInstanceConfig"), "enableIntegrityMonitoring", true)
	setDefault(object(p, "nodeConfig.shieldedInstanceConfig"), "enableSecureBoot", false)
	s.Block = spec.NewBlock(provider, p)
	return s, problems
}

func usualLocationPolicy(settings properties) string {
	config := object(settings, "nodeConfig")
	if config["spot"] == true || config["preemptible"] == true {
		return "ANY"
	}
	return "BALANCED"
}

// keepSwap gives settings that leave swap out the pool's own. One profile takes another's place, so they cannot
// stay one by one, as other fields do. That enabled is not copied is what shows a removal.
func keepSwap(settings, have properties) {
	if object(settings, swap) != nil {
		return
	}
	for name, value := range object(have, swap) {
		if name != "enabled" {
			setAt(settings, swap+"."+name, value)
		}
	}
}

// SizeStep implements cloud.Sizer: GKE takes one count for all of a pool's zones.
func (Cloud) SizeStep(s spec.Spec) int {
	return max(1, len(spec.Settings[block](s.Block).NodeLocations))
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// wholePoolBounds multiplies per-zone bounds out. It is nil if there are none.
func wholePoolBounds(a *container.NodePoolAutoscaling, zones int) *spec.Bounds {
	if valueOf(valueOf(a).MaxNodeCount) == 0 {
		return nil
	}
	return &spec.Bounds{Min: valueOf(a.MinNodeCount) * zones, Max: *a.MaxNodeCount * zones}
}
