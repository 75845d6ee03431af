package cloud

import (
	"fmt"

	"poolkeeper/programs/spec"
)

// State is what a cloud is doing with a pool. It is empty in readings that were stored without one.
type State string

// The states of a pool.
const (
	AtRest   State = "at_rest"
	Working  State = "working"
	Deleting State = "deleting"
	Failed   State = "failed"
)

// Status is a pool as its cloud's own API reports it. Providers report only what was asked for.
type Status struct {
	// ID is the one that the provider imports the pool by.
	ID    string `json:"id,omitempty"`
	State State  `json:"state,omitempty"`
	// Reason is the cloud's words on why the pool has failed, or on what holds the work up.
	Reason string `json:"reason,omitempty"`
	// Size is the nodes that exist, and Target the number that the cloud is working towards.
	Size   int `json:"currentSize"`
	Target int `json:"targetSize"`
	// Nodes is nil where the cloud does not list them. Size is then known only at rest.
	Nodes []spec.Node `json:"nodes"`
	// Identity holds IDs of the pool, or of its parts or nodes, that the cloud never gives out twice.
	// Only clouds with IDReuse fill it in.
	Identity []string `json:"identity,omitempty"`
	// Undeletable is why the cloud would refuse to delete the pool, if it would.
	Undeletable string `json:"undeletable,omitempty"`
}

// Busy reports whether the cloud is changing the pool.
func (s Status) Busy() bool { return s.State == Working || s.State == Deleting }

// Settled reports whether the pool is at rest with exactly its target of nodes.
func (s Status) Settled() bool { return s.State == AtRest && s.Size == s.Target }

// Degraded reports whether the pool has failed, or is at rest with too few nodes.
func (s Status) Degraded() bool { return s.State == Failed || s.State == AtRest && s.Size < s.Target }

// String says how far the pool has got, such as "3 of 10 nodes: out of stock".
func (s Status) String() string {
	text := fmt.Sprintf("%d of %d nodes", s.Size, s.Target)
	switch {
	case s.State == Deleting:
		text = "the pool is being deleted"
	case s.Nodes == nil && s.State != AtRest:
		text = fmt.Sprintf("a target of %d nodes", s.Target)
	}
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}
