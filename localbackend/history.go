package localbackend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// KeptUpdates is how many entries of Pulumi's history each stack keeps.
const KeptUpdates = 10

// An entry is two files, named <stack>-<nanoseconds> and one of these.
const (
	recordSuffix     = ".history.json"
	checkpointSuffix = ".checkpoint.json"
)

// addToHistory also drops the oldest entries. Like Pulumi, it flushes nothing.
func (b Backend) addToHistory(s Stack, u Update) error {
	if err := os.MkdirAll(b.history(s), 0o700); err != nil {
		return err
	}
	entry := filepath.Join(b.history(s), fmt.Sprintf("%s-%d", s.Name, u.At.UnixNano()))
	unflushed := func(*os.File) error { return nil }
	if err := b.replace(s, entry+checkpointSuffix, u.Checkpoint, unflushed); err != nil {
		return err
	}
	if err := b.replace(s, entry+recordSuffix, u.Record, unflushed); err != nil {
		return err
	}
	files, err := os.ReadDir(b.history(s))
	for _, file := range files[:max(0, len(files)-2*KeptUpdates)] { // Names sort by time.
		err = errors.Join(err, os.Remove(filepath.Join(b.history(s), file.Name())))
	}
	return err
}

// History returns a stack's updates, oldest first.
func (b Backend) History(s Stack) ([]Update, error) {
	files, err := os.ReadDir(b.history(s))
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	var updates []Update
	for _, file := range files {
		name, isRecord := strings.CutSuffix(file.Name(), recordSuffix)
		nanoseconds, err := strconv.ParseInt(strings.TrimPrefix(name, s.Name+"-"), 10, 64)
		if !isRecord || err != nil {
			continue
		}
		entry := filepath.Join(b.history(s), name)
		update := Update{At: time.Unix(0, nanoseconds)}
		if update.Record, err = os.ReadFile(entry + recordSuffix); err == nil {
			update.Checkpoint, err = os.ReadFile(entry + checkpointSuffix)
		}
		switch {
		case err == nil:
			updates = append(updates, update)
		case ignoreAbsent(err) != nil:
			return nil, fmt.Errorf("read the history of %s: %w", s, err)
		}
	}
	return updates, nil
}
