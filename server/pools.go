package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

const poolPath = "/v1/clusters/{cluster}/pools/{pool}"

// Embedded inputs are exported because huma skips unexported fields.
type (
	// PoolAddress is the path of a pool.
	PoolAddress struct {
		Cluster string `path:"cluster"`
		Pool    string `path:"pool"`
	}
	// PageQuery selects a page of a list.
	PageQuery struct {
		After string `query:"after" doc:"The next of the page before."`
		Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	}
)

func (q PageQuery) paging() store.Paging { return store.Paging{After: q.After, Limit: q.Limit} }

func get(id, path, summary string) huma.Operation {
	return operation(id, http.MethodGet, path, summary, nil)
}

// operation describes a call. requestBody is nil if it takes none.
func operation(id, method, path, summary string, requestBody *huma.RequestBody) huma.Operation {
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, RequestBody: requestBody}
}

func (s *server) routePools() {
	type poolsQuery struct {
		Cluster string `query:"cluster"`
		Team    string `query:"team"`
		Status  string `query:"status" enum:"creating,ready,degraded,updating,deleting,failed,missing"`
		PageQuery
	}
	route(s, get("listPools", "/v1/pools", "List pools"),
		func(_ context.Context, r request, in *poolsQuery) (*body[api.Page[api.Pool]], error) {
			return respond(s.service.Pools(r.Caller,
				store.PoolFilter{Cluster: in.Cluster, Team: in.Team, Status: in.Status, Paging: in.paging()}))
		})

	type taggedPool struct {
		ETag string `header:"ETag" doc:"For If-Match."`
		Body *api.Pool
	}
	route(s, get("getPool", poolPath, "Get a pool"),
		func(ctx context.Context, r request, in *PoolAddress) (*taggedPool, error) {
			pool, err := s.service.Pool(ctx, r.Caller, in.Cluster, in.Pool)
			if err != nil {
				return nil, err
			}
			return &taggedPool{`"` + pool.Version() + `"`, pool}, nil
		})

	route(s, get("getOutputs", poolPath+"/outputs", "Get what the cloud last said about a pool"),
		func(ctx context.Context, r request, in *PoolAddress) (*body[*api.Outputs], error) {
			return respond(s.service.Outputs(ctx, r.Caller, in.Cluster, in.Pool))
		})

	type extendParams struct {
		PoolAddress
		RetryHeader
	}
	route(s, operation("extendPool", http.MethodPost, poolPath+"/extend", "Put off a pool's expiry",
		takes[api.Extend](s, false)),
		func(ctx context.Context, r request, in *extendParams) (*body[*api.Pool], error) {
			return respond(s.service.Extend(ctx, r.Caller, in.Cluster, in.Pool, r.body, in.key()))
		})

	route(s, operation("releaseTimers", http.MethodPost, poolPath+"/release",
		"Let a restored pool's timers act again", nil),
		func(ctx context.Context, r request, in *PoolAddress) (*body[*api.Pool], error) {
			return respond(s.service.ReleaseTimers(ctx, r.Caller, in.Cluster, in.Pool))
		})

	type revisionsQuery struct {
		PoolAddress
		PageQuery
	}
	route(s, get("listRevisions", poolPath+"/revisions", "List the specs that a pool has had"),
		func(ctx context.Context, r request, in *revisionsQuery) (*body[api.Page[api.Revision]], error) {
			return respond(s.service.Revisions(ctx, r.Caller, in.Cluster, in.Pool, in.paging()))
		})
}
