package rancher2

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// poolName finds a pool.
type poolName struct {
	ClusterID string `json:"clusterId"`
	Name      string `json:"name"`
}

// nodePool is both the inputs and the outputs of the resource.
type nodePool struct {
	block
	poolName
	NodeTemplateID string       `json:"nodeTemplateId"`
	Quantity       int          `json:"quantity"`
	NodeTaints     []spec.Taint `json:"nodeTaints,omitempty"`
}

// Declare implements cloud.Cloud.
func (Cloud) Declare(p cloud.Program, pool cloud.Pool) (pulumi.CustomResource, pulumi.MapOutput, error) {
	s, now := pool.Spec, cloud.Current[nodePool](pool)
	in := nodePool{
		block: spec.Settings[block](s.Block), poolName: poolName{pool.Cluster.ID, pool.CloudName},
		NodeTemplateID: s.MachineType, Quantity: *s.Size, NodeTaints: keepTaints(s.Taints, now.NodeTaints),
	}
	in.Labels = withRanchers(in.Labels, now.Labels)
	in.Annotations = withRanchers(pool.Marked(in.Annotations), now.Annotations)
	properties := cloud.Inputs(in)
	// Pulumi's bridge can fill an omitted input that has a default with its old value.
	properties["drainBeforeDelete"] = pulumi.Bool(in.DrainBeforeDelete)
	properties["deleteNotReadyAfterSecs"] = pulumi.Int(in.DeleteNotReadyAfterSecs)
	return p.RegisterMain(properties)
}

// keepTaints leaves the taints that stay with the order and times they have.
func keepTaints(want, have []spec.Taint) []spec.Taint {
	var kept []spec.Taint
	added := slices.Clone(want)
	for _, taint := range have {
		i := slices.IndexFunc(added, func(t spec.Taint) bool {
			t.TimeAdded = cmp.Or(t.TimeAdded, taint.TimeAdded)
			return t == taint
		})
		if i >= 0 {
			kept, added = append(kept, taint), slices.Delete(added, i, i+1)
		}
	}
	return append(kept, added...)
}

// Observe implements cloud.Cloud.
func (Cloud) Observe(_ cloud.Cluster, reading cloud.Reading) (cloud.Live, error) {
	out, err := cloud.Decode[nodePool](reading.Parts[cloud.Main].Outputs)
	for _, metadata := range []map[string]string{out.Labels, out.Annotations} {
		maps.DeleteFunc(metadata, func(key, _ string) bool { return isRanchers(key) })
	}
	out.Worker = cmp.Or(out.Worker, new(false))
	mark := cloud.TakeMark(out.Annotations)
	return cloud.Live{CloudName: out.Name, ClusterID: out.ClusterID, Mark: mark, Spec: spec.Spec{
		Size: &out.Quantity, MachineType: out.NodeTemplateID, Taints: out.NodeTaints,
		Block: spec.NewBlock(provider, out.block),
	}}, err
}
