package store

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"poolkeeper/localbackend"
)

const (
	saltPath = "salt"
	// ourLock has one name, since a lease already keeps our runs apart.
	ourLock = "poolkeeper.json"
)

func checkpointPath(s localbackend.Stack) string {
	return path.Join(".pulumi/stacks", s.Project, s.Name+".json")
}
func historyPath(s localbackend.Stack) string {
	return path.Join(".pulumi/history", s.Project, s.Name) + "/"
}
func locksPath(s localbackend.Stack) string { return path.Join(".pulumi/locks", s.String()) + "/" }

// Salt returns the salt of all stacks, or "" if the database has not been set up.
func (q Queries) Salt() (string, error) {
	salt, err := q.StateFile(saltPath)
	return strings.TrimSpace(string(salt)), err
}

// InitState sets up a backend whose stacks are in folders by project.
func (tx *Tx) InitState(salt string) error {
	if err := tx.SetStateFile(saltPath, []byte(salt)); err != nil {
		return err
	}
	return tx.SetStateFile(".pulumi/meta.yaml", []byte("version: 1\n"))
}

// Checkpoint returns a stack's checkpoint, or nil if there is no such stack.
func (q Queries) Checkpoint(s localbackend.Stack) ([]byte, error) {
	return q.StateFile(checkpointPath(s))
}

// LockStack keeps the stock CLI out of a stack, or fails if that has it.
func (tx *Tx) LockStack(s localbackend.Stack, now time.Time) error {
	locks, err := tx.StatePaths(locksPath(s))
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(locks, func(lock string) bool { return path.Base(lock) != ourLock }):
		return localbackend.ErrLocked
	case len(locks) > 0:
		return nil
	}
	return tx.SetStateFile(locksPath(s)+ourLock, []byte(encode(struct {
		Username  string    `json:"username"`
		Hostname  string    `json:"hostname"`
		Timestamp time.Time `json:"timestamp"`
	}{"poolkeeper", "replica", now})))
}

// UnlockStack undoes LockStack.
func (tx *Tx) UnlockStack(s localbackend.Stack) error {
	return tx.SetStateFile(locksPath(s)+ourLock, nil)
}

// SaveStack replaces a stack's checkpoint, and adds any record to its history.
func (tx *Tx) SaveStack(s localbackend.Stack, u localbackend.Update) error {
	if err := tx.SetStateFile(checkpointPath(s), u.Checkpoint); err != nil || u.Record == nil {
		return err
	}
	entry := fmt.Sprintf("%s%s-%d", historyPath(s), s.Name, u.At.UnixNano())
	if err := tx.SetStateFile(entry+".history.json", u.Record); err != nil {
		return err
	}
	if err := tx.SetStateFile(entry+".checkpoint.json", u.Checkpoint); err != nil {
		return err
	}
	return tx.trimState(historyPath(s), 2*localbackend.KeptUpdates)
}

// RemoveStack deletes a stack and its history.
func (tx *Tx) RemoveStack(s localbackend.Stack) error {
	// A stack's name has no dot, and the stock CLI leaves a copy and tags beside the checkpoint.
	if err := tx.trimState(strings.TrimSuffix(checkpointPath(s), "json"), 0); err != nil {
		return err
	}
	return tx.trimState(historyPath(s), 0)
}

// SetStackAside moves a stack's checkpoint to where Pulumi does not read it.
func (tx *Tx) SetStackAside(s localbackend.Stack, now time.Time) error {
	checkpoint, err := tx.Checkpoint(s)
	if checkpoint == nil {
		return err
	}
	if err := tx.SetStateFile("damaged/"+s.AsideName(now), checkpoint); err != nil {
		return err
	}
	return tx.SetStateFile(checkpointPath(s), nil)
}
