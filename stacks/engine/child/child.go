// Package child starts processes that can always be found and ended, even by a
// later service after this one was killed.
//
// Each child has a file in the registry, which holds its pid and which the child
// keeps locked through an inherited descriptor. A held lock proves that the pid
// is still that child; a free one proves that it and its descendants are gone.
package child

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Registry is the directory that lists a service's children.
type Registry string

// Process is a child in a process group of its own.
type Process struct {
	PID int
	// Dir is a private temporary directory that lasts until Release.
	Dir string
	// Exited is closed when the process has ended.
	Exited <-chan struct{}

	entry string
}

func (r Registry) process(name string) *Process {
	return &Process{entry: filepath.Join(string(r), name), Dir: filepath.Join(os.TempDir(), "poolkeeper-"+name)}
}

// Start starts cmd in its private directory, with only the variables in env,
// plus a fixed PATH, and a HOME and TMPDIR of its own. Any attributes that
// cmd has must give it a process group.
func (r Registry) Start(cmd *exec.Cmd, env map[string]string) (_ *Process, err error) {
	p := r.process(rand.Text())
	entry, err := os.OpenFile(p.entry, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err = errors.Join(err, entry.Close()); err != nil {
			err = errors.Join(err, p.Stop())
		}
	}()
	if err := syscall.Flock(int(entry.Fd()), syscall.LOCK_EX); err != nil {
		return nil, fmt.Errorf("lock the registry entry: %w", err)
	}
	if err := os.Mkdir(p.Dir, 0o700); err != nil {
		return nil, err
	}
	cmd.Dir, cmd.ExtraFiles = p.Dir, append(cmd.ExtraFiles, entry)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, attributes())
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + p.Dir, "TMPDIR=" + p.Dir}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	p.PID, p.Exited = cmd.Process.Pid, exited
	go func() {
		_ = cmd.Wait() // children are mostly ended by a signal; callers watch Exited
		close(exited)
	}()
	if _, err := entry.WriteString(strconv.Itoa(p.PID)); err != nil {
		return nil, err
	}
	return p, entry.Sync()
}

// Leftovers lists the children of an earlier service. Call it before any Start.
func (r Registry) Leftovers() ([]*Process, error) {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(string(r))
	var leftovers []*Process
	for _, entry := range entries {
		p := r.process(entry.Name())
		text, readErr := os.ReadFile(p.entry)
		err = errors.Join(err, readErr)
		p.PID, _ = strconv.Atoi(string(text)) // without a pid it was never given work
		leftovers = append(leftovers, p)
	}
	return leftovers, err
}

// Alive reports whether a process started by this service is still running.
func (p *Process) Alive() bool {
	select {
	case <-p.Exited:
		return false
	default:
		return true
	}
}

// Interrupt sends the process one SIGINT.
func (p *Process) Interrupt() {
	if p.Alive() {
		_ = syscall.Kill(p.PID, syscall.SIGINT) // it may have just ended
	}
}

// LowerPriority gives the process and its descendants a third of the usual CPU share.
func (p *Process) LowerPriority() {
	const niceness = 5
	_ = syscall.Setpriority(syscall.PRIO_PGRP, p.PID, niceness) // it may have just ended
}

// Kill ends the process and its descendants, and returns once they are gone.
func (p *Process) Kill() error {
	if p.PID <= 1 {
		return nil
	}
	entry, err := os.Open(p.entry)
	if err != nil {
		return err
	}
	defer func() { _ = entry.Close() }() // opened only to read
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if syscall.Flock(int(entry.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			return nil
		}
		_ = syscall.Kill(-p.PID, syscall.SIGKILL) // the lock says whether it worked
	}
	return fmt.Errorf("process %d or one of its children did not end", p.PID)
}

// Stop kills the process and releases it. One that does not end stays in the registry.
func (p *Process) Stop() error {
	if err := p.Kill(); err != nil {
		return err
	}
	return p.Release()
}

// Release forgets a process that has been killed.
func (p *Process) Release() error {
	return errors.Join(os.RemoveAll(p.Dir), os.Remove(p.entry))
}
