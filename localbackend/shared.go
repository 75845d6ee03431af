package localbackend

import (
	"context"
	"fmt"
	"io/fs"
	"os"
)

// sharedFile marks a data directory whose records and state are in PostgreSQL.
const sharedFile = "uses-postgresql"

// IsShared reports whether the directory has been used with PostgreSQL.
func (d DataDir) IsShared() bool { return exists(d.path(sharedFile)) }

// CheckAlone refuses a directory whose records are in PostgreSQL. Serving it would
// make a second manager of the same pools, or one that knows of none.
func (d DataDir) CheckAlone() error {
	if d.IsShared() {
		return fmt.Errorf("the records of %s are in PostgreSQL: set POOLKEEPER_DATABASE_URL", d)
	}
	return nil
}

// UseShared gives the directory to a replica, unless it has records of its own.
func (d DataDir) UseShared() error {
	if exists(d.Records()) {
		return fmt.Errorf("%s has records of its own: move them with `poolkeeper migrate`, "+
			"or give this replica another directory", d)
	}
	return d.MarkShared()
}

// MarkShared makes CheckAlone fail.
func (d DataDir) MarkShared() error {
	_, err := d.Keep(sharedFile, func() string { return "The records and the state are in PostgreSQL." })
	return err
}

// RetireRecords keeps records that have been moved, under a name that nothing opens.
func (d DataDir) RetireRecords() error {
	if err := os.Rename(d.Records(), d.path("records.migrated.db")); err != nil {
		return fmt.Errorf("retire the records: %w", err)
	}
	return syncPaths(string(d))
}

// Walk visits each file of the backend, by its path in there.
func (b Backend) Walk(visit func(path string, data []byte) error) error {
	files := os.DirFS(string(b))
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		return visit(path, data)
	})
}

// Reencrypt changes the passphrase of state that is kept elsewhere. rewrite must
// replace each file, the salt included, with what convert makes of it.
func Reencrypt(
	ctx context.Context, old Key, next string, rewrite func(convert func(path string, data []byte) []byte) error,
) (_ Rekeyed, err error) {
	r, err := newRekeyer(ctx, old, next)
	if err != nil {
		return Rekeyed{}, err
	}
	err = rewrite(func(path string, data []byte) []byte { return []byte(r.convert(ctx, path, string(data))) })
	return r.Rekeyed, err
}
