// Package run is a run as values: its request, its stored steps, and the legal moves
// between its statuses. It does no I/O.
package run

import (
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
)

// Run is a run's stored record. Callers see its View.
type Run struct {
	ID      string      `json:"id"`
	Cluster string      `json:"cluster"`
	Pool    string      `json:"pool"`
	Team    string      `json:"team"`
	Sandbox bool        `json:"sandbox,omitempty"`
	Request api.Request `json:"request"`

	RequestedBy string `json:"requestedBy"`
	Interface   string `json:"door"`
	// ByAdmin says that the requester could set admin-only fields, and ByViewer that they could only preview.
	ByAdmin  bool `json:"byAdmin,omitempty"`
	ByViewer bool `json:"byViewer,omitempty"`
	// Timer is what started the run, if no caller did.
	Timer pool.Timer `json:"timer,omitempty"`
	// RetryKey, if set, is unique: asking again with it finds this run.
	RetryKey string `json:"retryKey,omitempty"`

	// Spec is what the request comes to, and PoolVersion the pool's version when Plan was made.
	Plan        *spec.Plan `json:"plan,omitempty"`
	Spec        *spec.Spec `json:"spec,omitempty"`
	PoolVersion string     `json:"poolVersion,omitempty"`
	// Pinned says that someone agreed to Spec and Plan, and nothing else may be applied.
	Pinned bool `json:"pinned,omitempty"`
	// Work is set once the run may change the cloud. From then on it is finished, not planned again.
	Work *Work `json:"work,omitempty"`

	Status     api.RunStatus `json:"status"`
	Phase      spec.Phase    `json:"phase,omitempty"`
	Lease      Lease         `json:"lease,omitzero"`
	BlockedBy  string        `json:"blockedBy,omitempty"`
	WaitingFor string        `json:"waitingFor,omitempty"`
	Approval   *api.Approval `json:"approval,omitempty"`
	Pause      *api.Pause    `json:"pause,omitempty"`
	CanceledBy string        `json:"canceledBy,omitempty"`
	Outputs    *api.Outputs  `json:"outputs,omitempty"`
	Error      *api.Error    `json:"error,omitempty"`
	CreatedAt  time.Time     `json:"createdAt"`
	StartedAt  time.Time     `json:"startedAt,omitzero"`
	FinishedAt time.Time     `json:"finishedAt,omitzero"`
}

// Lease is the right to execute a run. Each grant has a higher epoch, which every write checks.
type Lease struct {
	Epoch int `json:"epoch"`
	// Until is by the database's clock.
	Until time.Time `json:"until"`
}

// Kind is the Pulumi operation that the run comes down to.
func (r *Run) Kind() api.Kind { return r.Request.Kind() }

// Begun reports whether the run has been cleared to change the cloud.
func (r *Run) Begun() bool { return r.Work != nil }

// View is the run as callers see it.
func (r *Run) View() api.Run {
	return api.Run{
		ID: r.ID, Kind: r.Kind(), Status: r.Status, Phase: r.Phase, Cluster: r.Cluster, Pool: r.Pool, Team: r.Team,
		Sandbox: r.Sandbox, Request: r.Request, RequestedBy: r.RequestedBy, Interface: r.Interface, BlockedBy: r.BlockedBy,
		WaitingFor: r.WaitingFor, Plan: r.Plan, Spec: r.Spec, Steps: r.Work.view(), Approval: r.Approval, Pause: r.Pause,
		CanceledBy: r.CanceledBy, Outputs: r.Outputs, Error: r.Error, Log: "/v1/runs/" + r.ID + "/log",
		CreatedAt: r.CreatedAt, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
	}
}
