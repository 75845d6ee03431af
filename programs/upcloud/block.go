// Package upcloud manages UpCloud Kubernetes node groups.
package upcloud

import (
	"regexp"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

const provider = "upcloud"

// Cloud is UpCloud.
type Cloud struct{}

// block is the upcloud block of a spec.
type block struct {
	AntiAffinity         bool         `json:"antiAffinity,omitempty" doc:"Try to keep the nodes on separate hosts."`
	CloudNativePlan      *storage     `json:"cloudNativePlan,omitempty" doc:"The disk of a CLOUDNATIVE- machine type."`
	CustomPlan           *customPlan  `json:"customPlan,omitempty" doc:"The machine, when machineType is custom."`
	GPUPlan              *storage     `json:"gpuPlan,omitempty" doc:"The disk of a GPU- machine type."`
	KubeletArgs          []kubeletArg `json:"kubeletArgs,omitempty" doc:"Kubelet arguments. UpCloud passes them on unchecked."`
	SSHKeys              []string     `json:"sshKeys,omitempty" doc:"Public keys that may log in to the nodes."`
	StorageEncryption    string       `json:"storageEncryption,omitempty" enum:"data-at-rest,none" doc:"Default: the cluster's setting."`
	UtilityNetworkAccess *bool        `json:"utilityNetworkAccess,omitempty" doc:"Attach the nodes to the utility network. Default true."`
}

type storage struct {
	StorageSize int    `json:"storageSize,omitempty" minimum:"1" maximum:"4096" doc:"Disk size in GB."`
	StorageTier string `json:"storageTier,omitempty" enum:"maxiops,standard,hdd" doc:"Default maxiops."`
}

type customPlan struct {
	Cores       int    `json:"cores" minimum:"1" maximum:"20" doc:"CPU cores."`
	Memory      int    `json:"memory" minimum:"2048" maximum:"131072" multipleOf:"1024" doc:"Memory in MB, in steps of 1024."`
	StorageSize int    `json:"storageSize" minimum:"1" maximum:"4096" doc:"Disk size in GB."`
	StorageTier string `json:"storageTier,omitempty" enum:"maxiops,standard,hdd" doc:"Default maxiops."`
}

type kubeletArg struct {
	Key   string `json:"key" pattern:"^[a-zA-Z0-9-]+$" patternDescription:"letters, digits and dashes" doc:"The flag's name, without leading dashes."`
	Value string `json:"value" maxLength:"255" doc:"The flag's value."`
}

// Describe implements cloud.Cloud.
func (Cloud) Describe() cloud.Description {
	return cloud.Description{
		Title: "UpCloud",
		Plugin: cloud.Plugin{
			Name: provider, Version: "0.18.0", DownloadURL: "github://api.github.com/UpCloudLtd/pulumi-upcloud",
		},
		Types: map[cloud.Part]cloud.Type{cloud.Main: {Token: "upcloud:index/kubernetesNodeGroup:KubernetesNodeGroup"}},
		Block: schema.Of[block](),
		Rules: spec.Rules{
			"machineType":               {Effect: spec.Replaces},
			"labels":                    {Effect: spec.Replaces},
			"taints":                    {Effect: spec.Replaces},
			"upcloud":                   {Effect: spec.Replaces},
			"upcloud.cloudNativePlan":   {Effect: spec.Replaces, Omitted: spec.Kept, Unreported: true},
			"upcloud.customPlan":        {Effect: spec.Replaces, AdminOnly: true},
			"upcloud.gpuPlan":           {Effect: spec.Replaces, Omitted: spec.Kept, Unreported: true, AdminOnly: true},
			"upcloud.kubeletArgs":       {Effect: spec.Replaces, Unordered: true, AdminOnly: true},
			"upcloud.sshKeys":           {Effect: spec.Replaces, Unordered: true, AdminOnly: true},
			"upcloud.storageEncryption": {Effect: spec.Replaces, Omitted: spec.Kept},
		},
		Refused: cloud.Refusals(provider, map[string]string{
			"taints[].timeAdded": cloud.NoTaintTime,
			"autoscaling": "UpCloud node groups have no autoscaling settings: " +
				"run the cluster autoscaler and set ignoreSizeChanges",
		}, map[string]string{
			"nodeCount": cloud.UseSize, "plan": cloud.UseMachineType,
			"name": cloud.UseURLName, "namePrefix": cloud.UseURLName, "cluster": cloud.UseCluster,
		}),
		ID:       regexp.MustCompile(`^` + cloud.UUID + `/[a-z0-9][-a-z0-9]{0,62}$`),
		IDReuse:  &cloud.IDReuse{FixedFields: []string{"machineType", "labels", "taints", "upcloud.antiAffinity"}},
		IDFormat: "{cluster uuid}/{name}",
		Errors:   errorPatterns,
		Waits:    cloud.Waits{Endless: true},
	}
}
