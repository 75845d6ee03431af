package sandbox

import "maps"

const magnumCluster = "0be457ac-0000-4000-8000-000000000001"

// magnumClusterLabels are the driver settings that a node group inherits.
var magnumClusterLabels = props{"kube_tag": "v1.32.4"}

var openstack = &provider{
	name:            "openstack",
	clusterID:       magnumCluster,
	clusterKey:      "clusterId",
	pool:            magnumNodeGroup,
	forbidden:       refusal(magnumError("403", "Policy doesn't allow this nodegroup action to be performed.")),
	notFound:        magnumError("404", "Nodegroup %s could not be found."),
	nameTaken:       magnumError("409", "A node group with name %s already exists in the cluster "+magnumCluster+"."),
	clusterNotFound: magnumError("404", "Cluster %s could not be found."),
	explain: func(op string) string {
		verbs := map[string]string{
			opCreate: "creating", opUpdate: "updating", opDelete: "deleting", opRead: "retrieving",
		}
		return "Error " + verbs[op] + " openstack_containerinfra_nodegroup_v1"
	},
	failedUpdateSticks: true,
}

func magnumError(status, detail string) string {
	return "Expected HTTP response code [200 202] when accessing [/v1/clusters/" + magnumCluster +
		"/nodegroups], but got " + status +
		` instead: {"errors": [{"status": ` + status + `, "detail": "` + detail + `"}]}`
}

var magnumNodeGroup = &kind{
	token:   "openstack:containerinfra/nodeGroup:NodeGroup",
	folder:  "pools",
	sizeKey: "nodeCount",
	inputs: schema{
		"clusterId":        {is: text | required | replaces},
		"name":             {is: text | computed | replaces},
		"nodeCount":        {is: integer | bounded, fallback: 1.0},
		"minNodeCount":     {is: integer | computed, server: 0.0},
		"maxNodeCount":     {is: integer, server: 0.0},
		"flavorId":         {is: text | computed | replaces, server: "m1.medium"},
		"imageId":          {is: text | computed | replaces, server: "fedora-coreos"},
		"dockerVolumeSize": {is: integer | computed | replaces, server: 0.0},
		"role":             {is: text | computed | replaces, server: "worker"},
		"labels":           {is: dictionary | computed | replaces},
		"mergeLabels":      {is: boolean | local | replaces},
		"region":           {is: text | computed | replaces, server: "RegionOne"},
	},
	create: func(c *Cloud, r *record) error {
		group := r.Outputs
		if err := c.requireCluster(asText(group["clusterId"])); err != nil {
			return err
		}
		if isZero(group["labels"]) || group["mergeLabels"] == true {
			group["labels"] = merged(magnumClusterLabels, asProps(group["labels"]))
		}
		r.ID = magnumCluster + "/" + newUUID(r.name())
		group["projectId"], group["createdAt"], group["updatedAt"] = "0be457ac000040008000000000000002", now(), now()
		return checkMagnumBounds(group, group["nodeCount"])
	},
	update: func(u update) error {
		// The bounds are patched first, so they must hold the count from before the resize.
		changed := func(key string) bool { return asInt(u.before[key]) != asInt(u.after[key]) }
		if changed("minNodeCount") || changed("maxNodeCount") {
			if err := checkMagnumBounds(u.after, u.before["nodeCount"]); err != nil {
				return err
			}
		}
		if changed("nodeCount") && checkMagnumBounds(u.after, u.after["nodeCount"]) != nil {
			return refuse(
				magnumError("400", "Resizing %s outside the allowed range: min_node_count = %d, max_node_count = %d"),
				u.after["name"], asInt(u.after["minNodeCount"]), asInt(u.after["maxNodeCount"]))
		}
		return nil
	},
	report: func(outputs, state props) {
		if state["mergeLabels"] == true {
			maps.DeleteFunc(asProps(outputs["labels"]), func(key string, value any) bool {
				return magnumClusterLabels[key] == value && asProps(state["labels"])[key] == nil
			})
		}
	},
}

func checkMagnumBounds(group props, count any) error {
	invalid := magnumError("409", "%[1]s for %[2]s is invalid (%[1]s should be %[3]s or equal to node_count).")
	if asInt(group["minNodeCount"]) > asInt(count) {
		return refuse(invalid, "min_node_count", group["name"], "less")
	}
	if limit := asInt(group["maxNodeCount"]); limit > 0 && limit < asInt(count) {
		return refuse(invalid, "max_node_count", group["name"], "greater")
	}
	return nil
}
