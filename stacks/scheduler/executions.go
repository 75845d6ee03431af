package scheduler

import (
	"context"
	"errors"
	"maps"
	"slices"

	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/store"
)

// execution is a job that this process is working on.
type execution struct {
	job   queue.Job
	stop  context.CancelCauseFunc
	ended <-chan struct{}
}

// Register admits one execution of a run at a time, waiting for one that is just ending.
// Until release is called, heartbeats renew the job's lease.
func (s *Scheduler) Register(job queue.Job, stop context.CancelCauseFunc) (release func()) {
	ended := make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	for earlier := s.executing[job.Run].ended; earlier != nil; earlier = s.executing[job.Run].ended {
		s.mu.Unlock()
		<-earlier
		s.mu.Lock()
	}
	s.executing[job.Run] = execution{job, stop, ended}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.executing, job.Run)
		close(ended)
	}
}

func (s *Scheduler) executions() []execution {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.executing))
}

func (s *Scheduler) isExecuting(job queue.Job) bool {
	return slices.ContainsFunc(s.executions(), func(e execution) bool { return e.job == job })
}

// InterruptAll stops every run that this process is executing.
func (s *Scheduler) InterruptAll(cause error) {
	for _, e := range s.executions() {
		e.stop(cause)
	}
}

func (s *Scheduler) renewLeases(tx *store.Tx) error {
	for _, e := range s.executions() {
		r, err := Leased(tx.Queries, e.job)
		if err == nil {
			err = s.renew(tx, r)
		}
		if errors.Is(err, ErrLeaseLost) {
			e.stop(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
