package gcp

import (
	"sync"

	"poolkeeper/programs/spec"
)

// field is what the SDK's types do not say about an input.
type field struct {
	rule spec.Rule
	doc  string
}

var (
	inPlace      = spec.Rule{}
	keptList     = spec.Rule{Omitted: spec.Kept, Partial: true}
	rolls        = spec.Rule{Effect: spec.RollsNodes}
	rollsKept    = spec.Rule{Effect: spec.RollsNodes, Omitted: spec.Kept}
	replaces     = spec.Rule{Effect: spec.Replaces}
	replacesList = spec.Rule{Effect: spec.Replaces, Partial: true}
	replacesKept = spec.Rule{Effect: spec.Replaces, Omitted: spec.Kept}
)

// rules are by the path in a whole spec. Callers must not change them.
var rules = sync.OnceValue(func() spec.Rules {
	all := spec.Rules{"machineType": {Effect: spec.RollsNodes}}
	for path, field := range fields {
		all["gcp."+path] = field.rule
	}
	return all
})

func adminOnly(rule spec.Rule) spec.Rule {
	rule.AdminOnly = true
	return rule
}

// fields are keyed by their path in the gcp block. A field without an entry
// follows its parent.
var fields = map[string]field{
	"autoscaling": {inPlace,
		"Per-zone bounds, instead of the spec's own autoscaling, and the location policy."},
	"autoscaling.locationPolicy": {spec.Rule{Unreported: true},
		"BALANCED spreads new nodes over the zones; ANY, the default for Spot VMs, takes capacity wherever it is."},
	"autoscaling.maxNodeCount": {inPlace, "Most nodes in each zone."},
	"autoscaling.minNodeCount": {inPlace, "Fewest nodes in each zone."},
	"maintenancePolicies":      {keptList, "Holds back automatic upgrades until the version's end of support."},
	"management":               {inPlace, "Automatic repair and upgrade. Each is on unless turned off."},
	"maxPodsPerNode":           {replacesKept, "Most pods on one node, up to 256."},
	"nodeDrainConfigs":         {keptList, "How GKE drains the nodes when the pool is deleted."},
	"nodeLocations": {spec.Rule{Effect: spec.RemovesNodes, Unordered: true},
		"The pool's zones. Default: the cluster's zones when the pool was created."},
	"placementPolicy":    {replaces, "Places the nodes close together, or in a TPU topology."},
	"queuedProvisioning": {replaces, "Obtains nodes only through provisioning requests."},
	"upgradeSettings":    {inPlace, "Surge or blue-green upgrades. Default: a surge of one node."},
	"version": {spec.Rule{Effect: spec.RollsNodes, Omitted: spec.Unmanaged},
		"The nodes' full GKE version. A pool that is upgraded past it stays at the newer one."},

	"networkConfig": {replacesKept, "The nodes' and pods' networks."},
	"networkConfig.additionalNodeNetworkConfigs": {spec.Rule{Effect: spec.Replaces, Omitted: spec.Kept, Partial: true},
		"More network interfaces for each node."},
	"networkConfig.additionalPodNetworkConfigs": {replacesList, "More networks for pods."},
	"networkConfig.createPodRange": {spec.Rule{Effect: spec.Replaces, Unreported: true},
		"Creates podRange instead of using an existing range."},
	"networkConfig.enablePrivateNodes": {rollsKept,
		"Gives nodes internal addresses only. A new pool needs it beside any other network setting."},
	"networkConfig.networkPerformanceConfig": {rollsKept, "The egress bandwidth tier."},
	"networkConfig.podCidrOverprovisionConfig": {replacesKept,
		"Whether each node gets twice the addresses that its pods need."},
	"networkConfig.podIpv4CidrBlock": {replacesKept, "The addresses of a pod range to create."},
	"networkConfig.podRange":         {replacesKept, "The secondary range for pods."},
	subnetwork: {replacesKept,
		"The nodes' subnetwork, by name or path, in a cluster that has several."},

	"nodeConfig":                                {replaces, "The nodes' machines."},
	"nodeConfig.advancedMachineFeatures":        {replaces, "Threads per core and nested virtualization."},
	"nodeConfig.bootDiskKmsKey":                 {replaces, "A customer-managed key for the boot disks."},
	"nodeConfig.confidentialNodes":              {rollsKept, "Runs the nodes as Confidential VMs."},
	"nodeConfig.containerdConfig":               {rollsKept, "Registries, their certificates, and writable cgroups."},
	"nodeConfig.diskSizeGb":                     {rollsKept, "Boot disk size in GB."},
	"nodeConfig.diskType":                       {rollsKept, "Boot disk type, such as pd-balanced."},
	"nodeConfig.enableConfidentialStorage":      {replaces, "Confidential mode for the boot disks."},
	"nodeConfig.ephemeralStorageConfig":         {replaces, "Local SSDs for ephemeral storage, in the older form."},
	"nodeConfig.ephemeralStorageLocalSsdConfig": {replacesKept, "Local SSDs for ephemeral storage."},
	"nodeConfig.fastSocket":                     {rollsKept, "NCCL Fast Socket."},
	"nodeConfig.gcfsConfig":                     {rollsKept, "Image streaming."},
	"nodeConfig.guestAccelerators": {spec.Rule{
		Effect: spec.Replaces, Omitted: spec.Kept, Partial: true, AdminOnly: true,
	},
		"GPUs for each node."},
	"nodeConfig.gvnic":                 {rollsKept, "The Google Virtual NIC."},
	"nodeConfig.hostMaintenancePolicy": {replaces, "How often the hosts are maintained."},
	"nodeConfig.imageType":             {rollsKept, "The node image, such as COS_CONTAINERD."},
	"nodeConfig.kubeletConfig":         {adminOnly(rollsKept), "Kubelet settings."},
	"nodeConfig.linuxNodeConfig": {adminOnly(rollsKept),
		"Kernel parameters, the cgroup mode, huge pages and swap."},
	"nodeConfig.linuxNodeConfig.sysctls": {adminOnly(rolls), "Kernel parameters."},
	"nodeConfig.localNvmeSsdBlockConfig": {replaces, "Local SSDs as raw block devices."},
	"nodeConfig.localSsdCount":           {replacesKept, "Local SSDs for each node."},
	"nodeConfig.loggingVariant":          {rollsKept, "The logging agent's throughput."},
	"nodeConfig.metadata":                {adminOnly(replacesKept), "Compute Engine metadata for each node."},
	"nodeConfig.minCpuPlatform":          {replacesKept, "The oldest CPU platform allowed."},
	"nodeConfig.nodeGroup":               {replaces, "A sole-tenant node group to run on."},
	"nodeConfig.oauthScopes": {spec.Rule{Effect: spec.Replaces, Omitted: spec.Kept, Unordered: true, AdminOnly: true},
		"The nodes' OAuth scopes, as URLs or short names. Default: GKE's six."},
	"nodeConfig.preemptible":         {replaces, "Uses preemptible VMs."},
	"nodeConfig.reservationAffinity": {replaces, "Which reservations the nodes consume."},
	"nodeConfig.resourceLabels":      {rolls, "Compute Engine labels."},
	"nodeConfig.resourceManagerTags": {inPlace, "Resource Manager tags, as key and value IDs."},
	"nodeConfig.sandboxConfig":       {replacesKept, "Runs pods in gVisor."},
	"nodeConfig.secondaryBootDisks":  {replacesList, "One disk image with preloaded data or containers."},
	"nodeConfig.serviceAccount":      {adminOnly(replacesKept), "The nodes' Google service account."},
	"nodeConfig.shieldedInstanceConfig": {replacesKept,
		"Secure boot (off unless set) and integrity monitoring (on unless set)."},
	"nodeConfig.soleTenantConfig":       {replaces, "Affinities to sole-tenant nodes."},
	"nodeConfig.spot":                   {replaces, "Uses Spot VMs."},
	"nodeConfig.storagePools":           {rollsKept, "Storage pools for the boot disks."},
	"nodeConfig.tags":                   {inPlace, "Network tags."},
	"nodeConfig.workloadMetadataConfig": {adminOnly(rollsKept), "Which metadata server pods reach."},

	"nodeConfig.bootDisk": {rollsKept, "The boot disk."},
	"nodeConfig.flexStart": {replacesKept,
		"Uses flex-start VMs, which wait for capacity and run for at most 7 days."},
	"nodeConfig.gpudirectStrategy":      {replacesKept, "Lets the GPUs of different nodes reach each other directly."},
	"nodeConfig.localSsdEncryptionMode": {replacesKept, "Which keys encrypt the local SSDs."},
	"nodeConfig.maxRunDuration":         {replacesKept, "How long each node may exist, such as 7200s."},
	"nodeConfig.taintConfig":            {rollsKept, "The taints that GKE adds by itself."},
	"nodeConfig.windowsNodeConfig":      {rollsKept, "Settings for Windows nodes."},

	"nodeConfig.advancedMachineFeatures.performanceMonitoringUnit": {replacesKept,
		"Which performance counters the nodes can read."},
	"nodeConfig.confidentialNodes.confidentialInstanceType": {replacesKept,
		"The confidential computing technology."},
	"nodeConfig.soleTenantConfig.minNodeCpus": {replacesKept,
		"The fewest CPUs of a node, where CPUs are overcommitted."},

	"nodeConfig.containerdConfig.registryHosts":   {adminOnly(rollsKept), ""},
	"nodeConfig.containerdConfig.writableCgroups": {adminOnly(rollsKept), ""},

	kubelet + ".cpuCfsQuota": {spec.Rule{Effect: spec.RollsNodes, Omitted: spec.Kept, Unreported: true},
		"Enforces containers' CPU limits. Turning it off replaces the pool, " +
			"as does any other kubelet change while it is off."},
	swap:              {rolls, "Swap space. Left out, the pool keeps what it has."},
	swap + ".enabled": {rollsKept, ""},
}

var enums = map[string][]any{
	"autoscaling.locationPolicy": {"BALANCED", "ANY"},
	"upgradeSettings.strategy":   {"SURGE", "BLUE_GREEN"},
	"nodeConfig.guestAccelerators[].gpuDriverInstallationConfig.gpuDriverVersion": {"GPU_DRIVER_VERSION_UNSPECIFIED",
		"INSTALLATION_DISABLED", "DEFAULT", "LATEST"},
	"nodeConfig.hostMaintenancePolicy.maintenanceInterval": {"MAINTENANCE_INTERVAL_UNSPECIFIED",
		"AS_NEEDED", "PERIODIC"},
	"nodeConfig.kubeletConfig.cpuManagerPolicy":                   {"static", "none"},
	"nodeConfig.kubeletConfig.insecureKubeletReadonlyPortEnabled": {"TRUE", "FALSE"},
	"nodeConfig.linuxNodeConfig.cgroupMode": {"CGROUP_MODE_UNSPECIFIED",
		"CGROUP_MODE_V1", "CGROUP_MODE_V2"},
	"nodeConfig.loggingVariant": {"DEFAULT", "MAX_THROUGHPUT"},
	"nodeConfig.reservationAffinity.consumeReservationType": {"UNSPECIFIED",
		"NO_RESERVATION", "ANY_RESERVATION", "SPECIFIC_RESERVATION", "ANY_RESERVATION_THEN_FAIL"},
	"nodeConfig.sandboxConfig.sandboxType":                  {"gvisor"},
	"nodeConfig.soleTenantConfig.nodeAffinities[].operator": {"IN", "NOT_IN"},
	"nodeConfig.workloadMetadataConfig.mode": {"MODE_UNSPECIFIED",
		"GCE_METADATA", "GKE_METADATA"},

	linux + ".transparentHugepageDefrag": {
		"TRANSPARENT_HUGEPAGE_DEFRAG_ALWAYS", "TRANSPARENT_HUGEPAGE_DEFRAG_DEFER",
		"TRANSPARENT_HUGEPAGE_DEFRAG_DEFER_WITH_MADVISE",
		"TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE", "TRANSPARENT_HUGEPAGE_DEFRAG_NEVER",
	},
	linux + ".transparentHugepageEnabled": {
		"TRANSPARENT_HUGEPAGE_ENABLED_ALWAYS", "TRANSPARENT_HUGEPAGE_ENABLED_MADVISE",
		"TRANSPARENT_HUGEPAGE_ENABLED_NEVER",
	},
}
