package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

func (s *server) routeAdmin() {
	route(s, get("getCaller", "/v1/me", "Get the caller's name and grants"),
		func(_ context.Context, r request, _ *struct{}) (*body[access.Caller], error) {
			return respond(r.Caller, nil)
		})

	type clusterAddress struct {
		Cluster string `path:"cluster"`
	}
	route(s, get("listClusters", "/v1/clusters", "List clusters"),
		func(_ context.Context, r request, in *PageQuery) (*body[api.Page[api.Cluster]], error) {
			return respond(s.service.Clusters(r.Caller, in.paging()))
		})
	route(s, get("getCluster", "/v1/clusters/{cluster}", "Get a cluster"),
		func(_ context.Context, r request, in *clusterAddress) (*body[api.Cluster], error) {
			return respond(s.service.Cluster(r.Caller, in.Cluster))
		})
	route(s, operation("freezeCluster", http.MethodPut, "/v1/clusters/{cluster}/freeze", "Stop changes to a cluster",
		takes[api.FreezeRequest](s, true)),
		func(ctx context.Context, r request, in *clusterAddress) (*struct{}, error) {
			return nil, s.service.Freeze(ctx, r.Caller, in.Cluster, r.body)
		})
	route(s, operation("thawCluster", http.MethodDelete, "/v1/clusters/{cluster}/freeze", "Lift a freeze", nil),
		func(ctx context.Context, r request, in *clusterAddress) (*struct{}, error) {
			return nil, s.service.Thaw(ctx, r.Caller, in.Cluster)
		})

	route(s, get("listTokens", "/v1/tokens", "List tokens"),
		func(ctx context.Context, r request, in *PageQuery) (*body[api.Page[api.Token]], error) {
			return respond(s.service.Auth.Tokens(ctx, r.Caller, in.paging()))
		})
	route(s, huma.Operation{
		OperationID: "createToken", Method: http.MethodPost, Path: "/v1/tokens", Summary: "Issue a token",
		RequestBody: takes[api.TokenRequest](s, true), DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, r request, _ *struct{}) (*body[api.Token], error) {
		return respond(s.service.Auth.CreateToken(ctx, r.Caller, r.body))
	})
	type tokenAddress struct {
		Name string `path:"name"`
	}
	route(s, operation("revokeToken", http.MethodDelete, "/v1/tokens/{name}", "Revoke a token", nil),
		func(ctx context.Context, r request, in *tokenAddress) (*struct{}, error) {
			return nil, s.service.Auth.RevokeToken(ctx, r.Caller, in.Name)
		})
	route(s, operation("editToken", http.MethodPatch, "/v1/tokens/{name}", "Say whom a token belongs to",
		takes[api.TokenEdit](s, true)),
		func(ctx context.Context, r request, in *tokenAddress) (*struct{}, error) {
			return nil, s.service.Auth.EditToken(ctx, r.Caller, in.Name, r.body)
		})
	route(s, operation("releaseToken", http.MethodPost, "/v1/tokens/{name}/release",
		"Let a restored token work again", nil),
		func(ctx context.Context, r request, in *tokenAddress) (*struct{}, error) {
			return nil, s.service.Auth.ReleaseToken(ctx, r.Caller, in.Name)
		})

	type auditQuery struct {
		Caller  string `query:"caller"`
		Cluster string `query:"cluster"`
		Pool    string `query:"pool"`
		PageQuery
	}
	route(s, get("listAudit", "/v1/audit", "List the audit log, newest first"),
		func(ctx context.Context, r request, in *auditQuery) (*body[api.Page[api.AuditEntry]], error) {
			return respond(s.service.Auth.Audit(ctx, r.Caller,
				store.AuditFilter{Caller: in.Caller, Cluster: in.Cluster, Pool: in.Pool, Paging: in.paging()}))
		})
}
