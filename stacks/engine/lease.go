package engine

import (
	"context"
	"sync"
	"time"

	"poolkeeper/stacks/engine/worker"
)

// KeepAlive lets operations run until the given time. If that passes without another call, each busy worker
// kills its plugin and itself, even while this process is paused, and new operations wait for the next call.
func (e *Engine) KeepAlive(until time.Time) {
	l := &e.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deadline = worker.InstantOf(until)
	if l.renewed != nil {
		close(l.renewed)
		l.renewed = nil
	}
}

// lease is how long the engine may work. Its zero value has no limit.
type lease struct {
	mu       sync.Mutex
	deadline worker.Instant
	renewed  chan struct{}
}

// current returns the deadline, and a channel that is closed when that moves.
func (l *lease) current() (worker.Instant, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.renewed == nil {
		l.renewed = make(chan struct{})
	}
	return l.deadline, l.renewed
}

// await waits until the deadline is in the future, and then returns what current does.
func (l *lease) await(ctx context.Context) (worker.Instant, <-chan struct{}, error) {
	for {
		deadline, renewed := l.current()
		if ctx.Err() != nil || !deadline.Passed() {
			return deadline, renewed, context.Cause(ctx)
		}
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
}
