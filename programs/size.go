package programs

import (
	"slices"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// keepsSize reports whether the pool's size is not the request's to set.
func keepsSize(g Goal, completed spec.Spec) bool {
	ignored := completed.IgnoreSizeChanges && !g.ForceSize && g.Applied != nil && g.Spec.SameSize(*g.Applied)
	return completed.Autoscaling != nil || completed.Size == nil || ignored
}

// startingSize is the size at which a completed spec's pool is created.
func (p *Provider) startingSize(g Goal, s spec.Spec) (size *int, problems schema.Problems) {
	bounds := s.Autoscaling
	switch replaces := g.Live != nil && keepsSize(g, s); {
	case replaces && bounds == nil:
		return g.Live.Spec.Size, nil
	case bounds == nil && s.Size == nil:
		problems.Addf("size", "required to create a pool without autoscaling")
	case bounds == nil || bounds.Min > bounds.Max:
	case replaces:
		return p.sizeFrom(s, min(max(*g.Live.Spec.Size, bounds.Min), bounds.Max))
	case s.Size == nil:
		return p.sizeFrom(s, bounds.Min)
	case *s.Size < bounds.Min || *s.Size > bounds.Max:
		problems.Addf("size", "%d is outside the autoscaling bounds, %d to %d", *s.Size, bounds.Min, bounds.Max)
	}
	return s.Size, problems
}

// autoscaledSize is the size for an existing pool under a completed spec with bounds. An autoscaler
// does not move a pool just to get within new bounds, so the request that sets them does.
func (p *Provider) autoscaledSize(g Goal, s spec.Spec) (*int, schema.Problems) {
	have, bounds, step := *g.Live.Spec.Size, *s.Autoscaling, p.sizeStep(s)
	if bounds.Min > bounds.Max || bounds.Min <= have && have <= bounds.Max || !p.setsBounds(g, s) {
		return &have, nil
	}
	if have < bounds.Min {
		return p.sizeFrom(s, bounds.Min)
	}
	// Less than a step cannot be asked for, so that much is left for the autoscaler to take away.
	size := max(bounds.Max/step*step, roundUp(bounds.Min, step))
	if size/step >= have/step {
		return &have, nil
	}
	return &size, nil
}

// setsBounds reports whether a goal is about the pool's bounds, or about what they are counted over.
// It also holds where a failed run has left the bounds set and the size short.
func (p *Provider) setsBounds(g Goal, s spec.Spec) bool {
	if have := g.Live.Spec.Autoscaling; g.ForceSize || have == nil || *have != *s.Autoscaling {
		return true
	}
	if g.Applied == nil {
		return false
	}
	g.Spec = *g.Applied
	return slices.ContainsFunc(p.Completed(g.Pool).Fields().Changed(s.Fields()), func(field string) bool {
		return schema.Within(field, "autoscaling") || p.Rules.For(field).Effect == spec.RemovesNodes
	})
}

// sizeFrom is the first size from least up that the cloud can be asked for, or the last within the bounds.
func (p *Provider) sizeFrom(s spec.Spec, least int) (_ *int, problems schema.Problems) {
	bounds, step := s.Autoscaling, p.sizeStep(s)
	size := min(roundUp(least, step), bounds.Max/step*step)
	if size < bounds.Min {
		problems.Addf("autoscaling",
			"each of the pool's %d zones gets the same count, so no size from %d to %d is possible: "+
				"raise max to %d, or use fewer zones", step, bounds.Min, bounds.Max, size+step)
	}
	return &size, problems
}

func (p *Provider) sizeStep(s spec.Spec) int {
	if sizer, ok := p.cloud.(cloud.Sizer); ok {
		return sizer.SizeStep(s)
	}
	return 1
}

func roundUp(size, step int) int { return (size + step - 1) / step * step }

// CheckSize lists what is wrong with the size or the bounds of a pool to be created, and nothing else.
func (p *Provider) CheckSize(pool cloud.Pool) schema.Problems {
	_, problems := p.creation(Goal{Pool: pool})
	return slices.DeleteFunc(problems, func(problem schema.FieldError) bool { return !isSize(problem.Field) })
}
