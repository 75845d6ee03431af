package store

import (
	"context"
	"errors"
	"fmt"

	"poolkeeper/localbackend"
)

// Unlock checks a passphrase against a shared database, or sets a new one up with it.
func (s *Store) Unlock(ctx context.Context, passphrase string) (key localbackend.Key, err error) {
	key.Passphrase = passphrase
	if key.Salt, err = s.Salt(); err == nil && key.Salt == "" {
		key.Salt, err = s.initKey(ctx, passphrase)
	}
	if err != nil {
		return key, err
	}
	return key, key.Derive()
}

// initKey returns the salt of whichever replica is first.
func (s *Store) initKey(ctx context.Context, passphrase string) (salt string, err error) {
	ours, err := localbackend.NewKey(passphrase)
	if err != nil {
		return "", err
	}
	err = s.Write(ctx, func(tx *Tx) error {
		if salt, err = tx.Salt(); salt != "" || err != nil {
			return err
		}
		paths, err := tx.StatePaths("")
		if err != nil {
			return fmt.Errorf("list the state: %w", err)
		}
		if len(paths) > 0 { // A new salt would accept any passphrase.
			return errors.New("the table pulumi_state has lost its salt: put that row back from a backup")
		}
		salt = ours.Salt
		return tx.InitState(salt)
	})
	return salt, err
}
