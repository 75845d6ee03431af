package gcp

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// CheckLimits implements cloud.Limiter.
func (Cloud) CheckLimits(s spec.Spec) schema.Problems {
	b, added := spec.Settings[block](s.Block), spec.Settings[additions](s.Block).NodeConfig
	config, settings := valueOf(b.NodeConfig), propertiesOf(s.Block)
	return slices.Concat(
		checkNodeLabels(s), checkTags(config.Tags), checkMetadata(config.Metadata),
		checkResourceLabels(config.ResourceLabels),
		checkValues(settings), checkSurge(settings), checkBootDisk(s, b, added.BootDisk),
		checkProvisioning(b, added), checkPodNetworks(b),
		checkKubelet(b, added.KubeletConfig), checkSwap(settings, added.LinuxNodeConfig.SwapConfig),
	)
}

var (
	kubernetesKey = regexp.MustCompile(`(^|\.)(kubernetes|k8s)\.io/`)
	openKey       = regexp.MustCompile(`(^|\.)(node|kubelet|node-restriction)\.kubernetes\.io/`)
)

func checkNodeLabels(s spec.Spec) (problems schema.Problems) {
	length := 0
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		length += len(key) + len(s.Labels[key])
		switch {
		case key == gVisorKey || key == poolLabel:
			problems.Addf("labels."+key, "GKE sets this label itself")
		case kubernetesKey.MatchString(key) && !openKey.MatchString(key):
			problems.Addf("labels."+key,
				"GKE refuses node labels under kubernetes.io and k8s.io: use a prefix of your own")
		}
	}
	if length > 1024 {
		problems.Addf("labels", "GKE takes at most 1,024 characters of node labels")
	}
	if slices.ContainsFunc(s.Taints, func(t spec.Taint) bool { return t.Key == gVisorKey }) {
		problems.Addf("taints", "GKE sets the taint %s itself", gVisorKey)
	}
	return problems
}

// computeName is the form of Compute Engine's names, from RFC 1035.
var computeName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)

const computeNameRule = "1 to 63 lower-case letters, digits or dashes, " +
	"starting with a letter and not ending with a dash"

func checkTags(tags []string) (problems schema.Problems) {
	const field = "gcp.nodeConfig.tags"
	for _, tag := range tags {
		if !computeName.MatchString(tag) {
			problems.Addf(field, "%.80q is not a network tag: use %s", tag, computeNameRule)
		}
	}
	if len(tags) > 64 {
		problems.Addf(field, "a node has at most 64 network tags")
	}
	return problems
}

var (
	metadataKey      = regexp.MustCompile(`^[-\w]{1,127}$`)
	reservedMetadata = strings.Fields(`cluster-location cluster-name cluster-uid common-psm1 configure-sh
		containerd-configure-sh disable-address-manager enable-oslogin gci-ensure-gke-docker gci-metrics-enabled
		gci-update-strategy install-ssh-psm1 instance-template k8s-node-setup-psm1 kube-env startup-script user-data
		user-profile-psm1 windows-startup-script-ps1`)
)

func checkMetadata(metadata map[string]string) (problems schema.Problems) {
	const field = "gcp.nodeConfig.metadata"
	size := 0
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		size += len(key) + len(metadata[key])
		switch {
		case !metadataKey.MatchString(key):
			problems.Addf(field+"."+key, "a key is 1 to 127 letters, digits, '-' or '_'")
		case slices.Contains(reservedMetadata, key):
			problems.Addf(field+"."+key, "GKE reserves this key")
		case len(metadata[key]) > 32<<10:
			problems.Addf(field+"."+key, "a value has at most 32 KiB")
		}
	}
	if size >= 512<<10 {
		problems.Addf(field, "keys and values together must stay under 512 KiB")
	}
	return problems
}

var (
	resourceLabelKey   = regexp.MustCompile(`^[\p{Ll}\p{Lo}][-_\p{Ll}\p{Lo}\p{N}]{0,62}$`)
	resourceLabelValue = regexp.MustCompile(`^[-_\p{Ll}\p{Lo}\p{N}]{0,63}$`)
)

func checkResourceLabels(labels map[string]string) (problems schema.Problems) {
	const field = "gcp.nodeConfig.resourceLabels"
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !resourceLabelKey.MatchString(key) || !resourceLabelValue.MatchString(labels[key]) {
			problems.Addf(field+"."+key,
				"keys and values are at most 63 lower-case letters, digits, '-' or '_', and a key starts with a letter")
		}
	}
	if len(labels) > 63 {
		problems.Addf(field, "a node has at most 64 resource labels, and poolkeeper sets one")
	}
	return problems
}

func checkPodNetworks(b block) (problems schema.Problems) {
	for _, network := range valueOf(b.NetworkConfig).AdditionalPodNetworkConfigs {
		if valueOf(network.SecondaryPodRange) == "" {
			problems.Addf("gcp.networkConfig.additionalPodNetworkConfigs", "each entry needs secondaryPodRange")
		}
	}
	return problems
}

func checkSurge(settings properties) (problems schema.Problems) {
	upgrade := object(settings, "upgradeSettings")
	if upgrade["maxSurge"] == 0.0 && spec.IsEmpty(spec.MustJSON(upgrade["maxUnavailable"])) {
		problems.Addf("gcp.upgradeSettings", "strategy SURGE needs maxSurge or maxUnavailable of at least 1")
	}
	return problems
}

// hyperdiskOnly matches the machine types that take no Persistent Disk.
var hyperdiskOnly = regexp.MustCompile(`^(a4x?|c4[ad]?|g4|h4d|m4|n4[ad]?|x4)-`)

func checkBootDisk(s spec.Spec, b block, disk bootDisk) (problems schema.Problems) {
	field, diskType := "gcp.nodeConfig.diskType", valueOf(valueOf(b.NodeConfig).DiskType)
	if diskType == "" {
		field, diskType = "gcp.nodeConfig.bootDisk.diskType", disk.DiskType
	}
	if !strings.HasPrefix(diskType, "pd-") {
		return nil
	}
	if hyperdiskOnly.MatchString(s.MachineType) {
		problems.Addf(field, "%s cannot boot from %s: use hyperdisk-balanced", s.MachineType, diskType)
	}
	if cmp.Or(disk.ProvisionedIops, disk.ProvisionedThroughput) > 0 {
		problems.Addf("gcp.nodeConfig.bootDisk",
			"only hyperdisk-balanced takes provisionedIops and provisionedThroughput")
	}
	return problems
}

func checkProvisioning(b block, added nodeAdditions) (problems schema.Problems) {
	config := valueOf(b.NodeConfig)
	if added.FlexStart && (valueOf(config.Spot) || valueOf(config.Preemptible)) {
		problems.Addf("gcp.nodeConfig.flexStart", "flex-start VMs are neither spot nor preemptible")
	}
	if added.FlexStart && added.MaxRunDuration != "" && !lasts(0, week)(added.MaxRunDuration) {
		problems.Addf("gcp.nodeConfig.maxRunDuration", "flex-start VMs run for at most 7 days, which is 604800s")
	}
	reservation := valueOf(config.ReservationAffinity)
	named := valueOf(reservation.Key) != "" && len(reservation.Values) > 0
	if reservation.ConsumeReservationType == "SPECIFIC_RESERVATION" && !named {
		problems.Addf("gcp.nodeConfig.reservationAffinity", "SPECIFIC_RESERVATION needs key and values")
	}
	if reservation.ConsumeReservationType == "" && (reservation.Key != nil || reservation.Values != nil) {
		problems.Addf("gcp.nodeConfig.reservationAffinity",
			"key and values need consumeReservationType SPECIFIC_RESERVATION")
	}
	sandboxed := valueOf(config.SandboxConfig).SandboxType != "" || added.SandboxConfig.Type != ""
	if image := valueOf(config.ImageType); sandboxed && image != "" && image != "COS_CONTAINERD" {
		problems.Addf("gcp.nodeConfig.sandboxConfig", "gVisor needs the image type COS_CONTAINERD")
	}
	return problems
}
