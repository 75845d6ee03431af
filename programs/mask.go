package programs

import (
	"encoding/json"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Hidden stands for a value that only admins may see.
const Hidden = "[hidden]"

// Mask hides the free text in some fields, since that is where a secret can be. Names, numbers,
// switches and values from a fixed set stay. The zero Mask hides nothing.
type Mask struct {
	provider *Provider
	fields   []string
}

// Mask returns the mask of these fields and everything below them.
func (p *Provider) Mask(fields []string) Mask {
	// These two say what the nodes are, which people need in order to choose a preset.
	shown := func(field string) bool {
		return field == "machineType" || strings.HasSuffix(field, ".guestAccelerators")
	}
	return Mask{p, slices.DeleteFunc(slices.Clone(fields), shown)}
}

// MaskOfAnyCloud hides the free text in every provider's block, and in all outputs.
func MaskOfAnyCloud() Mask { return Mask{For(Names()[0]), Names()} }

// Value masks the JSON of the field at a path. The empty path is a whole spec or patch.
func (m Mask) Value(path string, value json.RawMessage) json.RawMessage {
	return m.rewrite(path, value, func(string) string { return Hidden })
}

// Outputs masks a provider's outputs, which have the names that its block has.
func (m Mask) Outputs(outputs json.RawMessage) json.RawMessage {
	if m.provider == nil {
		return outputs
	}
	return m.Value(m.provider.Name, outputs)
}

// Spec returns a masked copy, or nil for nil.
func (m Mask) Spec(s *spec.Spec) *spec.Spec {
	if s == nil || len(m.fields) == 0 {
		return s
	}
	return new(spec.MustDecode[spec.Spec](m.Value("", spec.MustJSON(s))))
}

// Texts lists what the mask would hide in a spec or patch.
func (m Mask) Texts(document json.RawMessage) (texts []string) {
	m.rewrite("", document, func(text string) string {
		texts = append(texts, text)
		return text
	})
	return texts
}

// Restore puts back the values that s has hidden, each from the first source that looks the same when masked.
func (m Mask) Restore(s spec.Spec, sources ...spec.Spec) (spec.Spec, error) {
	var hidden []string
	fields := s.Fields()
	for path, value := range fields {
		if strings.Contains(string(value), `"`+Hidden+`"`) {
			hidden = append(hidden, path)
		}
	}
	for _, source := range sources {
		if len(hidden) == 0 {
			break
		}
		differ := m.Spec(&source).Fields().Changed(fields)
		same := slices.DeleteFunc(slices.Clone(hidden), func(path string) bool { return slices.Contains(differ, path) })
		s = s.Taking(same, source)
		hidden = slices.DeleteFunc(hidden, func(path string) bool { return slices.Contains(same, path) })
	}
	var problems schema.Problems
	for _, path := range slices.Sorted(slices.Values(hidden)) {
		problems.Addf(path,
			"%s keeps a value that the pool or its preset has, and neither has this one: give the value itself", Hidden)
	}
	return s, problems.Err()
}

func (m Mask) rewrite(path string, value json.RawMessage, replace func(string) string) json.RawMessage {
	within := slices.ContainsFunc(m.fields, func(field string) bool { return schema.Within(path, field) })
	above := slices.ContainsFunc(m.fields, func(field string) bool { return path == "" || schema.Within(field, path) })
	if len(value) == 0 || !within && !above {
		return value
	}
	switch value[0] {
	case '{':
		members := spec.MustDecode[spec.Fields](value)
		for name, member := range members {
			members[name] = m.rewrite(schema.Join(path, name), member, replace)
		}
		return spec.MustJSON(members)
	case '[':
		items := spec.MustDecode[[]json.RawMessage](value)
		for i, item := range items {
			items[i] = m.rewrite(path+"[]", item, replace)
		}
		return spec.MustJSON(items)
	case '"':
		text := spec.MustDecode[string](value)
		if within && text != "" && isFreeText(schema.At(m.provider.Schema, path)) {
			return spec.MustJSON(replace(text))
		}
	}
	return value
}

// isFreeText takes nil, which is the schema of a map's entry, for free text.
func isFreeText(s *schema.Schema) bool {
	return s == nil || s.Enum == nil && s.Pattern == "" && (s.Format == "" || s.Format == schema.AnyScalar)
}
