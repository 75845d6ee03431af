package scheduler

import (
	"context"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// StateFor returns where a job finds the stacks. nil stands for the data directory. The zero job may only load.
func (s *Scheduler) StateFor(job queue.Job) localbackend.Store {
	if !s.DB.Shared() {
		return nil
	}
	return sharedState{s, job}
}

// sharedState is the localbackend.Store of replicas. It changes a stack only in a
// transaction that has checked the job's lease, so a stack never has two writers.
type sharedState struct {
	scheduler *Scheduler
	job       queue.Job
}

// hold takes Pulumi's own lock, which lasts until the run stops running.
func (st sharedState) hold(ctx context.Context, stack localbackend.Stack, change func(*store.Tx) error) error {
	return st.scheduler.UnderLease(ctx, st.job, func(tx *store.Tx, _ *run.Run) error {
		if err := tx.LockStack(stack, time.Now()); err != nil {
			return err
		}
		return change(tx)
	})
}

func (st sharedState) Load(ctx context.Context, stack localbackend.Stack) (checkpoint []byte, err error) {
	if st.job == (queue.Job{}) {
		return st.scheduler.DB.Checkpoint(stack)
	}
	err = st.hold(ctx, stack, func(tx *store.Tx) error {
		checkpoint, err = tx.Checkpoint(stack)
		return err
	})
	return checkpoint, err
}

func (st sharedState) Save(ctx context.Context, stack localbackend.Stack, update localbackend.Update) error {
	return st.hold(ctx, stack, func(tx *store.Tx) error { return tx.SaveStack(stack, update) })
}

func (st sharedState) Remove(ctx context.Context, stack localbackend.Stack) error {
	return st.hold(ctx, stack, func(tx *store.Tx) error { return tx.RemoveStack(stack) })
}

func (st sharedState) SetAside(ctx context.Context, stack localbackend.Stack, now time.Time) error {
	return st.hold(ctx, stack, func(tx *store.Tx) error { return tx.SetStackAside(stack, now) })
}
