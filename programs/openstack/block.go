// Package openstack manages the node groups of OpenStack Magnum clusters.
package openstack

import (
	"regexp"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

const provider = "openstack"

// Cloud is OpenStack Magnum.
type Cloud struct{}

// block is the openstack block of a spec.
type block struct {
	DockerVolumeSize int               `json:"dockerVolumeSize,omitempty" minimum:"1" maximum:"100000" doc:"Size in GB of each node's container volume."`
	ImageID          string            `json:"imageId,omitempty" minLength:"1" maxLength:"255" doc:"The nodes' image."`
	Labels           map[string]string `json:"labels,omitempty" doc:"Magnum driver settings. These are not Kubernetes node labels."`
	MergeLabels      bool              `json:"mergeLabels,omitempty" doc:"Lay labels over the cluster's instead of replacing them."`
	Region           string            `json:"region,omitempty" minLength:"1" doc:"The cluster's region, if it is not OS_REGION_NAME."`
	Role             string            `json:"role,omitempty" minLength:"1" maxLength:"255" doc:"The nodes' role. Magnum's default is worker."`
}

// Describe implements cloud.Cloud.
func (Cloud) Describe() cloud.Description {
	return cloud.Description{
		Title:  "OpenStack Magnum",
		Plugin: cloud.Plugin{Name: provider, Version: "5.5.1"},
		Types:  map[cloud.Part]cloud.Type{cloud.Main: {Token: "openstack:containerinfra/nodeGroup:NodeGroup"}},
		Block:  schema.Of[block](),
		Rules: spec.Rules{
			"machineType":           {Effect: spec.Replaces},
			"openstack":             {Effect: spec.Replaces, Omitted: spec.Kept},
			"openstack.labels":      {Effect: spec.Replaces, Omitted: spec.Kept, AdminOnly: true},
			"openstack.mergeLabels": {Effect: spec.Replaces, Unreported: true},
			"openstack.role":        {Effect: spec.Replaces, Omitted: spec.Kept, ControlPlane: `"master"`},
		},
		Refused: cloud.Refusals(provider, map[string]string{
			"labels": "Magnum node groups have no Kubernetes node labels; " +
				"its driver settings go in openstack.labels",
			"taints":           "Magnum node groups have no taints",
			"openstack.taints": "Magnum node groups have no taints",
		}, map[string]string{
			"nodeCount": cloud.UseSize, "flavorId": cloud.UseMachineType,
			"minNodeCount": cloud.UseAutoscaling, "maxNodeCount": cloud.UseAutoscaling,
			"name": cloud.UseURLName, "clusterId": cloud.UseCluster,
		}),
		ID:          regexp.MustCompile(`^` + cloud.UUID + `/` + cloud.UUID + `$`),
		IDFormat:    "{cluster uuid}/{node group uuid}",
		Errors:      errorPatterns,
		Concurrency: 1, // Magnum fails changes that overlap.
		// One for each driver: Heat, Cluster API, and Cluster API through Helm.
		NodeLabels: []string{
			"magnum.openstack.org/nodegroup", "node.cluster.x-k8s.io/nodegroup", "capi.stackhpc.com/node-group",
		},
	}
}

// CheckCluster implements cloud.Cloud.
func (Cloud) CheckCluster(cluster cloud.Cluster) schema.Problems {
	return cloud.CheckZoneless(cluster, cloud.UUID, "the cluster's UUID")
}

// Complete implements cloud.Cloud.
func (Cloud) Complete(pool cloud.Pool) (spec.Spec, schema.Problems) {
	problems := cloud.RefuseMark("openstack.labels", spec.Settings[block](pool.Spec.Block).Labels)
	if pool.Spec.Autoscaling != nil && !pool.Cluster.Autoscaler {
		problems.Addf("autoscaling", "Magnum only stores bounds, "+
			"and this cluster's config does not say that it runs an autoscaler (autoscaler: true)")
	}
	if pool.Live == nil && spec.Settings[block](pool.Spec.Block).Role == "master" {
		problems.Addf("openstack.role", "Magnum does not create master node groups")
	}
	return pool.Spec, problems
}

// MayChoose implements cloud.Chooser. A group inherits the cluster's labels if it has none, or merges its own.
func (Cloud) MayChoose(asked, observed spec.Spec, field string) bool {
	switch b := spec.Settings[block](asked.Block); {
	case schema.Within(field, "openstack.labels"):
		return len(b.Labels) == 0 || b.MergeLabels
	case field == "openstack.role":
		return spec.Settings[block](observed.Block).Role == "worker"
	}
	return true
}

// Replacement implements cloud.Replacer. Nothing but a group's size changes after its creation.
func (Cloud) Replacement(pool cloud.Pool, _ spec.Spec) (spec.Spec, schema.Problems) {
	unknown := cloud.UnknownOutputs[nodeGroup](pool, "projectId", "createdAt", "updatedAt")
	return pool.Spec, cloud.RefuseUnknown(provider, unknown)
}
