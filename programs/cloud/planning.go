package cloud

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Limiter is a Cloud with documented limits that only its API enforces.
type Limiter interface {
	// CheckLimits lists the limits that a completed or observed spec breaks. A new pool must
	// break none. An existing one may go on breaking those that it does already.
	CheckLimits(spec.Spec) schema.Problems
}

// Sizer is a Cloud on which a pool cannot be given every size.
type Sizer interface {
	// SizeStep is the number that must divide any size asked for a completed spec.
	SizeStep(spec.Spec) int
}

// Reviser is a Cloud on which what a change does depends on more than its field.
type Reviser interface {
	// Revise corrects the changes that take a pool from one completed spec to another.
	Revise(was, want spec.Fields, changes []spec.Change) []spec.Change
}

// Replacer is a Cloud whose pools can have settings that their specs do not name.
type Replacer interface {
	// Replacement returns the spec of a pool that replaces pool.Live, with the settings added that
	// neither it nor the last applied spec names. Its problems are reasons not to delete the old pool.
	Replacement(pool Pool, applied spec.Spec) (spec.Spec, schema.Problems)
}

// Chooser is a Cloud that fills in some of what a spec leaves out.
type Chooser interface {
	// MayChoose reports whether the cloud, given the completed spec asked, might
	// have chosen the value that observed has in a field that asked leaves out.
	MayChoose(asked, observed spec.Spec, field string) bool
}

// RefuseUnknown refuses to replace a pool that has these settings, which no spec can carry over.
func RefuseUnknown(provider string, paths []string) (problems schema.Problems) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		problems.Addf(schema.Join(provider, path),
			"poolkeeper does not know this setting of the pool, so a replacement "+
				"would lose it: if it can go, create a new pool and delete this one")
	}
	return problems
}

// UnknownOutputs lists the pool's outputs that say something, and are neither fields of T nor among others.
// T has every input of the pinned plugin, so only a cluster with a plugin version of its own can have any.
func UnknownOutputs[T any](pool Pool, others ...string) []string {
	if pool.Cluster.PluginVersion == "" {
		return nil
	}
	known := append([]string{"id", "timeouts"}, others...)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, name)
	}
	outputs := Current[map[string]json.RawMessage](pool)
	return slices.DeleteFunc(slices.Collect(maps.Keys(outputs)), func(name string) bool {
		return slices.Contains(known, name) || spec.IsEmpty(outputs[name])
	})
}
