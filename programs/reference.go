package programs

import (
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Wording of the rules, for OpenAPI and the docs alike.
var (
	effects = map[spec.Effect]string{
		spec.InPlace: "updates in place", spec.RollsNodes: "rolls the nodes", spec.RemovesNodes: "may remove nodes",
		spec.Replaces: "replaces the pool", spec.Recorded: "is only recorded",
		spec.ReplacesOnToggle: "updates in place, but adding or removing the whole object replaces the pool",
	}
	omissions = map[spec.Omitted]string{
		spec.Kept:      "Left out, the cloud chooses.",
		spec.Unmanaged: "Left out, it is the cloud's to change.",
	}
)

// Field is one row of a cloud's reference.
type Field struct {
	Path   string
	Schema *schema.Schema
	// Change says what changing the field does, such as "replaces the pool".
	Change string
	// Notes are the field's description and what its rule adds.
	Notes string
}

// Fields describes every field of a spec on this cloud.
func (p *Provider) Fields() []Field {
	var fields []Field
	schema.Walk(p.Schema, func(path string, property *schema.Schema) {
		rule := p.Rules.For(path)
		notes := []string{property.Description}
		if property.Properties == nil && !strings.Contains(path, "[") {
			notes = append(notes, omissions[rule.Omitted])
		}
		if p.Rules[path].AdminOnly {
			notes = append(notes, "By default, for admins and presets only.")
		}
		fields = append(fields, Field{
			path, property, effects[rule.Effect], strings.Join(strings.Fields(strings.Join(notes, " ")), " "),
		})
	})
	return fields
}

// Documented returns the spec's schema with each field's rule in its description.
func (p *Provider) Documented() *schema.Schema {
	documented := newProvider(p.cloud)
	for _, field := range documented.Fields() {
		field.Schema.Description = field.Notes
		if field.Schema.Properties == nil {
			field.Schema.Description = strings.TrimSpace(field.Notes + " A change " + field.Change + ".")
		}
	}
	documented.Schema.Title = p.Title
	return documented.Schema
}
