package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
)

// steps carry a decision out. A replacement is a delete and a create of our own, so the engine never replaces anything.
func (f Facts) steps(d Decision) run.Steps {
	g := f.Pool.Current
	onOld := func(actions ...api.StepAction) run.Steps { return run.StepsOn(g.N, g.CloudName, actions...) }
	onNew := func(actions ...api.StepAction) run.Steps {
		return run.StepsOn(f.Pool.NextNumber(), f.newCloudName(d.Plan), actions...)
	}
	retire := func() run.Steps {
		if g.Exists() && f.Cluster.Kubeconfig != "" && !f.Run.Request.SkipDrain {
			return onOld(api.StepDrain, api.StepDelete)
		}
		return onOld(api.StepDelete)
	}
	forget := run.StepsOn(0, "", api.StepForget)
	switch action := d.Plan.Action; {
	case action == spec.ActionDelete && (g == nil || f.Abandons()):
		return forget
	case action == spec.ActionDelete:
		return slices.Concat(retire(), forget)
	case action == spec.ActionCreate:
		return onNew(api.StepCreate, api.StepAwaitCloud)
	case f.surges(d.Plan):
		build := onNew(api.StepCreate, api.StepAwaitCloud, api.StepAwaitNodes)
		return slices.Concat(build, retire(), onNew(api.StepAwaitCloud))
	case action == spec.ActionReplace:
		return slices.Concat(retire(), onNew(api.StepCreate, api.StepAwaitCloud))
	case len(f.CloudChanges(d.Plan)) > 0:
		return onOld(api.StepUpdate)
	case f.editsOnlyRecord():
		return nil
	}
	return onOld(api.StepAwaitCloud)
}

// phases are those of work that has several, once the request has said which way to take.
func (f Facts) phases(d Decision) (phases []spec.Phase) {
	for _, step := range d.Work.Steps {
		if step.Phase() != "" {
			phases = append(phases, step.Phase())
		}
	}
	if len(phases) < 2 || d.Plan.Action == spec.ActionReplace && f.Run.Request.Replace == "" {
		return nil
	}
	return phases
}

func (f Facts) surges(plan spec.Plan) bool {
	return plan.Action == spec.ActionReplace && f.Run.Request.Replace == api.Surge
}

// newCloudName is the name of the generation that a plan creates. Only a surge needs another than the pool has.
func (f Facts) newCloudName(plan spec.Plan) string {
	if !f.surges(plan) {
		return f.Target(f.Pool.Current, spec.Spec{}).CloudName
	}
	name, suffix := f.Pool.Name, fmt.Sprintf("-g%d", f.Pool.NextNumber())
	if len(name)+len(suffix) > spec.MaxName {
		// The digest tells apart the names that differ only in what is cut.
		digest := sha256.Sum256([]byte(name))
		suffix = fmt.Sprintf("-%x%s", digest[:2], suffix)
		name = name[:spec.MaxName-len(suffix)]
	}
	return name + suffix
}

// CloudChanges are those of a plan's changes that reach the cloud, and not only the pool's record.
func (f Facts) CloudChanges(plan spec.Plan) []spec.Change {
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(c spec.Change) bool { return f.isOnlyRecorded(c.Field) })
}

func (f Facts) isOnlyRecorded(field string) bool {
	return f.Provider().Rules.For(field).Effect == spec.Recorded
}

// editsOnlyRecord reports whether the request is a patch of what never reaches the cloud. It has to work
// whatever state the pool is in, or a broken pool's deletionPolicy could not be lifted.
func (f Facts) editsOnlyRecord() bool {
	named, whole := f.named()
	return !whole && !slices.ContainsFunc(named, func(field string) bool { return !f.isOnlyRecorded(field) })
}
