package programs_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestDocumentedLimitsAreChecked(t *testing.T) {
	nodes := func(setting, field, says string) refusal {
		return refusal{"gcp", "gcp: {nodeConfig: {" + setting + "}}", "gcp.nodeConfig." + field, says}
	}
	kubelet := func(setting, field, says string) refusal {
		return nodes("kubeletConfig: {"+setting+"}", "kubeletConfig."+field, says)
	}
	swap := func(setting, says string) refusal {
		return nodes("linuxNodeConfig: {swapConfig: {"+setting+"}}", "linuxNodeConfig.swapConfig", says)
	}
	many := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ", ")
	}
	const network = "gcp: {networkConfig: {enablePrivateNodes: true, "
	expectRefusals(t, []refusal{
		{"gcp", "labels: {node-role.kubernetes.io/db: a}", "labels.node-role.kubernetes.io/db", "refuses"},
		{"gcp", "labels: {k8s.io/a: b}", "labels.k8s.io/a", "refuses"},
		{"gcp", "labels: {cloud.google.com/gke-nodepool: b}", "labels.cloud.google.com/gke-nodepool", "itself"},
		{"gcp", "labels: {" + many(17, "k%d: "+strings.Repeat("v", 60)) + "}", "labels", "1,024"},
		{"gcp", "taints: [{key: sandbox.gke.io/runtime, value: gvisor, effect: NoSchedule}]", "taints", "itself"},
		{"gcp", "gcp: {maxPodsPerNode: 257}", "gcp.maxPodsPerNode", "256"},
		{"gcp", "gcp: {networkConfig: {podRange: pods}}", "gcp.networkConfig.enablePrivateNodes", "public nodes"},
		{"gcp", network + "podRange: Pods}}", "gcp.networkConfig.podRange", "lower-case"},
		{"gcp", network + "podIpv4CidrBlock: 10.0.0.0}}", "gcp.networkConfig.podIpv4CidrBlock", "IPv4 range"},
		{"gcp", "machineType: n4-standard-2\ngcp: {nodeConfig: {diskType: pd-ssd}}",
			"gcp.nodeConfig.diskType", "hyperdisk"},
		{"gcp", "size: null\nautoscaling: {min: 1, max: 1}", "autoscaling", "2 zones"},
		nodes("tags: [Web]", "tags", "not a network tag"),
		nodes("tags: ["+many(65, "t%d")+"]", "tags", "at most 64"),
		nodes("metadata: {user-data: a}", "metadata.user-data", "reserves"),
		nodes("metadata: {a.b: c}", "metadata.a.b", "1 to 127"),
		nodes("metadata: {a: "+strings.Repeat("v", 32<<10+1)+"}", "metadata.a", "32 KiB"),
		nodes("resourceLabels: {team: ML}", "resourceLabels.team", "lower-case"),
		nodes("resourceManagerTags: {env: prod}", "resourceManagerTags", "tagKeys"),
		nodes("oauthScopes: [cloud-platforms]", "oauthScopes", "short name"),
		nodes("serviceAccount: nodes", "serviceAccount", "email"),
		nodes("diskSizeGb: 65537", "diskSizeGb", "65536"),
		nodes("diskType: pd-ssd, bootDisk: {provisionedIops: 4000}", "bootDisk", "only hyperdisk-balanced"),
		nodes("flexStart: true, spot: true", "flexStart", "neither"),
		nodes("flexStart: true, maxRunDuration: 604801s", "maxRunDuration", "7 days"),
		nodes("reservationAffinity: {consumeReservationType: SPECIFIC_RESERVATION}",
			"reservationAffinity", "key and values"),
		nodes("sandboxConfig: {type: GVISOR}, imageType: ubuntu_containerd", "sandboxConfig", "COS_CONTAINERD"),
		kubelet("podPidsLimit: 1023", "podPidsLimit", "1024"),
		kubelet("cpuCfsQuotaPeriod: 2s", "cpuCfsQuotaPeriod", "1ms to 1s"),
		kubelet("containerLogMaxSize: 1Gi", "containerLogMaxSize", "500Mi"),
		kubelet("allowedUnsafeSysctls: [vm.swappiness]", "allowedUnsafeSysctls", "none of"),
		kubelet("imageGcHighThresholdPercent: 80", "imageGcLowThresholdPercent", "below"),
		kubelet("imageMaximumGcAge: 1m", "imageMaximumGcAge", "above"),
		kubelet("evictionSoft: {memoryAvailable: 200Mi}", "evictionSoft.memoryAvailable", "evictionSoftGracePeriod"),
		kubelet("evictionMinimumReclaim: {pidAvailable: 11%}", "evictionMinimumReclaim.pidAvailable", "10%"),
		kubelet("shutdownGracePeriodSeconds: 30", "shutdownGracePeriodSeconds", "Spot"),
		swap("enabled: false, bootDiskProfile: {swapSizeGib: 1}", "enabled: true"),
		swap("enabled: true, bootDiskProfile: {swapSizeGib: 1, swapSizePercent: 1}", "either"),
		swap("enabled: true, bootDiskProfile: {swapSizeGib: 1}, dedicatedLocalSsdProfile: {diskCount: 1}", "only one"),

		{"scaleway", "scaleway: {kubeletArgs: {node-labels: tier=edge}}", "scaleway.kubeletArgs.node-labels",
			"write labels"},
		{"scaleway", "scaleway: {kubeletArgs: {register-with-taints: a}}",
			"scaleway.kubeletArgs.register-with-taints", "write taints"},
		{"scaleway", "scaleway: {kubeletArgs: {max-pods: a}}", "scaleway.kubeletArgs.max-pods", `"maxPods"`},
		{"scaleway", "machineType: PLAY2-PICO", "machineType", "too little memory"},
		{"scaleway", "machineType: GP1-XS\nscaleway: {rootVolumeType: l_ssd, rootVolumeSizeInGb: 151}",
			"scaleway.rootVolumeSizeInGb", "150"},
		{"rancher2", "rancher2: {annotations: {two words: a}}", "rancher2.annotations.two words", "Kubernetes key"},
		{"openstack", "openstack: {role: " + strings.Repeat("r", 256) + "}", "openstack.role", "255"},
	})
}

func TestWhatGKEAllowsIsNotRefused(t *testing.T) {
	for _, setting := range []string{
		"labels: {node-restriction.kubernetes.io/team: a, node.kubernetes.io/exclude-from-external-load-balancers: a}",
		"labels: {cloud.google.com/gke-smt-disabled: a, mykubernetes.io/a: b}",
		`gcp: {nodeConfig: {resourceLabels: {équipe: ""}, resourceManagerTags: {my-project/env: prod}}}`,
	} {
		_, err := newGoal(clusters["gcp"], []byte("size: 2\nmachineType: m\n"+setting))
		check(t, err)
	}
}
