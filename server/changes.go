package server

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
)

// The parameters of the calls that start a run. Each call embeds those that it takes.
type (
	// RunParams are common to all of them.
	RunParams struct {
		PoolAddress
		WaitQuery
		RetryHeader
		IfMatch string `header:"If-Match" maxLength:"100" doc:"Refuses the request unless the pool still has this ETag."`
	}
	// RetryHeader makes a request safe to send again.
	RetryHeader struct {
		IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"Makes a repeat of this request do nothing more."`
	}
	// DryRunQuery turns a call into its preview.
	DryRunQuery struct {
		DryRun bool `query:"dryRun" doc:"Show what would happen, and change nothing."`
	}
	// ConsentQuery allows what is refused by default.
	ConsentQuery struct {
		Replace               api.Replace `query:"replace" enum:"recreate,surge" doc:"Allow a change that replaces the pool. recreate deletes the old pool first; surge moves the workloads to the new one first."`
		AllowControlPlaneLoss bool        `query:"allowControlPlaneLoss" doc:"Allow etcd or control-plane nodes to be taken away."`
		SkipDrain             bool        `query:"skipDrain" doc:"Delete nodes without draining them. For admins."`
		Revive                bool        `query:"revive" doc:"Allow a pool that expired to be created again from the same spec."`
	}
	// TeamQuery names the owner of a new pool.
	TeamQuery struct {
		Team string `query:"team" doc:"The team that owns a new pool, if the caller has more than one."`
	}
	// AbsentHeader keeps a whole spec from landing on a pool that exists.
	AbsentHeader struct {
		IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Refuses the request if the pool exists."`
	}
	// ChangeParams are those of a call that changes a pool.
	ChangeParams struct {
		RunParams
		DryRunQuery
		ConsentQuery
	}
	putParams struct {
		ChangeParams
		TeamQuery
		AbsentHeader
	}
	previewParams struct {
		RunParams
		ConsentQuery
		TeamQuery
		AbsentHeader
	}
	importParams struct {
		RunParams
		DryRunQuery
		TeamQuery
	}
	refreshParams struct {
		RunParams
		Rebuild bool `query:"rebuild" doc:"Set a damaged checkpoint aside, and rebuild it from the cloud. For admins."`
	}
)

func (h RetryHeader) key() string { return strings.Trim(h.IdempotencyKey, `"`) }

func (c ConsentQuery) options(dryRun bool) api.Options {
	return api.Options{DryRun: dryRun, Replace: c.Replace, AllowControlPlaneLoss: c.AllowControlPlaneLoss,
		SkipDrain: c.SkipDrain, Revive: c.Revive}
}

func (s *server) routeChanges() {
	change := func(op huma.Operation, action api.Action) {
		route(s, op, func(ctx context.Context, r request, in *ChangeParams) (*runResponse, error) {
			return s.submit(ctx, r, in.RunParams, stacks.Submission{Action: action, Options: in.options(in.DryRun)})
		})
	}
	route(s, s.starts("putPool", http.MethodPut, poolPath,
		"Create a pool, or make it match a spec", takes[spec.Spec](s, true)),
		func(ctx context.Context, r request, in *putParams) (*runResponse, error) {
			sub := stacks.Submission{Action: api.ActionPut, Options: in.options(in.DryRun), Team: in.Team}
			sub.IfAbsent = in.IfNoneMatch != ""
			return s.submit(ctx, r, in.RunParams, sub)
		})
	change(s.starts("patchPool", http.MethodPatch, poolPath,
		"Change part of a spec, by JSON merge patch", takes[json.RawMessage](s, true)), api.ActionPatch)
	change(s.starts("deletePool", http.MethodDelete, poolPath, "Delete a pool", nil), api.ActionDelete)
	change(s.starts("scalePool", http.MethodPost, poolPath+"/scale",
		"Lay a size or bounds over the spec", takes[api.Scale](s, true)), api.ActionScale)
	change(s.starts("unscalePool", http.MethodDelete, poolPath+"/scale", "Go back to the spec's size", nil),
		api.ActionUnscale)
	change(s.starts("rollBackPool", http.MethodPost, poolPath+"/rollback",
		"Apply the spec of an earlier revision", takes[api.Rollback](s, true)), api.ActionRollback)

	route(s, s.starts("previewPool", http.MethodPost, poolPath+"/preview",
		"Plan a spec, or without a body the current one", takes[spec.Spec](s, false)),
		func(ctx context.Context, r request, in *previewParams) (*runResponse, error) {
			action := api.ActionPut
			if text := string(bytes.TrimSpace(r.body)); text == "" || text == "{}" {
				action = api.ActionReapply
			}
			sub := stacks.Submission{Action: action, Options: in.options(true), Team: in.Team}
			sub.IfAbsent = in.IfNoneMatch != ""
			return s.submit(ctx, r, in.RunParams, sub)
		})
	route(s, s.starts("refreshPool", http.MethodPost, poolPath+"/refresh", "Read a pool from its cloud", nil),
		func(ctx context.Context, r request, in *refreshParams) (*runResponse, error) {
			return s.submit(ctx, r, in.RunParams, stacks.Submission{Action: api.ActionRefresh, Rebuild: in.Rebuild})
		})
	route(s, s.starts("importPool", http.MethodPost, poolPath+"/import",
		"Adopt a pool that exists in the cloud", takes[api.Import](s, true)),
		func(ctx context.Context, r request, in *importParams) (*runResponse, error) {
			return s.submit(ctx, r, in.RunParams, stacks.Submission{Action: api.ActionImport, DryRun: in.DryRun, Team: in.Team})
		})
}

func (s *server) submit(ctx context.Context, r request, in RunParams, sub stacks.Submission) (*runResponse, error) {
	sub.Cluster, sub.Pool, sub.Body = in.Cluster, in.Pool, r.body
	sub.IdempotencyKey, sub.IfVersion = in.key(), in.IfMatch
	return s.answer(ctx, r, in.WaitQuery, http.StatusAccepted,
		func() (*api.Run, error) { return s.service.Submit(ctx, r.Caller, sub) })
}
