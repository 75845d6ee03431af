// Package rancher2 manages the node pools of Rancher's RKE1 clusters.
package rancher2

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

const (
	provider  = "rancher2"
	clusterID = `c-[a-z0-9]+`
)

// Cloud is Rancher.
type Cloud struct{}

// block is the rancher2 block of a spec.
type block struct {
	Annotations             map[string]string `json:"annotations,omitempty" doc:"Annotations on Rancher's pool object."`
	ControlPlane            bool              `json:"controlPlane,omitempty" doc:"Run the Kubernetes control plane on these nodes."`
	DeleteNotReadyAfterSecs int               `json:"deleteNotReadyAfterSecs,omitempty" minimum:"0" maximum:"31540000" doc:"Replace a node that is not ready for this long. Default 0, never."`
	DrainBeforeDelete       bool              `json:"drainBeforeDelete,omitempty" doc:"Have Rancher drain a node before deleting it."`
	Etcd                    bool              `json:"etcd,omitempty" doc:"Run etcd on these nodes."`
	HostnamePrefix          string            `json:"hostnamePrefix,omitempty" pattern:"^[a-z0-9][-a-z0-9]{0,57}$" patternDescription:"at most 58 lower-case letters, digits or dashes" doc:"Hostnames are this and a counter. Default: the pool's name and a dash."`
	Labels                  map[string]string `json:"labels,omitempty" doc:"Labels on Rancher's pool object. These are not Kubernetes node labels."`
	Worker                  *bool             `json:"worker,omitempty" doc:"Run workloads on these nodes. Default true."`
}

// Describe implements cloud.Cloud.
func (Cloud) Describe() cloud.Description {
	role := spec.Rule{Effect: spec.RollsNodes, AdminOnly: true, ControlPlane: "true"}
	return cloud.Description{
		Title:  "Rancher (RKE1 only)",
		Plugin: cloud.Plugin{Name: provider, Version: "8.1.5"},
		Types:  map[cloud.Part]cloud.Type{cloud.Main: {Token: "rancher2:index/nodePool:NodePool"}},
		Block:  schema.Of[block](),
		Rules: spec.Rules{
			// Rancher accepts these two in place, but leaves existing nodes as they are.
			"machineType":             {Effect: spec.Replaces},
			"rancher2.hostnamePrefix": {Effect: spec.Replaces},
			"taints":                  {Partial: true},
			"rancher2.controlPlane":   role,
			"rancher2.etcd":           role,
			"rancher2.worker":         {Effect: spec.RollsNodes},
		},
		Refused: cloud.Refusals(provider, map[string]string{
			"labels": "Rancher takes Kubernetes node labels from the node template; " +
				"labels for the pool object go in rancher2.labels",
			"autoscaling": "Rancher node pools have no autoscaling",
		}, map[string]string{
			"quantity": cloud.UseSize, "nodeTemplateId": cloud.UseMachineType, "nodeTaints": cloud.UseTaints,
			"name": cloud.UseURLName, "clusterId": cloud.UseCluster,
		}),
		ID:       regexp.MustCompile(`^` + clusterID + `:[a-z0-9][-a-z0-9.]*$`),
		IDFormat: "{cluster id}:{name}",
		Errors:   errorPatterns,
		IDReuse:  &cloud.IDReuse{FixedIdentity: true},
	}
}

// CheckCluster implements cloud.Cloud.
func (Cloud) CheckCluster(cluster cloud.Cluster) schema.Problems {
	return cloud.CheckZoneless(cluster, clusterID, "Rancher's ID of the cluster, such as c-abc12")
}

// Complete implements cloud.Cloud.
func (Cloud) Complete(pool cloud.Pool) (spec.Spec, schema.Problems) {
	s, b := pool.Spec, spec.Settings[block](pool.Spec.Block)
	// The dash keeps a name's trailing digits from becoming the start of the counter.
	b.HostnamePrefix = cmp.Or(b.HostnamePrefix, pool.CloudName+"-")
	b.Worker = cmp.Or(b.Worker, new(true))
	s.Block, s.Taints = spec.NewBlock(provider, b), inUTC(s.Taints)

	problems := spec.CheckLabels("rancher2.labels", b.Labels)
	if s.Size != nil && *s.Size == 0 {
		problems.Addf("size", "Rancher's provider refuses a pool of 0 nodes: give it at least 1, or delete it")
	}
	if !*b.Worker && !b.ControlPlane && !b.Etcd {
		problems.Addf("rancher2.worker", "a pool needs at least one of worker, controlPlane and etcd")
	}
	now := cloud.Current[nodePool](pool)
	checkMetadata(&problems, "rancher2.labels", b.Labels, now.Labels)
	checkMetadata(&problems, "rancher2.annotations", pool.Marked(b.Annotations), now.Annotations)
	return s, append(problems, cloud.RefuseMark("rancher2.annotations", b.Annotations)...)
}

// inUTC spells the taints' times as Kubernetes stores them.
func inUTC(taints []spec.Taint) []spec.Taint {
	taints = slices.Clone(taints)
	for i, taint := range taints {
		if added, err := time.Parse(time.RFC3339, taint.TimeAdded); err == nil {
			taints[i].TimeAdded = added.UTC().Format(time.RFC3339)
		}
	}
	return taints
}

func checkMetadata(problems *schema.Problems, field string, want, have map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if isRanchers(key) {
			problems.Addf(field+"."+key, "keys under cattle.io and rancher.io belong to Rancher")
		}
	}
	if len(have) > 0 && len(withRanchers(want, have)) == 0 {
		problems.Addf(field, "Rancher's provider cannot remove the last entry: keep at least one")
	}
}

func isRanchers(key string) bool {
	return strings.Contains(key, "cattle.io/") || strings.Contains(key, "rancher.io/")
}

// withRanchers adds the server's own entries, since an update sends the whole map.
func withRanchers(want, have map[string]string) map[string]string {
	merged := map[string]string{}
	for key, value := range have {
		if isRanchers(key) {
			merged[key] = value
		}
	}
	maps.Copy(merged, want)
	return merged
}
