package gcp

import (
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// properties are Pulumi properties under their wire names. The block travels in
// this form, because the SDK's structs would turn an omitted list into an empty
// one, which can replace the pool.
type properties = map[string]any

func propertiesOf(b spec.Block) properties {
	if p := spec.Settings[properties](b); p != nil {
		return p
	}
	return properties{}
}

// object returns the object at a dotted path, or nil.
func object(p properties, path string) properties {
	for name := range strings.SplitSeq(path, ".") {
		p, _ = p[name].(properties)
	}
	return p
}

// ensure returns the object of that name, adding it if need be.
func ensure(p properties, name string) properties {
	if object(p, name) == nil {
		p[name] = properties{}
	}
	return object(p, name)
}

// setDefault sets a property that is absent from an object that is present.
func setDefault(p properties, name string, value any) {
	if _, ok := p[name]; !ok && p != nil {
		p[name] = value
	}
}

// valueAt returns the value at a dotted path, or nil.
func valueAt(p properties, path string) any {
	if parent, name, nested := strings.CutLast(path, "."); nested {
		return object(p, parent)[name]
	}
	return p[path]
}

// setAt sets the value at a dotted path, adding objects on the way.
func setAt(p properties, path string, value any) {
	if name, rest, nested := strings.Cut(path, "."); nested {
		setAt(ensure(p, name), rest, value)
	} else {
		p[path] = value
	}
}

func parentOf(path string) string { return path[:max(0, strings.LastIndex(path, "."))] }

// pruning is how much prune takes away. Each level includes those before it.
type pruning int

const (
	// blanks are empty texts, lists and objects, an enum's value for none, and whatever the schema does not know.
	blanks pruning = iota
	// unspecified is that value also in the fields that the schema takes for any text.
	unspecified
	// zeros are false and 0, unless they are required.
	zeros
)

// prune keeps what says something. It returns nil if nothing is left.
func prune(value any, s *schema.Schema, level pruning) any {
	switch value := value.(type) {
	case []any:
		var items []any
		for _, item := range value {
			if item = prune(item, s.Items, level); item != nil {
				items = append(items, item)
			}
		}
		if len(items) == 0 {
			return nil
		}
		return items
	case properties:
		if s.Properties != nil {
			value = pruneFields(value, s, level)
		}
		if len(value) == 0 {
			return nil
		}
		return value
	}
	if value == "" || isUnspecified(value) && (s.Enum != nil || level >= unspecified) {
		return nil
	}
	return value
}

// meaningfulZeros are the fields that the provider turns on or fills in when omitted.
// cpuCfsQuota is not one: it reads as false where GKE leaves it at its default, which is on.
var meaningfulZeros = []string{
	"autoRepair", "autoUpgrade", "enableIntegrityMonitoring", "enablePrivateNodes", "maxSurge",
}

func pruneFields(object properties, s *schema.Schema, level pruning) properties {
	kept := properties{}
	for name, property := range s.Properties {
		value := prune(object[name], property, level)
		needed := slices.Contains(s.Required, name) || slices.Contains(meaningfulZeros, name)
		prunedZero := level >= zeros && !needed && (value == false || value == 0.0)
		if value != nil && !prunedZero {
			kept[name] = value
		}
	}
	return kept
}

// commonPaths are the inputs that come from the common spec.
var commonPaths = []string{
	"autoscaling.totalMinNodeCount", "autoscaling.totalMaxNodeCount",
	"nodeConfig.machineType", "nodeConfig.labels", "nodeConfig.taints", "nodeConfig.effectiveTaints",
}
