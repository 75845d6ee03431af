package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"runtime"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Open opens the SQLite database at path, creating or migrating it.
func Open(ctx context.Context, path string) (_ *Store, err error) {
	source := func(options string) string {
		return (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)&" + options}).String()
	}
	s := &Store{}
	s.writer, err = sql.Open("sqlite",
		source("_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"))
	if err != nil {
		return nil, err
	}
	if s.readers, err = sql.Open("sqlite", source("_pragma=query_only(1)")); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.SQL, s.Queries = limited(s.writer, 1), Queries{db: limited(s.readers, 2*runtime.GOMAXPROCS(0))}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
	}
	return s, nil
}

func limited(db *sql.DB, connections int) *sql.DB {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// IsFull reports whether an error says that the data directory's disk is full.
func IsFull(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlite3.SQLITE_FULL
}
