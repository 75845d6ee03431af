// Package localbackend owns the data directory and Pulumi's file backend in it:
//
//	format        the layout's version
//	lock          held by the one service that uses the directory
//	passphrase    generated, unless POOLKEEPER_PASSPHRASE is set
//	admin-token   generated, unless POOLKEEPER_ADMIN_TOKEN is set
//	records.db    pools, runs, tokens and the audit log
//	state/        the file backend: salt, Pulumi's own .pulumi/, damaged/ and unfinished/
//	plugins/      downloaded provider plugins
//	processes/    one file for each live worker or plugin
//	uses-postgresql  marks a replica's directory, whose records.db and state/ are not in use
//	sandbox/      the sandbox's clouds
//	backing-up/   only while a backup is under way
//	restoring/    only while a restore is under way
//	rekeying/     only while a rekey is under way; rekeyed/ once it is committed
package localbackend

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Format is the version of the data directory's layout and records. Every earlier one opens too.
const Format = 2

// ErrInUse means that another process holds the data directory.
var ErrInUse = errors.New("another poolkeeper is using this data directory")

// DataDir is the absolute path of a data directory.
type DataDir string

// Records is the path of the SQLite database.
func (d DataDir) Records() string { return d.path("records.db") }

// State is the file backend.
func (d DataDir) State() Backend { return Backend(d.path("state")) }

// Plugins is where downloaded plugins are kept.
func (d DataDir) Plugins() string { return d.path("plugins") }

// Processes is where live child processes are listed.
func (d DataDir) Processes() string { return d.path("processes") }

// Sandbox is where the sandbox keeps its clouds.
func (d DataDir) Sandbox() string { return d.path("sandbox") }

// Acquire creates the directory if need be and takes it for this process alone,
// until release is called or the process ends.
func (d DataDir) Acquire() (release func() error, err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	if release, err = d.lock("lock", syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if err = errors.Join(d.checkFormat(), d.checkNotRestoring()); err == nil {
		err = d.finishRekey()
	}
	if err != nil {
		return nil, errors.Join(err, release())
	}
	return release, nil
}

func (d DataDir) path(name string) string { return filepath.Join(string(d), name) }

func (d DataDir) lock(name string, how int) (release func() error, err error) {
	file, err := os.OpenFile(d.path(name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("%s: %w", d, ErrInUse)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file.Close, nil
}

// Check fails unless a service has used the directory. It changes nothing.
func (d DataDir) Check() error {
	if !exists(d.path("format")) || !exists(d.Records()) {
		return fmt.Errorf("%s is not a poolkeeper data directory", d)
	}
	return d.checkFormat()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (d DataDir) checkFormat() error {
	text, err := d.Keep("format", func() string { return strconv.Itoa(Format) })
	if format, _ := strconv.Atoi(text); err == nil && (format < 1 || format > Format) {
		return fmt.Errorf("%s has data format %q and this poolkeeper reads formats 1 to %d: "+
			"use the release that wrote it, or a later one", d, text, Format)
	}
	return err
}

// MarkMigrated is called once the records have today's format, which earlier releases then refuse by name.
func (d DataDir) MarkMigrated() error {
	if text, err := d.Keep("format", func() string { return "" }); err != nil || text == strconv.Itoa(Format) {
		return err
	}
	return WriteFile(d.path("format"), []byte(strconv.Itoa(Format)+"\n"))
}

// Keep returns the text of a private file, first writing it from generate if it is absent.
func (d DataDir) Keep(name string, generate func() string) (string, error) {
	path := d.path(name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(generate() + "\n")
		err = WriteFile(path, text)
	}
	return strings.TrimSpace(string(text)), err
}

// WriteFile replaces a private file durably: after a crash it is whole, old or new.
func WriteFile(path string, data []byte) error {
	return writeWith(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func writeWith(path string, fill func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return syncPaths(filepath.Dir(path))
}

// syncTree flushes a directory and all that it holds.
func syncTree(root string) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, syncPaths(path))
	})
}

// syncPaths flushes files and directories to the disk.
func syncPaths(paths ...string) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
