package statefile

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// kind is one cloud's node pool, as other tools know it.
type kind struct {
	provider string
	// types are the Terraform type, then Pulumi's tokens.
	types []string
	// cluster gives the ID of a pool's cluster as poolkeeper's config writes it.
	cluster func(attributes) string
}

// attributes are the few that matter of a pool, in both tools' spelling.
type attributes struct {
	ID               string `json:"id"`
	Name             string `json:"name"`
	Project          string `json:"project"`
	Location         string `json:"location"`
	Cluster          string `json:"cluster"`
	TerraformCluster string `json:"cluster_id"`
	PulumiCluster    string `json:"clusterId"`
}

var kinds = []kind{
	{"gcp", []string{"google_container_node_pool", "gcp:container/nodePool:NodePool"}, func(a attributes) string {
		// The cluster may have been given by name or in full.
		return fmt.Sprintf("projects/%s/locations/%s/clusters/%s", a.Project, a.Location, path.Base(a.Cluster))
	}},
	{"openstack", []string{
		"openstack_containerinfra_nodegroup_v1", "openstack:containerinfra/nodeGroup:NodeGroup",
	}, idBefore("/")},
	{"rancher2", []string{"rancher2_node_pool", "rancher2:index/nodePool:NodePool"}, idBefore(":")},
	{"scaleway", []string{
		"scaleway_k8s_pool", "scaleway:kubernetes/pool:Pool", "scaleway:index/kubernetesNodePool:KubernetesNodePool",
	}, func(a attributes) string {
		// The cluster may have been given without its region.
		return idBefore("/")(a) + "/" + path.Base(cmp.Or(a.TerraformCluster, a.PulumiCluster))
	}},
	{"upcloud", []string{
		"upcloud_kubernetes_node_group", "upcloud:index/kubernetesNodeGroup:KubernetesNodeGroup",
	}, idBefore("/")},
}

func idBefore(separator string) func(attributes) string {
	return func(a attributes) string {
		before, _, _ := strings.Cut(a.ID, separator)
		return before
	}
}
