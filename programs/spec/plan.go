package spec

import (
	"encoding/json"
	"slices"
	"time"

	"poolkeeper/programs/schema"
)

// Plan is what a run would do to a pool.
type Plan struct {
	Action           Action     `json:"action" enum:"none,create,update,replace,delete"`
	Disruption       Disruption `json:"disruption" enum:"none,evicts-pods,removes-nodes,rolls-nodes,replaces"`
	Changes          []Change   `json:"changes" nullable:"false"`
	Phases           []Phase    `json:"phases,omitempty" doc:"The steps, in order, of a plan that has several."`
	ControlPlaneLoss string     `json:"controlPlaneLoss,omitempty" doc:"The field that makes the nodes that would go part of the control plane. Applying it takes allowControlPlaneLoss."`
	ExpiredAt        time.Time  `json:"expiredAt,omitzero" doc:"When a pool with this same spec expired. Creating it again takes revive."`
	Cost             *Cost      `json:"monthlyCost,omitempty" doc:"Present where the cluster has a price for the machine types involved."`
	Refusals         []Refusal  `json:"refusals,omitzero" doc:"Every reason for which applying the plan would be refused."`
	NeedsApproval    bool       `json:"needsApproval" doc:"Applying the plan waits for a second person."`
	Notes            []string   `json:"notes,omitempty" doc:"What the request might be expected to change, and does not."`
}

// Refusal is an error that applying a plan would meet.
type Refusal struct {
	Code   string          `json:"code"`
	Detail string          `json:"detail"`
	Errors schema.Problems `json:"errors,omitempty" doc:"Each field at fault."`
}

// Change is one field's move from one value to another. Null means unset.
type Change struct {
	Field    string          `json:"field"`
	From     json.RawMessage `json:"from"`
	To       json.RawMessage `json:"to"`
	Replaces bool            `json:"replaces"`
}

// Cost is a pool's monthly price at its largest, before and after a plan.
type Cost struct {
	From     float64 `json:"from"`
	To       float64 `json:"to"`
	Change   float64 `json:"change"`
	Currency string  `json:"currency"`
}

// Action is a plan's effect on the pool as a whole.
type Action string

// The actions of a plan.
const (
	ActionNone    Action = "none"
	ActionCreate  Action = "create"
	ActionUpdate  Action = "update"
	ActionReplace Action = "replace"
	ActionDelete  Action = "delete"
)

// Disruption is a plan's effect on running workloads.
type Disruption string

// The disruptions, mildest first.
const (
	DisruptionNone     Disruption = "none"
	DisruptionEvicts   Disruption = "evicts-pods"
	DisruptionRemoves  Disruption = "removes-nodes"
	DisruptionRolls    Disruption = "rolls-nodes"
	DisruptionReplaces Disruption = "replaces"
)

// Diff lists what must change for a pool that has the fields have to become
// want. was is what was last applied: it stands in for what the cloud does not
// report, and tells a removed setting from one that was never made.
func (r Rules) Diff(was, want, have Fields) []Change {
	changes := []Change{}
	for _, path := range paths(was, want, have) {
		rule, from, to := r.For(path), have[path], want[path]
		if rule.Effect == Recorded || rule.Unreported && from == nil {
			from = was[path]
		}
		leftToCloud := to == nil && (rule.Omitted == Unmanaged || rule.Omitted == Kept && was[path] == nil)
		// Only the last spec shows that something was taken out of a partial list.
		trimmed := rule.Partial && was[path] != nil && !rule.satisfies(was[path], to) && rule.satisfies(was[path], from)
		if leftToCloud || rule.satisfies(to, from) && !trimmed {
			continue
		}
		toggled := rule.Effect == ReplacesOnToggle && (from == nil || to == nil)
		changes = append(changes, Change{Field: path, From: from, To: to, Replaces: toggled || rule.Effect == Replaces})
	}
	return changes
}

// Update sums up changes to an existing pool, and refuses those that the cloud
// would accept and not carry out.
func (r Rules) Update(changes []Change, losesNodes bool) (Plan, error) {
	has := func(effect Effect) bool {
		return slices.ContainsFunc(changes, func(c Change) bool { return r.For(c.Field).Effect == effect })
	}
	plan := Plan{Action: ActionUpdate, Disruption: DisruptionNone, Changes: changes}
	switch {
	case len(changes) == 0:
		plan.Action = ActionNone
	case slices.ContainsFunc(changes, func(c Change) bool { return c.Replaces }):
		return Plan{Action: ActionReplace, Disruption: DisruptionReplaces, Changes: changes}, nil
	case has(RollsNodes):
		plan.Disruption = DisruptionRolls
	case losesNodes || has(RemovesNodes):
		plan.Disruption = DisruptionRemoves
	case slices.ContainsFunc(changes, evicts):
		plan.Disruption = DisruptionEvicts
	}
	var problems schema.Problems
	for _, change := range changes {
		if change.To == nil && r.For(change.Field).Omitted == Kept {
			problems.Addf(change.Field, "cannot be removed, because the cloud would keep %s: set the value you want", change.From)
		}
	}
	return plan, problems.Err()
}

// evicts reports whether a change adds a NoExecute taint, which drives out the pods that do not tolerate it.
func evicts(change Change) bool {
	if change.Field != "taints" {
		return false
	}
	had := MustDecode[[]Taint](change.From)
	return slices.ContainsFunc(MustDecode[[]Taint](change.To), func(taint Taint) bool {
		same := func(old Taint) bool {
			return old.Key == taint.Key && old.Value == taint.Value && old.Effect == taint.Effect
		}
		return taint.Effect == "NoExecute" && !slices.ContainsFunc(had, same)
	})
}

// Creation is the plan that creates a pool with these fields.
func Creation(fields Fields) Plan {
	plan := Plan{Action: ActionCreate, Disruption: DisruptionNone, Changes: []Change{}}
	for _, path := range paths(fields) {
		plan.Changes = append(plan.Changes, Change{Field: path, To: fields[path]})
	}
	return plan
}

// Deletion is the plan that deletes a pool with these fields.
func Deletion(fields Fields, disruption Disruption) Plan {
	plan := Plan{Action: ActionDelete, Disruption: disruption, Changes: []Change{}}
	for _, path := range paths(fields) {
		plan.Changes = append(plan.Changes, Change{Field: path, From: fields[path]})
	}
	return plan
}

// Same reports whether two plans do the same thing.
func (p Plan) Same(other Plan) bool {
	return p.Action == other.Action && p.Disruption == other.Disruption &&
		slices.EqualFunc(p.Changes, other.Changes, func(a, b Change) bool {
			return a.Field == b.Field && Rule{}.satisfies(a.From, b.From) && Rule{}.satisfies(a.To, b.To)
		})
}
