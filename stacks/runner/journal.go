package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"poolkeeper/programs"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/kube"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/stacks/store"
	"poolkeeper/stacks/words"
)

const (
	// maxLogBytes bounds the log that one execution of a run stores.
	maxLogBytes = 256 << 10
	// journalDelay is the longest that an event waits for others to be stored with.
	journalDelay = 200 * time.Millisecond
)

// journal collects a run's events until its next write. It is safe for concurrent use.
type journal struct {
	now func() time.Time
	// added is signaled after each event.
	added chan struct{}

	mu      sync.Mutex
	pending []api.Event
	logged  int
	// phase and waiting are what the last event of each type said.
	phase   spec.Phase
	waiting string
	hider   func(string) string
}

func newJournal(now func() time.Time, phase spec.Phase) *journal {
	return &journal{now: now, phase: phase, added: make(chan struct{}, 1), hider: func(text string) string { return text }}
}

// hide keeps these values out of all later texts.
func (j *journal) hide(secrets []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.hider = engine.Hider(secrets, programs.Hidden)
}

// clean makes a text from the engine or a cloud fit for anyone who may see the run.
func (j *journal) clean(text string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return words.Printable(j.hider(text))
}

// add drops an event that says nothing new, and the log past its limit.
func (j *journal) add(event api.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch event.At = j.now(); {
	case event.Type == api.EventWaiting && event.WaitingFor == j.waiting,
		event.Type == api.EventPhase && event.Phase == j.phase,
		event.Type == api.EventLog && j.logged > maxLogBytes:
		return
	case event.Type == api.EventWaiting:
		j.waiting = event.WaitingFor
	case event.Type == api.EventPhase:
		j.phase = event.Phase
	case event.Type == api.EventLog:
		const overhead = 64 // so that short lines are bounded too
		if j.logged += len(event.Line) + overhead; j.logged > maxLogBytes {
			event.Line = "[the rest of the log is not kept]"
		}
	}
	j.pending = append(j.pending, event)
	select {
	case j.added <- struct{}{}:
	default:
	}
}

func (j *journal) enter(phase spec.Phase) { j.add(api.Event{Type: api.EventPhase, Phase: phase}) }

func (j *journal) logf(format string, args ...any) {
	j.log("poolkeeper: " + fmt.Sprintf(format, args...))
}

func (j *journal) log(line string) {
	if line = strings.TrimRight(line, " \t"); line != "" {
		j.add(api.Event{Type: api.EventLog, Line: j.clean(line)})
	}
}

// waitFor has the run say what it is waiting for or, given nothing, that it no longer is.
func (j *journal) waitFor(obstacle string) {
	if obstacle = j.clean(obstacle); obstacle != "" && obstacle != j.waitingFor() {
		j.logf("waiting: %s", obstacle)
	}
	j.add(api.Event{Type: api.EventWaiting, WaitingFor: obstacle})
}

// narrate takes a line from package kube.
func (j *journal) narrate(line string) {
	obstacle, waiting := strings.CutPrefix(line, kube.Waiting)
	if !waiting {
		obstacle = ""
		j.logf("%s", line)
	}
	j.waitFor(obstacle)
}

func (j *journal) waitingFor() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.waiting
}

func (j *journal) isEmpty() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.pending) == 0
}

func (j *journal) take() (events []api.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	events, j.pending = j.pending, nil
	return events
}

// store saves a run with its pending events. Transactions run one at a time, which keeps the events in order.
func (j *journal) store(tx *store.Tx, r *run.Run) error {
	j.mu.Lock()
	r.Phase, r.WaitingFor = j.phase, j.waiting
	j.mu.Unlock()
	if err := tx.SaveRun(r); err != nil {
		return err
	}
	return tx.AddEvents(r.ID, j.take()...)
}

// follow works beside the engine. It stores events for those who follow the run,
// and interrupts it when it is canceled, through whichever replica.
func (x *execution) follow(ctx context.Context, cancels <-chan struct{}, interrupt func(error)) (stop func()) {
	s, job, done := x.Scheduler, scheduler.JobOf(x.Run), make(chan struct{})
	var follower sync.WaitGroup
	follower.Go(func() {
		for flush := (<-chan time.Time)(nil); ; {
			select {
			case <-done:
				return
			case <-cancels:
				// If this read fails, the next heartbeat signals again.
				if r, _ := scheduler.Leased(s.DB.Queries, job); r != nil && r.CanceledBy != "" {
					interrupt(r.Cancellation())
				}
			case <-x.journal.added:
				if flush == nil {
					flush = time.After(journalDelay)
				}
			case <-flush:
				if flush = nil; x.journal.isEmpty() {
					continue
				}
				// A step that is under way is worth more than its log, so an outage is left to the heartbeat.
				switch err := s.UnderLease(ctx, job, x.journal.store); {
				case errors.Is(err, scheduler.ErrLeaseLost) && !errors.Is(err, store.ErrUnreachable):
					interrupt(err)
				case err != nil:
					flush = time.After(journalDelay)
				}
			}
		}
	})
	return func() {
		close(done)
		follower.Wait()
	}
}
