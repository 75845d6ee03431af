package ctl

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
)

// CreateToken issues a token with grants written as ROLE:TEAM:CLUSTER. Its text is the secret alone.
func (s *Session) CreateToken(ctx context.Context, name, owner string, grants []string, life api.Duration) error {
	request := api.TokenRequest{Name: name, Owner: owner, ExpiresIn: life}
	for _, grant := range grants {
		parts := strings.Split(grant, ":")
		if len(parts) != 3 {
			return fmt.Errorf("write a grant as ROLE:TEAM:CLUSTER, such as operator:ml:paris or 'viewer:*:*', not %q", grant)
		}
		request.Grants = append(request.Grants, access.Grant{Role: access.Role(parts[0]), Team: parts[1], Cluster: parts[2]})
	}
	token, err := client.Call[api.Token](ctx, s.Client, post("/v1/tokens", spec.MustJSON(request)))
	if err != nil {
		return err
	}
	s.Tellf("The token %s expires on %s. It is shown only this once.", token.Name, token.ExpiresAt.Format(time.DateOnly))
	return s.show(token, token.Secret+"\n")
}

// ListTokens shows the tokens, without their secrets.
func (s *Session) ListTokens(ctx context.Context) error {
	tokens, err := client.List[api.Token](ctx, s.Client, "/v1/tokens", nil)
	if err != nil {
		return err
	}
	return s.show(tokens, render.Tokens(tokens))
}

// RevokeToken ends a token at once.
func (s *Session) RevokeToken(ctx context.Context, name string) error {
	return s.changeToken(ctx, name, client.Request{Method: http.MethodDelete}, "is revoked")
}

// ReleaseToken lets a token that a restore has held work again.
func (s *Session) ReleaseToken(ctx context.Context, name string) error {
	return s.changeToken(ctx, name, client.Request{Method: http.MethodPost, Path: "/release"}, "is released")
}

// SetTokenOwner says whom a token belongs to.
func (s *Session) SetTokenOwner(ctx context.Context, name, owner string) error {
	request := client.Request{Method: http.MethodPatch, Body: spec.MustJSON(api.TokenEdit{Owner: owner})}
	return s.changeToken(ctx, name, request, "belongs to "+owner)
}

// changeToken sends a request whose path is below the token's own.
func (s *Session) changeToken(ctx context.Context, name string, request client.Request, outcome string) error {
	request.Path = "/v1/tokens/" + url.PathEscape(name) + request.Path
	if _, err := client.Call[struct{}](ctx, s.Client, request); err != nil {
		return err
	}
	s.Tellf("The token %s %s.", name, outcome)
	return nil
}
