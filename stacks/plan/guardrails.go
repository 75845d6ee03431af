package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// checkGuardrails looks only at what a request changes, so that tightening a
// rule never traps a pool that is already past it.
func (f Facts) checkGuardrails(d Decision) *api.Error {
	if d.Spec == nil {
		return nil
	}
	desired := f.Overridden(d.asked, d.Work.Override)
	field, _ := f.Completed(desired).Largest()
	problems := append(f.checkFields(desired), f.checkPoolSize(field, d.nodes)...)
	rescheduled := f.reschedules(desired)
	for i, schedule := range desired.Schedules {
		if rescheduled && !schedule.Reset {
			field, nodes := spec.Spec{}.With(schedule.Override()).Largest()
			problems = append(problems, f.checkPoolSize(fmt.Sprintf("schedules[%d].%s", i, field), nodes)...)
		}
	}
	if f.surges(d.Plan) {
		field = "replace"
	} else if rescheduled && d.peak > d.nodes {
		field = "schedules"
	}
	if problems = append(problems, f.checkTotals(field, d.peak)...); len(problems) == 0 {
		return nil
	}
	return &api.Error{Code: api.Guardrail, Message: problems.Error(), Fields: problems}
}

func (f Facts) checkFields(desired spec.Spec) (problems schema.Problems) {
	var was spec.Spec
	if wanted := f.Wanted(); wanted != nil {
		was = *wanted
	}
	rails, cluster, before, after := f.Cluster.Guardrails, f.Cluster.Name, f.stated(was), f.stated(desired)
	// A field is the preset's doing if it takes the preset's value, or goes with the old preset.
	notFromPreset := spec.Flatten(f.Cluster.Presets[desired.Preset]).Edited(after)
	notFromOldPreset := spec.Flatten(f.Pool.Preset).Edited(before)
	isDesired := func(machineType string) bool { return f.SameMachine(machineType, desired.MachineType) }
	for _, field := range before.Edited(after) {
		isWithin := func(parent string) bool { return schema.Within(field, parent) }
		if !slices.Contains(notFromPreset, field) && (after[field] != nil || !slices.Contains(notFromOldPreset, field)) {
			continue
		}
		if slices.ContainsFunc(rails.AdminFields, isWithin) && !f.Run.ByAdmin {
			problems.Addf(field, "only an admin or a preset may change this on cluster %s", cluster)
		}
		if field == "deletionPolicy" && desired.DeletionPolicy == spec.Abandon && rails.LimitsNodes() && !f.Run.ByAdmin {
			problems.Addf(field, "an abandoned pool no longer counts against the node limits of cluster %s, "+
				"so only an admin or a preset may choose that", cluster)
		}
		if field == "machineType" && len(rails.MachineTypes) > 0 && !slices.ContainsFunc(rails.MachineTypes, isDesired) {
			problems.Addf(field, "cluster %s allows %s", cluster, strings.Join(rails.MachineTypes, ", "))
		}
	}
	return problems
}

// stated is what a spec says, without the values that only repeat an empty default.
// A false can also turn off what the cloud has on, and then it counts.
func (f Facts) stated(s spec.Spec) spec.Fields {
	fields, meant := s.Fields(), f.Completed(s).Fields()
	maps.DeleteFunc(fields, func(path string, _ json.RawMessage) bool { return meant[path] == nil })
	return fields
}

func (f Facts) checkPoolSize(field string, nodes int) (problems schema.Problems) {
	if limit := f.Cluster.Guardrails.MaxPoolSize; limit != nil && nodes > max(*limit, f.held()) {
		problems.Addf(field, "a pool on cluster %s may have at most %d nodes", f.Cluster.Name, *limit)
	}
	return problems
}

// checkTotals has no race, since Begin raises a pool's count in the transaction that read the totals.
func (f Facts) checkTotals(field string, peak int) (problems schema.Problems) {
	rails, cluster, added := f.Cluster.Guardrails, f.Cluster.Name, peak-f.Pool.Nodes
	if !rails.LimitsNodes() || peak <= f.held() {
		return nil
	}
	if limit, total := rails.MaxNodes, f.ClusterNodes+added; limit != nil && total > *limit {
		problems.Addf(field, "cluster %s may have %d nodes, and this would make %d", cluster, *limit, total)
	}
	if limit, total := rails.MaxNodesPerTeam, f.TeamNodes+added; limit != nil && total > *limit {
		problems.Addf(field, "team %s may have %d nodes on cluster %s, and this would make %d",
			f.Pool.Team, *limit, cluster, total)
	}
	return problems
}

// held is the nodes that the pool has or has claimed. The run's own reading may be newer than its count.
func (f Facts) held() int { return max(f.Pool.Nodes, f.NodesAtRest()) }

// cost prices the pool at its largest. It is nil if a price is missing.
func (f Facts) cost(d Decision) *spec.Cost {
	priced := len(f.Cluster.Prices) > 0
	monthly := func(s spec.Spec, nodes int) float64 {
		price, ok := f.Price(s.MachineType)
		priced = priced && ok
		return math.Round(price*float64(nodes)*100) / 100
	}
	cost := &spec.Cost{Currency: f.Currency}
	if g := f.Pool.Current; g.Exists() {
		_, nodes := g.Live.Spec.Largest()
		cost.From = monthly(g.Live.Spec, nodes)
	}
	if d.Spec != nil {
		cost.To = monthly(*d.Spec, d.nodes)
	} else if f.Abandons() {
		cost.To = cost.From
	}
	if cost.Change = math.Round((cost.To-cost.From)*100) / 100; !priced {
		return nil
	}
	return cost
}

// BreaksGuardrails reports whether they are among the plan's refusals.
func (d Decision) BreaksGuardrails() bool {
	return slices.ContainsFunc(d.Plan.Refusals, func(r spec.Refusal) bool { return r.Code == string(api.Guardrail) })
}
