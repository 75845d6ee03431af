package programs

import (
	"bytes"
	"cmp"
	"slices"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Goal is a spec to reach, and where the pool stands. Specs here have any
// override already laid over them.
type Goal struct {
	cloud.Pool
	// Applied is nil if no spec has been applied yet.
	Applied *spec.Spec
	// ForceSize applies the size even if it is unchanged and the pool ignores size changes.
	ForceSize bool
	// Kept are the drifted fields to leave as the cloud has them. See UntouchedDrift.
	Kept []string
	// Adopted takes the spec's word for how an imported pool was created, where the cloud does not say.
	Adopted bool
}

// Plan says what reaching the goal takes. Its errors are schema.Problems.
func (p *Provider) Plan(g Goal) (spec.Plan, error) {
	if g.Live == nil {
		created, err := p.Creation(g)
		return spec.Creation(created.Spec.Fields()), err
	}
	want, problems := p.target(g)
	problems = append(problems, p.newlyBrokenLimits(want, g.Live.Spec)...)
	was := p.was(g)
	changes := p.Rules.Diff(was, want.Fields(), g.Live.Spec.Fields())
	if reviser, ok := p.cloud.(cloud.Reviser); ok {
		changes = reviser.Revise(was, want.Fields(), changes)
	}
	_, most := want.Largest()
	plan, err := p.Rules.Update(changes, most < *g.Live.Spec.Size)
	switch {
	case plan.Action == spec.ActionReplace:
		_, err = p.Creation(g)
	case len(problems) > 0:
		err = problems
	}
	return plan, err
}

// Creation returns the pool to declare in order to create it. One that replaces
// another starts at the size that the other would have had.
func (p *Provider) Creation(g Goal) (cloud.Pool, error) {
	pool, problems := p.creation(g)
	return pool, problems.Err()
}

func (p *Provider) creation(g Goal) (_ cloud.Pool, problems schema.Problems) {
	pool := p.upgraded(g).Pool
	if replacer, ok := p.cloud.(cloud.Replacer); ok && g.Live != nil {
		pool.Spec, problems = replacer.Replacement(pool, *cmp.Or(g.Applied, &spec.Spec{}))
	}
	pool.Live = nil
	s, invalid := p.complete(pool)
	size, badSize := p.startingSize(g, s)
	s.Size = size
	problems = slices.Concat(invalid, badSize, p.brokenLimits(s), problems)
	if g.Live != nil {
		problems = append(problems, namesPartOf(g.Live, s)...)
	}
	pool.Spec = s
	return pool, problems
}

func (p *Provider) brokenLimits(s spec.Spec) schema.Problems {
	if limiter, ok := p.cloud.(cloud.Limiter); ok {
		return limiter.CheckLimits(s)
	}
	return nil
}

// newlyBrokenLimits leaves out what the cloud has already accepted, so that no limit traps a pool.
func (p *Provider) newlyBrokenLimits(want, have spec.Spec) schema.Problems {
	return p.brokenLimits(want).Without(p.brokenLimits(have))
}

// upgraded is the goal with the pool's own version, if the cloud has passed one that the request leaves as it was.
func (p *Provider) upgraded(g Goal) Goal {
	if g.Live == nil || g.Applied == nil {
		return g
	}
	asked, applied, have := g.Spec.Fields(), g.Applied.Fields(), g.Live.Spec.Fields()
	for field, rule := range p.Rules {
		unchanged := rule.Omitted == spec.Unmanaged && bytes.Equal(asked[field], applied[field])
		if unchanged && spec.IsOlder(spec.MustDecode[string](asked[field]), spec.MustDecode[string](have[field])) {
			g.Spec = g.Spec.Taking([]string{field}, g.Live.Spec)
		}
	}
	return g
}

// namesPartOf finds the fields that refer to something that is deleted along with a pool.
func namesPartOf(live *cloud.Live, s spec.Spec) (problems schema.Problems) {
	for field, value := range s.Fields() {
		for part, resource := range live.Parts {
			if part != cloud.Main && bytes.Equal(value, spec.MustJSON(resource.ID)) {
				problems.Addf(field, "the pool owns that %s, so replacing the pool would delete it: "+
					"name one that poolkeeper did not create", part)
			}
		}
	}
	return problems
}

// Remaining returns the pool to declare in order to update it, and what the
// cloud still lacks. For the applied spec, that is the pool's drift.
func (p *Provider) Remaining(g Goal) (cloud.Pool, []spec.Change) {
	pool := g.Pool
	pool.Spec, _ = p.target(g)
	want := pool.Spec.Fields()
	return pool, p.Rules.Diff(want, want, g.Live.Spec.Fields())
}

// target completes the goal's spec for a pool that exists.
func (p *Provider) target(g Goal) (spec.Spec, schema.Problems) {
	if len(g.Kept) > 0 {
		return p.targetWithKeptDrift(g)
	}
	g = p.upgraded(g)
	s, problems := p.complete(g.Pool)
	if !keepsSize(g, s) {
		return s, problems
	}
	if s.Autoscaling == nil {
		// The size that it keeps has to suit the rest of the spec too.
		g.Spec.Size = g.Live.Spec.Size
		return p.complete(g.Pool)
	}
	size, badSize := p.autoscaledSize(g, s)
	s.Size = size
	return s, append(problems, badSize...)
}

func (p *Provider) was(g Goal) spec.Fields {
	switch {
	case g.Applied == nil:
	case g.Adopted:
		g.Spec = g.Applied.Taking(p.creationSwitches(g.Spec), g.Spec)
	default:
		g.Spec = *g.Applied
	}
	if len(g.Kept) == 0 {
		return p.Completed(g.Pool).Fields()
	}
	return p.Completed(g.withKeptDrift().Pool).Taking(g.Kept, g.Live.Spec).Fields()
}

// ControlPlaneLoss returns the field that makes live's nodes part of the control
// plane if the plan would take any of them away, and "" otherwise.
func (p *Provider) ControlPlaneLoss(live *cloud.Live, plan spec.Plan) string {
	removes := plan.Disruption == spec.DisruptionRemoves || plan.Disruption == spec.DisruptionReplaces
	shrinks := slices.ContainsFunc(plan.Changes, func(c spec.Change) bool {
		return c.Field == "size" && c.To != nil && spec.MustDecode[int](c.To) < *live.Spec.Size
	})
	for _, path := range p.ControlPlaneFields(live.Spec) {
		changed := slices.ContainsFunc(plan.Changes, func(c spec.Change) bool { return c.Field == path })
		if removes || shrinks || changed && plan.Action != spec.ActionDelete {
			return path
		}
	}
	return ""
}

// ControlPlaneFields lists the fields that make a spec's nodes part of the control plane.
func (p *Provider) ControlPlaneFields(s spec.Spec) []string {
	fields := s.Fields()
	return slices.DeleteFunc((spec.Fields{}).Changed(fields), func(path string) bool {
		return string(fields[path]) != p.Rules.For(path).ControlPlane
	})
}
