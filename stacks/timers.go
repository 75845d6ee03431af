package stacks

import (
	"bytes"
	"context"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// Extend puts off a pool's expiry, by the time in a YAML or JSON api.Extend, which may be empty.
// It needs no run, so it works while the pool is busy, its cluster frozen or its cloud down.
// A repeat of the last extension's idempotency key adds nothing.
func (s *Service) Extend(
	ctx context.Context, caller access.Caller, cluster, name string, body []byte, idempotencyKey string,
) (*api.Pool, error) {
	if err := s.Auth.ThrottleWrites(caller, "extensions"); err != nil {
		return nil, err
	}
	var (
		request api.Extend
		invalid error
	)
	if len(bytes.TrimSpace(body)) > 0 {
		request, invalid = api.Decode[api.Extend](body)
	}
	key, entry := retryKey(caller, idempotencyKey), api.AuditEntry{Action: "extend", Cluster: cluster, Pool: name}
	return s.editPool(ctx, caller, access.Operator, entry, func(p *pool.Pool, queue run.Queue) (string, error) {
		switch deleting := queue.Deleting(); {
		case p.Expiry == nil:
			return "", api.Errorf(api.Conflict, "pool %s does not expire", name)
		case deleting != nil:
			return "", api.Errorf(api.Conflict,
				"run %s has begun to delete pool %s: cancel it or roll it back first", deleting.ID, name)
		case invalid != nil:
			return "", invalid
		case key != "" && key == p.Timers.ExtensionKey:
			return "a repeat", nil
		}
		if err := p.Extend(request.For, s.Now()); err != nil {
			return "", err
		}
		p.Timers.ExtensionKey = key
		return "until " + p.Expiry.At.Format(time.RFC3339), nil
	})
}

// ReleaseTimers lets a pool's held timers act again.
func (s *Service) ReleaseTimers(ctx context.Context, caller access.Caller, cluster, name string) (*api.Pool, error) {
	entry := api.AuditEntry{Action: "release timers", Cluster: cluster, Pool: name}
	return s.editPool(ctx, caller, access.Admin, entry, func(p *pool.Pool, queue run.Queue) (string, error) {
		switch {
		case p.TimersHeld == "":
		case queue.Busy():
			return "", api.Errorf(api.Conflict, "a run is under way on pool %s: ask again when it has finished", name)
		default:
			p.ReleaseTimers(s.Now())
		}
		return "", nil
	})
}

// editPool makes an audited change to the record of the entry's pool, and returns the pool as it then is.
func (s *Service) editPool(
	ctx context.Context, caller access.Caller, role access.Role, entry api.AuditEntry,
	edit func(*pool.Pool, run.Queue) (detail string, _ error),
) (*api.Pool, error) {
	cluster, name := entry.Cluster, entry.Pool
	err := s.Auth.Audited(ctx, caller, entry, func(tx *store.Tx, entry *api.AuditEntry) error {
		p, err := tx.Pool(cluster, name)
		if err != nil {
			return err
		}
		if p == nil || !caller.Has(access.Viewer, p.Team, cluster) {
			return api.NoPool(cluster, name)
		}
		if err := auth.Require(caller, role, p.Team, cluster); err != nil {
			return err
		}
		queue, err := tx.Queue(cluster, name)
		if err != nil {
			return err
		}
		if entry.Detail, err = edit(p, queue); err != nil {
			return err
		}
		return tx.SavePool(p)
	})
	if err != nil {
		return nil, err
	}
	return s.Pool(ctx, caller, cluster, name)
}
