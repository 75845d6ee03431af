// Package scaleway manages Scaleway Kubernetes pools.
package scaleway

import (
	"regexp"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

const (
	provider = "scaleway"
	// ownedGroup is a placement group that is created and deleted with its pool.
	ownedGroup cloud.Part = "placementGroup"
)

// Cloud is Scaleway.
type Cloud struct{}

// block is the scaleway block of a spec.
type block struct {
	Settings
	PlacementGroup *placementGroup `json:"placementGroup,omitempty" doc:"A placement group that is created and deleted with the pool. It holds at most 20 nodes."`
}

// Settings are the inputs that a spec names as upstream does. A schema skips unexported embedded types.
type Settings struct {
	Autohealing        bool              `json:"autohealing,omitempty" doc:"Replace nodes that stay unhealthy."`
	ContainerRuntime   string            `json:"containerRuntime,omitempty" enum:"containerd,docker,crio" doc:"Default containerd."`
	KubeletArgs        map[string]string `json:"kubeletArgs,omitempty" doc:"Kubelet arguments, of those that Scaleway allows."`
	PlacementGroupID   string            `json:"placementGroupId,omitempty" pattern:"^([a-z]{2}-[a-z]{3}-[0-9]/)?[0-9a-fA-F-]{36}$" patternDescription:"a UUID, with or without its zone" doc:"An existing placement group in the pool's zone."`
	PublicIPDisabled   bool              `json:"publicIpDisabled,omitempty" doc:"Give nodes no public address. Needs a private network with a public gateway."`
	RootVolumeSizeInGb int               `json:"rootVolumeSizeInGb,omitempty" minimum:"20" maximum:"10000" doc:"System volume size in GB."`
	RootVolumeType     string            `json:"rootVolumeType,omitempty" enum:"default_volume_type,l_ssd,b_ssd,sbs_5k,sbs_15k" doc:"System volume type. b_ssd is for imported pools only."`
	SecurityGroupID    string            `json:"securityGroupId,omitempty" pattern:"^([a-z]{2}-[a-z]{3}(-[0-9])?/)?[0-9a-fA-F-]{36}$" patternDescription:"a UUID, with or without its zone" doc:"The nodes' security group."`
	StartupTaints      []spec.Taint      `json:"startupTaints,omitempty" doc:"Taints that a node starts with and that something in the cluster removes. They are set just after creation, so the first nodes start without them."`
	Tags               []string          `json:"tags,omitempty" doc:"Scaleway tags, in order."`
	UpgradePolicy      *upgradePolicy    `json:"upgradePolicy,omitempty" doc:"How nodes are rolled in an upgrade."`
	Version            string            `json:"version,omitempty" pattern:"^[0-9]+\\.[0-9]+\\.[0-9]+$" patternDescription:"a full version such as 1.33.4" doc:"The nodes' Kubernetes version."`
	WaitForPoolReady   *bool             `json:"waitForPoolReady,omitempty" doc:"Whether a run waits for the nodes. Default true."`
	Zone               string            `json:"zone,omitempty" doc:"Default: the cluster's first zone when the pool was created."`
}

type upgradePolicy struct {
	MaxUnavailable *int `json:"maxUnavailable,omitempty" minimum:"0" maximum:"10000" doc:"Nodes that may be down at once. Default 1."`
	MaxSurge       int  `json:"maxSurge" required:"false" minimum:"0" maximum:"10000" doc:"Extra nodes during the upgrade. Default 0."`
}

type placementGroup struct {
	PolicyType string `json:"policyType,omitempty" enum:"max_availability,low_latency" doc:"Spread the nodes out (the default) or keep them close."`
	PolicyMode string `json:"policyMode,omitempty" enum:"optional,enforced" doc:"Whether a node may start when the policy cannot be met. Default optional."`
}

// Describe implements cloud.Cloud.
func (Cloud) Describe() cloud.Description {
	blockSchema := schema.Of[block]()
	delete(schema.At(blockSchema, "startupTaints[]").Properties, "timeAdded")
	return cloud.Description{
		Title:  "Scaleway",
		Plugin: cloud.Plugin{Name: provider, Version: "1.53.0", DownloadURL: "github://api.github.com/pulumiverse"},
		Types: map[cloud.Part]cloud.Type{
			cloud.Main: {Token: "scaleway:kubernetes/pool:Pool",
				Alias: "scaleway:index/kubernetesNodePool:KubernetesNodePool"},
			ownedGroup: {Token: "scaleway:instance/placementGroup:PlacementGroup",
				Alias: "scaleway:index/instancePlacementGroup:InstancePlacementGroup"},
		},
		Block: blockSchema,
		Rules: spec.Rules{
			"machineType":                 {Effect: spec.Replaces},
			"scaleway.containerRuntime":   {Effect: spec.Replaces},
			"scaleway.kubeletArgs":        {Effect: spec.RollsNodes, AdminOnly: true},
			"scaleway.placementGroup":     {Effect: spec.ReplacesOnToggle},
			"scaleway.placementGroupId":   {Effect: spec.Replaces},
			"scaleway.publicIpDisabled":   {Effect: spec.Replaces},
			"scaleway.rootVolumeSizeInGb": {Effect: spec.Replaces, Omitted: spec.Kept},
			"scaleway.rootVolumeType":     {Effect: spec.Replaces, Omitted: spec.Kept},
			"scaleway.securityGroupId":    {Omitted: spec.Kept},
			"scaleway.version":            {Effect: spec.RollsNodes, Omitted: spec.Unmanaged},
			"scaleway.waitForPoolReady":   {Effect: spec.Recorded},
			"scaleway.zone":               {Effect: spec.Replaces},
		},
		Refused: cloud.Refusals(provider, map[string]string{"taints[].timeAdded": cloud.NoTaintTime}, map[string]string{
			"nodeType": cloud.UseMachineType, "minSize": cloud.UseAutoscaling, "maxSize": cloud.UseAutoscaling,
			"name": cloud.UseURLName, "clusterId": cloud.UseCluster, "region": cloud.UseCluster,
		}),
		ID:       regionalID,
		IDFormat: "{region}/{uuid}",
		Errors:   errorPatterns,
		Waits:    cloud.Waits{Waived: waivesWait},

		NodeLabels: []string{"k8s.scaleway.com/pool-name"},
	}
}

var regionalID = regexp.MustCompile(`^[a-z]{2}-[a-z]{3}/` + cloud.UUID + `$`)
