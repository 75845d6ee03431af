package gcp

import (
	"fmt"
	"maps"
	"path"

	"github.com/pulumi/pulumi-gcp/sdk/v8/go/gcp/container"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// outputs are those of the resource that do not go into the block as they are.
type outputs struct {
	Project                  string                        `json:"project"`
	Location                 string                        `json:"location"`
	Cluster                  string                        `json:"cluster"`
	Name                     string                        `json:"name"`
	Version                  string                        `json:"version"`
	NodeLocations            []string                      `json:"nodeLocations"`
	ManagedInstanceGroupUrls []string                      `json:"managedInstanceGroupUrls"`
	Autoscaling              container.NodePoolAutoscaling `json:"autoscaling"`
	NodeConfig               struct {
		MachineType     string            `json:"machineType"`
		Labels          map[string]string `json:"labels"`
		ResourceLabels  map[string]string `json:"resourceLabels"`
		Taints          []spec.Taint      `json:"taints"`
		EffectiveTaints []spec.Taint      `json:"effectiveTaints"`
	} `json:"nodeConfig"`
}

// Observe implements cloud.Cloud.
func (Cloud) Observe(_ cloud.Cluster, reading cloud.Reading) (cloud.Live, error) {
	raw := reading.Parts[cloud.Main].Outputs
	out, err := cloud.Decode[outputs](raw)
	if err != nil {
		return cloud.Live{}, err
	}
	settings := propertiesOf(spec.Block{JSON: raw})
	maps.DeleteFunc(object(settings, "nodeConfig.resourceLabels"), func(key string, _ any) bool {
		return isGoogles(key) || key == cloud.MarkKey
	})
	observeUpgrade(settings)
	delete(out.NodeConfig.Labels, gVisorKey)
	taints, _ := splitTaints(out)

	settings = pruneFields(settings, blockSchema(), zeros)
	fillTwins(settings)
	if upgrade := object(settings, "upgradeSettings"); upgrade["strategy"] == "BLUE_GREEN" {
		completeUpgrade(upgrade)
	}

	zones := max(1, len(out.NodeLocations))
	s := spec.Spec{
		Size: &reading.Status.Target, MachineType: out.NodeConfig.MachineType,
		Labels: out.NodeConfig.Labels, Taints: taints,
		Autoscaling: wholePoolBounds(&out.Autoscaling, zones),
		Block:       spec.NewBlock(provider, settings),
	}
	// The plugin caches the groups' targets, so after a resize it reports the old count.
	corrected := propertiesOf(spec.Block{JSON: raw})
	corrected["nodeCount"] = reading.Status.Target / zones
	reading.Parts[cloud.Main] = cloud.Resource{ID: reading.Parts[cloud.Main].ID, Outputs: spec.MustJSON(corrected)}
	if most := valueOf(out.Autoscaling.TotalMaxNodeCount); most > 0 {
		s.Autoscaling = &spec.Bounds{Min: valueOf(out.Autoscaling.TotalMinNodeCount), Max: most}
	}
	clusterID := fmt.Sprintf("projects/%s/locations/%s/clusters/%s", out.Project, out.Location, path.Base(out.Cluster))
	return cloud.Live{
		CloudName: out.Name, ClusterID: clusterID, Spec: s, Mark: out.NodeConfig.ResourceLabels[cloud.MarkKey],
	}, nil
}

// Derive implements cloud.Deriver. It leaves out what follows from other fields, and what only GKE can set.
func (Cloud) Derive(s spec.Spec) spec.Spec {
	if wholePoolBounds(spec.Settings[block](s.Block).Autoscaling, 1) != nil {
		s.Autoscaling = nil // A user writes per-zone bounds only in the block.
	}
	settings := propertiesOf(s.Block)
	if isShortLived(settings) {
		delete(settings, "upgradeSettings")
	}
	for _, path := range []string{
		"nodeConfig.bootDisk.diskType", "nodeConfig.bootDisk.sizeGb", sandboxType, "networkConfig.podIpv4CidrBlock",
	} {
		setAt(settings, path, nil)
	}
	gpus, _ := valueAt(settings, "nodeConfig.guestAccelerators").([]any)
	for _, gpu := range gpus {
		if gpu, _ := gpu.(properties); valueAt(gpu, "gpuDriverInstallationConfig.gpuDriverVersion") == "DEFAULT" {
			delete(gpu, "gpuDriverInstallationConfig")
		}
	}
	s.Block = spec.NewBlock(provider, pruneFields(settings, blockSchema(), blanks))
	return s
}
