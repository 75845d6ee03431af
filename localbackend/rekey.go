package localbackend

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
)

// A rekey builds a whole new backend in rekeying/, and commits by renaming that to rekeyed/.
const (
	rekeying = "rekeying"
	rekeyed  = "rekeyed"
)

// Pulumi writes a secret as v1:nonce:data, and a salt as v1:salt: or v2:salt: followed by one
// such secret. A salt has 8 or 16 bytes, so unlike a nonce it ends in padding.
const ciphertextPattern = `v1:[A-Za-z0-9+/]{16}:[A-Za-z0-9+/]+=*`

var (
	saltText      = regexp.MustCompile(`v[12]:[A-Za-z0-9+/]+=+:` + ciphertextPattern)
	encryptedText = regexp.MustCompile(saltText.String() + `|` + ciphertextPattern)
)

// Rekeyed is the outcome of a rekey.
type Rekeyed struct {
	Secrets int
	// Unreadable are the files with a secret that the old passphrase did not open, and that was left as it is.
	Unreadable []string
	// PassphraseFile is where a generated passphrase is, and otherwise empty.
	PassphraseFile string
}

// Rekey encrypts the state of an acquired directory with another passphrase or,
// if next is empty, with one that it generates and keeps. After a crash the
// directory is wholly under the old passphrase or wholly under the new.
func (d DataDir) Rekey(ctx context.Context, old Key, next string) (_ Rekeyed, err error) {
	release, err := d.lock("format", syscall.LOCK_EX) // against a backup
	if err != nil {
		return Rekeyed{}, err
	}
	// finishRekey is due after a failure too, to drop what was staged.
	defer func() { err = errors.Join(err, d.finishRekey(), release()) }()
	result, err := d.stageRekey(ctx, old, next)
	if err != nil {
		return result, err
	}
	return result, os.Rename(d.path(rekeying), d.path(rekeyed))
}

func (d DataDir) stageRekey(ctx context.Context, old Key, next string) (Rekeyed, error) {
	staged, kept, keptAt := DataDir(d.path(rekeying)), "", ""
	if next == "" {
		next, keptAt = rand.Text(), d.path(passphraseFile)
		kept = next + "\n"
	}
	r, err := newRekeyer(ctx, old, next)
	if err != nil {
		return Rekeyed{}, err
	}
	r.PassphraseFile = keptAt
	err = fs.WalkDir(os.DirFS(string(d.State())), ".", func(name string, entry fs.DirEntry, err error) error {
		from, to := filepath.Join(string(d.State()), name), filepath.Join(string(staged.State()), name)
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(to, 0o700)
		}
		data, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		return os.WriteFile(to, []byte(r.convert(ctx, from, string(data))), 0o600)
	})
	if err != nil {
		return r.Rekeyed, fmt.Errorf("re-encrypt the state: %w", err)
	}
	if err := os.WriteFile(staged.path(passphraseFile), []byte(kept), 0o600); err != nil {
		return r.Rekeyed, fmt.Errorf("keep the new passphrase: %w", err)
	}
	return r.Rekeyed, syncTree(string(staged))
}

// finishRekey completes a committed rekey, and drops one that is not. Each step may be repeated.
func (d DataDir) finishRekey() error {
	committed := DataDir(d.path(rekeyed))
	if err := os.RemoveAll(d.path(rekeying)); err != nil || !exists(string(committed)) {
		return err
	}
	steps := []func() error{
		func() error { return d.takeState(committed) },
		func() error { return d.takePassphrase(committed) },
		func() error { return os.RemoveAll(string(committed)) },
	}
	for _, step := range steps {
		if err := syncPaths(string(d), string(committed)); err != nil {
			return err
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (d DataDir) takeState(committed DataDir) error {
	if !exists(string(committed.State())) {
		return nil
	}
	if err := ignoreAbsent(os.Rename(string(d.State()), committed.path("old"))); err != nil {
		return err
	}
	return os.Rename(string(committed.State()), string(d.State()))
}

// takePassphrase keeps a generated passphrase. An empty file stands for one that is kept elsewhere.
func (d DataDir) takePassphrase(committed DataDir) error {
	file, err := os.Stat(committed.path(passphraseFile))
	switch {
	case err != nil:
		return ignoreAbsent(err)
	case file.Size() == 0:
		return ignoreAbsent(os.Remove(d.path(passphraseFile)))
	}
	return os.Rename(committed.path(passphraseFile), d.path(passphraseFile))
}

// rekeyer works on text, so that damaged files and Pulumi's formatting come through as they are.
type rekeyer struct {
	Rekeyed
	old  Key
	salt string
	next secrets.Manager
}

func newRekeyer(ctx context.Context, old Key, next string) (r rekeyer, err error) {
	if saltText.FindString(old.Salt) != old.Salt {
		// It would be taken for a secret and encrypted, and no passphrase would open the state again.
		return r, errors.New("the state's salt has a form that this release cannot replace")
	}
	r.old = old
	r.salt, r.next, err = passphrase.NewPassphraseSecretsManager(ctx, next)
	return r, err
}

func (r *rekeyer) convert(ctx context.Context, path, text string) string {
	salt := r.old.Salt
	if own := saltText.FindString(text); own != "" {
		salt = own // The stock CLI gives a stack a salt of its own.
	}
	old, err := passphrase.GetPassphraseSecretsManager(ctx, r.old.Passphrase, salt)
	if err != nil {
		r.Unreadable = append(r.Unreadable, path)
		return text
	}
	unreadable := false
	text = encryptedText.ReplaceAllStringFunc(text, func(match string) string {
		if match == salt {
			return r.salt
		}
		value, err := old.Decrypter().DecryptValue(ctx, match)
		if err == nil {
			value, err = r.next.Encrypter().EncryptValue(ctx, value)
		}
		if err != nil {
			unreadable = true
			return match
		}
		r.Secrets++
		return value
	})
	if unreadable {
		r.Unreadable = append(r.Unreadable, path)
	}
	return text
}
