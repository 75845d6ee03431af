package gcp

import (
	"context"
	"maps"

	"github.com/pulumi/pulumi-gcp/sdk/v8/go/gcp/container"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// defaultScopes are GKE's own. The provider sends them only for a pool without
// nodeConfig, and ours always has one.
var defaultScopes = []string{
	"https://www.googleapis.com/auth/devstorage.read_only",
	"https://www.googleapis.com/auth/logging.write",
	"https://www.googleapis.com/auth/monitoring",
	"https://www.googleapis.com/auth/service.management.readonly",
	"https://www.googleapis.com/auth/servicecontrol",
	"https://www.googleapis.com/auth/trace.append",
}

// Declare implements cloud.Cloud.
func (Cloud) Declare(p cloud.Program, pool cloud.Pool) (pulumi.CustomResource, pulumi.MapOutput, error) {
	at, settings := addressOf(pool.Cluster), settingsOf(pool)
	args := &container.NodePoolArgs{
		Project: pulumi.String(at.project), Location: pulumi.String(at.location), Cluster: pulumi.String(at.name),
		Name: pulumi.String(pool.CloudName), NodeCount: pulumi.IntPtrFromPtr(nodeCount(pool)),
	}
	addSettings := func(_ context.Context, call *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		maps.Copy(call.Props, pulumi.ToMap(settings))
		return &pulumi.ResourceTransformResult{Props: call.Props, Opts: call.Opts}
	}
	var ignored []string
	if pool.Live != nil {
		// An outside resize can move initialNodeCount, and a change to it replaces the pool.
		ignored = append(unknownPaths("", settings, cloud.Current[properties](pool), blockSchema()), "initialNodeCount")
	}
	resource, err := container.NewNodePool(p.Ctx, cloud.ResourceName(cloud.Main, p.Generation), args,
		p.Options(cloud.Main, pulumi.IgnoreChanges(ignored),
			pulumi.Transforms([]pulumi.ResourceTransform{addSettings}))...)
	if err != nil {
		return nil, pulumi.MapOutput{}, err
	}
	return resource, pulumi.Map{"managedInstanceGroupUrls": resource.ManagedInstanceGroupUrls}.ToMapOutput(), nil
}

// nodeCount is the count per zone, or nil to leave the pool's size alone.
func nodeCount(pool cloud.Pool) *int {
	size, zones := *pool.Spec.Size, len(spec.Settings[block](pool.Spec.Block).NodeLocations)
	if live := pool.Live; live != nil {
		sameZones := zones == len(cloud.Current[outputs](pool).NodeLocations)
		if size == *live.Spec.Size && (sameZones || pool.Spec.Autoscaling != nil) {
			return nil
		}
	}
	return new((size + zones - 1) / zones)
}

// settingsOf is the block with the common fields in their upstream places.
func settingsOf(pool cloud.Pool) properties {
	s, settings := pool.Spec, propertiesOf(pool.Spec.Block)
	if s.Autoscaling != nil && object(settings, "autoscaling")["maxNodeCount"] == nil {
		bounds := ensure(settings, "autoscaling")
		bounds["totalMinNodeCount"], bounds["totalMaxNodeCount"] = s.Autoscaling.Min, s.Autoscaling.Max
	}
	config := ensure(settings, "nodeConfig")
	config["machineType"] = s.MachineType
	if len(s.Labels) > 0 {
		config["labels"] = s.Labels
	}
	if taints := taintsOf(pool); len(taints) > 0 {
		config["taints"] = taints
	}
	if mark := pool.DeclaredMark(); mark != "" {
		ensure(config, "resourceLabels")[cloud.MarkKey] = mark
	}
	if pool.Live == nil {
		setDefault(config, "oauthScopes", defaultScopes)
		if config["bootDisk"] != nil {
			fillDiskTwins(settings) // So that the two do not disagree.
		}
	} else {
		keepUnnamed(settings, pool)
	}
	setDefault(object(settings, "placementPolicy"), "type", "") // The provider requires one.
	return cloud.Properties(settings)
}
