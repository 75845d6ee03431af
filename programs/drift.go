package programs

import (
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// UntouchedDrift lists the drifted fields that a goal does not change and its request
// does not name. The fields that size a pool count as one.
func (p *Provider) UntouchedDrift(g Goal, named []string) (fields []string) {
	last := Goal{Pool: g.Pool, Applied: g.Applied}
	last.Spec = *g.Applied
	_, drift := p.Remaining(last)
	if len(drift) == 0 {
		return nil
	}
	touched := append(p.Completed(last.Pool).Fields().Changed(p.Completed(g.Pool).Fields()), named...)
	setsSize := func(field string) bool { return isSize(field) || slices.Contains(p.OwnBounds, field) }
	resized := slices.ContainsFunc(touched, setsSize)
	for _, change := range drift {
		covers := func(field string) bool {
			// Only a field of the schema has others below it. A label's key merely has dots.
			return field == change.Field || schema.Within(change.Field, field) && schema.At(p.Schema, field) != nil
		}
		// The block's own autoscaling settings mean nothing once the pool is sized another way.
		superseded := resized && isSize(strings.TrimPrefix(change.Field, p.Name+"."))
		if !slices.ContainsFunc(touched, covers) && !superseded {
			fields = append(fields, change.Field)
		}
	}
	return fields
}

func isSize(field string) bool { return field == "size" || schema.Within(field, "autoscaling") }

// withKeptDrift is the goal as if its kept drift had been applied.
func (g Goal) withKeptDrift() Goal {
	g.Spec, g.Applied, g.Kept = g.Spec.Taking(g.Kept, g.Live.Spec), new(g.Applied.Taking(g.Kept, g.Live.Spec)), nil
	return g
}

// targetWithKeptDrift is target for a goal with kept drift. It applies the drift before completing the spec, which must
// be valid with it, and again afterwards, to undo defaults. Problems that the drift has without the request
// are left out, except for a size that the provider would refuse in any update.
func (p *Provider) targetWithKeptDrift(g Goal) (spec.Spec, schema.Problems) {
	drifted := g.withKeptDrift()
	s, problems := p.target(drifted)
	drifted.Spec = *drifted.Applied
	_, standing := p.target(drifted)
	return s.Taking(g.Kept, g.Live.Spec), slices.DeleteFunc(problems, func(problem schema.FieldError) bool {
		return slices.Contains(standing, problem) && (problem.Field != "size" || !slices.Contains(g.Kept, "size"))
	})
}
