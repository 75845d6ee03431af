// Package pool is a node pool as values: what is wanted of it, its generations in the
// cloud, and what was last observed of them. It does no I/O.
package pool

import (
	"encoding/json"
	"maps"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
)

// Pool is a pool's stored record. Callers see its View.
type Pool struct {
	Cluster  string `json:"cluster"`
	Name     string `json:"name"`
	Team     string `json:"team"`
	Provider string `json:"provider"`
	Sandbox  bool   `json:"sandbox,omitempty"`
	// Home is the provider and ID of the pool's cluster, which the config may not change.
	Home         string    `json:"home"`
	DefaultZones []string  `json:"defaultZones,omitempty"`
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`

	// Spec and Override are what the last successful run applied. Spec is nil until there has been one.
	Spec     *spec.Spec     `json:"spec,omitempty"`
	Override *spec.Override `json:"override,omitempty"`
	Revision int            `json:"revision"`
	// LastPut is the last whole spec that was applied, as it was sent, and Preset what its preset supplied then.
	LastPut *spec.Spec      `json:"lastPut,omitempty"`
	Preset  json.RawMessage `json:"preset,omitempty"`
	// Imported is the spec that the pool's import derived, or nil if poolkeeper created the pool.
	Imported *spec.Spec `json:"imported,omitempty"`

	// Current is nil before the first create or import. Next is the generation that a surge builds beside it.
	Current *Generation `json:"current,omitempty"`
	Next    *Generation `json:"next,omitempty"`
	// LastSurge is the generation number that the last surge took. It is not used again, even if that surge failed.
	LastSurge int `json:"lastSurge,omitempty"`

	// Activity is the status that the pool has while a run changes it.
	Activity api.PoolStatus `json:"activity,omitempty"`
	// Failure is the error of the run that left the pool other than its spec says.
	Failure *api.Error `json:"failure,omitempty"`
	// Degradation is why the pool was degraded when its cloud was last at rest.
	Degradation string        `json:"degradation,omitempty"`
	Drift       []spec.Change `json:"drift"`
	// Nodes is what the pool counts against the guardrails, including a change in flight.
	Nodes int `json:"nodes"`

	NextFiring *spec.Firing `json:"nextFiring,omitempty"`
	Expiry     *api.Expiry  `json:"expiry,omitempty"`
	// TimersHeld is why no timer may act until an admin releases them.
	TimersHeld string `json:"timersHeld,omitempty"`
	Timers     Timers `json:"timers,omitzero"`
}

// New returns the record that reserves a name for a team.
func New(cluster *config.Cluster, name, team string, now time.Time) *Pool {
	return &Pool{
		Cluster: cluster.Name, Name: name, Team: team, Provider: cluster.Provider, Sandbox: cluster.IsSandbox(),
		Home: HomeOf(cluster), DefaultZones: cluster.Zones, Drift: []spec.Change{}, CreatedAt: now, UpdatedAt: now,
	}
}

// HomeOf is the Home of a cluster's pools.
func HomeOf(cluster *config.Cluster) string {
	if cluster.IsSandbox() {
		return "the sandbox"
	}
	return cluster.Provider + " " + cluster.ID
}

// Clone returns a copy that later changes to the record do not reach.
func (p Pool) Clone() *Pool {
	for _, g := range []**Generation{&p.Current, &p.Next} {
		if *g != nil {
			*g = new(**g)
		}
	}
	p.Timers.NotBefore = maps.Clone(p.Timers.NotBefore)
	return &p
}

// Version is the pool's ETag.
func (p *Pool) Version() string {
	return api.Pool{Revision: p.Revision, CreatedAt: p.CreatedAt}.Version()
}

// LastSpec is the applied spec, or the zero one.
func (p *Pool) LastSpec() spec.Spec {
	if p.Spec == nil {
		return spec.Spec{}
	}
	return *p.Spec
}

// Status says where the pool is in its life and, if something is wrong, what.
func (p *Pool) Status() (api.PoolStatus, *api.Error) {
	switch presence := p.Current.Presence(); {
	case p.Activity != "":
		return p.Activity, nil
	case p.Current == nil && p.Failure == nil:
		return api.PoolCreating, nil
	case presence == Absent:
		return api.PoolMissing, p.Failure
	case p.Degradation != "":
		return api.PoolDegraded, api.Errorf(api.CloudError, "%s", p.Degradation)
	case presence == Unknown || p.Failure != nil:
		return api.PoolFailed, p.Failure
	case p.Current.State != Verified:
		return api.PoolFailed, api.Errorf(api.CloudError,
			"pool %s has recovered since the run that created it failed: apply its spec again", p.Name)
	}
	return api.PoolReady, nil
}

// View is the pool as callers see it.
func (p *Pool) View() api.Pool {
	view := api.Pool{
		Cluster: p.Cluster, Name: p.Name, Team: p.Team, Provider: p.Provider, Sandbox: p.Sandbox,
		Revision: p.Revision, Spec: p.Spec, Override: p.Override, Drift: p.Drift, Outputs: p.Outputs(),
		NextFiring: p.NextFiring, Expiry: p.Expiry, TimersHeld: p.TimersHeld,
		Generations: []api.Generation{}, CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt,
	}
	view.Status, view.Error = p.Status()
	for _, g := range []*Generation{p.Current, p.Next} {
		if g.MayExist() {
			view.Generations = append(view.Generations, api.Generation{N: g.N, CloudName: g.CloudName, ID: g.IDs[cloud.Main]})
		}
	}
	return view
}

// Outputs are the current generation's, or nil.
func (p *Pool) Outputs() *api.Outputs {
	if p.Current == nil {
		return nil
	}
	return p.Current.Outputs
}
