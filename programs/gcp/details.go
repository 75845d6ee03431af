package gcp

const (
	rollout  = "upgradeSettings.blueGreenSettings.standardRolloutPolicy"
	gpu      = "nodeConfig.guestAccelerators[]."
	registry = "nodeConfig.containerdConfig.privateRegistryAccessConfig"
	domains  = registry + ".certificateAuthorityDomainConfigs"
	affinity = "nodeConfig.soleTenantConfig.nodeAffinities"
	kubelet  = "nodeConfig.kubeletConfig"
	linux    = "nodeConfig.linuxNodeConfig"
	swap     = linux + ".swapConfig"

	autoscaledRollout = "upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy"
	podRange          = "networkConfig.podRange"
	privateNodes      = "networkConfig.enablePrivateNodes"
	sandboxType       = "nodeConfig.sandboxConfig.sandboxType"
	subnetwork        = "networkConfig.subnetwork"
)

// commonDetails describe the names that mean the same wherever they occur.
var commonDetails = map[string]string{
	"enabled":       "Whether it is on.",
	"localSsdCount": "Local SSDs for each node.",
}

// details describe the fields that follow their parent's rule.
var details = map[string]string{
	"maintenancePolicies[].exclusionUntilEndOfSupports": "The exclusion.",
	"management.autoRepair":                             "Recreates nodes that stay unhealthy.",
	"management.autoUpgrade":                            "Keeps the nodes at the control plane's version.",
	"nodeDrainConfigs[].graceTerminationDuration":       "How long pods get to end, such as 300s.",
	"nodeDrainConfigs[].pdbTimeoutDuration": "How long a disruption budget may hold the drain up, " +
		"such as 600s.",
	"nodeDrainConfigs[].respectPdbDuringNodePoolDeletion": "Keeps to pod disruption budgets.",
	"placementPolicy.policyName":                          "An existing Compute Engine resource policy.",
	"placementPolicy.tpuTopology":                         "The TPU slice's shape, such as 2x2x1.",
	"placementPolicy.type":                                "COMPACT keeps the nodes close.",

	"upgradeSettings.blueGreenSettings":                      "For strategy BLUE_GREEN.",
	"upgradeSettings.blueGreenSettings.nodePoolSoakDuration": "How long the drained nodes are kept. Default 3600s.",
	"upgradeSettings.maxSurge":                               "Extra nodes in each zone during a surge. Default 1.",
	"upgradeSettings.maxUnavailable": "Nodes in each zone that may be down " +
		"during a surge. Default 0.",
	"upgradeSettings.strategy": "Default SURGE, " +
		"or GKE's choice for flex-start and queued nodes.",

	rollout:                        "How the old nodes are drained.",
	rollout + ".batchNodeCount":    "Nodes in a batch. Default 1.",
	rollout + ".batchPercentage":   "The share of the nodes in a batch, instead of a count.",
	rollout + ".batchSoakDuration": "The pause after each batch. Default 0s.",

	"networkConfig.additionalNodeNetworkConfigs[].network":            "The interface's VPC network.",
	"networkConfig.additionalNodeNetworkConfigs[].subnetwork":         "The interface's subnetwork.",
	"networkConfig.additionalPodNetworkConfigs[].maxPodsPerNode":      "Most pods of one node on this network.",
	"networkConfig.additionalPodNetworkConfigs[].secondaryPodRange":   "The subnetwork's range that pods use.",
	"networkConfig.additionalPodNetworkConfigs[].subnetwork":          "The pods' subnetwork.",
	"networkConfig.networkPerformanceConfig.totalEgressBandwidthTier": "TIER_1 for more bandwidth.",
	"networkConfig.podCidrOverprovisionConfig.disabled": "Gives each node only the " +
		"addresses that its pods need.",

	"nodeConfig.advancedMachineFeatures.enableNestedVirtualization": "Lets the nodes run VMs.",
	"nodeConfig.advancedMachineFeatures.threadsPerCore":             "1 turns simultaneous multithreading off.",
	"nodeConfig.hostMaintenancePolicy.maintenanceInterval":          "PERIODIC gathers maintenance into fewer events.",
	"nodeConfig.kubeletConfig.cpuCfsQuotaPeriod":                    "The period of CPU limits, from 1ms to 1s.",
	"nodeConfig.kubeletConfig.cpuManagerPolicy":                     "static gives guaranteed pods cores of their own.",
	"nodeConfig.kubeletConfig.insecureKubeletReadonlyPortEnabled":   "Opens the kubelet's unauthenticated port.",
	"nodeConfig.kubeletConfig.podPidsLimit":                         "Most processes in one pod, from 1024.",
	"nodeConfig.linuxNodeConfig.cgroupMode":                         "The cgroup version.",
	"nodeConfig.reservationAffinity.consumeReservationType":         "None, any, or the ones that key and values name.",
	"nodeConfig.reservationAffinity.key":                            "The label that selects a reservation.",
	"nodeConfig.reservationAffinity.values":                         "That label's values.",
	"nodeConfig.sandboxConfig.sandboxType":                          "An older name for type.",
	"nodeConfig.secondaryBootDisks[].diskImage":                     "The disk's image.",
	"nodeConfig.secondaryBootDisks[].mode": "CONTAINER_IMAGE_CACHE if it holds " +
		"container images.",
	"nodeConfig.shieldedInstanceConfig.enableIntegrityMonitoring": "Checks each boot against a baseline.",
	"nodeConfig.shieldedInstanceConfig.enableSecureBoot":          "Boots only signed components.",
	"nodeConfig.workloadMetadataConfig.mode": "GKE_METADATA for Workload Identity; " +
		"GCE_METADATA exposes the node's own.",

	affinity:                 "The sole-tenant nodes to run on.",
	affinity + "[].key":      "A node affinity label.",
	affinity + "[].operator": "Whether the label must have one of the values, or none.",
	affinity + "[].values":   "The label's values.",

	registry:             "Access to registries with a private certificate authority.",
	domains:              "The registries, by certificate.",
	domains + "[].fqdns": "The registries' host names.",
	domains + "[].gcpSecretManagerCertificateConfig":           "Where the certificate is.",
	domains + "[].gcpSecretManagerCertificateConfig.secretUri": "A secret version in Secret Manager.",

	gpu + "count":                                        "GPUs of this type on each node.",
	gpu + "gpuDriverInstallationConfig":                  "Has GKE install the driver.",
	gpu + "gpuDriverInstallationConfig.gpuDriverVersion": "Which driver.",
	gpu + "gpuPartitionSize":                             "The size of a multi-instance partition, such as 1g.5gb.",
	gpu + "gpuSharingConfig":                             "Lets containers share a GPU.",
	gpu + "gpuSharingConfig.gpuSharingStrategy":          "TIME_SHARING or MPS.",
	gpu + "gpuSharingConfig.maxSharedClientsPerGpu":      "Most containers on one GPU.",
	gpu + "type": "Such as nvidia-l4.",
}
