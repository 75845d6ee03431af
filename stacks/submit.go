package stacks

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/mask"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// Submit checks a request, and stores and queues its run. What can be refused
// without asking the cloud is refused here; the run checks again when it starts.
func (s *Service) Submit(ctx context.Context, caller access.Caller, sub Submission) (*api.Run, error) {
	if err := s.Auth.ThrottleWrites(caller, "runs"); err != nil {
		return nil, err
	}
	r := &run.Run{Cluster: sub.Cluster, Pool: sub.Pool, Team: sub.Team, RetryKey: retryKey(caller, sub.IdempotencyKey)}
	cluster, err := s.Auth.ClusterFor(caller, sub.Cluster)
	if err == nil {
		r.Request, err = readRequest(cluster.Program(), sub)
	}
	if err == nil {
		err = spec.CheckName("pool", sub.Pool)
	}
	if err != nil {
		entry := api.AuditEntry{Action: string(sub.Action), Cluster: sub.Cluster, Pool: sub.Pool}
		return nil, s.Auth.Refuse(ctx, caller, entry, err)
	}
	return s.enqueue(ctx, caller, r)
}

// Apply starts the run that a preview stands for. It applies that preview's plan or nothing, and asking
// twice gives the same run. consent supplies what may be allowed, beside any that the preview had.
func (s *Service) Apply(ctx context.Context, caller access.Caller, id string, consent api.Options) (*api.Run, error) {
	if err := s.Auth.ThrottleWrites(caller, "runs"); err != nil {
		return nil, err
	}
	r, err := s.runOfPreview(caller, id, consent)
	if err != nil {
		return nil, s.Auth.Refuse(ctx, caller, api.AuditEntry{Action: "apply", Run: id}, err)
	}
	return s.enqueue(ctx, caller, r)
}

func (s *Service) runOfPreview(caller access.Caller, id string, consent api.Options) (*run.Run, error) {
	preview, err := visibleRun(s.env.DB.Queries, caller, id)
	if err != nil {
		return nil, err
	}
	request := preview.Request
	if !request.DryRun || preview.Status != api.RunSucceeded || request.Action == api.ActionReapply {
		return nil, api.Errorf(api.Conflict, "run %s is not a successful preview of a change", id)
	}
	request.DryRun, request.Replace = false, cmp.Or(consent.Replace, request.Replace)
	request.AllowControlPlaneLoss = request.AllowControlPlaneLoss || consent.AllowControlPlaneLoss
	request.SkipDrain, request.Revive = request.SkipDrain || consent.SkipDrain, request.Revive || consent.Revive
	return &run.Run{
		Cluster: preview.Cluster, Pool: preview.Pool, Team: preview.Team, Request: request, RetryKey: id,
		Plan: preview.Plan, Spec: preview.Spec, PoolVersion: preview.PoolVersion, Pinned: true,
	}, checkOptions(request.Options)
}

// retryKey keeps one caller's idempotency keys apart from another's.
func retryKey(caller access.Caller, idempotencyKey string) string {
	if idempotencyKey == "" {
		return ""
	}
	return caller.Name + "\n" + idempotencyKey
}

// enqueue stores a run that has its pool and request, on the caller's behalf.
func (s *Service) enqueue(ctx context.Context, caller access.Caller, r *run.Run) (*api.Run, error) {
	entry := api.AuditEntry{
		Action: string(r.Request.Action), Cluster: r.Cluster, Pool: r.Pool, Detail: string(spec.MustJSON(r.Request)),
	}
	if r.Request.DryRun {
		entry.Action = "preview " + entry.Action
	}
	// Planned before the transaction, which everyone else waits for. A repeat gets its run whatever this says.
	refusal := s.admit(caller, *r)
	err := s.Auth.Audited(ctx, caller, entry, func(tx *store.Tx, entry *api.AuditEntry) error {
		earlier, err := repeated(tx, caller, r)
		switch {
		case err != nil || earlier != nil:
		case s.Scheduler.Draining.Load():
			err = api.ErrShuttingDown
		case refusal != nil:
			err = refusal
		default:
			err = s.store(tx, caller, r)
		}
		if err != nil {
			return err
		}
		entry.Run = cmp.Or(earlier, r).ID
		r, err = tx.Run(entry.Run)
		return err
	})
	if err != nil {
		return nil, err
	}
	return new(s.showRun(caller, r)), nil
}

// admit plans the request against the last reading of the pool.
func (s *Service) admit(caller access.Caller, r run.Run) error {
	db := s.env.DB.Queries
	// The queue is read first, so that a run which ends meanwhile cannot leave a stale record looking settled.
	queue, err := db.Queue(r.Cluster, r.Pool)
	if err != nil {
		return err
	}
	f, err := s.authorize(db, caller, &r)
	if err != nil {
		return err
	}
	if f, err = db.Gather(f); err != nil {
		return err
	}
	f.Queue = append(queue, f.Queue...)
	if err := plan.Admit(f); err != nil {
		return mask.Error(s.Explain(err), engine.Hider(f.Secrets(), programs.Hidden))
	}
	return nil
}

// repeated returns the run that an earlier try of the same request stored.
func repeated(tx *store.Tx, caller access.Caller, r *run.Run) (*run.Run, error) {
	if r.RetryKey == "" {
		return nil, nil
	}
	earlier, err := tx.RunByRetryKey(r.RetryKey)
	if earlier == nil {
		return nil, err
	}
	samePool := earlier.Cluster == r.Cluster && earlier.Pool == r.Pool && (r.Team == "" || r.Team == earlier.Team)
	if !samePool || !spec.SameJSON(earlier.Request, r.Request) {
		return nil, schema.Invalid("Idempotency-Key", "this key was used for a different request")
	}
	return earlier, auth.Require(caller, auth.RoleFor(r.Request), earlier.Team, earlier.Cluster)
}

func (s *Service) store(tx *store.Tx, caller access.Caller, r *run.Run) error {
	f, err := s.authorize(tx.Queries, caller, r)
	if err != nil {
		return err
	}
	open, err := tx.OpenRuns()
	if err != nil {
		return err
	}
	if err := run.CheckBacklog(open, r); err != nil {
		return err
	}
	// A new pool has a record from now on, which reserves its name for its team.
	if !r.Request.DryRun && f.Pool.Current == nil {
		if err := tx.SavePool(f.Pool); err != nil {
			return err
		}
	}
	r.ID, r.Sandbox = "run-"+strings.ToLower(rand.Text()[:16]), f.Cluster.IsSandbox()
	return s.Scheduler.Move(tx, r, run.Enqueue)
}

// authorize settles the run's team, checks the caller's role there, and records on the run who asked.
// The facts have the pool's record, or a new one if the request can create it.
func (s *Service) authorize(q store.Queries, caller access.Caller, r *run.Run) (f plan.Facts, err error) {
	f.Run, f.Now = r, s.Now()
	if f.Cluster, err = s.Auth.ClusterFor(caller, r.Cluster); err != nil {
		return f, err
	}
	role := auth.RoleFor(r.Request)
	switch f.Pool, err = q.Pool(r.Cluster, r.Pool); {
	case err != nil:
		return f, err
	case f.Pool != nil && caller.Has(access.Viewer, f.Pool.Team, r.Cluster):
		if r.Team != "" && r.Team != f.Pool.Team {
			return f, api.Errorf(api.Conflict, "pool %s belongs to team %s", r.Pool, f.Pool.Team)
		}
		r.Team = f.Pool.Team
	case !r.Request.Creates():
		return f, api.NoPool(r.Cluster, r.Pool)
	case f.Pool != nil:
		return f, api.Errorf(api.Forbidden, "the name %s on cluster %s belongs to another team", r.Pool, r.Cluster)
	default:
		if r.Team, err = auth.TeamFor(caller, role, r.Team, r.Cluster); err != nil {
			return f, err
		}
		f.Pool = pool.New(f.Cluster, r.Pool, r.Team, f.Now)
	}
	r.RequestedBy, r.Interface = caller.Name, caller.Interface
	r.ByAdmin, r.ByViewer = caller.Has(access.Admin, r.Team, r.Cluster), !caller.Has(access.Operator, r.Team, r.Cluster)
	return f, auth.Require(caller, role, r.Team, r.Cluster)
}
