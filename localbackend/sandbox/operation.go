package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"
)

// errUnfinished means that a change reached the cloud, but the wait for it was cut short.
var errUnfinished = fmt.Errorf("waiting for the change to finish: %w", context.Canceled)

// Cancel aborts the operations in flight. The engine also sends it whenever a command
// ends, so later operations must not notice it.
func (p *plugin) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.canceled)
	p.canceled = make(chan struct{})
	return &emptypb.Empty{}, nil
}

// cancellation is closed by the next Cancel.
func (p *plugin) cancellation() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.canceled
}

func (p *plugin) call(ctx context.Context, op string, effect func() error) error {
	return p.cloud.call(ctx, p.cancellation(), op, effect)
}

// call runs effect as one call to the cloud, subject to its faults and to being canceled.
func (c *Cloud) call(ctx context.Context, canceled <-chan struct{}, op string, effect func() error) error {
	faults, err := c.faults()
	if err != nil {
		return err
	}
	if err := faults.passGate(ctx, "before "+op); err != nil {
		return err
	}
	if !wait(ctx, canceled, 0) {
		return context.Canceled
	}
	// Read again: whoever held the gate may have changed them.
	switch faults, err = c.takeFaults(op); {
	case err != nil:
		return err
	case faults.Forbidden:
		return c.provider.forbidden
	case faults.Fail == op && !faults.After:
		return faults.failure()
	}
	err = effect()
	// A failed effect stops at the gate too.
	if err := errors.Join(err, faults.passGate(ctx, "after "+op)); err != nil {
		return err
	}
	finished := op == opRead || wait(ctx, canceled, faults.Delay)
	switch {
	case faults.Fail == op:
		return faults.failure()
	case !finished:
		return errUnfinished
	}
	return nil
}

// change is call for an effect that writes. It returns the name of what it changed, if anything.
func (p *plugin) change(ctx context.Context, op string, inputs props, effect func() (name string, err error)) error {
	var name string
	canceled := p.cancellation()
	err := p.cloud.call(ctx, canceled, op, func() error {
		return p.cloud.locked(func() (err error) {
			if name, err = effect(); err != nil || name == "" {
				return err
			}
			return p.cloud.logWrite(Write{op, name, inputs})
		})
	})
	if err != nil || !p.pluginFramework {
		return err
	}
	// This provider waits for a pool to run or to be gone, with no limit, whatever its state.
	for {
		r, err := p.cloud.poolNamed(name)
		if r == nil || !r.stalls(op) {
			return err
		}
		if !wait(ctx, canceled, 20*time.Millisecond) {
			return errUnfinished
		}
	}
}

// stalls reports whether the pool never reaches the state that op waits for.
func (r *record) stalls(op string) bool {
	if op == opDelete {
		return r.Kept
	}
	return r.failure() != ""
}

// wait reports whether delay passed without the operation being canceled.
func wait(ctx context.Context, canceled <-chan struct{}, delay time.Duration) bool {
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-canceled:
		case <-ctx.Done():
		}
	}
	select {
	case <-canceled:
		return false
	default:
		return ctx.Err() == nil
	}
}

// looksGone reports whether the provider mistakes err for the resource not existing.
func (p *plugin) looksGone(err error) bool {
	return p.forbiddenLooksGone && errors.Is(err, p.forbidden)
}
