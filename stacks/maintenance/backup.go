// Package maintenance backs up, restores, moves and re-encrypts the data, without a service.
package maintenance

import (
	"context"
	"errors"
	"fmt"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/store"
)

const restoreReason = "restored from a backup; compare the records with the cloud before lifting this"

// Restorer is the caller behind a restore.
var Restorer = access.Root(access.System, "restore")

// Backup writes an archive of a data directory, whether or not a service is using it.
func Backup(ctx context.Context, data localbackend.DataDir, archive string) error {
	return data.Backup(archive, func(path string, whileLocked func() error) error {
		return store.Copy(ctx, data.Records(), path, whileLocked)
	})
}

// Restore unpacks an archive into an empty data directory that the caller has
// acquired. Before any service can open it, every cluster is frozen and every
// unfinished run is marked canceled. It returns those runs.
func Restore(
	ctx context.Context, data localbackend.DataDir, archive, passphrase string, c *config.Config,
) (canceled []api.Run, err error) {
	err = data.Restore(archive, passphrase, func(records string) (err error) {
		db, err := store.Open(ctx, records)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
		if err := db.CheckIntegrity(); err != nil {
			return err
		}
		return db.Write(ctx, func(tx *store.Tx) error {
			canceled, err = Quarantine(tx, c)
			return err
		})
	})
	return canceled, err
}

// RestoreShared does the same for a PostgreSQL database that has been restored by its own tools.
func RestoreShared(
	ctx context.Context, databaseURL, passphrase string, c *config.Config,
) (canceled []api.Run, err error) {
	err = whileStopped(ctx, databaseURL, passphrase, func(tx *store.Tx, _ localbackend.Key) error {
		canceled, err = Quarantine(tx, c)
		return err
	})
	return canceled, err
}

// Quarantine keeps records that may be out of date from changing any cloud, and returns the runs that it cancels.
func Quarantine(tx *store.Tx, c *config.Config) ([]api.Run, error) {
	if err := tx.CheckHomes(c); err != nil {
		return nil, err
	}
	if err := freezeAll(tx, c); err != nil {
		return nil, fmt.Errorf("freeze the clusters: %w", err)
	}
	if err := holdTimers(tx); err != nil {
		return nil, fmt.Errorf("hold the timers: %w", err)
	}
	if err := holdCredentials(tx); err != nil {
		return nil, fmt.Errorf("hold the tokens: %w", err)
	}
	return cancelOpenRuns(tx)
}

func freezeAll(tx *store.Tx, c *config.Config) error {
	now := time.Now().UTC()
	for _, name := range c.ClusterNames() {
		freeze, err := tx.Freeze(name)
		if err != nil {
			return err
		}
		if freeze == nil { // An earlier one keeps its reason.
			freeze = &api.Freeze{Reason: restoreReason, By: Restorer.Name, At: now, Restored: true}
		}
		if err := tx.SetFreeze(name, freeze); err != nil {
			return err
		}
	}
	return tx.AddAudit(api.AuditEntry{At: now, Caller: Restorer.Name, Interface: Restorer.Interface, Action: "restore"})
}

func holdTimers(tx *store.Tx) error {
	pools, err := tx.AllPools()
	if err != nil {
		return err
	}
	for _, p := range pools {
		p.HoldTimers()
		if err := tx.SavePool(&p); err != nil {
			return err
		}
	}
	return nil
}

// holdCredentials stops every token and session, since any of them may have been ended after the backup.
func holdCredentials(tx *store.Tx) error {
	tokens, err := tx.AllTokens()
	if err != nil {
		return err
	}
	for _, token := range tokens {
		token.Held = token.RevokedAt.IsZero()
		if err := tx.UpdateToken(token); err != nil {
			return err
		}
	}
	return tx.DeleteAllSessions()
}

// cancelOpenRuns leaves the ending of each run to the service, which for one
// that had begun finds out what it left in the cloud, as after any cancel.
func cancelOpenRuns(tx *store.Tx) (canceled []api.Run, err error) {
	open, err := tx.OpenRuns()
	if err != nil {
		return nil, err
	}
	for _, listed := range open {
		if listed.Status == api.RunPaused {
			continue // A person must still continue it or roll it back.
		}
		r, err := tx.Run(listed.ID)
		if err != nil {
			return nil, err
		}
		canceled, r.CanceledBy = append(canceled, r.View()), "a restore"
		if err := tx.SaveRun(r); err != nil {
			return nil, err
		}
	}
	return canceled, nil
}
