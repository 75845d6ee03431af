package sandbox

import (
	"fmt"
	"testing"
)

func TestScalewayAutoscaling(t *testing.T) {
	s := newStack(t, scaleway)
	s.base["autoscaling"] = true
	s.ok(s.up(`"minSize": 0, "maxSize": 9`))
	s.wantOutput("nodeType", `"gp1_xs"`)
	s.wantOutput("minSize", "1")
	s.ok(s.up(`"minSize": 0, "size": 5`))
	s.wantOutput("minSize", "0")
	s.wantOutput("maxSize", "9")
	s.wantSizes(2)
	first := asList(s.outputs.AsMap()["nodes"])[0]
	s.ok(s.cloud.Resize("web", 1))
	s.ok(s.refresh())
	s.wantOutput("size", "5")
	s.wantOutput("currentSize", "1")
	s.equal("nodes", s.outputs.AsMap()["nodes"], []any{first})
}

func TestScalewayTraps(t *testing.T) {
	s := newStack(t, scaleway)
	const startup = `[{"key": "boot", "value": "1", "effect": "NoSchedule"}]`
	s.ok(s.up(`"startupTaints": ` + startup))
	s.wantOutput("taints", startup)
	s.wantOutput("startupTaints", "[]")
	s.ok(s.cloud.Edit("web", func(outputs props) { outputs["version"] = "1.30.0" }))
	s.ok(s.refresh())
	s.ok(s.up(`"size": 3, "version": "1.30.0"`))
	s.wantOutput("version", `"1.30.0"`)
	s.ok(s.up(`"size": 4`))
	s.wantOutput("version", `"1.35.0"`)
	s.wantDiff(fmt.Sprintf(`"size": 4, "clusterId": %q`, lastSegment(s.clusterID)), "clusterId UPDATE_REPLACE")
}

func TestScalewayPlacementGroup(t *testing.T) {
	const lookUp = "scaleway:instance/getPlacementGroup:getPlacementGroup"
	s := newStack(t, scaleway)
	group := &stack{T: t, plugin: s.plugin, token: scalewayPlacementGroup.token}
	group.ok(group.up(`"name": "spread", "tags": ["a"]`))
	group.ok(group.up(`"name": "renamed", "tags": ["a"]`))
	group.wantOutput("tags", "[]")
	s.equal("ID by name", must(s.invoke(lookUp, props{"name": "renamed", "zone": "fr-par-1"}))["id"], group.id)
	_, err := s.invoke(lookUp, props{"name": "renamed", "zone": "fr-par-2"})
	s.fails(err, "no placement group found with the name renamed")
	member := fmt.Sprintf(`"placementGroupId": %q`, group.id)
	s.ok(s.up(member))
	s.wantDiff(member)
	s.wantDiff("", "placementGroupId DELETE_REPLACE")
	s.equal("groups", len(must(s.cloud.PlacementGroups())), 1)
	group.ok(group.destroy())
	s.equal("groups", len(must(s.cloud.PlacementGroups())), 0)
}

func TestUpcloud(t *testing.T) {
	s := newStack(t, upcloud)
	s.ok(s.up(`"labels": {"team": "ml"}, "sshKeys": ["a", "b"]`))
	s.equal("ID", s.id, s.clusterID+"/web")
	s.wantDiff(`"labels": {"team": "web"}, "sshKeys": ["b", "a"]`, "labels.team UPDATE_REPLACE")
	s.ok(s.cloud.Remove("web"))
	s.fails(s.destroy(), "Unable to delete Kubernetes node group")
}

func TestGKECountsPerZone(t *testing.T) {
	s := newStack(t, gcp)
	s.ok(s.up(`"nodeCount": null, "initialNodeCount": 2`))
	s.wantSizes(4)
	s.ok(s.cloud.Resize("web", 3))
	s.ok(s.refresh())
	s.wantOutput("nodeCount", "1")
	s.wantDiff(`"nodeCount": null, "initialNodeCount": 2`, "initialNodeCount UPDATE_REPLACE")
	s.wantSizes(3)
	s.ok(s.up(`"nodeCount": null, "autoscaling": {"totalMaxNodeCount": 9}`))
	s.wantSizes(3)
	s.wantDiff("", "autoscaling DELETE")
	s.ok(s.up(`"nodeLocations": ["europe-west1-b"]`))
	s.wantSizes(1)
}

func TestGKENodeConfig(t *testing.T) {
	s := newStack(t, gcp)
	const ours = `{"key": "gpu", "value": "1", "effect": "NO_SCHEDULE"}`
	config := func(members string) string { return `"nodeConfig": {"taints": [` + ours + `], ` + members + `}` }
	s.ok(s.up(config(`"labels": {"team": "ml"}, "imageType": "cos_containerd"`)))
	s.wantOutput("nodeConfig.oauthScopes", "[]")
	s.wantDiff(config(`"imageType": "COS_CONTAINERD"`))
	s.wantDiff(config(`"machineType": "n2-standard-4", "spot": true, "tags": ["a"]`),
		"nodeConfig.machineType UPDATE", "nodeConfig.spot UPDATE_REPLACE", "nodeConfig.tags ADD")
	s.fails(s.up(config(`"labels": {}`)), "Error 400")
	s.ok(s.cloud.Edit("web", func(outputs props) {
		live := asProps(outputs["nodeConfig"])
		live["taints"] = append(asList(live["taints"]), map[string]string{"key": "foreign"})
	}))
	s.ok(s.refresh())
	s.wantOutput("nodeConfig.taints", "["+ours+"]")
	s.wantOutput("nodeConfig.effectiveTaints[1].key", `"foreign"`)
	s.ok(s.adopt("europe-west1/sandbox/web"))
	s.wantOutput("nodeConfig.taints", "[]")
}

func TestGKEBlocksReadBackWithZeroValues(t *testing.T) {
	s := newStack(t, gcp)
	const members = `"nodeDrainConfigs": [{"respectPdbDuringNodePoolDeletion": true}],
		"nodeConfig": {"guestAccelerators": [{"type": "nvidia-l4", "count": 1}],
			"kubeletConfig": {"podPidsLimit": 2048}}`
	s.ok(s.up(members))
	s.wantOutput("nodeConfig.guestAccelerators", `[{"type": "nvidia-l4", "count": 1, "gpuPartitionSize": ""}]`)
	s.wantOutput("nodeConfig.kubeletConfig.cpuCfsQuota", "false")
	s.ok(s.refresh())
	s.wantDiff(members)
}

func TestGKEDeletionPolicy(t *testing.T) {
	s := newStack(t, gcp)
	s.ok(s.up(`"deletionPolicy": "PREVENT"`))
	s.fails(s.destroy(), "cannot destroy")
	s.ok(s.up(`"deletionPolicy": "ABANDON"`))
	s.ok(s.destroy())
	s.wantSizes(2)
}

func TestMagnumBounds(t *testing.T) {
	s := newStack(t, openstack)
	s.ok(s.up(`"minNodeCount": 1, "maxNodeCount": 3`))
	s.fails(s.up(`"nodeCount": 5, "minNodeCount": 4, "maxNodeCount": 6`), "min_node_count for web is invalid")
	s.wantOutput("nodeCount", "5") // the failed request stays in state until a refresh
	s.ok(s.refresh())
	s.fails(s.up(`"nodeCount": 5, "maxNodeCount": 3`), "outside the allowed range")
	s.ok(s.refresh())
	s.ok(s.up(`"nodeCount": 5`))
	s.wantOutput("minNodeCount", "1")
	s.wantOutput("maxNodeCount", "0")
}

func TestMagnumMergedLabels(t *testing.T) {
	s := newStack(t, openstack)
	const members = `"labels": {"a": "b"}, "mergeLabels": true`
	s.ok(s.up(members))
	s.wantDiff(members)
	s.ok(s.adopt(s.id))
	s.wantDiff(members, "labels.kube_tag DELETE_REPLACE", "mergeLabels ADD_REPLACE")
}

func TestRancherSendsEveryField(t *testing.T) {
	s := newStack(t, rancher2)
	s.ok(s.up(`"labels": {"a": "b"}`))
	s.wantDiff(`"labels": {"a": "b"}`)
	s.ok(s.cloud.Resize("web", 7))
	s.ok(s.up(`"labels": {}`))
	s.wantOutput("labels", `{"cattle.io/creator": "norman"}`)
	s.wantSizes(2)
	s.ok(s.up(`"quantity": null`))
	s.wantSizes(1)
}

func TestAnOmittedDefaultKeepsItsOldValueAfterARefresh(t *testing.T) {
	s := newStack(t, scaleway)
	s.ok(s.up(`"autohealing": true`))
	s.wantDiff("", "autohealing UPDATE")
	s.ok(s.refresh())
	s.wantDiff("")
}

func TestRancherTakesForbiddenForGone(t *testing.T) {
	s := newStack(t, rancher2)
	s.ok(s.up(""))
	s.ok(s.cloud.SetFaults(Faults{Forbidden: true}))
	s.fails(s.up(`"quantity": 3`), "[403]")
	s.ok(s.destroy())
	s.ok(s.refresh())
	s.equal("ID after refresh", s.id, "")
	s.fails(s.adopt("c-abc12:web"), "[403]")
	s.wantSizes(2)
}
