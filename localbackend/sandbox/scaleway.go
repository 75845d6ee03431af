package sandbox

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
)

const (
	scalewayRegion  = "fr-par"
	scalewayZone    = "fr-par-1"
	scalewayVersion = "1.35.0"
	scalewayProject = "5ca1e3a7-0000-4000-8000-000000000002"
)

// The cluster counts as a dedicated one, so its last pool may shrink to 0.
var scaleway = &provider{
	name:           "scaleway",
	clusterID:      scalewayRegion + "/5ca1e3a7-0000-4000-8000-000000000001",
	clusterKey:     "clusterId",
	zones:          []string{scalewayZone},
	pool:           scalewayPool,
	placementGroup: scalewayPlacementGroup,
	invokes: map[string]func(*Cloud, props) (props, error){
		"scaleway:instance/getPlacementGroup:getPlacementGroup": getScalewayPlacementGroup,
	},
	forbidden: "scaleway-sdk-go: insufficient permissions: read k8s",
	notFound:  "scaleway-sdk-go: resource pool with ID %s is not found",
	nameTaken: "scaleway-sdk-go: invalid argument(s): name does not respect constraint, " +
		"a pool with this name already exists in the cluster: %s",
	clusterNotFound:    "scaleway-sdk-go: resource cluster with ID %s is not found",
	failedUpdateSticks: true,
}

var scalewayPool = &kind{
	token:   "scaleway:kubernetes/pool:Pool",
	folder:  "pools",
	sizeKey: "size",
	inputs: schema{
		"clusterId":     {is: text | required | replaces},
		"name":          {is: text | computed | replaces},
		"nodeType":      {is: text | required | replaces, fold: scalewayNodeType},
		"size":          {is: integer | required},
		"minSize":       {is: integer | computed},
		"maxSize":       {is: integer | computed},
		"autoscaling":   {is: boolean, fallback: false},
		"autohealing":   {is: boolean, fallback: false},
		"tags":          {is: list},
		"labels":        {is: dictionary},
		"taints":        {is: set, fields: taintFields(field{is: text | required})},
		"startupTaints": {is: set, fields: taintFields(field{is: text | required})},
		"kubeletArgs":   {is: dictionary},
		"containerRuntime": {is: text | replaces, fallback: "containerd",
			enum: []string{"containerd", "docker", "crio"}},
		"placementGroupId": {is: text | replaces},
		"rootVolumeType": {is: text | computed | replaces, server: "sbs_5k",
			enum: []string{"default_volume_type", "l_ssd", "b_ssd", "sbs_5k", "sbs_15k"}},
		"rootVolumeSizeInGb": {is: integer | computed | replaces, server: 20.0},
		"publicIpDisabled":   {is: boolean | replaces, fallback: false},
		"securityGroupId":    {is: text | computed, server: "5ca1e3a7-0000-4000-8000-000000000003", fold: lastSegment},
		"version":            {is: text | computed},
		"waitForPoolReady":   {is: boolean | local, fallback: true},
		"region":             {is: text | computed | replaces, server: scalewayRegion},
		"zone":               {is: text | computed | replaces, server: scalewayZone},
		"upgradePolicy": {is: object | computed, server: props{}, fields: schema{
			"maxUnavailable": {is: integer, fallback: 1.0, server: 1.0},
			"maxSurge":       {is: integer, fallback: 0.0},
		}},
	},
	create: createScalewayPool,
	update: func(u update) error {
		if u.planned["autoscaling"] == true {
			u.after["size"] = u.before["size"]
		}
		if u.inputs["version"] == nil && u.state["version"] != scalewayVersion {
			u.after["version"] = scalewayVersion
		}
		if err := checkScalewayMax(u.after); err != nil {
			return err
		}
		if fingerprint(u.state["kubeletArgs"]) == fingerprint(u.planned["kubeletArgs"]) {
			return nil
		}
		return checkScalewayKubelet(u.after)
	},
	derive: deriveScalewayNodes,
	report: func(outputs, state props) {
		if outputs["autoscaling"] == true {
			put(outputs, "size", state["size"])
		}
	},
}

func scalewayNodeType(s string) string { return strings.ToLower(strings.ReplaceAll(s, "-", "_")) }

func createScalewayPool(c *Cloud, r *record) error {
	pool := r.Outputs
	cluster := cmp.Or(asText(pool["region"]), scalewayRegion) + "/" + lastSegment(asText(pool["clusterId"]))
	if err := c.requireCluster(cluster); err != nil {
		return err
	}
	if size, given := pool["rootVolumeSizeInGb"].(float64); given && (size < 20 || size > 10000) {
		return refuse("Invalid root volume size: must be between 20GB and 10000GB, got: %v", size)
	}
	if id := asText(pool["placementGroupId"]); id != "" {
		id = cmp.Or(asText(pool["zone"]), scalewayZone) + "/" + lastSegment(id)
		if group, err := c.byID(scalewayPlacementGroup, id); err != nil {
			return err
		} else if group == nil {
			return refuse("scaleway-sdk-go: resource placement_group with ID %s is not found", lastSegment(id))
		}
		pool["placementGroupId"] = id
	}
	// At create the provider cannot tell 0 from unset.
	if isZero(pool["minSize"]) {
		pool["minSize"] = float64(min(1, asInt(pool["size"])))
	}
	if isZero(pool["maxSize"]) {
		pool["maxSize"] = pool["size"]
	}
	if policy := asProps(pool["upgradePolicy"]); isZero(policy["maxUnavailable"]) {
		delete(policy, "maxUnavailable")
	}
	if !isZero(pool["startupTaints"]) {
		rename(pool, "startupTaints", "taints")
	}
	if pool["rootVolumeType"] == "default_volume_type" {
		delete(pool, "rootVolumeType")
	}
	r.ID = scalewayRegion + "/" + newUUID(r.name())
	r.Outputs = merged(pool, props{
		"clusterId": cluster, "nodeType": scalewayNodeType(asText(pool["nodeType"])), "version": scalewayVersion,
		"status": "ready", "createdAt": now(), "updatedAt": now(), "srn": scalewaySRN("pools", lastSegment(r.ID)),
	})
	if err := checkScalewayMax(pool); err != nil {
		return err
	}
	return checkScalewayKubelet(pool)
}

// checkScalewayKubelet refuses the kubelet's flags. The API takes some names from its config file.
func checkScalewayKubelet(pool props) error {
	for name := range asProps(pool["kubeletArgs"]) {
		if strings.Contains(name, "-") {
			return refuse("scaleway-sdk-go: invalid argument(s): kubelet_args.%s does not respect constraint, "+
				"kubelet argument %[1]s is not available for this version", name)
		}
	}
	return nil
}

func checkScalewayMax(pool props) error {
	if asInt(pool["maxSize"]) < 1 {
		return refuse("Invalid pool max_size: Pool's max size must be at least 1")
	}
	return nil
}

func scalewaySRN(collection, id string) string {
	return fmt.Sprintf("srn://k8s.scw.eu/regions/%s/%s/%s", scalewayRegion, collection, id)
}

// deriveScalewayNodes adds or removes nodes at the end, so the others keep their names.
func deriveScalewayNodes(r *record) {
	nodes := asList(r.Outputs["nodes"])
	for i := len(nodes); i < r.Size; i++ {
		id := newUUID(rand.Text())
		node := props{
			"id": id, "name": "scw-sandbox-" + r.name() + "-" + id[:6], "status": "ready",
			"srn":      scalewaySRN("nodes", id),
			"publicIp": "", "publicIpV6": "",
			"privateIps": []any{
				props{"id": scalewayRegion + "/" + newUUID(id), "address": fmt.Sprintf("172.16.%d.%d", i/250, i%250+2)},
			},
		}
		if r.Outputs["publicIpDisabled"] != true {
			node["publicIp"] = fmt.Sprintf("203.0.113.%d", i%250+2)
		}
		nodes = append(nodes, node)
	}
	r.Outputs["nodes"], r.Outputs["currentSize"] = clone(nodes[:r.Size]), float64(r.Size)
}

var scalewayPlacementGroup = &kind{
	token:       "scaleway:instance/placementGroup:PlacementGroup",
	folder:      "placement-groups",
	sharesNames: true,
	inputs: schema{
		"name":       {is: text | computed},
		"policyType": {is: text, fallback: "max_availability", enum: []string{"max_availability", "low_latency"}},
		"policyMode": {is: text, fallback: "optional", enum: []string{"optional", "enforced"}},
		"tags":       {is: list},
		"zone":       {is: text | computed | replaces, server: scalewayZone},
		"projectId":  {is: text | computed | replaces, server: scalewayProject},
	},
	create: func(_ *Cloud, r *record) error {
		r.ID = cmp.Or(asText(r.Outputs["zone"]), scalewayZone) + "/" + newUUID(rand.Text())
		r.Outputs["policyRespected"], r.Outputs["organizationId"] = true, scalewayProject
		return nil
	},
	update: func(u update) error {
		// The provider sends an empty list unless the tags are what changed.
		if fingerprint(u.state["tags"]) == fingerprint(u.planned["tags"]) {
			delete(u.after, "tags")
		}
		return nil
	},
}

func getScalewayPlacementGroup(c *Cloud, args props) (props, error) {
	groups, err := c.records(scalewayPlacementGroup)
	if err != nil {
		return nil, err
	}
	var found props
	for _, group := range groups {
		if group.name() != args["name"] || group.Outputs["zone"] != cmp.Or(asText(args["zone"]), scalewayZone) {
			continue
		}
		if found != nil {
			return nil, refuse("more than 1 placement group found with the same name %s", args["name"])
		}
		found = merged(group.Outputs, props{"id": group.ID, "placementGroupId": group.ID})
	}
	if found == nil {
		return nil, refuse("no placement group found with the name %s", args["name"])
	}
	return found, nil
}
