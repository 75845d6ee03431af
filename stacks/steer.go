package stacks

import (
	"context"
	"slices"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// steer makes an audited move for a caller who has a role over the run's pool, and returns the run as it then is.
// check, if set, can still refuse a move that is legal.
func (s *Service) steer(
	ctx context.Context, caller access.Caller, action, id string, role access.Role, move run.Move,
	check func(*store.Tx, *run.Run) error,
) (*api.Run, error) {
	if err := s.Auth.ThrottleWrites(caller, "decisions on runs"); err != nil {
		return nil, err
	}
	entry := api.AuditEntry{Action: action, Run: id}
	err := s.Auth.Audited(ctx, caller, entry, func(tx *store.Tx, entry *api.AuditEntry) error {
		r, err := visibleRun(tx.Queries, caller, id)
		if err != nil {
			return err
		}
		entry.Cluster, entry.Pool = r.Cluster, r.Pool
		cancelsOwn := action == "cancel" && caller.Name == r.RequestedBy
		if err := auth.Require(caller, role, r.Team, r.Cluster); err != nil && !cancelsOwn {
			return err
		}
		if err := s.Scheduler.Move(tx, r, move); err != nil || check == nil {
			return err
		}
		return check(tx, r)
	})
	if err != nil {
		return nil, err
	}
	return s.Run(caller, id)
}

// Cancel drops a run that is waiting, and interrupts one that is running.
func (s *Service) Cancel(ctx context.Context, caller access.Caller, id string) (*api.Run, error) {
	return s.steer(ctx, caller, "cancel", id, access.Operator, run.Cancel(caller.Name), nil)
}

// Approve lets a waiting run go ahead, with the plan it shows and no other.
func (s *Service) Approve(ctx context.Context, caller access.Caller, id string) (*api.Run, error) {
	return s.steer(ctx, caller, "approve", id, access.Approver, run.Approve(caller.Name), checkSecondPerson)
}

// Reject ends a waiting run.
func (s *Service) Reject(ctx context.Context, caller access.Caller, id string) (*api.Run, error) {
	return s.steer(ctx, caller, "reject", id, access.Approver, run.Reject(caller.Name), nil)
}

// Continue has a paused run try again to carry out its plan.
func (s *Service) Continue(ctx context.Context, caller access.Caller, id string) (*api.Run, error) {
	return s.steer(ctx, caller, "continue", id, access.Operator, run.Continue, checkNotFrozen)
}

// RollBack has a paused run put the old pool back in service, and remove the new one.
func (s *Service) RollBack(ctx context.Context, caller access.Caller, id string) (*api.Run, error) {
	return s.steer(ctx, caller, "roll back", id, access.Operator, run.RollBack(caller.Name), checkNotFrozen)
}

func checkSecondPerson(tx *store.Tx, r *run.Run) error {
	return auth.CheckSecondPerson(tx.Queries, r.RequestedBy, r.Approval.DecidedBy)
}

func checkNotFrozen(tx *store.Tx, r *run.Run) error {
	freeze, err := tx.Freeze(r.Cluster)
	if freeze != nil {
		return plan.Frozen(r.Cluster, freeze)
	}
	return err
}

// cancelWaiting drops the runs that a token has asked for and that have not started. In chat, its name is a person's.
func (s *Service) cancelWaiting(tx *store.Tx, token string, by access.Caller) error {
	return s.cancelIf(tx, by.Name, func(r *run.Run) bool { return r.RequestedBy == token && !isChat(r.Interface) })
}

// cancelIf drops the waiting runs that match.
func (s *Service) cancelIf(tx *store.Tx, by string, matches func(*run.Run) bool) error {
	open, err := tx.OpenRuns()
	// Last first, since dropping a run can start the one behind it.
	for _, listed := range slices.Backward(open) {
		r, err := tx.Run(listed.ID)
		if err == nil && r.Cancelable() && matches(r) {
			err = s.Scheduler.Move(tx, r, run.Cancel(by))
		}
		if err != nil {
			return err
		}
	}
	return err
}
