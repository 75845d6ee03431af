package localbackend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
)

var web = Stack{"paris", "web"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func get(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// reveal opens a directory as the service does, and decrypts the one secret in a file.
func reveal(t *testing.T, d DataDir, path string) (Key, string) {
	t.Helper()
	release, err := d.Acquire()
	check(t, err)
	check(t, release())
	key, err := d.Unlock("")
	check(t, err)
	salt, ciphertext, _ := strings.Cut(get(t, path), " ")
	if salt != key.Salt {
		t.Fatalf("the file's salt is %s, and the directory's %s", salt, key.Salt)
	}
	manager, err := passphrase.GetPassphraseSecretsManager(t.Context(), key.Passphrase, salt)
	check(t, err)
	plain, err := manager.Decrypter().DecryptValue(t.Context(), ciphertext)
	check(t, err)
	return key, plain
}

func TestRekeySurvivesACrashAtEachStep(t *testing.T) {
	staged := DataDir(t.TempDir())
	old, err := staged.Unlock("")
	check(t, err)
	manager, err := passphrase.GetPassphraseSecretsManager(t.Context(), old.Passphrase, old.Salt)
	check(t, err)
	ciphertext, err := manager.Encrypter().EncryptValue(t.Context(), "kubeconfig")
	check(t, err)
	put(t, staged.State().checkpoint(web), old.Salt+" "+ciphertext)
	cut := filepath.Join(string(staged.State()), "damaged", "cut.json")
	put(t, cut, ciphertext[:len(ciphertext)-8])
	result, err := staged.stageRekey(t.Context(), old, "")
	check(t, err)
	if result.Secrets != 1 || !slices.Equal(result.Unreadable, []string{cut}) {
		t.Errorf("got %+v, want one secret and one unreadable file", result)
	}
	next := strings.TrimSpace(get(t, filepath.Join(staged.path(rekeying), passphraseFile)))

	renames := [][2]string{{rekeying, rekeyed}, {"state", rekeyed + "/old"}, {rekeyed + "/state", "state"},
		{rekeyed + "/passphrase", "passphrase"}}
	for done := range len(renames) + 1 {
		t.Run(fmt.Sprint(done, " steps done"), func(t *testing.T) {
			d := DataDir(t.TempDir())
			check(t, os.CopyFS(string(d), os.DirFS(string(staged))))
			for _, rename := range renames[:done] {
				check(t, os.Rename(d.path(rename[0]), d.path(rename[1])))
			}
			want := next
			if done == 0 {
				want = old.Passphrase
			}
			if key, plain := reveal(t, d, d.State().checkpoint(web)); key.Passphrase != want || plain != "kubeconfig" {
				t.Errorf("got %q under the passphrase %s, want it under %s", plain, key.Passphrase, want)
			}
			if exists(d.path(rekeying)) || exists(d.path(rekeyed)) {
				t.Error("a second copy of the state is left")
			}
		})
	}

	t.Run("a given passphrase is not kept", func(t *testing.T) {
		check(t, staged.finishRekey())
		_, err := staged.Rekey(t.Context(), old, "given")
		check(t, err)
		if exists(staged.path(passphraseFile)) {
			t.Error("the old passphrase's file is left")
		}
		_, err = staged.Unlock("given")
		check(t, err)
	})
	t.Run("a lost salt is not replaced", func(t *testing.T) {
		check(t, os.Remove(staged.State().salt()))
		if _, err := staged.Unlock("any"); err == nil || !strings.Contains(err.Error(), "salt is missing") {
			t.Errorf("got %v, want the salt to be missed", err)
		}
	})
}
