package gcp

import (
	"context"
	"slices"

	"poolkeeper/programs/spec"
)

// unreported are the settings, as GKE's API names them, that the pinned plugin has no input for.
var unreported = []string{
	"bestEffortProvisioning", "config.consolidationDelay",
	"config.kubeletConfig.containerLogMaxWorkers", "config.kubeletConfig.containerLogMonitorInterval",
	"config.kubeletConfig.reservedResourcesConfig", "config.kubeletConfig.reservedSystemCpus",
	"config.linuxNodeConfig.additionalEtcHosts", "config.linuxNodeConfig.additionalEtcResolvConf",
	"config.linuxNodeConfig.additionalEtcSystemdResolvedConf", "config.linuxNodeConfig.diskIoScheduler",
	"config.linuxNodeConfig.kernelOverrides", "config.linuxNodeConfig.nodeVfioConfig",
	"config.linuxNodeConfig.timeZone",
}

// Unreported implements cloud.Inspector.
func (c client) Unreported(ctx context.Context, id string) ([]string, error) {
	pool, err := c.clusters.NodePools.Get(c.fullID(id)).Context(ctx).Do()
	if err != nil {
		return nil, err
	}
	settings := spec.MustDecode[properties](spec.MustJSON(pool))
	return slices.DeleteFunc(slices.Clone(unreported), func(path string) bool {
		return spec.IsEmpty(spec.MustJSON(valueAt(settings, path)))
	}), nil
}
