package store

import "fmt"

// On PostgreSQL, the store holds Pulumi's state too, as Pulumi's own backend would: each
// file is a row, whose key is the database's name and the file's path in a file backend.

// hasPrefix is a range, which uses the index and takes no character for a wildcard.
const hasPrefix = `key >= $1 AND key < $1 || '~'`

// blob is the form of a file's content.
type blob struct {
	Data []byte `json:"data"`
}

// openState renames the keys of a database that has been restored under another name.
func (tx *Tx) openState() error {
	if err := scalars(tx.Queries, []any{&tx.server.statePrefix}, `SELECT current_database() || '/'`); err != nil {
		return err
	}
	return tx.exec(`UPDATE pulumi_state SET key = $1 || substr(key, strpos(key, '/') + 1) WHERE NOT starts_with(key, $1)`,
		tx.server.statePrefix)
}

// StateFile returns a file of Pulumi's state, or nil if there is none.
func (q Queries) StateFile(path string) ([]byte, error) {
	file, err := one[blob](q, `SELECT data::text FROM pulumi_state WHERE key = $1`, q.server.statePrefix+path)
	if file == nil {
		return nil, err
	}
	return file.Data, nil
}

// StatePaths lists, in order, the files whose path has a prefix.
func (q Queries) StatePaths(prefix string) ([]string, error) {
	return texts(q, `SELECT substr(key, length($2) + 1) FROM pulumi_state WHERE `+hasPrefix+` ORDER BY key`,
		q.server.statePrefix+prefix, q.server.statePrefix)
}

// SetStateFile writes a file of Pulumi's state or, given nil, removes it.
func (tx *Tx) SetStateFile(path string, data []byte) error {
	if data == nil {
		return tx.exec(`DELETE FROM pulumi_state WHERE key = $1`, tx.server.statePrefix+path)
	}
	return tx.exec(`INSERT INTO pulumi_state (key, data) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET data = $2, updated_at = now()`,
		tx.server.statePrefix+path, encode(blob{data}))
}

// trimState removes all but the last few of the files whose path has a prefix.
func (tx *Tx) trimState(prefix string, keep int) error {
	return tx.exec(`DELETE FROM pulumi_state WHERE key IN (SELECT key FROM pulumi_state WHERE `+
		hasPrefix+` ORDER BY key DESC OFFSET $2)`,
		tx.server.statePrefix+prefix, keep)
}

// RewriteState replaces each file of Pulumi's state with what convert makes of it.
func (tx *Tx) RewriteState(convert func(path string, data []byte) []byte) error {
	paths, err := tx.StatePaths("")
	if err != nil {
		return err
	}
	for _, path := range paths {
		data, err := tx.StateFile(path)
		if err != nil {
			return fmt.Errorf("read the state file %s: %w", path, err)
		}
		if err := tx.SetStateFile(path, convert(path, data)); err != nil {
			return fmt.Errorf("write the state file %s: %w", path, err)
		}
	}
	return nil
}
