package programs_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
)

// A refusal is a spec that must not create a pool, the field to blame, and words of the reason.
type refusal struct{ provider, spec, field, says string }

func expectRefusals(t *testing.T, refusals []refusal) {
	for _, r := range refusals {
		text := r.spec
		for name, value := range map[string]string{"size": "2", "machineType": "m"} {
			if !strings.Contains("\n"+text, "\n"+name+":") {
				text += "\n" + name + ": " + value
			}
		}
		_, err := newGoal(clusters[r.provider], []byte(text))
		expectProblem(t, r.provider+": "+r.spec, err, r.field, r.says)
	}
}

func expectProblem(t *testing.T, what string, err error, field, says string) {
	t.Helper()
	problems, _ := errors.AsType[schema.Problems](err)
	if !slices.ContainsFunc(problems, func(p schema.FieldError) bool {
		return p.Field == field && strings.Contains(p.Message, says)
	}) {
		t.Errorf("%s: got %v, want a problem with %s that says %q", what, err, field, says)
	}
}

func TestUpstreamNamesSayWhatToWrite(t *testing.T) {
	advice := map[string]map[string]string{
		"gcp": {
			"nodeCount": "write size", "initialNodeCount": "write size",
			"ignoreNodeCountChanges": "write ignoreSizeChanges",
			"name":                   "URL", "namePrefix": "URL", "cluster": "cluster named",
			"location": "cluster named",
			"project":  "cluster named",
		},
		"openstack": {
			"nodeCount": "write size", "flavorId": "write machineType", "minNodeCount": "write autoscaling",
			"maxNodeCount": "write autoscaling",
			"name":         "URL", "clusterId": "cluster named",
		},
		"rancher2": {"quantity": "write size", "nodeTemplateId": "write machineType",
			"nodeTaints": "write taints", "name": "URL", "clusterId": "cluster named"},
		"scaleway": {
			"nodeType": "write machineType", "minSize": "write autoscaling", "maxSize": "write autoscaling",
			"name": "URL", "clusterId": "cluster named", "region": "cluster named",
		},
		"upcloud": {"nodeCount": "write size", "plan": "write machineType", "name": "URL",
			"namePrefix": "URL", "cluster": "cluster named"},
	}
	refusals := []refusal{
		{"gcp", "gcp: {nodeConfig: {machineType: m}}", "gcp.nodeConfig.machineType", "write machineType"},
		{"gcp", "gcp: {nodeConfig: {labels: {}}}", "gcp.nodeConfig.labels", "write labels"},
		{"gcp", "gcp: {nodeConfig: {taints: []}}", "gcp.nodeConfig.taints", "write taints"},
		{"gcp", "gcp: {autoscaling: {totalMaxNodeCount: 4}}", "gcp.autoscaling.totalMaxNodeCount", "write autoscaling"},
		{"gcp", "gcp: {deletionPolicy: PREVENT}", "gcp.deletionPolicy", "top of the spec"},
		{"scaleway", "scaleway: {size: 2}", "scaleway.size", "top of the spec"},
		{"scaleway", "autohealing: true", "autohealing", "inside the scaleway block"},
		{"scaleway", "gcp: {}", "gcp", "runs on scaleway"},
		{"scaleway", `scaleway: {tags: ["taint=a=b:NoSchedule"]}`, "scaleway.tags[0]", "write taints"},
	}
	for provider, names := range advice {
		for name, says := range names {
			refusals = append(refusals,
				refusal{provider, name + ": 1", name, says},
				refusal{provider, provider + ": {" + name + ": 1}", provider + "." + name, says})
		}
	}
	expectRefusals(t, refusals)
}

func TestWhatACloudLacksIsRefused(t *testing.T) {
	const stamped = `taints: [{key: a, effect: NoSchedule, timeAdded: "2024-05-01T10:00:00Z"}]`
	expectRefusals(t, []refusal{
		{"openstack", "labels: {a: b}", "labels", "openstack.labels"},
		{"openstack", "taints: []", "taints", "no taints"},
		{"rancher2", "labels: {a: b}", "labels", "node template"},
		{"rancher2", "autoscaling: {min: 1, max: 2}", "autoscaling", "no autoscaling"},
		{"rancher2", "size: 0", "size", "0 nodes"},
		{"upcloud", "autoscaling: {min: 1, max: 2}", "autoscaling", "ignoreSizeChanges"},
		{"gcp", stamped, "taints[0].timeAdded", "does not store"},
		{"scaleway", stamped, "taints[0].timeAdded", "does not store"},
		{"upcloud", stamped, "taints[0].timeAdded", "does not store"},
	})
	_, err := newGoal(cloud.Cluster{Provider: "openstack", ID: uuid},
		[]byte("{machineType: m, autoscaling: {min: 1, max: 2}}"))
	expectProblem(t, "Magnum without an autoscaler", err, "autoscaling", "autoscaler: true")
}

func TestApplyTimeErrorsAreCaughtEarly(t *testing.T) {
	const blueGreen = "gcp: {upgradeSettings: {strategy: BLUE_GREEN, "
	expectRefusals(t, []refusal{
		{"scaleway", "size: null", "size", "required"},
		{"scaleway", "machineType: null", "machineType", "required"},
		{"scaleway", "machineType: “gp1_xs”", "machineType", "curly quotes"},
		{"scaleway", "machineType: gp1_xs\u200b", "machineType", "invisible"},
		{"scaleway", "autoscaling: {min: 3, max: 2}", "autoscaling.min", "above"},
		{"scaleway", "autoscaling: {min: 3, max: 5}", "size", "outside"},
		{"upcloud", "labels: {_system: b}", "labels._system", "Kubernetes key"},
		{"upcloud", "labels: {a: two words}", "labels.a", "Kubernetes value"},
		{"gcp", "taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]",
			"taints[1]", "repeats"},

		{"scaleway", "scaleway: {rootVolumeSizeInGb: 10}", "scaleway.rootVolumeSizeInGb", "20"},
		{"scaleway", "scaleway: {rootVolumeType: b_ssd}", "scaleway.rootVolumeType", "sbs_5k"},
		{"scaleway", "scaleway: {zone: nl-ams-1}", "scaleway.zone", "not a zone of fr-par"},
		{"scaleway", "scaleway: {zone: fr-par-3}", "scaleway.zone", "fr-par-1, fr-par-2"},
		{"scaleway", "scaleway: {placementGroupId: fr-par-2/" + uuid + "}", "scaleway.placementGroupId", "pool's zone"},
		{"scaleway", "scaleway: {placementGroupId: " + uuid + ", placementGroup: {}}",
			"scaleway.placementGroup", "either"},
		{"scaleway", "autoscaling: {min: 1, max: 21}\nscaleway: {placementGroup: {}}", "autoscaling.max", "at most 20"},
		{"scaleway", "scaleway: {upgradePolicy: {maxUnavailable: 0}}", "scaleway.upgradePolicy", "both be 0"},
		{"scaleway", "scaleway: {startupTaints: [{key: a b, effect: NoSchedule}]}",
			"scaleway.startupTaints[0].key", "Kubernetes key"},

		{"upcloud", "machineType: custom", "upcloud.customPlan", "each needs the other"},
		{"upcloud", "upcloud: {customPlan: {cores: 1, memory: 2048, storageSize: 25}}",
			"upcloud.customPlan", "each needs the other"},
		{"upcloud", "upcloud: {customPlan: {cores: 1, memory: 3000, storageSize: 25}}",
			"upcloud.customPlan.memory", "1024"},
		{"upcloud", "upcloud: {gpuPlan: {storageSize: 100}}", "upcloud.gpuPlan", "GPU-"},
		{"upcloud", "upcloud: {cloudNativePlan: {storageSize: 100}}", "upcloud.cloudNativePlan", "CLOUDNATIVE-"},
		{"upcloud", "upcloud: {sshKeys: [a, a]}", "upcloud.sshKeys[1]", "twice"},

		{"gcp", "size: 5", "size", "use 4 or 6"},
		{"gcp", "gcp: {nodeLocations: [us-east1-b]}", "gcp.nodeLocations", "not a zone of europe-west1"},
		{"gcp", "gcp: {nodeLocations: [europe-west1-b, europe-west1-b]}", "gcp.nodeLocations", "twice"},
		{"gcp", "autoscaling: {min: 1, max: 4}\ngcp: {autoscaling: {maxNodeCount: 2}}", "gcp.autoscaling", "not both"},
		{"gcp", "gcp: {autoscaling: {minNodeCount: 3, maxNodeCount: 2}}", "gcp.autoscaling.minNodeCount", "above"},
		{"gcp", "gcp: {autoscaling: {minNodeCount: 1}}", "gcp.autoscaling.maxNodeCount", "need a maximum"},
		{"gcp", "gcp: {autoscaling: {locationPolicy: ANY}}", "gcp.autoscaling.locationPolicy", "with autoscaling"},
		{"gcp", blueGreen + "maxSurge: 1}}", "gcp.upgradeSettings", "only to strategy SURGE"},
		{"gcp", blueGreen + "blueGreenSettings: {standardRolloutPolicy: {batchNodeCount: 1, batchPercentage: 0.5}}}}",
			"gcp.upgradeSettings.blueGreenSettings.standardRolloutPolicy", "either"},
		{"gcp", blueGreen + "blueGreenSettings: {nodePoolSoakDuration: 1h, standardRolloutPolicy: {}}}}",
			"gcp.upgradeSettings.blueGreenSettings.nodePoolSoakDuration", "seconds"},
		{"gcp", "gcp: {upgradeSettings: {blueGreenSettings: {standardRolloutPolicy: {}}}}",
			"gcp.upgradeSettings.blueGreenSettings", "BLUE_GREEN"},
		{"gcp", "gcp: {upgradeSettings: {maxSurge: 0}}", "gcp.upgradeSettings", "at least 1"},
		{"gcp", `gcp: {version: "1.33"}`, "gcp.version", "full version"},
		{"gcp", "gcp: {nodeConfig: {spot: true, preemptible: true}}", "gcp.nodeConfig.spot", "either"},
		{"gcp", "gcp: {nodeConfig: {diskSizeGb: 9}}", "gcp.nodeConfig.diskSizeGb", "10"},
		{"gcp", "gcp: {nodeConfig: {guestAccelerators: [{type: t, count: 0}]}}",
			"gcp.nodeConfig.guestAccelerators", "at least 1"},
		{"gcp", "gcp: {nodeConfig: {secondaryBootDisks: [{diskImage: a}, {diskImage: b}]}}",
			"gcp.nodeConfig.secondaryBootDisks", "only one"},
		{"gcp", "gcp: {nodeConfig: {resourceLabels: {goog-mine: a}}}", "gcp.nodeConfig.resourceLabels",
			"belong to Google"},
		{"gcp", "gcp: {nodeConfig: {soleTenantConfig: {nodeAffinities: [{key: a, operator: IN}]}}}",
			"gcp.nodeConfig.soleTenantConfig.nodeAffinities[0].values", "required"},
		{"gcp", "gcp: {nodeDrainConfigs: [{}, {}]}", "gcp.nodeDrainConfigs", "one entry"},

		{"scaleway", "scaleway: {tags: [poolkeeper-id=a]}", "scaleway.tags[0]", "poolkeeper sets"},
		{"upcloud", "labels: {poolkeeper-id: a}", "labels.poolkeeper-id", "poolkeeper sets"},
		{"gcp", "gcp: {nodeConfig: {resourceLabels: {poolkeeper-id: a}}}",
			"gcp.nodeConfig.resourceLabels.poolkeeper-id", "poolkeeper sets"},
		{"openstack", "openstack: {labels: {poolkeeper-id: a}}", "openstack.labels.poolkeeper-id", "poolkeeper sets"},
		{"rancher2", "rancher2: {annotations: {poolkeeper-id: a}}", "rancher2.annotations.poolkeeper-id",
			"poolkeeper sets"},

		{"openstack", "openstack: {role: master}", "openstack.role", "does not create"},
		{"rancher2", "rancher2: {worker: false}", "rancher2.worker", "at least one"},
		{"rancher2", "rancher2: {labels: {cattle.io/creator: me}}", "rancher2.labels.cattle.io/creator",
			"belong to Rancher"},
		{"rancher2", "rancher2: {deleteNotReadyAfterSecs: 31540001}", "rancher2.deleteNotReadyAfterSecs", "3"},
	})
}

func TestClusterEntries(t *testing.T) {
	for name, cluster := range clusters {
		check(t, programs.For(name).CheckCluster(cluster).Err())
	}
	for _, c := range []struct{ provider, id, zone, field, says string }{
		{"scaleway", uuid, "", "id", "{region}/{uuid}"},
		{"scaleway", "fr-par/" + uuid, "nl-ams-1", "zones", "not a zone of fr-par"},
		{"gcp", "c", "", "id", "projects/{project}"},
		{"gcp", clusters["gcp"].ID, "", "zones", "regional"},
		{"gcp", clusters["gcp"].ID, "us-east1-b", "zones", "not a zone of europe-west1"},
		{"openstack", "my-cluster", "", "id", "UUID"},
		{"upcloud", uuid, "de-fra1", "zones", "no zones"},
		{"rancher2", "production", "", "id", "c-abc12"},
	} {
		problems := programs.For(c.provider).CheckCluster(cloud.Cluster{
			Provider: c.provider, ID: c.id, Zones: strings.Fields(c.zone),
		})
		expectProblem(t, c.provider+" "+c.id, problems, c.field, c.says)
	}
}
