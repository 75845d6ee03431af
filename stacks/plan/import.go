package plan

import (
	"fmt"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/words"
)

// Import derives the spec of the pool that an import has read as the current generation.
func Import(f Facts) (Decision, error) {
	g, provider := f.Pool.Current, f.Provider()
	if g.Live.ClusterID != f.Cluster.ID {
		return Decision{}, schema.Invalid("id", "that pool is not in cluster %s", f.Cluster.Name)
	}
	derived, err := provider.ReadSpec(spec.MustJSON(provider.Derive(g.Live)))
	var plan spec.Plan
	if err == nil {
		plan, err = provider.Plan(f.Goal(g, derived, run.Work{}))
	}
	if err == nil && plan.Action != spec.ActionNone {
		err = NotConverged(plan.Changes)
	}
	if err != nil {
		return Decision{}, schema.Invalid("id", "no spec can describe that pool as it is: %v", err)
	}
	if f.Run.Pinned && !spec.SameJSON(&derived, f.Run.Spec) {
		return Decision{}, api.Errorf(api.PlanChanged,
			"that pool has changed since the preview, so it was not imported: ask again to see it as it is")
	}
	plan.Refusals = []spec.Refusal{}
	return Decision{Plan: plan, Spec: &derived}, nil
}

// NotConverged is the error for the changes that a pool still lacks after its cloud has accepted them.
func NotConverged(left []spec.Change) error {
	var parts []string
	for _, c := range left {
		parts = append(parts, fmt.Sprintf("%s is %s instead of %s", c.Field, spec.MustJSON(c.From), spec.MustJSON(c.To)))
	}
	return api.Errorf(api.NotConverged, "the cloud accepted the change, but %s",
		words.Shorten(strings.Join(parts, ", and "), 500))
}
