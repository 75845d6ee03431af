package localbackend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// ErrLocked means that someone else's Pulumi holds the stack.
var ErrLocked = errors.New("the stack is locked by a Pulumi process that is not poolkeeper's: wait for it, " +
	"or run `pulumi cancel` if it is dead")

// ourLock needs no unique name: a directory has one service, and a stack one run at a time.
const ourLock = "poolkeeper.json"

// lock is the content of a lock file, as Pulumi has it.
type lock struct {
	PID       int       `json:"pid"`
	Username  string    `json:"username"`
	Hostname  string    `json:"hostname"`
	Timestamp time.Time `json:"timestamp"`
}

// Held is a backend in which one stack is locked against the stock CLI.
type Held struct {
	Backend
	lock string
}

// Hold takes a stack's lock by Pulumi's rule: write ours, then look for another.
func (b Backend) Hold(s Stack) (*Held, error) {
	held := &Held{Backend: b, lock: filepath.Join(b.locks(s), ourLock)}
	if err := held.acquire(s); err != nil {
		return nil, errors.Join(err, held.Release())
	}
	return held, nil
}

func (h *Held) acquire(s Stack) error {
	host, _ := os.Hostname()                                                   // only shown to whoever meets the lock
	text, _ := json.Marshal(lock{os.Getpid(), "poolkeeper", host, time.Now()}) // always encodes
	if err := os.MkdirAll(h.locks(s), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(h.lock, text, 0o600); err != nil {
		return err
	}
	return h.checkUnlocked(s)
}

// Save refuses once `pulumi cancel` has taken the lock away, since the stock CLI may have written since.
func (h *Held) Save(ctx context.Context, s Stack, u Update) error {
	if !exists(h.lock) {
		return fmt.Errorf("%w (the run's own lock was removed)", ErrLocked)
	}
	return h.Backend.Save(ctx, s, u)
}

// Release gives the lock up.
func (h *Held) Release() error { return unlock(h.lock) }

func unlock(path string) error {
	err := os.Remove(path)
	_ = os.Remove(filepath.Dir(path)) // stays if it holds another's lock
	return ignoreAbsent(err)
}

// checkUnlocked fails if anyone else has a lock on the stack.
func (b Backend) checkUnlocked(s Stack) error {
	files, err := os.ReadDir(b.locks(s))
	for _, file := range files {
		if file.Name() == ourLock {
			continue
		}
		var other lock
		text, err := os.ReadFile(filepath.Join(b.locks(s), file.Name()))
		if err != nil || json.Unmarshal(text, &other) != nil {
			return ErrLocked
		}
		return fmt.Errorf("%w (%s@%s, pid %d, since %s)",
			ErrLocked, other.Username, other.Hostname, other.PID, other.Timestamp.Format(time.RFC3339))
	}
	return ignoreAbsent(err)
}
