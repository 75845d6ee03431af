// Package gcp manages GKE node pools through pulumi-gcp's SDK.
package gcp

import (
	"maps"
	"regexp"

	"poolkeeper/programs/cloud"
)

const (
	provider       = "gcp"
	poolLabel      = "cloud.google.com/gke-nodepool"
	namePattern    = `[a-z][-a-z0-9]*`
	projectPattern = `[a-z0-9][-a-z0-9.:]*`
	clusterPattern = `projects/(` + projectPattern + `)/locations/(` + namePattern + `)/clusters/(` + namePattern + `)`
)

// Cloud is Google Kubernetes Engine.
type Cloud struct{}

// Describe implements cloud.Cloud.
func (Cloud) Describe() cloud.Description {
	return cloud.Description{
		Title: "Google Kubernetes Engine",
		Plugin: cloud.Plugin{Name: provider, Version: "9.35.1",
			// The check ignores the cluster's credentials and endpoints.
			Env: map[string]string{"PULUMI_GCP_SKIP_REGION_VALIDATION": "true"}},
		Types: map[cloud.Part]cloud.Type{cloud.Main: {Token: "gcp:container/nodePool:NodePool"}},
		Block: newBlockSchema(),
		Rules: maps.Clone(rules()),
		Refused: cloud.Refusals(provider, map[string]string{
			"taints[].timeAdded":                cloud.NoTaintTime,
			"gcp.nodeConfig.machineType":        cloud.UseMachineType,
			"gcp.nodeConfig.labels":             cloud.UseLabels,
			"gcp.nodeConfig.taints":             cloud.UseTaints,
			"gcp.nodeConfig.effectiveTaints":    cloud.UseTaints,
			"gcp.autoscaling.totalMinNodeCount": cloud.UseAutoscaling,
			"gcp.autoscaling.totalMaxNodeCount": cloud.UseAutoscaling,
		}, map[string]string{
			"nodeCount":              cloud.UseSize + "; it counts the whole pool, not one zone",
			"initialNodeCount":       cloud.UseSize + "; it counts the whole pool, not one zone",
			"ignoreNodeCountChanges": "write ignoreSizeChanges at the top of the spec instead",
			"name":                   cloud.UseURLName, "namePrefix": cloud.UseURLName,
			"cluster": cloud.UseCluster, "location": cloud.UseCluster, "project": cloud.UseCluster,
		}),
		OwnBounds: []string{"gcp.autoscaling.minNodeCount", "gcp.autoscaling.maxNodeCount"},
		// Upstream also takes the two short forms.
		ID: regexp.MustCompile(`^(` + clusterPattern + `/nodePools|(` + projectPattern +
			`/)?` + namePattern + `/` + namePattern + `)/` + namePattern + `$`),
		IDFormat: "projects/{project}/locations/{location}/clusters/{cluster}/nodePools/{name}",
		IDReuse: &cloud.IDReuse{
			FixedFields: []string{"gcp.maxPodsPerNode", "gcp.nodeConfig.preemptible", "gcp.nodeConfig.spot"},
		},
		Errors: errorPatterns,
		Waits:  cloud.Waits{ToImport: true},

		NodeLabels: []string{poolLabel},
	}
}
