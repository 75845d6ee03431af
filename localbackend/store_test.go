package localbackend

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func version(n int) []byte {
	return fmt.Appendf(nil, `{"version": 3, "checkpoint": {"stack": "organization/paris/web", "n": %d}}`, n)
}

func TestSavedHistoryIsBoundedAndComesBack(t *testing.T) {
	b := Backend(t.TempDir())
	var saved []Update
	for n := range KeptUpdates + 3 {
		saved = append(saved, Update{Checkpoint: version(n), Record: fmt.Append(nil, n), At: time.Unix(1e9, int64(n))})
		check(t, b.Save(t.Context(), web, saved[n]))
	}
	check(t, b.Save(t.Context(), web, Update{Checkpoint: version(99)}))
	history, err := b.History(web)
	stacks, listErr := b.Stacks()
	check(t, errors.Join(err, listErr))
	if !reflect.DeepEqual(history, saved[3:]) || !slices.Equal(stacks, []Stack{web}) ||
		get(t, b.checkpoint(web)) != string(version(99)) {
		t.Errorf("got stacks %v, checkpoint %s and history %s", stacks, get(t, b.checkpoint(web)), history)
	}
}

func TestAHeldStack(t *testing.T) {
	b := Backend(t.TempDir())
	held, err := b.Hold(web)
	check(t, err)
	check(t, held.Save(t.Context(), web, Update{Checkpoint: version(1)}))
	check(t, os.RemoveAll(b.locks(web))) // as `pulumi cancel` does
	if err := held.Save(t.Context(), web, Update{Checkpoint: version(2)}); !errors.Is(err, ErrLocked) ||
		get(t, b.checkpoint(web)) != string(version(1)) {
		t.Errorf("saving without the lock: got %v and %s", err, get(t, b.checkpoint(web)))
	}
	check(t, held.Release())
}

func TestScrubChangesOnlyStoredErrors(t *testing.T) {
	got := Scrub([]byte(`{"type": "openstack:pool", "initErrors": [
		"cloud \"openstack\" said ] no", "again"
	], "id": "openstack"}`), strings.NewReplacer("openstack", "[redacted]").Replace)
	want := `{"type": "openstack:pool", "initErrors": ["cloud \"[redacted]\" said ] no","again"], "id": "openstack"}`
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnInterruptedRestoreIsNotServed(t *testing.T) {
	d := DataDir(t.TempDir())
	check(t, os.Mkdir(d.path(restoring), 0o700))
	if _, err := d.Acquire(); err == nil || !strings.Contains(err.Error(), "restore again") {
		t.Errorf("got %v, want a refusal", err)
	}
}
