package scaleway

import (
	"path"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// markTag starts the tag that holds the mark.
const markTag = cloud.MarkKey + "="

// inputs are those of scaleway:kubernetes/pool:Pool.
type inputs struct {
	Settings
	ClusterID   string            `json:"clusterId"`
	Region      string            `json:"region"`
	Name        string            `json:"name"`
	NodeType    string            `json:"nodeType"`
	Size        int               `json:"size"`
	Autoscaling bool              `json:"autoscaling"`
	MinSize     int               `json:"minSize"`
	MaxSize     int               `json:"maxSize"`
	Labels      map[string]string `json:"labels,omitempty"`
	Taints      []spec.Taint      `json:"taints,omitempty"`
}

// groupName finds a placement group. The cluster is part of the name because
// Scaleway lets groups share one.
type groupName struct {
	Name string `json:"name"`
	Zone string `json:"zone"`
}

func groupOf(pool cloud.Pool, zone string) groupName {
	return groupName{Name: pool.CloudName + "-" + path.Base(pool.Cluster.ID), Zone: zone}
}

// Declare implements cloud.Cloud.
func (Cloud) Declare(p cloud.Program, pool cloud.Pool) (pulumi.CustomResource, pulumi.MapOutput, error) {
	properties := cloud.Inputs(inputsOf(pool))
	b := spec.Settings[block](pool.Spec.Block)
	// Pulumi's bridge can fill an omitted input that has a default with its old value.
	properties["autohealing"] = pulumi.Bool(b.Autohealing)
	if b.PlacementGroup != nil {
		group, err := p.Register(ownedGroup, cloud.Inputs(struct {
			groupName
			placementGroup
		}{groupOf(pool, b.Zone), *b.PlacementGroup}))
		if err != nil {
			return nil, pulumi.MapOutput{}, err
		}
		properties["placementGroupId"] = group.ID()
	}
	return p.RegisterMain(properties)
}

func inputsOf(pool cloud.Pool) inputs {
	s, now := pool.Spec, cloud.Current[outputs](pool)
	in := inputs{
		Settings:  spec.Settings[block](s.Block).Settings,
		ClusterID: pool.Cluster.ID, Region: regionOf(pool.Cluster), Name: pool.CloudName,
		NodeType: s.MachineType, Size: *s.Size, Labels: s.Labels,
	}
	in.Tags, in.Taints = keepTags(in.Tags, s.Taints, now)
	if pool.Live == nil {
		if pool.Mark != "" {
			in.Tags = append(in.Tags, markTag+pool.Mark)
		}
		// At creation the provider sends startup taints in place of the real ones,
		// and ignores the version. The next step sets both.
		in.StartupTaints, in.Version, now.MinSize = nil, "", 1
	} else if in.Version == "" {
		// Without a version, any update upgrades the pool to the cluster's.
		in.Version = now.Version
	}
	resizes := pool.Live == nil || in.Size != *pool.Live.Spec.Size
	switch in.MinSize, in.MaxSize = now.MinSize, now.MaxSize; {
	case s.Autoscaling != nil:
		// The provider sends no size while autoscaling is on, so a resize turns it off. The next step turns it on.
		in.Autoscaling, in.MinSize, in.MaxSize = pool.Live == nil || !resizes, s.Autoscaling.Min, s.Autoscaling.Max
	case resizes:
		// Bounds apply to a fixed pool too, so they move just enough to hold its size.
		in.MinSize, in.MaxSize = min(in.MinSize, in.Size), max(in.MaxSize, in.Size, 1)
	}
	return in
}

// keepTags leaves the mark where it is, and a taint as a tag if that is how the
// pool has it, so that editing an imported pool does not rewrite it.
func keepTags(tags []string, taints []spec.Taint, now outputs) ([]string, []spec.Taint) {
	tags, plain := slices.Clone(tags), slices.Clone(taints)
	for i, tag := range now.Tags {
		if strings.HasPrefix(tag, markTag) {
			tags = slices.Insert(tags, min(i, len(tags)), tag)
		} else if taint, ok := taintOfTag(tag); ok && slices.Contains(taints, taint) {
			tags = slices.Insert(tags, min(i, len(tags)), tag)
			plain = slices.DeleteFunc(plain, func(t spec.Taint) bool {
				return t == taint && !slices.Contains(now.Taints, t)
			})
		}
	}
	return tags, plain
}
