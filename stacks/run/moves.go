package run

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
)

// moves lists the statuses that may follow each one. A run goes from running to running when it gets a new lease.
var moves = map[api.RunStatus][]api.RunStatus{
	"":            {api.RunQueued},
	api.RunQueued: {api.RunRunning, api.RunCanceled},
	api.RunRunning: {
		api.RunRunning, api.RunAwaitingApproval, api.RunPaused, api.RunSucceeded, api.RunFailed, api.RunCanceled,
	},
	api.RunAwaitingApproval: {api.RunQueued, api.RunRejected, api.RunCanceled},
	api.RunPaused:           {api.RunQueued},
}

// finalStatuses gives those other than failed.
var finalStatuses = map[api.Code]api.RunStatus{
	api.Canceled: api.RunCanceled, api.RolledBack: api.RunCanceled,
	api.Rejected: api.RunRejected, api.ApprovalExpired: api.RunRejected,
}

// ErrApprovalExpired ends a run that has awaited approval for too long.
var ErrApprovalExpired = api.Errorf(api.ApprovalExpired, "nobody approved the run in time: ask again")

// A Move changes a run's status, or refuses to. After a refusal the run must not be stored.
type Move func(r *Run, now time.Time) error

func (r *Run) moveTo(status api.RunStatus) error {
	if !slices.Contains(moves[r.Status], status) {
		return api.Errorf(api.Conflict, "run %s is %s, so it cannot become %s", r.ID, r.Status, status)
	}
	r.Status = status
	return nil
}

// Enqueue is a new run's first move.
func Enqueue(r *Run, now time.Time) error {
	r.CreatedAt = now
	return r.moveTo(api.RunQueued)
}

// Start gives the run a new lease, which shuts out whoever had the last.
func Start(until time.Time) Move {
	return func(r *Run, now time.Time) error {
		r.Lease, r.BlockedBy = Lease{Epoch: r.Lease.Epoch + 1, Until: until}, ""
		r.StartedAt = cmp.Or(r.StartedAt, now)
		return r.moveTo(api.RunRunning)
	}
}

// Finish ends the run. failure is nil for success.
func Finish(failure *api.Error) Move {
	return func(r *Run, now time.Time) error {
		r.Error, r.FinishedAt, r.BlockedBy = failure, now, ""
		if failure != nil {
			return r.moveTo(cmp.Or(finalStatuses[failure.Code], api.RunFailed))
		}
		return r.moveTo(api.RunSucceeded)
	}
}

// Cancel ends a run that is waiting. One that is running is only marked, for whoever executes it to see.
func Cancel(by string) Move {
	return func(r *Run, now time.Time) error {
		switch {
		case r.CanceledBy != "" && !r.Cancelable():
			return nil
		case r.Status.Finished():
			return api.Errorf(api.Conflict, "run %s has already %s", r.ID, r.Status)
		case r.Status == api.RunRunning:
			r.CanceledBy = by
			return nil
		case r.Begun():
			return api.Errorf(api.Conflict, "run %s has stopped half-way, so it has to be continued or rolled back", r.ID)
		}
		r.CanceledBy = cmp.Or(r.CanceledBy, by)
		return Finish(r.Cancellation())(r, now)
	}
}

// Cancelable reports whether the run can be ended at once: it is waiting, and has changed nothing.
func (r *Run) Cancelable() bool {
	return (r.Status == api.RunQueued || r.Status == api.RunAwaitingApproval) && !r.Begun()
}

// Cancellation is the error that the run is to end with, or nil if nobody has canceled it.
func (r *Run) Cancellation() *api.Error {
	if r.CanceledBy == "" {
		return nil
	}
	return api.Errorf(api.Canceled, "%s canceled the run", r.CanceledBy)
}

// AwaitApproval pins the run's plan, and leaves it to a second person.
func AwaitApproval(timeout time.Duration) Move {
	return func(r *Run, now time.Time) error {
		r.Pinned, r.Approval = true, &api.Approval{ExpiresAt: now.Add(timeout)}
		return r.moveTo(api.RunAwaitingApproval)
	}
}

// Approve puts the run back in the queue.
func Approve(by string) Move {
	return review(by, func(r *Run, _ time.Time) error { return r.moveTo(api.RunQueued) })
}

// Reject ends a run that awaits approval.
func Reject(by string) Move {
	return review(by, Finish(api.Errorf(api.Rejected, "%s rejected the run", by)))
}

func review(by string, then Move) Move {
	return func(r *Run, now time.Time) error {
		switch {
		case r.Status != api.RunAwaitingApproval:
			return api.Errorf(api.Conflict, "run %s is not waiting for approval: its status is %s", r.ID, r.Status)
		case !now.Before(r.Approval.ExpiresAt):
			return ErrApprovalExpired
		}
		r.Approval.DecidedBy, r.Approval.DecidedAt = by, now
		return then(r, now)
	}
}

// Approved reports whether a second person has agreed to the run's plan.
func (r *Run) Approved() bool { return r.Approval != nil && r.Approval.DecidedBy != "" }

// Pause leaves a run that is half done to a person. It keeps its turn on the pool, and the nodes that it has claimed.
// p is nil if the pool's record could not be read.
func Pause(reason *api.Error, p *pool.Pool) Move {
	return func(r *Run, now time.Time) error {
		r.Pause, r.CanceledBy = &api.Pause{At: now, Reason: *reason, CanRollBack: r.Work.CanRollBack(p)}, ""
		return r.moveTo(api.RunPaused)
	}
}

// Continue has a paused run try again to carry out its plan.
func Continue(r *Run, _ time.Time) error {
	if r.Status != api.RunPaused {
		return api.Errorf(api.Conflict, "run %s is not paused: its status is %s", r.ID, r.Status)
	}
	r.Pause = nil
	r.Work.AbandonRollback()
	return r.moveTo(api.RunQueued)
}

// RollBack has a paused run undo its steps.
func RollBack(by string) Move {
	return func(r *Run, now time.Time) error {
		if r.Pause != nil && !r.Pause.CanRollBack {
			return api.Errorf(api.Conflict, "run %s has begun to delete the old pool, so it can only continue", r.ID)
		}
		if err := Continue(r, now); err != nil {
			return err
		}
		r.Work.RollBack(api.Errorf(api.RolledBack, "%s rolled the run back", by))
		return nil
	}
}
