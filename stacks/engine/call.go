package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"poolkeeper/programs"
	"poolkeeper/stacks/engine/worker"
)

// call runs one operation. Canceling ctx interrupts it once, and kills it after Grace.
// statusOf answers the program's questions, and is nil for an operation that has none.
func (s *Session) call(ctx context.Context, request worker.Request, statusOf programs.StatusOf) (worker.Reply, error) {
	renewed, err := s.prepare(ctx, &request)
	if err != nil {
		return worker.Reply{}, err
	}
	var (
		reply   worker.Reply
		died    error
		log     []string
		done    = make(chan struct{})
		stopped = ctx.Done()
		grace   <-chan time.Time
	)
	// A look-up that finds nothing logs an error, and a refresh, whose program gives no
	// inputs, logs an update. Either would mislead, so their logs are kept for a failure.
	quiet := request.Op == worker.Locate || request.Op == worker.Refresh
	go func() {
		defer close(done)
		reply, died = s.worker.call(request, func(line string) {
			if sourceFrame.MatchString(line) {
				return
			}
			log = append(log[max(0, len(log)-maxFailureLines):], line)
			if !quiet {
				s.Log(s.redact(line))
			}
		}, statusOf)
	}()
	for waiting := true; waiting; {
		select {
		case <-done:
			waiting = false
		case <-renewed:
			renewal := worker.Request{Op: worker.Renew}
			renewal.Deadline, renewed = s.engine.lease.current()
			go func() { _ = s.worker.send(renewal) }() // a dead worker's call fails by itself
		case <-stopped:
			s.worker.Interrupt()
			s.mustKill, stopped, grace = true, nil, time.After(s.Grace)
		case <-grace:
			return worker.Reply{}, errors.Join(context.Cause(ctx), s.abort(done))
		case <-s.plugin.Exited:
			err := s.abort(done)
			s.logText(s.plugin.stderr.String())
			crash := &Error{Kind: Crashed, Message: "the provider's plugin ended unexpectedly"}
			return worker.Reply{}, errors.Join(crash, err)
		}
	}
	switch {
	case died != nil:
		s.mustKill = true
		return reply, &Error{Kind: Crashed, Message: "the engine's worker ended unexpectedly"}
	case reply.Error == "":
		return reply, nil
	}
	failure := explain(s.provider, log, reply, s.redact)
	if !s.plugin.Alive() {
		failure.Kind = Crashed
	}
	if quiet && failure.Kind != NotFound {
		s.logText(strings.Join(log, "\n"))
	}
	return reply, unlessCanceled(ctx, failure)
}

// prepare waits for the plugin and the lease, and fills in the rest of a request.
func (s *Session) prepare(ctx context.Context, request *worker.Request) (renewed <-chan struct{}, err error) {
	if err := s.awaitPlugin(ctx); err != nil {
		return nil, err
	}
	if request.Deadline, renewed, err = s.engine.lease.await(ctx); err != nil {
		return nil, err
	}
	request.Stack = s.Stack
	request.Pool.Cluster = s.Cluster
	request.Plugin = worker.Plugin{ID: s.plugin.Dir, Launch: s.launch.key(), Port: s.port, PID: s.plugin.PID}
	return renewed, nil
}

func (s *Session) awaitPlugin(ctx context.Context) (err error) {
	if s.port, err = s.plugin.port(ctx); err != nil {
		return unlessCanceled(ctx, &Error{Kind: Crashed, Message: s.redact(err.Error())})
	}
	return nil
}

// abort kills the worker in mid-operation and waits for its reader.
func (s *Session) abort(done <-chan struct{}) error {
	s.mustKill = true
	err := s.worker.Kill()
	closeAll(s.worker.output)
	<-done
	return err
}

func (s *Session) logText(text string) {
	for line := range strings.Lines(s.redact(text)) {
		s.Log(strings.TrimRight(line, "\n"))
	}
}
