package scheduler

import (
	"context"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/notify"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// downtime is the longest gap between two passes over the timers that does not count as an outage.
const downtime = time.Minute

// Submit checks, audits and queues a run that has its pool and request.
type Submit func(context.Context, access.Caller, *run.Run) (*api.Run, error)

// Timers asks, as any caller would, for what pools' timers have come due to do.
// So freezes, guardrails and the audit log apply to them too.
type Timers struct {
	Scheduler *Scheduler
	Submit    Submit

	upSince, lastPass time.Time
}

// Fire makes one pass. One pool's trouble holds up no other's timers.
func (t *Timers) Fire(ctx context.Context) error {
	s := t.Scheduler
	due, err := s.DB.PoolsDue(s.Now())
	if err != nil {
		return err
	}
	// By the wall clock, which goes on while a machine is suspended.
	if time.Now().Round(0).Sub(t.lastPass) > downtime {
		t.upSince = s.Now()
	}
	for _, p := range due {
		if ctx.Err() != nil || s.Draining.Load() {
			break
		}
		if err := t.fire(ctx, &p); err != nil {
			s.Log.Error("could not fire a timer", "cluster", p.Cluster, "pool", p.Name, "error", err)
		}
	}
	t.lastPass = time.Now().Round(0)
	return nil
}

func (t *Timers) fire(ctx context.Context, listed *pool.Pool) error {
	s := t.Scheduler
	// Asked before the transaction too, so that a busy pool costs no write.
	if queue, err := s.DB.Queue(listed.Cluster, listed.Name); err != nil || plan.DueTimer(listed, queue, s.Now()) == "" {
		return err
	}
	var r *run.Run
	err := s.DB.Write(ctx, func(tx *store.Tx) (err error) {
		r, err = t.claim(tx, listed.Cluster, listed.Name)
		return err
	})
	if r == nil || err != nil {
		return err
	}
	// A refusal is audited, and the timer comes back later.
	log := s.Log.With("timer", r.Timer, "cluster", r.Cluster, "pool", r.Pool)
	if queued, err := t.Submit(ctx, access.Root(access.System, string(r.Timer)), r); err != nil {
		log.Warn("timer refused", "error", err)
	} else {
		log.Info("timer fired", "run", queued.ID)
	}
	return nil
}

// claim stores that a pool's timer has fired, and returns the run that it asks for, if any.
func (t *Timers) claim(tx *store.Tx, clusterName, name string) (*run.Run, error) {
	s := t.Scheduler
	cluster := s.Config().Clusters[clusterName] // nil if this replica's config is behind
	p, err := tx.Pool(clusterName, name)
	if p == nil || cluster == nil {
		return nil, err
	}
	facts, err := tx.Gather(plan.Facts{Pool: p, Cluster: cluster, Run: &run.Run{}, Now: s.Now()})
	if err != nil {
		return nil, err
	}
	r, warn := plan.Fire(facts, t.upSince)
	if err := tx.SavePool(p); err != nil || !warn {
		return r, err
	}
	tx.AfterCommit(func() { s.Log.Info("pool expires soon", "cluster", p.Cluster, "pool", p.Name, "at", p.Expiry.At) })
	if err := s.Announce(tx, notify.OfExpiry(p, facts.Now)); err != nil {
		return nil, err
	}
	return nil, tx.AddAudit(api.AuditEntry{
		At: facts.Now, Caller: access.System, Interface: string(pool.Expiry), Action: "warn of expiry",
		Cluster: p.Cluster, Pool: p.Name, Detail: "at " + p.Expiry.At.Format(time.RFC3339),
	})
}
