package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/programs"
	"poolkeeper/stacks/engine/worker"
)

// checkOut loads the stack. In the data directory it first locks the stock CLI out.
func (s *Session) checkOut(ctx context.Context) (err error) {
	if s.Store == nil {
		files := cmp.Or(s.engine.detached, s.engine.Data).State()
		if s.Store = files; !s.DryRun {
			if s.held, err = files.Hold(s.Stack); errors.Is(err, localbackend.ErrLocked) {
				return &Error{Kind: Locked, Message: err.Error()}
			} else if err != nil {
				return fmt.Errorf("lock the stack: %w", err)
			}
			s.Store = s.held
		}
	}
	if s.checkpoint, err = s.Store.Load(ctx, s.Stack); err != nil {
		return fmt.Errorf("load the stack: %w", err)
	}
	return nil
}

// change runs an operation on the stack, and checks in what it wrote even if it
// failed. One that is killed leaves the stack as it was, for the next reading to catch up.
func (s *Session) change(ctx context.Context, request worker.Request, statusOf programs.StatusOf) (err error) {
	if _, request.Excluded, err = s.read(); err != nil {
		return err
	}
	request.Checkpoint, request.Keep = s.checkpoint, true
	reply, err := s.call(ctx, request, statusOf)
	if reply.Update == nil {
		return err
	}
	return errors.Join(err, s.checkIn(context.WithoutCancel(ctx), *reply.Update))
}

func (s *Session) checkIn(ctx context.Context, update localbackend.Update) error {
	if _, err := localbackend.Parse(s.Stack, update.Checkpoint); err != nil {
		return err
	}
	update.Checkpoint = localbackend.Scrub(update.Checkpoint, s.redact)
	if !s.DryRun {
		if err := s.Store.Save(ctx, s.Stack, update); err != nil {
			return fmt.Errorf("save the stack: %w", err)
		}
	}
	s.checkpoint = update.Checkpoint
	return nil
}

// Forget removes the stack, and nothing from the cloud.
func (s *Session) Forget() error {
	return s.drop(func(ctx context.Context) error { return s.Store.Remove(ctx, s.Stack) })
}

// SetAside moves the stack's checkpoint away, so that it can be rebuilt.
func (s *Session) SetAside(now time.Time) error {
	return s.drop(func(ctx context.Context) error { return s.Store.SetAside(ctx, s.Stack, now) })
}

// drop takes the stack out of the store and the session, even if the run has been canceled.
func (s *Session) drop(fromStore func(context.Context) error) error {
	if !s.DryRun {
		if err := fromStore(context.Background()); err != nil {
			return err
		}
	}
	s.checkpoint = nil
	return nil
}
