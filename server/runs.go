package server

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"poolkeeper/programs/schema"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

const maxWait = 24 * time.Hour

type (
	// WaitQuery holds an answer back until the run has finished.
	WaitQuery struct {
		Wait string `query:"wait" doc:"Wait this long, such as 30m, for the run to finish. Then only success is 200."`
	}
	// RunAddress is the path of a run.
	RunAddress struct {
		ID string `path:"id"`
	}
	waitedRun struct {
		RunAddress
		WaitQuery
	}
	runResponse struct {
		Status   int
		Location string `header:"Location" doc:"The path of the run."`
		Body     *api.Run
	}
)

func runPath(run *api.Run) string { return "/v1/runs/" + run.ID }

// starts describes a call that answers 202 with a run, or 200 after waiting for it.
func (s *server) starts(id, method, path, summary string, takes *huma.RequestBody) huma.Operation {
	op := operation(id, method, path, summary, takes)
	op.DefaultStatus = http.StatusAccepted
	return s.answers(op, "application/json", "The run was waited for, and succeeded.", reflect.TypeFor[api.Run]())
}

// answer responds with the run that act returns, after any wait that was asked for.
func (s *server) answer(
	ctx context.Context, r request, in WaitQuery, status int, act func() (*api.Run, error),
) (*runResponse, error) {
	wait, err := time.ParseDuration(in.Wait)
	if valid := err == nil && wait >= 0 && wait <= maxWait; in.Wait != "" && !valid {
		return nil, schema.Invalid("wait", "expected a duration of at most %s, such as 30m", maxWait)
	}
	run, err := act()
	if err != nil {
		return nil, err
	}
	if in.Wait == "" {
		return &runResponse{status, runPath(run), run}, nil
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if run, err = s.service.Wait(waiting, r.Caller, run.ID, (*api.Run).Halted); err != nil {
		return nil, err
	}
	switch {
	case run.Status == api.RunSucceeded:
		return &runResponse{http.StatusOK, runPath(run), run}, nil
	case run.Error != nil:
		return nil, api.NewProblem(run.Error, run)
	case run.Pause != nil:
		return nil, api.NewProblem(api.Errorf(run.Pause.Reason.Code, "run %s is paused: %s",
			run.ID, run.Pause.Reason.Message), run)
	case ctx.Err() != nil:
		return nil, api.NewProblem(api.Errorf(api.ShuttingDown, "poolkeeper is shutting down; run %s goes on when it is back",
			run.ID), run)
	}
	return nil, api.NewProblem(api.Errorf(api.WaitTimeout, "run %s is still %s after %s, and carries on",
		run.ID, run.Status, wait), run)
}

func (s *server) routeRuns() {
	type runsQuery struct {
		Cluster string `query:"cluster"`
		Pool    string `query:"pool"`
		Team    string `query:"team"`
		Kind    string `query:"kind" enum:"preview,up,refresh,destroy,import"`
		Status  string `query:"status" enum:"queued,running,awaiting_approval,paused,succeeded,failed,canceled,rejected"`
		PageQuery
	}
	route(s, get("listRuns", "/v1/runs", "List runs, newest first"),
		func(_ context.Context, r request, in *runsQuery) (*body[api.Page[api.Run]], error) {
			return respond(s.service.Runs(r.Caller, store.RunFilter{
				Cluster: in.Cluster, Pool: in.Pool, Team: in.Team, Kind: in.Kind, Status: in.Status, Paging: in.paging(),
			}))
		})
	route(s, get("getRun", "/v1/runs/{id}", "Get a run"),
		func(ctx context.Context, r request, in *waitedRun) (*runResponse, error) {
			return s.answer(ctx, r, in.WaitQuery, http.StatusOK,
				func() (*api.Run, error) { return s.service.Run(r.Caller, in.ID) })
		})
	for _, action := range []struct {
		verb, summary string
		act           func(context.Context, access.Caller, string) (*api.Run, error)
	}{
		{"cancel", "Drop a waiting run, or interrupt a running one", s.service.Cancel},
		{"approve", "Let someone else's run go ahead", s.service.Approve},
		{"reject", "Refuse a run that waits for approval", s.service.Reject},
		{"continue", "Have a paused run try again", s.service.Continue},
		{"rollback", "Have a paused run put the old pool back in service", s.service.RollBack},
	} {
		route(s, s.starts(action.verb+"Run", http.MethodPost, "/v1/runs/{id}/"+action.verb, action.summary, nil),
			func(ctx context.Context, r request, in *waitedRun) (*runResponse, error) {
				return s.answer(ctx, r, in.WaitQuery, http.StatusAccepted,
					func() (*api.Run, error) { return action.act(ctx, r.Caller, in.ID) })
			})
	}
	type applyParams struct {
		RunAddress
		WaitQuery
		ConsentQuery
	}
	route(s, s.starts("applyRun", http.MethodPost, "/v1/runs/{id}/apply",
		"Apply a preview's plan, or nothing if that has changed", nil),
		func(ctx context.Context, r request, in *applyParams) (*runResponse, error) {
			return s.answer(ctx, r, in.WaitQuery, http.StatusAccepted,
				func() (*api.Run, error) { return s.service.Apply(ctx, r.Caller, in.ID, in.options(false)) })
		})
	s.routeEvents()
}
