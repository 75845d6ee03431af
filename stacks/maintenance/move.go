package maintenance

import (
	"context"
	"errors"
	"fmt"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/stacks/store"
)

// Migrate moves the records and state of an acquired data directory to an empty PostgreSQL
// database, in one transaction. The directory is marked before that commits, so the two
// are never both in use. After an interruption, calling it again finishes the move.
func Migrate(ctx context.Context, data localbackend.DataDir, key localbackend.Key, databaseURL string) error {
	err := maintain(ctx, databaseURL, func(to *store.Store) (err error) {
		from, err := store.Open(ctx, data.Records())
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, from.Close()) }()
		if err := from.CheckIntegrity(); err != nil {
			return err
		}
		if err := data.State().Tidy(); err != nil {
			return fmt.Errorf("tidy the state: %w", err)
		}
		for _, db := range []*store.Store{from, to} {
			if err := queue.Migrate(ctx, db); err != nil {
				return fmt.Errorf("migrate the job queue: %w", err)
			}
		}
		return to.Write(ctx, func(tx *store.Tx) error {
			switch salt, err := tx.Salt(); {
			case err != nil || salt == key.Salt && data.IsShared(): // An earlier try got as far as its commit.
				return err
			case salt != "":
				return errors.New("a poolkeeper has used that database already: migrate into a new one")
			}
			steps := []func() error{
				func() error { return tx.CopyRecords(from) },
				func() error { return queue.CopyDeliveries(ctx, from, to, tx) },
				func() error { return tx.InitState(key.Salt) },
				func() error { return data.State().Walk(tx.SetStateFile) },
				data.MarkShared,
			}
			for _, step := range steps {
				if err := step(); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return data.RetireRecords()
}

// RekeyShared changes the passphrase of the state in PostgreSQL, in one transaction.
func RekeyShared(ctx context.Context, databaseURL, passphrase, next string) (result localbackend.Rekeyed, err error) {
	err = whileStopped(ctx, databaseURL, passphrase, func(tx *store.Tx, old localbackend.Key) error {
		result, err = localbackend.Reencrypt(ctx, old, next, tx.RewriteState)
		return err
	})
	return result, err
}

// whileStopped changes a database that replicas have used, and none is using.
func whileStopped(
	ctx context.Context, databaseURL, passphrase string, change func(*store.Tx, localbackend.Key) error,
) error {
	return maintain(ctx, databaseURL, func(db *store.Store) error {
		// Asked before the lock is taken, which would hold the replicas up, and again under it.
		if err := db.CheckStopped(); err != nil {
			return err
		}
		return db.Write(ctx, func(tx *store.Tx) error {
			if err := tx.CheckStopped(); err != nil {
				return err
			}
			salt, err := tx.Salt()
			if err != nil {
				return err
			}
			if salt == "" {
				return errors.New("no poolkeeper has used that database")
			}
			key := localbackend.Key{Passphrase: passphrase, Salt: salt}
			if err := key.Derive(); err != nil {
				return err
			}
			return change(tx, key)
		})
	})
}

// maintain connects for work that no replica is waiting behind, and that may pause within a transaction.
func maintain(ctx context.Context, databaseURL string, work func(*store.Store) error) (err error) {
	db, err := store.Connect(ctx, databaseURL, scheduler.DefaultLease)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return work(db)
}
