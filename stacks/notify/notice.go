// Package notify tells the operator's webhooks what happens, in the Standard Webhooks format.
package notify

import (
	"crypto/rand"
	"slices"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/queue"
)

// The types of notice.
const (
	RunFinished    = "run.finished"
	RunPaused      = "run.paused"
	PoolExpiring   = "pool.expiring"
	PoolDegraded   = "pool.degraded"
	PoolRecovered  = "pool.recovered"
	ApprovalNeeded = "approval.needed"
	DriftFound     = "drift.found"
)

// Notice is a webhook's body.
type Notice struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// Data names the pool that a notice is about, and holds the run or the drift.
type Data struct {
	Cluster string `json:"cluster"`
	Pool    string `json:"pool"`
	Team    string `json:"team"`
	Sandbox bool   `json:"sandbox,omitempty"`
	// Run has no outputs, which grow with the pool.
	Run   *api.Run      `json:"run,omitempty"`
	Drift []spec.Change `json:"drift,omitempty"`
	// Missing says that the cloud no longer has the pool at all.
	Missing   bool      `json:"missing,omitempty"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Reason is why the pool is degraded.
	Reason string `json:"reason,omitempty"`
}

// OfRun returns the notice of a run that has just got its status, or nil if that status has none.
func OfRun(run api.Run, now time.Time) *Notice {
	run.Outputs = nil
	data := Data{Cluster: run.Cluster, Pool: run.Pool, Team: run.Team, Sandbox: run.Sandbox, Run: &run}
	switch {
	case run.Request.DryRun:
	case run.Status.Finished():
		return &Notice{RunFinished, now, data}
	case run.Status == api.RunAwaitingApproval:
		return &Notice{ApprovalNeeded, now, data}
	case run.Status == api.RunPaused:
		return &Notice{RunPaused, now, data}
	}
	return nil
}

// OfPool returns the notices of a pool that has been read again, given its record from before.
func OfPool(before, after *pool.Pool, now time.Time) []*Notice {
	return []*Notice{ofHealth(before, after, now), ofDrift(before, after, now)}
}

// ofDrift is nil if the pool differs from its spec in no way that it did not before.
func ofDrift(before, after *pool.Pool, now time.Time) *Notice {
	isNew := func(c spec.Change) bool {
		return !slices.ContainsFunc(before.Drift, func(known spec.Change) bool { return spec.SameJSON(known, c) })
	}
	data := about(after)
	data.Drift, data.Missing = after.Drift, before.Current.Exists() && !after.Current.MayExist()
	if !data.Missing && !slices.ContainsFunc(after.Drift, isNew) {
		return nil
	}
	return &Notice{DriftFound, now, data}
}

// ofHealth is nil unless the pool has become degraded, or has recovered.
func ofHealth(before, after *pool.Pool, now time.Time) *Notice {
	data := about(after)
	switch data.Reason = after.Degradation; {
	case !after.Current.Exists() || (before.Degradation == "") == (after.Degradation == ""):
		return nil
	case after.Degradation == "":
		return &Notice{PoolRecovered, now, data}
	}
	return &Notice{PoolDegraded, now, data}
}

// OfExpiry returns the warning that a pool is soon to delete itself.
func OfExpiry(p *pool.Pool, now time.Time) *Notice {
	data := about(p)
	data.ExpiresAt = p.Expiry.At
	return &Notice{PoolExpiring, now, data}
}

func about(p *pool.Pool) Data {
	return Data{Cluster: p.Cluster, Pool: p.Name, Team: p.Team, Sandbox: p.Sandbox}
}

// Deliveries addresses a notice to each endpoint that wants it.
func (n *Notice) Deliveries(endpoints []config.Webhook) (deliveries []queue.Delivery) {
	for _, endpoint := range endpoints {
		if endpoint.Wants(n.Type, n.Data.Team, n.Data.Cluster) {
			deliveries = append(deliveries,
				queue.Delivery{Endpoint: endpoint.Name, ID: "msg_" + rand.Text(), Body: string(spec.MustJSON(n))})
		}
	}
	return deliveries
}
