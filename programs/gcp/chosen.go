package gcp

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// usual are the values, as JSON, that GKE or the provider give to a field that is left out.
var usual = map[string][]string{
	"nodeConfig.advancedMachineFeatures.performanceMonitoringUnit": {`"STANDARD"`},
	"nodeConfig.diskSizeGb": {"100"},
	"nodeConfig.diskType": {`"pd-balanced"`,
		`"pd-standard"`, `"hyperdisk-balanced"`},
	"nodeConfig.imageType":                                        {`"COS_CONTAINERD"`},
	"nodeConfig.loggingVariant":                                   {`"DEFAULT"`},
	"nodeConfig.metadata.disable-legacy-endpoints":                {`"true"`},
	"nodeConfig.serviceAccount":                                   {`"default"`},
	"nodeConfig.shieldedInstanceConfig.enableIntegrityMonitoring": {"true"},
	kubelet + ".cpuCfsQuota":                                      {"true"},
	kubelet + ".insecureKubeletReadonlyPortEnabled":               {`"FALSE"`},
	kubelet + ".maxParallelImagePulls":                            {"2", "3"},
	swap + ".enabled":                                             {"false"},
}

func isUsual(path string, value json.RawMessage) bool {
	if path == "nodeConfig.oauthScopes" {
		return slices.Equal(slices.Sorted(slices.Values(spec.MustDecode[[]string](value))), defaultScopes)
	}
	return slices.Contains(usual[path], string(value))
}

// fromCluster are the settings that a pool can have from its cluster, whatever their values.
var fromCluster = []string{
	"maxPodsPerNode", "networkConfig.enablePrivateNodes", "networkConfig.networkPerformanceConfig",
	"networkConfig.podCidrOverprovisionConfig", "nodeConfig.confidentialNodes", "nodeConfig.containerdConfig",
	"nodeConfig.gcfsConfig", "nodeConfig.gvnic", "nodeConfig.loggingVariant", "nodeConfig.workloadMetadataConfig",
	kubelet + ".insecureKubeletReadonlyPortEnabled", linux + ".cgroupMode",
}

var (
	// addresses are chosen together.
	addresses = []string{podRange, subnetwork, "networkConfig.podIpv4CidrBlock"}
	// builtIn is the hardware that comes with the machine types that withHardware matches.
	builtIn      = []string{"nodeConfig.guestAccelerators", "nodeConfig.ephemeralStorageLocalSsdConfig"}
	withHardware = regexp.MustCompile(`^(a[0-9]x?|g[0-9]|z[0-9])-|-(standard|high)?lssd`)
	provisioned  = []string{"nodeConfig.bootDisk.provisionedIops", "nodeConfig.bootDisk.provisionedThroughput"}
)

func withinAny(path string, parents []string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return schema.Within(path, parent) })
}

// MayChoose implements cloud.Chooser.
func (Cloud) MayChoose(asked, observed spec.Spec, field string) bool {
	path, want, have := strings.TrimPrefix(field, "gcp."), blockFields(asked), blockFields(observed)
	differs := func(path string) bool { return want[path] != nil && string(want[path]) != string(have[path]) }
	switch {
	case differs(twinOf(path)):
		return false
	case slices.Contains(addresses, path):
		return !differs(podRange) && !differs(subnetwork)
	case withinAny(path, builtIn):
		return asked.MachineType == observed.MachineType && withHardware.MatchString(observed.MachineType)
	case slices.Contains(provisioned, path):
		return !differs("nodeConfig.diskType") && !differs("nodeConfig.bootDisk.diskType")
	}
	return withinAny(path, fromCluster) || isUsual(path, have[path])
}

// blockFields flattens a spec's gcp block.
func blockFields(s spec.Spec) spec.Fields { return spec.Flatten(spec.MustJSON(propertiesOf(s.Block))) }
