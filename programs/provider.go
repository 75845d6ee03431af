package programs

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Provider is one cloud, with the logic that all clouds share around it.
type Provider struct {
	cloud.Description
	Name string
	// Schema is that of a whole spec on this cloud.
	Schema *schema.Schema

	cloud cloud.Cloud
}

func newProvider(c cloud.Cloud) *Provider {
	p := &Provider{Description: c.Describe(), Schema: spec.CommonSchema(), cloud: c}
	p.Name = p.Plugin.Name
	for _, field := range []string{
		"preset", "deletionPolicy", "ignoreSizeChanges", "repairDrift", "schedules", "ttl", spec.OverrideField,
	} {
		p.Rules[field] = spec.Rule{Effect: spec.Recorded}
	}
	// People also try the common fields inside the block.
	for name := range p.Schema.Properties {
		if inBlock := p.Name + "." + name; p.Block.Properties[name] == nil {
			p.Refused[inBlock] = cmp.Or(p.Refused[inBlock], p.Refused[name],
				"write "+name+" at the top of the spec instead")
		}
	}
	for name := range p.Block.Properties {
		if p.Schema.Properties[name] == nil {
			p.Refused[name] = "write it inside the " + p.Name + " block"
		}
	}
	p.Block.Description = "The settings that only " + p.Title + " has."
	p.Schema.Properties[p.Name] = p.Block
	for path := range p.Refused {
		parent, name := p.Schema, path
		if above, last, nested := strings.CutLast(path, "."); nested {
			parent, name = schema.At(p.Schema, above), last
		}
		if parent != nil {
			delete(parent.Properties, name)
		}
	}
	p.Schema.PrecomputeMessages()
	return p
}

// CheckCluster validates a cluster's entry in the config file.
func (p *Provider) CheckCluster(cluster cloud.Cluster) schema.Problems {
	return p.cloud.CheckCluster(cluster)
}

// PluginFor returns the plugin that a cluster uses.
func (p *Provider) PluginFor(cluster cloud.Cluster) cloud.Plugin {
	plugin := p.Plugin
	plugin.Version = cmp.Or(cluster.PluginVersion, plugin.Version)
	return plugin
}

// ReadSpec reads a spec from YAML or JSON.
func (p *Provider) ReadSpec(text []byte) (spec.Spec, error) {
	var s spec.Spec
	_, err := schema.Reader{Schema: p.Schema, Refused: p.Refused}.Decode(text, &s)
	return s, err
}

// ReadStated reads a spec, and returns it as JSON that keeps each false and empty list.
func (p *Provider) ReadStated(text []byte) (json.RawMessage, error) {
	doc, err := schema.Reader{Schema: p.Schema, Refused: p.Refused}.Read(text)
	return doc.JSON, err
}

// ReadPatch reads a merge patch of a spec, and returns it as JSON.
func (p *Provider) ReadPatch(text []byte) (json.RawMessage, error) {
	doc, err := schema.Reader{Schema: p.Schema, Refused: p.Refused, Patch: true}.Read(text)
	return doc.JSON, err
}

// AdminFields lists the fields that, by default, only admins may set.
func (p *Provider) AdminFields() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Rules)), func(path string) bool {
		return !p.Rules[path].AdminOnly
	})
}

// complete returns the pool's spec in the form that Observe gives.
func (p *Provider) complete(pool cloud.Pool) (spec.Spec, schema.Problems) {
	s, problems := p.cloud.Complete(pool)
	problems = append(pool.Spec.Check(), problems...)
	s.Taints = spec.SortTaints(s.Taints)
	s.DeletionPolicy = cmp.Or(s.DeletionPolicy, spec.Delete)
	return s, problems
}

// Completed returns the pool's spec with its defaults spelled out.
func (p *Provider) Completed(pool cloud.Pool) spec.Spec {
	s, _ := p.complete(pool)
	return s
}

// Observe interprets what the engine read. It returns nil if the pool is not there.
func (p *Provider) Observe(cluster cloud.Cluster, reading cloud.Reading) (*cloud.Live, error) {
	if _, exists := reading.Parts[cloud.Main]; !exists {
		return nil, nil
	}
	reading.Parts = maps.Clone(reading.Parts)
	for part, resource := range reading.Parts {
		outputs, err := cloud.Decode[map[string]json.RawMessage](resource.Outputs)
		if err != nil {
			return nil, err
		}
		// The bridge keeps its own notes beside the resource's outputs.
		maps.DeleteFunc(outputs, func(name string, _ json.RawMessage) bool { return strings.HasPrefix(name, "__") })
		reading.Parts[part] = cloud.Resource{ID: resource.ID, Outputs: spec.MustJSON(outputs)}
	}
	live, err := p.cloud.Observe(cluster, reading)
	if err != nil {
		return nil, err
	}
	live.Reading = reading
	live.Spec.Taints = spec.SortTaints(live.Spec.Taints)
	return &live, nil
}

// Summary is the few fields that say what a pool is.
func (p *Provider) Summary(live *cloud.Live) spec.Fields {
	return spec.Spec{Size: live.Spec.Size, MachineType: live.Spec.MachineType}.Fields()
}
