package simulation

import (
	"fmt"
	"maps"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/engine"
)

const clusterID = "0dc10d00-0000-4000-8000-000000000001"

// model is a cloud shaped after UpCloud, where ownership is hardest to tell: a group's ID is made of its name,
// and only its size can change. The world's mutex guards it.
type model struct {
	groups map[string]*group
	made   int
	// lag is how long a change takes, and blind how long a new group stays out of every answer.
	lag, blind time.Duration
	// stock is the most nodes that a group can get.
	stock int
	// The next write meets writeFault. Reads fail with readFault until its time, and Kubernetes until its own.
	writeFault           *fault
	readFault            fault
	kubernetesDownUntil  time.Time
	providerReturnsEarly bool
	// blocksDrains puts a pod that will not be evicted on each new group.
	blocksDrains bool
}

type fault struct {
	kind engine.Kind
	// taken says that the cloud carries the write out all the same.
	taken bool
	until time.Time
}

type group struct {
	serial             int
	name, plan         string
	labels             map[string]string
	nodes, target      int
	createdAt, restsAt time.Time
	deleting, failed   bool
	// cordoned is by poolkeeper, and blocked says that a pod will not be evicted.
	cordoned, blocked bool

	// The rest is what only the rules know. owner is the pool that created or imported the group, if any.
	owner, createdBy string
	// forgotten says that no record can know of the group.
	forgotten bool
}

func (g *group) id() string { return clusterID + "/" + g.name }

// advance finishes the changes whose time has come.
func (m *model) advance() {
	for name, g := range m.groups {
		switch {
		case g.restsAt.IsZero() || time.Now().Before(g.restsAt):
		case g.deleting:
			delete(m.groups, name)
		default:
			g.nodes = min(g.target, max(m.stock, g.nodes))
			g.failed, g.restsAt = g.nodes < g.target, time.Time{}
		}
	}
}

func (m *model) add(name, plan string, labels map[string]string, size int) *group {
	m.made++
	g := &group{serial: m.made, name: name, plan: plan, labels: labels, createdAt: time.Now(), blocked: m.blocksDrains}
	m.groups[name] = g
	m.resize(g, size)
	return g
}

func (m *model) resize(g *group, size int) {
	g.target, g.failed, g.restsAt = size, false, time.Now().Add(m.lag)
	m.advance()
}

// visible returns the group as the cloud's API would find it.
func (m *model) visible(name string) *group {
	if g := m.groups[name]; g != nil && time.Since(g.createdAt) >= m.blind {
		return g
	}
	return nil
}

func (g *group) status() cloud.Status {
	status := cloud.Status{ID: g.id(), State: cloud.AtRest, Size: g.nodes, Target: g.target, Nodes: []spec.Node{}}
	switch {
	case g.deleting:
		status.State = cloud.Deleting
	case !g.restsAt.IsZero():
		status.State = cloud.Working
	case g.failed:
		status.State, status.Reason = cloud.Failed, "out of stock"
	}
	for i := range g.nodes {
		name := fmt.Sprintf("%s-%d-%d", g.name, g.serial, i)
		status.Nodes, status.Identity = append(status.Nodes, spec.Node{Name: name}), append(status.Identity, name)
	}
	return status
}

// reading is what the provider and the client report together.
func (g *group) reading() cloud.Reading {
	outputs := spec.MustJSON(map[string]any{
		"cluster": clusterID, "name": g.name, "plan": g.plan, "nodeCount": g.target,
		"labels": maps.Clone(g.labels), "utilityNetworkAccess": true,
	})
	return cloud.Reading{Parts: map[cloud.Part]cloud.Resource{cloud.Main: {ID: g.id(), Outputs: outputs}}, Status: g.status()}
}
