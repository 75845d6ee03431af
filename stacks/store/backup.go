package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"modernc.org/sqlite"

	"poolkeeper/stacks/pool"
)

// Copy copies a database that may be in use, without migrating it. Writers wait
// until whileLocked returns, and the copy is of that moment.
func Copy(ctx context.Context, from, to string, whileLocked func() error) (err error) {
	location := url.URL{Scheme: "file", Path: from, RawQuery: "mode=rw&_pragma=busy_timeout(10000)&_txlock=immediate"}
	db, err := sql.Open("sqlite", location.String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	reader, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	pause, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	// The reader's snapshot outlasts the pause, so that writers do not wait for the copying.
	if _, err = reader.ExecContext(ctx, `BEGIN DEFERRED; SELECT COUNT(*) FROM sqlite_schema`); err == nil {
		err = whileLocked()
	}
	if err := errors.Join(err, pause.Rollback()); err != nil {
		return err
	}
	return reader.Raw(func(conn any) error {
		backup, err := conn.(interface {
			NewBackup(destination string) (*sqlite.Backup, error)
		}).NewBackup((&url.URL{Scheme: "file", Path: to}).String())
		if err != nil {
			return err
		}
		_, err = backup.Step(-1)
		return errors.Join(err, backup.Finish())
	})
}

// CheckIntegrity reads the whole database, and reports the first damage in it.
func (s *Store) CheckIntegrity() error {
	var verdict string
	if err := scalars(s.Queries, []any{&verdict}, `PRAGMA integrity_check(1)`); err != nil || verdict == "ok" {
		return err
	}
	return fmt.Errorf("the records are damaged: %s", verdict)
}

// AllPools lists every pool, by cluster and name.
func (q Queries) AllPools() ([]pool.Pool, error) {
	return all[pool.Pool](q, `SELECT doc FROM pools ORDER BY cluster, name`)
}
