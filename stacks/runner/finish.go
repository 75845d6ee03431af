package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/mask"
	"poolkeeper/stacks/notify"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// explain gives the form in which an error is stored on the run or its pool.
func (x *execution) explain(err error) *api.Error {
	return mask.Error(x.Scheduler.Explain(err), x.journal.clean)
}

// finish stores the run's outcome, and what that leaves the pool as, in one transaction.
func (x *execution) finish(ctx context.Context, outcome error) error {
	if obstacle := x.journal.waitingFor(); obstacle != "" && api.HasCode(outcome, api.DeadlineExceeded) {
		outcome = api.Errorf(api.DeadlineExceeded, "%v. It was waiting for: %s", x.explain(outcome), obstacle)
	}
	x.journal.waitFor("")
	return x.write(ctx, func(tx *store.Tx) error {
		r := x.Run
		switch {
		case errors.Is(outcome, plan.ErrNeedsApproval) && r.CanceledBy != "":
			outcome = r.Cancellation()
		case outcome == nil && r.Kind() == api.KindImport && !r.Request.DryRun:
			// Two imports of one pool may have raced this far.
			if outcome = x.checkUnclaimed(tx.Queries, x.Pool.Current.CloudName); outcome != nil {
				x.Pool = nil
			}
		}
		var err error
		move := run.Finish(nil)
		switch x.Now = x.now(); {
		case outcome == nil:
			err = x.succeed(tx)
		case errors.Is(outcome, plan.ErrNeedsApproval):
			move, err = run.AwaitApproval(time.Duration(x.Cluster.ApprovalTimeout)), x.fail(tx, nil)
		case r.MustPause(outcome, x.Pool):
			move, err = run.Pause(x.explain(outcome), x.Pool), x.save(tx)
		default:
			failure := x.explain(outcome)
			move, err = run.Finish(failure), x.fail(tx, failure)
		}
		if err != nil {
			return fmt.Errorf("store the pool: %w", err)
		}
		return x.Scheduler.Move(tx, r, move)
	})
}

func (x *execution) succeed(tx *store.Tx) error {
	r := x.Run
	if r.Kind() == api.KindDestroy {
		return x.forget(tx)
	}
	if r.Outputs = x.Pool.Outputs(); r.Request.DryRun || r.Kind() == api.KindRefresh {
		return x.assessAndSave(tx)
	}
	revision := plan.Succeed(x.Facts)
	if err := x.assessAndSave(tx); err != nil || revision == nil {
		return err
	}
	return tx.AddRevision(r.Cluster, r.Pool, *revision)
}

func (x *execution) fail(tx *store.Tx, failure *api.Error) error {
	if x.Pool != nil {
		plan.Fail(x.Facts, failure)
	}
	return x.assessAndSave(tx)
}

func (x *execution) assessAndSave(tx *store.Tx) error {
	if x.Pool != nil && !x.Run.Request.DryRun {
		x.Assess()
		if err := x.Scheduler.Announce(tx, notify.OfPool(x.before, x.Pool, x.Now)...); err != nil {
			return err
		}
	}
	return x.save(tx)
}

// forget deletes the pool's record. Its name stays reserved if a run that is queued behind the delete is to create it.
func (x *execution) forget(tx *store.Tx) error {
	p := x.Pool
	var expired *pool.Expired
	if x.Run.Timer == pool.Expiry {
		expired = &pool.Expired{At: x.Now, Spec: p.IntendedSpec(), LastPut: p.LastPut}
	}
	if err := tx.SetExpired(p.Cluster, p.Name, expired); err != nil {
		return err
	}
	if err := tx.DeletePool(p.Cluster, p.Name); err != nil {
		return err
	}
	queue, err := tx.Queue(p.Cluster, p.Name)
	if err != nil {
		return err
	}
	x.Pool = nil
	for _, open := range queue {
		next, err := tx.Run(open.ID)
		if err != nil {
			return err
		}
		if next.Request.Creates() {
			x.Pool = pool.New(x.Cluster, next.Pool, next.Team, x.Now)
			break
		}
	}
	return x.save(tx)
}
