package scheduler

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"poolkeeper/stacks/store"
)

// membership is this process's place among those that share a database.
type membership struct {
	salt      string
	keepAlive func(until time.Time)
	// watchdog ends the replica's work when heartbeats have failed for too long.
	watchdog *time.Timer
	// term is the latest spell as the leader, which alone refreshes pools and fires timers.
	term atomic.Pointer[term]
}

type term struct {
	context.Context
	end context.CancelFunc
}

func (m *membership) leads() bool {
	current := m.term.Load()
	return current != nil && current.Err() == nil
}

func (m *membership) resign() {
	if current := m.term.Load(); current != nil {
		current.end()
	}
}

// Join makes a replica's first heartbeat. salt is that of its key, and each heartbeat tells keepAlive how long
// the replica may go on working.
func (s *Scheduler) Join(ctx context.Context, salt string, keepAlive func(until time.Time)) error {
	s.salt, s.keepAlive = salt, keepAlive
	s.watchdog = time.AfterFunc(s.lease.trust(), func() {
		s.Log.Warn("no heartbeat has reached the database in time: leaving this replica's work to the others")
		s.resign()
		s.InterruptAll(ErrLeaseLost)
	})
	return s.Heartbeat(ctx)
}

// Heartbeat renews the leases of this process's runs and, among replicas, its right to work at all.
func (s *Scheduler) Heartbeat(ctx context.Context) error {
	if !s.DB.Shared() {
		return s.DB.Write(ctx, s.renewLeases)
	}
	var leads bool
	trusted := time.Now().Add(s.lease.trust())
	err := s.DB.Write(ctx, func(tx *store.Tx) error {
		now, err := tx.Clock()
		if err != nil {
			return err
		}
		if leads, err = tx.Attend(s.Replica, !s.Draining.Load(), now, now.Add(time.Duration(s.lease))); err != nil {
			return err
		}
		if err := s.checkSalt(tx); err != nil {
			return err
		}
		return s.renewLeases(tx)
	})
	if err != nil {
		return err
	}
	s.keepAlive(trusted)
	if !leads {
		s.resign()
	} else if !s.leads() {
		ctx, end := context.WithCancel(context.Background())
		s.term.Store(&term{ctx, end})
		s.Log.Info("this replica now refreshes the pools and fires the timers")
	}
	s.watchdog.Reset(time.Until(trusted))
	return nil
}

// checkSalt stops a replica that has slept through a change of passphrase.
func (s *Scheduler) checkSalt(tx *store.Tx) error {
	salt, err := tx.Salt()
	if err == nil && salt != s.salt {
		return errors.New("the passphrase has been changed: restart this replica with the new one")
	}
	return err
}

// Leave spares any other replicas the wait for this one's time to run out.
func (s *Scheduler) Leave() {
	if s.watchdog == nil {
		return
	}
	s.watchdog.Stop()
	if err := s.DB.Write(context.Background(), func(tx *store.Tx) error { return tx.Leave(s.Replica) }); err != nil {
		s.Log.Warn("could not take leave of the other replicas", "error", err)
	}
}

// WhileLeading confines a periodic task to one replica at a time.
func (s *Scheduler) WhileLeading(task func(context.Context) error) func(context.Context) error {
	if !s.DB.Shared() {
		return task
	}
	return func(ctx context.Context) error {
		if !s.leads() {
			return nil
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.term.Load(), cancel)()
		return task(ctx)
	}
}
