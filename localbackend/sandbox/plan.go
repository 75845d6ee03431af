package sandbox

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

func (k *kind) root() field { return field{is: object, fields: k.inputs} }

// plan gives the values a resource should have, from its inputs and its state, if any.
func (k *kind) plan(inputs, state props, ignoreChanges []string) (props, error) {
	planned := resource.NewPropertyMapFromMap(asProps(k.root().plan(inputs, state)))
	for _, ignored := range ignoreChanges {
		path, err := resource.ParsePropertyPath(ignored)
		if err != nil {
			return nil, fmt.Errorf("ignoreChanges %q: %w", ignored, err)
		}
		// A path that leads nowhere has nothing to keep, so the result does not matter.
		path.Reset(resource.NewPropertyMapFromMap(state), planned)
	}
	return clone(planned.Mappable()), nil
}

func (f field) plan(input, old any) any {
	switch {
	case isUnknown(input):
		return input
	case input == nil && f.has(computed):
		return old
	case f.serverKeys != nil:
		kept := clone(asProps(old))
		maps.DeleteFunc(kept, func(key string, _ any) bool { return !f.serverKeys.MatchString(key) })
		return merged(kept, asProps(input))
	case input == nil:
		return f.fallback
	case f.has(object):
		planned := props{}
		for _, key := range f.keys(asProps(input)) {
			put(planned, key, f.fields[key].plan(asProps(input)[key], asProps(old)[key]))
		}
		return planned
	case f.has(list | set):
		planned := make([]any, len(asList(input)))
		for i, item := range asList(input) {
			var oldItem any
			if f.has(list) && i < len(asList(old)) {
				oldItem = asList(old)[i]
			}
			planned[i] = f.element().plan(item, oldItem)
		}
		return planned
	}
	return input
}

func (f field) same(a, b any) bool {
	switch {
	case isUnknown(a) || isUnknown(b):
		return false
	case f.fold != nil:
		return f.fold(asText(a)) == f.fold(asText(b))
	case f.has(dictionary):
		return maps.EqualFunc(asProps(a), asProps(b), field{}.same)
	case f.has(set):
		x, y := fingerprints(asList(a)), fingerprints(asList(b))
		slices.Sort(x)
		slices.Sort(y)
		return slices.Equal(x, y)
	}
	return fingerprint(a) == fingerprint(b)
}

// A change is one field that differs between state and plan.
type change struct {
	path     resource.PropertyPath
	field    field
	from, to any
	replaces bool
}

func (k *kind) changes(state, planned props) []change {
	return change{field: k.root(), from: state, to: planned}.leaves()
}

// leaves narrows c down to the fields that differ.
func (c change) leaves() []change {
	f, from, to := c.field, asProps(c.from), asProps(c.to)
	c.replaces = c.replaces || f.has(replaces)
	if !f.has(object) {
		if f.same(c.from, c.to) {
			return nil
		}
		return []change{c}
	}
	if c.from == nil && c.to == nil {
		return nil
	}
	keys := f.keys()
	if f.has(open) {
		keys = f.keys(from, to)
	}
	var found []change
	for _, key := range keys {
		found = append(found, c.child(key, f.fields[key]).leaves()...)
	}
	if from != nil && to != nil {
		return found
	}
	// The object comes or goes as a whole.
	innerReplaces := slices.ContainsFunc(found, func(inner change) bool { return inner.replaces })
	c.replaces = c.replaces || f.has(pinned) || innerReplaces
	return []change{c}
}

func (c change) child(key string, f field) change {
	return change{append(slices.Clone(c.path), key), f, asProps(c.from)[key], asProps(c.to)[key], c.replaces}
}

func (c change) applyTo(outputs props) {
	last := len(c.path) - 1
	for _, step := range c.path[:last] {
		key := asText(step)
		if asProps(outputs[key]) == nil {
			outputs[key] = props{}
		}
		outputs = asProps(outputs[key])
	}
	put(outputs, asText(c.path[last]), c.to)
}

// describe adds c to a detailed diff, naming single keys of a dictionary as the bridge does.
func (c change) describe(diff map[string]*pulumirpc.PropertyDiff) {
	if from, to := asProps(c.from), asProps(c.to); c.field.has(dictionary) && from != nil && to != nil {
		for _, key := range sortedKeys(from, to) {
			if from[key] != to[key] {
				c.child(key, field{}).describe(diff)
			}
		}
		return
	}
	inPlace, replacing := pulumirpc.PropertyDiff_UPDATE, pulumirpc.PropertyDiff_UPDATE_REPLACE
	switch {
	case c.from == nil:
		inPlace, replacing = pulumirpc.PropertyDiff_ADD, pulumirpc.PropertyDiff_ADD_REPLACE
	case c.to == nil:
		inPlace, replacing = pulumirpc.PropertyDiff_DELETE, pulumirpc.PropertyDiff_DELETE_REPLACE
	}
	entry := &pulumirpc.PropertyDiff{Kind: inPlace}
	if c.replaces {
		entry.Kind = replacing
	}
	diff[c.path.String()] = entry
}
