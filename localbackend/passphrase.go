package localbackend

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
)

const passphraseFile = "passphrase"

func (b Backend) salt() string { return filepath.Join(string(b), "salt") }

// Key encrypts the secrets in every stack. All stacks share one salt, so that a
// worker pays for the key derivation once.
type Key struct {
	Passphrase string
	Salt       string
}

// NewKey gives a passphrase a new salt.
func NewKey(phrase string) (Key, error) {
	salt, _, err := passphrase.NewPassphraseSecretsManager(context.Background(), phrase)
	return Key{Passphrase: phrase, Salt: salt}, err
}

// Unlock checks the passphrase against the backend, or sets the backend up with
// it. If given is empty, the directory's own passphrase is used.
func (d DataDir) Unlock(given string) (Key, error) {
	saltPath, phrasePath := d.State().salt(), d.path(passphraseFile)
	salt, err := os.ReadFile(saltPath)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return Key{}, err
	}
	if isNew && exists(d.State().path()) {
		// A new salt would accept any passphrase.
		return Key{}, fmt.Errorf("%s is missing: put it back from a backup, "+
			"or copy the salt from any stack's checkpoint into it", saltPath)
	}
	key := Key{Passphrase: given, Salt: strings.TrimSpace(string(salt))}
	if given == "" {
		if _, err := os.Stat(phrasePath); !isNew && err != nil {
			return Key{}, fmt.Errorf("the state in %s has a passphrase that is not kept there: "+
				"set POOLKEEPER_PASSPHRASE", d)
		}
		if key.Passphrase, err = d.Keep(passphraseFile, rand.Text); err != nil {
			return Key{}, err
		}
	}
	if !isNew {
		return key, key.Derive()
	}
	if key, err = NewKey(key.Passphrase); err != nil {
		return Key{}, err
	}
	if err := os.MkdirAll(string(d.State()), 0o700); err != nil {
		return Key{}, err
	}
	return key, WriteFile(saltPath, []byte(key.Salt+"\n"))
}

// Derive checks the passphrase, and leaves the key in this process's cache.
func (k Key) Derive() error {
	_, err := passphrase.GetPassphraseSecretsManager(context.Background(), k.Passphrase, k.Salt)
	if errors.Is(err, passphrase.ErrIncorrectPassphrase) {
		return errors.New("wrong passphrase: it is not the one that the state was encrypted with")
	}
	return err
}
