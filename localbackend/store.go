package localbackend

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Store keeps stacks between operations. Pulumi itself only ever works on a Copy.
type Store interface {
	// Load returns a stack's checkpoint, or nil if there is no such stack.
	Load(ctx context.Context, s Stack) ([]byte, error)
	// Save replaces the checkpoint durably, and adds any record to the history.
	Save(ctx context.Context, s Stack, u Update) error
	// Remove deletes a stack and its history, if there is one.
	Remove(ctx context.Context, s Stack) error
	// SetAside keeps a stack's checkpoint, if it has one, where Load does not find it.
	SetAside(ctx context.Context, s Stack, now time.Time) error
}

// Update is what one operation made of a stack.
type Update struct {
	Checkpoint []byte
	// Record is the entry for Pulumi's history. Without one, only the checkpoint is saved.
	Record []byte
	At     time.Time
}

// Load implements Store. Checkpoints are replaced by renaming, so it needs no lock.
func (b Backend) Load(_ context.Context, s Stack) ([]byte, error) {
	data, err := os.ReadFile(b.checkpoint(s))
	return data, ignoreAbsent(err)
}

// Save implements Store.
func (b Backend) Save(_ context.Context, s Stack, u Update) error {
	if err := b.checkUnlocked(s); err != nil {
		return err
	}
	if err := b.prepare(s); err != nil {
		return fmt.Errorf("create the stack's folders: %w", err)
	}
	if err := b.replace(s, b.checkpoint(s), u.Checkpoint, (*os.File).Sync); err != nil {
		return err
	}
	if err := syncPaths(filepath.Dir(b.checkpoint(s))); err != nil || u.Record == nil {
		return err
	}
	return b.addToHistory(s, u)
}

// prepare durably creates the folders that a stack's checkpoint needs.
func (b Backend) prepare(s Stack) error {
	project := filepath.Dir(b.checkpoint(s))
	if exists(project) && exists(b.meta()) && exists(b.unfinished()) {
		return nil
	}
	if err := os.MkdirAll(b.unfinished(), 0o700); err != nil {
		return err
	}
	if err := os.MkdirAll(project, 0o700); err != nil {
		return err
	}
	if err := b.replace(s, b.meta(), []byte(meta), (*os.File).Sync); err != nil {
		return err
	}
	return syncPaths(b.path("stacks"), b.path(), string(b))
}

// replace writes one of a stack's files whole or not at all. What a crash leaves
// is out of Pulumi's sight, and cleared by the next start.
func (b Backend) replace(s Stack, path string, data []byte, flush func(*os.File) error) error {
	file, err := os.CreateTemp(b.unfinished(), s.Name+".*.tmp")
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = flush(file)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// Remove implements Store.
func (b Backend) Remove(_ context.Context, s Stack) error {
	if err := b.checkUnlocked(s); err != nil {
		return err
	}
	checkpoint := b.checkpoint(s)
	tags := strings.TrimSuffix(checkpoint, ".json") + ".pulumi-tags"
	var err error
	for _, path := range []string{checkpoint, checkpoint + ".bak", tags, b.history(s)} {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return errors.Join(err, ignoreAbsent(syncPaths(filepath.Dir(checkpoint))))
}

// SetAside implements Store, by moving the checkpoint to damaged/.
func (b Backend) SetAside(_ context.Context, s Stack, now time.Time) error {
	if err := b.checkUnlocked(s); err != nil || !exists(b.checkpoint(s)) {
		return err
	}
	folder := filepath.Join(string(b), "damaged")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return os.Rename(b.checkpoint(s), filepath.Join(folder, s.AsideName(now)))
}

// AsideName is a name for a checkpoint that is set aside. It is never the same twice, so none overwrites another.
func (s Stack) AsideName(now time.Time) string {
	return fmt.Sprintf("%s.%s.%d-%s.json", s.Project, s.Name, now.UnixMilli(), rand.Text()[:8])
}

// Stacks lists every stack.
func (b Backend) Stacks() ([]Stack, error) {
	paths, err := b.glob(".pulumi/stacks/*/*.json")
	stacks := make([]Stack, len(paths))
	for i, path := range paths {
		stacks[i] = Stack{
			Project: filepath.Base(filepath.Dir(path)), Name: strings.TrimSuffix(filepath.Base(path), ".json"),
		}
	}
	return stacks, err
}
