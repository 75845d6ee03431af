package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"go.yaml.in/yaml/v4"
)

const (
	// MaxValues bounds a document after its aliases are expanded.
	MaxValues   = 20_000
	maxProblems = 20
	// AnyScalar is a string format that takes a number or boolean as written.
	AnyScalar = "scalar"
)

// conformer walks a document and its schema together. It never descends past
// the schema, which is what bounds nesting.
type conformer struct {
	reader   Reader
	lines    map[string]int
	unread   *yaml.Node
	problems Problems
	visited  int
}

func (c *conformer) failf(node *yaml.Node, path, format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, FieldError{Field: path, Message: fmt.Sprintf(format, args...), Line: node.Line})
	}
}

func (c *conformer) withinBudget(node *yaml.Node) bool {
	if c.visited++; c.visited == MaxValues+1 {
		c.failf(node, "", "the document holds more than %d values", MaxValues)
	}
	return c.visited <= MaxValues
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (c *conformer) value(node *yaml.Node, s *Schema, path string, patch bool) any {
	if !c.withinBudget(node) {
		return nil
	}
	switch node = resolve(node); {
	case node.Kind == yaml.MappingNode && path != "" && path == c.reader.Unread:
		c.unread = node
		return struct{}{}
	case s.Type == huma.TypeObject && node.Kind == yaml.MappingNode:
		return c.object(node, s, path, patch)
	case s.Type == huma.TypeArray && node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = c.value(item, s.Items, fmt.Sprintf("%s[%d]", path, i), false)
		}
		return items
	}
	value, ok := scalar(node, s)
	if !ok {
		c.failf(node, path, "%s", mismatch(node, s))
		return nil
	}
	var result huma.ValidateResult
	huma.Validate(nil, s, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, value, &result)
	if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(result.Errors...)); ok {
		c.failf(node, path, "%s", detail.Message)
	}
	return value
}

// object returns the fields as JSON values, for the caller to marshal.
func (c *conformer) object(node *yaml.Node, s *Schema, path string, patch bool) map[string]any {
	fields := map[string]any{}
	for _, entry := range c.entries(node, s, path) {
		field := Join(path, entry.name)
		c.lines[field] = entry.key.Line
		property, known := s.Properties[entry.name]
		isMapEntry := false
		if !known {
			property, isMapEntry = s.AdditionalProperties.(*Schema)
		}
		switch {
		case !known && !isMapEntry:
			c.failf(entry.key, field, "%s", c.unknown(s, entry.name, field))
		case isBlank(entry.value) && patch:
			c.failf(entry.key, field, "has no value: give it one, or write null to take it out")
		case isBlank(entry.value) && property.Type != huma.TypeObject && property.Type != huma.TypeArray:
			c.failf(entry.key, field, "has no value: give it one, or leave it out")
		case isNull(entry.value) && patch:
			fields[entry.name] = nil
		case isNull(entry.value) && known:
		default:
			fields[entry.name] = c.value(entry.value, property, field, patch)
		}
	}
	for _, name := range s.Required {
		if _, ok := fields[name]; !ok && !patch {
			c.failf(node, Join(path, name), "required")
		}
	}
	return fields
}

type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists a mapping under the schema's spelling of each name, with YAML's
// merge keys applied: what is written in place wins, and then the earliest base.
func (c *conformer) entries(node *yaml.Node, s *Schema, path string) []entry {
	var entries []entry
	var merged []*yaml.Node
	seen := map[string]bool{}
	for i := 0; i < len(node.Content) && c.withinBudget(node); i += 2 {
		key, value := resolve(node.Content[i]), resolve(node.Content[i+1])
		name := spelling(key.Value, propertyNames(s))
		switch {
		case key.ShortTag() == "!!merge":
			merged = append(merged, c.bases(value, path)...)
		case key.Kind != yaml.ScalarNode:
			c.failf(key, path, "expected a field name")
		case seen[name]:
			c.failf(key, Join(path, name), "given twice")
		default:
			seen[name] = true
			entries = append(entries, entry{name, key, value})
		}
	}
	for _, base := range merged {
		for _, inherited := range c.entries(base, s, path) {
			if !seen[inherited.name] {
				seen[inherited.name] = true
				entries = append(entries, inherited)
			}
		}
	}
	return entries
}

// bases returns the mappings that a merge key's value names.
func (c *conformer) bases(value *yaml.Node, path string) (bases []*yaml.Node) {
	named := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		named = value.Content
	}
	for i := 0; i < len(named) && c.withinBudget(value); i++ {
		if base := resolve(named[i]); base.Kind == yaml.MappingNode {
			bases = append(bases, base)
		} else {
			c.failf(named[i], path, "<< takes an object or a list of objects")
		}
	}
	return bases
}

func (c *conformer) unknown(s *Schema, name, field string) string {
	for refused, reason := range c.reader.Refused {
		if strings.EqualFold(refused, withoutIndexes(field)) {
			return reason
		}
	}
	return "unknown field" + Suggest(name, propertyNames(s))
}

// withoutIndexes turns "taints[2].key" into "taints[].key".
func withoutIndexes(field string) string {
	before, rest, found := strings.Cut(field, "[")
	if !found {
		return field
	}
	return before + "[" + withoutIndexes(strings.TrimLeft(rest, "0123456789"))
}

// spelling returns the known word that differs from word only in case, or word.
func spelling(word string, known []string) string {
	if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, word) }); i >= 0 {
		return known[i]
	}
	return word
}

func scalar(node *yaml.Node, s *Schema) (value any, ok bool) {
	if node.Kind != yaml.ScalarNode || isNull(node) {
		return nil, false
	}
	tag := node.ShortTag()
	switch s.Type {
	case huma.TypeString:
		allowed := Options(s)
		isText := tag == "!!str" || tag == "!!timestamp"
		return spelling(node.Value, allowed), isText || s.Format == AnyScalar || allowed != nil
	case huma.TypeBoolean:
		var flag bool
		err := node.Decode(&flag)
		return flag, err == nil && node.Style == 0
	case huma.TypeInteger, huma.TypeNumber:
		// Always decimal: YAML would read 010 as eight.
		number, err := strconv.ParseFloat(node.Value, 64)
		isNumber := err == nil && (tag == "!!int" || tag == "!!float")
		return number, isNumber && math.Abs(number) < 1<<53 && !looksRelative(node, s)
	}
	return nil, false
}

// looksRelative reports whether an amount has a plus sign, and so might be meant as "that many more".
func looksRelative(node *yaml.Node, s *Schema) bool {
	isDifference := s.Minimum != nil && *s.Minimum < 0
	return strings.HasPrefix(node.Value, "+") && !isDifference
}

func mismatch(node *yaml.Node, s *Schema) string {
	want := map[string]string{
		huma.TypeObject: "an object", huma.TypeArray: "a list", huma.TypeString: "text",
		huma.TypeBoolean: "true or false", huma.TypeInteger: "a whole number", huma.TypeNumber: "a number",
	}[s.Type]
	switch {
	case node.Kind == yaml.MappingNode:
		return fmt.Sprintf("expected %s, found an object", want)
	case node.Kind == yaml.SequenceNode:
		return fmt.Sprintf("expected %s, found a list", want)
	case isNull(node):
		return fmt.Sprintf("expected %s, found nothing", want)
	case s.Type == huma.TypeString:
		return fmt.Sprintf("expected text: put %.40s in quotes", node.Value)
	case node.ShortTag() == "!!int" && looksRelative(node, s):
		return fmt.Sprintf("expected the number itself, and %.40s looks like an increase", node.Value)
	case node.ShortTag() == "!!str":
		// The text is not repeated: in a config file it may be a credential.
		return fmt.Sprintf("expected %s, found text", want)
	}
	return fmt.Sprintf("expected %s, found %.40s", want, node.Value)
}
