package ctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

// start sends a request that answers with a run and, unless told not to, waits for that to succeed.
// The run has an ID if the service accepted the request, whatever came of it.
func (s *Session) start(ctx context.Context, request client.Request, noWait bool) (api.Run, error) {
	run, err := client.Call[api.Run](ctx, s.Client, request)
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		err = reason(&api.Error{Code: problem.Code, Message: problem.Detail, Fields: problem.Errors})
	}
	if err != nil || noWait {
		return run, err
	}
	return s.await(ctx, run, func(event api.Event) { s.printProgress(run, event) })
}

// await follows a run until it ends, or a pause holds it up.
func (s *Session) await(ctx context.Context, run api.Run, observe func(api.Event)) (api.Run, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var queued atomic.Bool
	if !run.Request.DryRun {
		go func(run api.Run) { stop(s.watchQueue(ctx, run, &queued)) }(run)
	}
	finished, err := s.Client.Follow(ctx, run.ID, func(event api.Event) {
		run.Status = cmp.Or(event.Status, run.Status)
		queued.Store(run.Status == api.RunQueued)
		observe(event)
	})
	switch cause := context.Cause(ctx); {
	case err != nil && errors.Is(cause, ErrPaused):
		return run, cause
	case err != nil:
		// Wrapped, the reason would count as a failure of its own.
		return run, fmt.Errorf("%w (%s); the run carries on: poolctl logs -f %s", ErrStillRunning, err.Error(), run.ID)
	case finished.Pause != nil:
		return finished, errPaused(finished)
	case finished.Error != nil:
		return finished, reason(finished.Error)
	}
	return finished, nil
}

func (s *Session) printProgress(run api.Run, event api.Event) {
	subject := render.Subject(run)
	switch {
	case event.Type == api.EventLog && s.Verbose:
		s.Tellf("%s| %s", subject, event.Line)
	case event.WaitingFor != "" && !s.Verbose:
		s.Tellf("%s: waiting: %s", subject, event.WaitingFor)
	case run.Request.DryRun:
	case event.Status == api.RunAwaitingApproval:
		s.Tellf("%s: waiting for someone else to run: poolctl approve %s", subject, run.ID)
	case event.Type == api.EventStatus:
		s.Tellf("%s: %s %s", subject, run.ID, event.Status)
	case event.Type == api.EventPhase:
		s.Tellf("%s: %s", subject, strings.ReplaceAll(string(event.Phase), "_", " "))
	}
}

// outcome is the line that says where a run has got to.
func outcome(run api.Run) string {
	line := fmt.Sprintf("%s: %s %s", render.Subject(run), run.ID, run.Status)
	if run.Outputs != nil {
		line += fmt.Sprintf(", size %d", run.Outputs.CurrentSize)
		if ready := run.Outputs.ReadySize; ready != nil {
			line += fmt.Sprintf(", %d ready", *ready)
		}
	}
	if run.Error != nil && run.Error.Code == api.RolledBack {
		line += ", and rolled back"
	}
	text := render.Line(line) + "\n"
	for _, line := range words.StepSummary(run) {
		text += "  " + render.Line(line) + "\n"
	}
	return text
}

// change starts one run and shows what came of it.
func (s *Session) change(ctx context.Context, request client.Request, options Options) error {
	request.Query = options.query()
	run, err := s.start(ctx, request, options.NoWait && !options.DryRun)
	switch {
	case run.ID == "":
		return err
	case options.DryRun && err == nil:
		for _, obstacle := range run.Obstacles() {
			err = errors.Join(err, reason(obstacle))
		}
		return s.showPlans(run, []api.Run{run}, err)
	case run.Plan != nil && err == nil:
		return s.show(run, render.Plan(run)+outcome(run))
	}
	return errors.Join(err, s.show(run, outcome(run)))
}

// showPlans ends a preview. value is its JSON, and obstacles are why it could not be applied.
func (s *Session) showPlans(value any, previews []api.Run, obstacles error) error {
	text := plans(previews)
	if s.Format == Markdown {
		text = render.Markdown(previews)
	}
	if err := s.show(value, text); err != nil {
		return err
	}
	if obstacles != nil || !slices.ContainsFunc(previews, render.Pending) {
		return obstacles
	}
	return ErrChangesPending
}

func plans(previews []api.Run) (text string) {
	for _, preview := range previews {
		text += render.Plan(preview)
	}
	return text
}

// Release approves or continues a run, as verb says, and follows it.
func (s *Session) Release(ctx context.Context, verb, id string, noWait bool) error {
	return s.change(ctx, post(client.RunPath(id)+"/"+verb, nil), Options{NoWait: noWait})
}

// End cancels, rejects or rolls back a run, as verb says, and waits until it has ended that way.
func (s *Session) End(ctx context.Context, verb, id string) error {
	run, err := client.Call[api.Run](ctx, s.Client, post(client.RunPath(id)+"/"+verb, nil))
	if err != nil {
		return err
	}
	switch run, err = s.await(ctx, run, func(api.Event) {}); run.Status {
	case api.RunCanceled, api.RunRejected:
		err = nil
	case api.RunSucceeded:
		err = errors.New("the run succeeded before it could be stopped")
	}
	return errors.Join(err, s.show(run, outcome(run)))
}

// Logs shows the engine's log of a run. If it follows the run, it ends as the run does.
func (s *Session) Logs(ctx context.Context, id string, follow bool) error {
	if !follow {
		log, err := s.Client.Log(ctx, id)
		if err != nil {
			return err
		}
		return s.show(string(log), string(log))
	}
	run, err := client.Get[api.Run](ctx, s.Client, client.RunPath(id))
	if err != nil {
		return err
	}
	var writeErr error
	_, err = s.await(ctx, run, func(event api.Event) {
		if event.Type != api.EventLog {
			s.printProgress(run, event)
		}
		if writeErr == nil && (event.Type == api.EventLog || s.Format == JSON) {
			writeErr = s.show(event, event.Line+"\n")
		}
	})
	return errors.Join(err, writeErr)
}
