// Package mask hides the values of a cluster's admin-only fields in what leaves the service.
package mask

import (
	"encoding/json"
	"maps"
	"slices"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
)

// Mask has methods that return masked copies. The zero Mask hides nothing.
type Mask struct{ programs.Mask }

// Of returns a cluster's mask. Runs outlast their cluster, so for nil it hides what any cloud would by default.
func Of(cluster *config.Cluster) Mask {
	if cluster == nil {
		return Mask{programs.MaskOfAnyCloud()}
	}
	return Mask{cluster.Program().Mask(cluster.Guardrails.AdminFields)}
}

// Pool masks a pool.
func (m Mask) Pool(pool api.Pool) api.Pool {
	pool.Spec, pool.Drift, pool.Outputs = m.Spec(pool.Spec), m.Changes(pool.Drift), m.outputs(pool.Outputs)
	return pool
}

// Run masks a run.
func (m Mask) Run(run api.Run) api.Run {
	run.Request.Spec, run.Request.Patch = m.Spec(run.Request.Spec), m.Value("", run.Request.Patch)
	run.Spec, run.Plan, run.Outputs = m.Spec(run.Spec), m.plan(run.Plan), m.outputs(run.Outputs)
	return run
}

// Events masks a run's events.
func (m Mask) Events(events []api.Event) []api.Event {
	return mapped(events, func(event api.Event) api.Event {
		event.Plan = m.plan(event.Plan)
		return event
	})
}

func (m Mask) plan(plan *spec.Plan) *spec.Plan {
	if plan == nil {
		return nil
	}
	masked := *plan
	masked.Changes = m.Changes(plan.Changes)
	return &masked
}

// Changes masks changes.
func (m Mask) Changes(changes []spec.Change) []spec.Change {
	return mapped(changes, func(c spec.Change) spec.Change {
		c.From, c.To = m.Value(c.Field, c.From), m.Value(c.Field, c.To)
		return c
	})
}

func (m Mask) outputs(outputs *api.Outputs) *api.Outputs {
	if outputs == nil {
		return nil
	}
	masked := *outputs
	masked.Provider = m.Outputs(outputs.Provider)
	return &masked
}

// Presets masks a cluster's presets.
func (m Mask) Presets(presets map[string]json.RawMessage) map[string]json.RawMessage {
	presets = maps.Clone(presets)
	for name, preset := range presets {
		presets[name] = m.Value("", preset)
	}
	return presets
}

func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}

// Error returns a copy of an error with its texts passed through hide.
func Error(failure *api.Error, hide func(string) string) *api.Error {
	return &api.Error{Code: failure.Code, Message: hide(failure.Message), Fields: problems(failure.Fields, hide)}
}

// Refusals does the same for a plan's refusals.
func Refusals(refusals []spec.Refusal, hide func(string) string) []spec.Refusal {
	return mapped(refusals, func(r spec.Refusal) spec.Refusal {
		return spec.Refusal{Code: r.Code, Detail: hide(r.Detail), Errors: problems(r.Errors, hide)}
	})
}

func problems(problems schema.Problems, hide func(string) string) schema.Problems {
	return mapped(problems, func(problem schema.FieldError) schema.FieldError {
		problem.Message = hide(problem.Message)
		return problem
	})
}
