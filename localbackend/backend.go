package localbackend

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Backend is the absolute path of a Pulumi file backend.
type Backend string

// Stack names a stack. Both names are safe in a path.
type Stack struct{ Project, Name string }

func (s Stack) String() string { return "organization/" + s.Project + "/" + s.Name }

// meta marks a backend whose stacks are in folders by project.
const meta = "version: 1\n"

func (b Backend) path(elements ...string) string {
	return filepath.Join(string(b), ".pulumi", filepath.Join(elements...))
}

func (b Backend) meta() string              { return b.path("meta.yaml") }
func (b Backend) unfinished() string        { return filepath.Join(string(b), "unfinished") }
func (b Backend) checkpoint(s Stack) string { return b.path("stacks", s.Project, s.Name+".json") }
func (b Backend) history(s Stack) string    { return b.path("history", s.Project, s.Name) }
func (b Backend) locks(s Stack) string      { return b.path("locks", "organization", s.Project, s.Name) }

func (b Backend) glob(pattern string) ([]string, error) {
	paths, err := fs.Glob(os.DirFS(string(b)), pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(string(b), path)
	}
	return paths, err
}

// Tidy clears the locks and half-written files of a service that was killed.
func (b Backend) Tidy() error {
	locks, err := b.glob(".pulumi/locks/organization/*/*/" + ourLock)
	for _, lock := range locks {
		err = errors.Join(err, unlock(lock))
	}
	return errors.Join(err, os.RemoveAll(b.unfinished()))
}

// IsDiskFull reports whether a write failed for lack of space or quota, or at the limit on a file's size.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
