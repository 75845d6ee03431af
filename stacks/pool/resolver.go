package pool

import (
	"slices"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/config"
)

// Resolver works out what a spec means for one pool, which depends on its cloud's defaults and rules.
type Resolver struct {
	Pool    *Pool
	Cluster *config.Cluster
}

// Provider is the pool's cloud.
func (r Resolver) Provider() *programs.Provider { return r.Cluster.Program() }

// Target is a spec for one generation. Given nil, that is the pool's first.
func (r Resolver) Target(g *Generation, s spec.Spec) cloud.Pool {
	target := cloud.Pool{Cluster: r.Cluster.Cloud(), CloudName: r.Pool.Name, DefaultZones: r.Pool.DefaultZones, Spec: s}
	if g != nil {
		target.CloudName, target.Mark, target.Live = g.CloudName, g.Mark, g.Live
	}
	return target
}

// NewTarget is Target for a generation that is yet to be created.
func (r Resolver) NewTarget(g *Generation, s spec.Spec) cloud.Pool {
	target := r.Target(g, s)
	target.Live = nil
	return target
}

// Completed returns a spec with its defaults spelled out.
func (r Resolver) Completed(s spec.Spec) spec.Spec {
	return r.Provider().Completed(r.Target(r.Pool.Current, s))
}

// Autoscales reports whether a spec turns autoscaling on, in any of the cloud's ways.
func (r Resolver) Autoscales(s spec.Spec) bool { return r.Completed(s).Autoscaling != nil }

// SameSize reports whether two specs ask for the same size and bounds.
func (r Resolver) SameSize(a, b spec.Spec) bool { return r.Completed(a).SameSize(r.Completed(b)) }

// MaxNodes is the most nodes that a spec allows.
func (r Resolver) MaxNodes(s spec.Spec) int {
	_, nodes := r.Completed(s).Largest()
	return nodes
}

// Wanted is what the pool should be now, its size included: the applied spec under its override. It is nil until
// a spec has been applied.
func (r Resolver) Wanted() *spec.Spec {
	if r.Pool.Spec == nil {
		return nil
	}
	return new(r.Overridden(*r.Pool.Spec, r.Pool.Override))
}

// Overridden is what a spec comes to under an override or, for nil, once the pool's own has ended.
func (r Resolver) Overridden(s spec.Spec, o *spec.Override) spec.Spec {
	switch last := r.Pool.Override; {
	case o != nil && o.Bounds != nil:
		s = s.Taking(r.Provider().OwnBounds, spec.Spec{})
		s.Size = nil // It may lie outside these bounds.
	case o == nil && last != nil && s.Size == nil && !r.Autoscales(s):
		s.Size = last.SizeBefore
	}
	return s.With(o)
}

// MaxNodesLater is the most nodes that a spec's schedules, or the end of its override, will ask for.
func (r Resolver) MaxNodesLater(s spec.Spec, o, endsIn *spec.Override) (nodes int) {
	if o.IsTimed() {
		nodes = r.MaxNodes(r.Overridden(s, endsIn))
	}
	for _, schedule := range s.Schedules {
		nodes = max(nodes, r.MaxNodes(r.Overridden(s, schedule.Override())))
	}
	return nodes
}

// NodesAtRest is what the pool counts against the guardrails between runs.
func (r Resolver) NodesAtRest() int {
	p := r.Pool
	switch p.Current.Presence() {
	case Absent:
		return 0
	case Unknown:
		return p.Nodes
	}
	_, nodes := p.Current.Live.Spec.Largest()
	if wanted := r.Wanted(); wanted != nil {
		nodes = max(nodes, r.MaxNodes(*wanted), r.MaxNodesLater(*p.Spec, p.Override, p.Timers.Return))
	}
	return max(nodes, p.Current.Live.Status.Size)
}

// drift is how the last observation differs from what is wanted.
func (r Resolver) drift() []spec.Change {
	wanted, g := r.Wanted(), r.Pool.Current
	if wanted == nil || !g.Exists() {
		return []spec.Change{}
	}
	_, changes := r.Provider().Remaining(programs.Goal{Pool: r.Target(g, *wanted), Applied: wanted})
	if g.Live.Status.Busy() {
		// An upgrade raises the target for a while, which is nobody's resize.
		return slices.DeleteFunc(changes, func(c spec.Change) bool { return c.Field == "size" })
	}
	return changes
}

// SameMachine reports whether the cloud takes two names for one machine type.
func (r Resolver) SameMachine(a, b string) bool {
	return r.Completed(spec.Spec{MachineType: a}).MachineType == r.Completed(spec.Spec{MachineType: b}).MachineType
}

// Price is what one node costs a month, if the cluster's config says.
func (r Resolver) Price(machineType string) (float64, bool) {
	for name, price := range r.Cluster.Prices {
		if r.SameMachine(name, machineType) {
			return price, true
		}
	}
	return 0, false
}
