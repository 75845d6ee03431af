package sandbox

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	gkeName    = "sandbox" // of both the project and the cluster
	gkeRegion  = "europe-west1"
	gkeCluster = "projects/" + gkeName + "/locations/" + gkeRegion + "/clusters/" + gkeName
	gkeCompute = "https://www.googleapis.com/compute/v1/projects/" + gkeName

	gkeSubnetworks = "projects/" + gkeName + "/regions/" + gkeRegion + "/subnetworks/"
)

var (
	gkeZones    = []string{gkeRegion + "-b", gkeRegion + "-c"}
	gkePoolName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`)
)

var gcp = &provider{
	name:       "gcp",
	clusterID:  gkeCluster,
	clusterKey: "cluster",
	zones:      gkeZones,
	pool:       gkeNodePool,
	forbidden: `googleapi: Error 403: Required "container.clusters.get" permission(s) for "` +
		gkeCluster + `"., forbidden`,
	notFound:        "googleapi: Error 404: Not found: " + gkeCluster + "/nodePools/%s., notFound",
	nameTaken:       "resource - " + gkeCluster + "/nodePools/%s - already exists",
	clusterNotFound: "googleapi: Error 404: Not found: %s., notFound",
	importNeedsPool: true,
}

var gkeNodePool = &kind{
	token:        "gcp:container/nodePool:NodePool",
	folder:       "pools",
	identity:     ownIdentity,
	sizeKey:      "nodeCount",
	zonesKey:     "nodeLocations",
	idEndsInName: true,
	inputs:       gkeInputs,
	expandID:     expandGKEID,
	create:       createGKEPool,
	update: func(u update) error {
		labels := func(pool props) any { return asProps(pool["nodeConfig"])["labels"] }
		if isZero(labels(u.planned)) && !isZero(labels(u.state)) {
			return gkeBadRequest(
				"At least one of ['node_version', 'image_type', 'labels', 'taints', 'tags'] must be specified")
		}
		if err := checkGKEPool(u.inputs); err != nil {
			return err
		}
		return updateGKENodes(u)
	},
	derive: deriveGKEPool,
	report: reportGKEPool,
	keep: func(state props) (bool, error) {
		if state["deletionPolicy"] == "PREVENT" {
			return true, refuse(`cannot destroy node pool without setting deletion_policy="DELETE"`)
		}
		return state["deletionPolicy"] == "ABANDON", nil
	},
}

func gkeBadRequest(reason string) error {
	return refuse("googleapi: Error 400: %s., badRequest", reason)
}

func expandGKEID(id string) string {
	parts := strings.Split(id, "/")
	if len(parts) == 3 {
		parts = slices.Insert(parts, 0, gkeName)
	}
	if len(parts) != 4 {
		return id
	}
	return fmt.Sprintf("projects/%s/locations/%s/clusters/%s/nodePools/%s", parts[0], parts[1], parts[2], parts[3])
}

func createGKEPool(c *Cloud, r *record) error {
	pool := r.Outputs
	cluster := asText(pool["cluster"])
	if !strings.Contains(cluster, "/") {
		cluster = fmt.Sprintf("projects/%s/locations/%s/clusters/%s",
			cmp.Or(asText(pool["project"]), gkeName), cmp.Or(asText(pool["location"]), gkeRegion), cluster)
	}
	switch {
	case !isZero(pool["namePrefix"]):
		return refuse("Cannot specify both name and name_prefix for a node_pool")
	case !isZero(pool["nodeCount"]) && !isZero(pool["initialNodeCount"]):
		return refuse("Cannot set both initial_node_count and node_count on node pool %s", r.name())
	case !gkePoolName.MatchString(r.name()):
		return gkeBadRequest("Node_pool.name must match " + gkePoolName.String())
	}
	if pool["nodeConfig"] == nil {
		pool["nodeConfig"] = props{"oauthScopes": gkeDefaultScopes()}
	}
	if isZero(pool["nodeLocations"]) {
		pool["nodeLocations"] = listOf(gkeZones...)
	}
	config, model := asProps(pool["nodeConfig"]), "on-demand"
	if config["spot"] == true {
		model = "spot"
	}
	config["resourceLabels"] = merged(asProps(config["resourceLabels"]),
		props{"goog-gke-node-pool-provisioning-model": model})
	config["guestAccelerators"] = slices.DeleteFunc(clone(asList(config["guestAccelerators"])),
		func(gpu any) bool { return isZero(asProps(gpu)["count"]) })
	if err := checkGKENodes(config); err != nil {
		return err
	}
	completeGKENodes(config)
	if config["flexStart"] == true && pool["upgradeSettings"] == nil {
		pool["upgradeSettings"] = props{"strategy": "SHORT_LIVED"}
	}
	if name := asText(asProps(pool["networkConfig"])["subnetwork"]); name != "" && !strings.Contains(name, "/") {
		asProps(pool["networkConfig"])["subnetwork"] = gkeSubnetworks + name
	}
	r.ID = cluster + "/nodePools/" + r.name()
	r.Outputs = merged(pool, props{
		"cluster": gkeName, "project": gkeName, "location": gkeRegion,
		"nodeCount": float64(cmp.Or(asInt(pool["nodeCount"]), asInt(pool["initialNodeCount"]))),
	})
	if err := c.requireCluster(cluster); err != nil {
		return err
	}
	return checkGKEPool(pool)
}

func gkeDefaultScopes() []any {
	var scopes []any
	for _, scope := range []string{"devstorage.read_only", "logging.write", "monitoring",
		"service.management.readonly", "servicecontrol", "trace.append"} {
		scopes = append(scopes, "https://www.googleapis.com/auth/"+scope)
	}
	return scopes
}

// checkGKEPool holds the rules that a preview does not check.
func checkGKEPool(pool props) error {
	bound := func(key string) int { return asInt(asProps(pool["autoscaling"])[key]) }
	upgrade := asProps(pool["upgradeSettings"])
	blueGreen := upgrade["strategy"] == "BLUE_GREEN"
	switch {
	case bound("minNodeCount")+bound("maxNodeCount") > 0 && bound("totalMinNodeCount")+bound("totalMaxNodeCount") > 0:
		return gkeBadRequest("Per-zone and total autoscaling limits cannot be used together")
	case bound("minNodeCount") > bound("maxNodeCount") || bound("totalMinNodeCount") > bound("totalMaxNodeCount"):
		return gkeBadRequest("The autoscaling maximum cannot be less than the minimum")
	case blueGreen && asInt(upgrade["maxSurge"])+asInt(upgrade["maxUnavailable"]) > 0:
		return refuse("Surge upgrade settings may not be changed when surge strategy is not enabled")
	case !blueGreen && upgrade["blueGreenSettings"] != nil:
		return refuse("Blue-green upgrade settings may not be changed when blue-green strategy is not enabled")
	}
	return nil
}

func gkeGroupName(r *record, zone string) string {
	return "gke-" + gkeName + "-" + r.name() + "-" + digest(zone + r.name())[:8] + "-grp"
}

func deriveGKEPool(r *record) {
	var managers, groups []string
	for _, zone := range asList(r.Outputs["nodeLocations"]) {
		prefix, group := gkeCompute+"/zones/"+asText(zone), gkeGroupName(r, asText(zone))
		managers = append(managers, prefix+"/instanceGroupManagers/"+group)
		groups = append(groups, prefix+"/instanceGroups/"+group)
	}
	r.Outputs["instanceGroupUrls"], r.Outputs["managedInstanceGroupUrls"] = listOf(managers...), listOf(groups...)
	// GKE moves the initial count along with a resize, which replaces a pool that declares it.
	r.Outputs["initialNodeCount"] = r.Outputs["nodeCount"]
	deriveGKENodes(asProps(r.Outputs["nodeConfig"]))
}

func reportGKEPool(outputs, state props) {
	outputs["cluster"] = cmp.Or(asText(state["cluster"]), gkeName)
	outputs["deletionPolicy"] = cmp.Or(asText(state["deletionPolicy"]), "DELETE")
	if state["ignoreNodeCountChanges"] == true && state["nodeCount"] != nil {
		outputs["nodeCount"] = state["nodeCount"]
	}
	config, known := asProps(outputs["nodeConfig"]), asList(asProps(state["nodeConfig"])["taints"])
	config["taints"] = slices.DeleteFunc(asList(config["taints"]), func(taint any) bool {
		return !slices.ContainsFunc(known, func(k any) bool { return asProps(k)["key"] == asProps(taint)["key"] })
	})
}
