package config

import (
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// fileSchema is Config's schema, with what struct tags cannot say.
var fileSchema = sync.OnceValue(func() *schema.Schema {
	s := schema.Of[Config]()
	entriesOf := func(name string) *schema.Schema { return s.Properties[name].AdditionalProperties.(*schema.Schema) }
	cluster := entriesOf("clusters")
	cluster.Properties["env"].AdditionalProperties = &schema.Schema{Type: huma.TypeString, Format: schema.AnyScalar}

	// Presets are checked against any cloud's spec here, and their own cloud's later.
	preset, provider := spec.CommonSchema(), cluster.Properties["provider"]
	delete(preset.Properties, "preset")
	for _, name := range programs.Names() {
		provider.Enum, preset.Properties[name] = append(provider.Enum, name), programs.For(name).Block
	}
	provider.PrecomputeMessages()
	price := &schema.Schema{Type: huma.TypeNumber, Minimum: new(0.0)}
	price.PrecomputeMessages()
	for _, policy := range []*schema.Schema{cluster, entriesOf("sandbox")} {
		policy.Properties["presets"].AdditionalProperties = preset
		policy.Properties["prices"].AdditionalProperties = price
	}
	return s
})
