package pool

import (
	"errors"
	"slices"
	"time"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// ErrUnmanaged means that a generation has gone, and an unmanaged pool has taken its name and so its ID.
var ErrUnmanaged = errors.New("the pool of that name is no longer ours")

// Observe records a reading of a generation. A reading without the pool leaves it Unknown, for the caller to confirm.
// If nothing proves it the same pool as before, only people may go on changing it. A run that is changing the pool
// says so, since it may well have renewed every node.
func (r Resolver) Observe(g *Generation, reading cloud.Reading, at time.Time, changing bool) error {
	live, err := r.Provider().Observe(r.Cluster.Cloud(), reading)
	if err != nil {
		return err
	}
	if live == nil {
		if g.Exists() && !changing && g.Live.Status.State != cloud.Deleting {
			r.Pool.Failure = nil // No run led to this.
		}
		g.Live, g.Outputs = nil, nil
		return nil
	}
	if g.Exists() {
		identity := r.Provider().Identify(g.Live, live)
		if identity == programs.AnotherPool {
			return ErrUnmanaged
		}
		if identity == programs.Unproven && !changing && r.Pool.HasTimers() {
			r.Pool.TimersHeld = heldUnproven
		}
	}
	main, status, last := live.Parts[cloud.Main], live.Status, g.Outputs
	if last != nil && last.ID != main.ID {
		last = nil
	}
	g.Live, g.IDs, g.Outputs = live, reading.IDs(), &api.Outputs{
		ID: main.ID, CurrentSize: CurrentSize(status, last), TargetSize: &status.Target, Nodes: status.Nodes,
		ObservedAt: at, Provider: main.Outputs,
	}
	if r.Cluster.Kubeconfig != "" && last != nil {
		g.Outputs.Nodes, g.Outputs.ReadySize = last.Nodes, last.ReadySize // They stand until Kubernetes answers.
	}
	return nil
}

// CurrentSize lets the last count, if any, stand on a cloud that has none until it is at rest.
func CurrentSize(status cloud.Status, last *api.Outputs) int {
	if status.Nodes == nil && status.State != cloud.AtRest && last != nil {
		return min(last.CurrentSize, status.Target)
	}
	return status.Size
}

// IsOurs asks a generation whose create was never confirmed for its mark. The generation must exist.
func (r Resolver) IsOurs(g *Generation) bool {
	switch {
	case g.State != Found && g.State != Intended:
		return true
	case g.Mark != "":
		return g.Live.Mark == g.Mark
	case g.State == Intended:
		return true // The provider has stored this ID.
	}
	// Data format 1 has creates that carried no mark. Only a pool that is all that they asked for passes as theirs.
	_, differences := r.Provider().Remaining(programs.Goal{Pool: r.Target(g, g.Spec)})
	return g.Live.Mark == "" && len(differences) == 0
}

// SetNodes records the nodes that Kubernetes lists, with what only the cloud knows of each.
func (g *Generation) SetNodes(nodes []spec.Node) {
	known, ready := g.Live.Status.Nodes, 0
	for i, node := range nodes {
		if k := slices.IndexFunc(known, func(n spec.Node) bool { return n.Name == node.Name }); k >= 0 {
			nodes[i].ID, nodes[i].Status = known[k].ID, known[k].Status
		}
		if *node.Ready {
			ready++
		}
	}
	g.Outputs.Nodes, g.Outputs.ReadySize = nodes, &ready
}

// Assess works out what follows from the last observation: the pool's drift, its node count and its health.
// While the cloud is at work, perhaps on one of many retries, the last verdict on its health stands.
func (r Resolver) Assess() {
	p, knownDrift := r.Pool, r.Pool.Drift
	if p.Drift, p.Nodes = r.drift(), r.NodesAtRest(); !spec.SameJSON(knownDrift, p.Drift) {
		delete(p.Timers.NotBefore, Repair)
	}
	if !p.Current.Exists() {
		p.Degradation = ""
		return
	}
	status := p.Current.Live.Status
	if status.Degraded() {
		p.Degradation, p.Failure = DegradedError(p.Name, status).Message, nil
	} else if !status.Busy() {
		p.Degradation = ""
	}
	if len(p.Drift) == 0 && !status.Busy() && !p.Current.Outputs.ObservedAt.Equal(p.Timers.Restored) {
		p.Timers.Restored = time.Time{}
	}
}

// DegradedError gives the cloud's account of a pool that is not as it should be.
func DegradedError(name string, status cloud.Status) *api.Error {
	if status.State == cloud.Failed {
		return api.Errorf(api.CloudError, "the cloud reports an error for pool %s, with %s", name, status)
	}
	return api.Errorf(api.CloudError, "the cloud has stopped working on pool %s, with %s", name, status)
}
