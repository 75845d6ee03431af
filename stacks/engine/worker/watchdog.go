package worker

import (
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Instant is a time on the machine's monotonic clock, which unlike Go's own means
// the same to every process. Zero is never.
type Instant time.Duration

func now() Instant {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // fails only for a clock that does not exist
	return Instant(t.Nano())
}

// InstantOf converts a time. A pause in mid-call makes the result earlier, never later.
func InstantOf(t time.Time) Instant {
	start := now()
	return max(1, start+Instant(time.Until(t)))
}

// Passed reports whether the instant has come.
func (i Instant) Passed() bool { return i != 0 && i <= now() }

// watchdog stops an operation whose service has died or stopped renewing, before
// another service can take its run over.
type watchdog struct {
	mu       sync.Mutex
	deadline Instant
	// plugin is the process group of the operation under way, or 0.
	plugin int
	timer  *time.Timer
}

// extend ignores an earlier deadline, since a renewal can overtake its request.
func (w *watchdog) extend(deadline Instant) {
	w.update(func() { w.deadline = max(w.deadline, deadline) })
}

func (w *watchdog) watch(plugin int) { w.update(func() { w.plugin = plugin }) }

func (w *watchdog) trip() {
	w.mu.Lock()
	w.die()
}

func (w *watchdog) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(); w.timer != nil {
		w.timer.Stop()
	}
	switch {
	case w.plugin == 0 || w.deadline == 0:
	case w.deadline.Passed():
		w.die()
	default:
		w.timer = time.AfterFunc(time.Duration(w.deadline-now()), func() { w.update(func() {}) })
	}
}

func (w *watchdog) die() {
	if w.plugin != 0 {
		_ = syscall.Kill(-w.plugin, syscall.SIGKILL) // it may be gone already
	}
	os.Exit(1)
}
