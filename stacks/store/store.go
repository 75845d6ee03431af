// Package store keeps poolkeeper's records: in SQLite for one machine, or in
// PostgreSQL for several. Each query is written once, for both.
package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
)

// Store is the database. Its own Queries read; changes go through Write.
type Store struct {
	Queries
	// SQL is for the job queue, which has tables of its own.
	SQL *sql.DB
	// writer has one connection, so a process's transactions never contend.
	writer, readers *sql.DB
	watchers
}

// Shared reports whether other services may be using the database too.
func (s *Store) Shared() bool { return s.server != nil }

// Close closes the database.
func (s *Store) Close() error {
	if s.Shared() {
		s.server.stopListening()
	}
	return errors.Join(s.readers.Close(), s.writer.Close(), s.SQL.Close())
}

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.server.classify(s.readers.PingContext(ctx)) }

// Tx is a transaction. Its Queries see its own changes.
type Tx struct {
	Queries
	sql         *sql.Tx
	topics      []string
	afterCommit []func()
}

// AfterCommit arranges for f to run if the transaction commits.
func (tx *Tx) AfterCommit(f func()) { tx.afterCommit = append(tx.afterCommit, f) }

// Signal wakes those who watch a topic, on every replica, if the transaction commits.
func (tx *Tx) Signal(topic string) {
	if !slices.Contains(tx.topics, topic) {
		tx.topics = append(tx.topics, topic)
	}
}

// Raw lets the job queue take part in the transaction.
func (tx *Tx) Raw(use func(*sql.Tx) error) error { return tx.server.classify(use(tx.sql)) }

// Write runs change in a transaction, which is on the disk when Write returns nil.
// Transactions run one at a time, over all replicas.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	return s.write(ctx, recordsLock, change)
}

func (s *Store) write(ctx context.Context, lock int64, change func(*Tx) error) error {
	tx, err := s.commit(context.WithoutCancel(ctx), lock, change)
	if err != nil {
		return err
	}
	for _, topic := range tx.topics {
		s.wake(topic)
	}
	for _, f := range tx.afterCommit {
		f()
	}
	return nil
}

func (s *Store) commit(ctx context.Context, lock int64, change func(*Tx) error) (*Tx, error) {
	if s.Shared() {
		done, err := s.server.acquireWriteSlot()
		if err != nil {
			return nil, err
		}
		defer done()
		change = withAdvisoryLock(lock, change)
	}
	inner, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return nil, s.server.classify(err)
	}
	defer func() { _ = inner.Rollback() }() // fails only after a commit, or when already rolled back
	tx := &Tx{Queries: Queries{inner, s.server}, sql: inner}
	if err := change(tx); err != nil {
		return nil, err
	}
	return tx, s.server.classify(inner.Commit())
}
