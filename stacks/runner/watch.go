package runner

import (
	"context"
	"sync"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/pool"
)

// watchAfter spares a quick change the calls of watching it.
const watchAfter = 500 * time.Millisecond

// deadEnd returns why a change can no longer succeed, if a status means that.
type deadEnd func(name string, status cloud.Status) error

func hasFailed(name string, status cloud.Status) error {
	if status.State != cloud.Failed {
		return nil
	}
	return pool.DegradedError(name, status)
}

func isKept(name string, status cloud.Status) error {
	if status.Busy() {
		return nil
	}
	return errKept(name, status)
}

// watch runs a change, and meanwhile has the run say what the provider is waiting for.
// It interrupts a provider that would wait on at a dead end.
func (x *execution) watch(
	ctx context.Context, g *pool.Generation, judge deadEnd, change func(context.Context) error,
) error {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	name, ref, endless := x.Pool.Name, g.Ref(), x.Provider().Waits.Endless
	// A dead end that the pool was already at has the lag to clear.
	var excusedUntil time.Time
	if g.Exists() && judge(name, g.Live.Status) != nil {
		excusedUntil = time.Now().Add(x.lag())
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-watching.Done():
			return
		case <-time.After(watchAfter):
		}
		_ = poll(watching, func() (bool, error) { // it ends only with the change
			status, err := x.session.Status(watching, ref)
			if err != nil {
				return false, nil // The provider meets the same error, and reports it.
			}
			x.journal.waitFor(x.describe(watching, ref, status))
			if status == nil || !endless {
				return false, nil
			}
			if end := judge(name, *status); end == nil {
				excusedUntil = time.Time{}
			} else if time.Now().After(excusedUntil) {
				interrupt(end)
			}
			return false, nil
		})
	})
	err := change(ctx)
	stop()
	watcher.Wait()
	if ctx.Err() == nil {
		x.journal.waitFor("")
	}
	return err
}
