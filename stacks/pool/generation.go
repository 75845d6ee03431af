package pool

import (
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// Generation is one incarnation of a pool in its cloud. A nil one is Absent.
type Generation struct {
	N         int    `json:"n"`
	CloudName string `json:"cloudName"`
	State     State  `json:"state"`
	// Run is the run that set out to create or import it, and Spec what that asked for.
	Run      string                `json:"run"`
	Spec     spec.Spec             `json:"spec"`
	Imported bool                  `json:"imported,omitempty"`
	IDs      map[cloud.Part]string `json:"ids,omitempty"`
	// Mark is the random value that its create carried. An imported pool has none here.
	Mark string `json:"mark,omitempty"`
	// Live and Outputs are the last observation. They are set if, and only if, the generation is Present.
	Live    *cloud.Live  `json:"live,omitempty"`
	Outputs *api.Outputs `json:"outputs,omitempty"`
}

// State is what we know of a generation's ownership.
type State string

// The states of a generation.
const (
	// Intended: the name was free, and a create may have been sent.
	Intended State = "intended"
	// Found: a pool of the intended name has turned up, and its mark is yet to be read.
	Found State = "found"
	// Created: the pool is ours, and has not yet been seen to match its spec.
	Created State = "created"
	// Verified: the pool has matched its spec.
	Verified State = "verified"
	// Gone: the cloud confirmed that it has no such pool. Whatever takes the name next is not ours.
	Gone State = "gone"
	// Foreign: an unmanaged pool has the name, and the stack that holds it must never be applied.
	Foreign State = "foreign"
)

// Presence says whether the cloud has a generation.
type Presence int

// A generation is Unknown from the moment that its create may be sent until the cloud has answered for it.
const (
	Unknown Presence = iota
	Present
	Absent
)

// Presence goes by the last observation.
func (g *Generation) Presence() Presence {
	switch {
	case g == nil || g.State == Gone || g.State == Foreign:
		return Absent
	case g.Live == nil:
		return Unknown
	}
	return Present
}

// Exists reports whether the generation is Present.
func (g *Generation) Exists() bool { return g.Presence() == Present }

// MayExist reports whether the generation is Present or Unknown.
func (g *Generation) MayExist() bool { return g.Presence() != Absent }

// MayAppearLate reports whether a create was sent for the generation, and given up without a sight of it.
func (g *Generation) MayAppearLate() bool {
	return g != nil && g.State == Gone && g.Mark != "" && g.IDs[cloud.Main] == ""
}

// FailedToCreate reports whether the generation is degraded, and no run has ever seen it whole.
func (g *Generation) FailedToCreate() bool {
	return g.Exists() && g.State != Verified && g.Live.Status.Degraded()
}

// Ref finds the generation in its cloud.
func (g *Generation) Ref() cloud.Ref {
	return cloud.Ref{ID: g.IDs[cloud.Main], Name: g.CloudName, Spec: g.Spec}
}

// Generation returns the generation with that number, or nil if the record no longer has it, or not yet.
func (p *Pool) Generation(n int) *Generation {
	for _, g := range []*Generation{p.Current, p.Next} {
		if g != nil && g.N == n {
			return g
		}
	}
	return nil
}

// Beside returns the number of the generation that shares the stack with generation n, or 0.
func (p *Pool) Beside(n int) int {
	switch {
	case p.Next == nil:
		return 0
	case p.Next.N == n:
		return p.Current.N
	}
	return p.Next.N
}

// NextNumber is a generation number that the pool has not used.
func (p *Pool) NextNumber() int {
	if p.Current == nil {
		return p.LastSurge + 1
	}
	return max(p.LastSurge, p.Current.N) + 1
}

// Slot is where the record is to keep generation n: beside a current one that may exist, or else in its place.
func (p *Pool) Slot(n int) **Generation {
	if p.Next != nil || p.Current.MayExist() && p.Current.N != n {
		return &p.Next
	}
	return &p.Current
}

// Retire takes a deleted generation out of a record that has two, and reports whether it did.
func (p *Pool) Retire(g *Generation) bool {
	if p.Next == nil {
		return false
	}
	if g == p.Current {
		p.Current = p.Next
	}
	p.Next = nil
	return true
}
