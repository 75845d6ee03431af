package gcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"

	"poolkeeper/programs/cloud"
)

// With the second, Kubernetes knows a service account by its address and not by a number.
var tokenScopes = []string{
	"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email",
}

var (
	keyVariables = []string{
		"GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON", "GOOGLE_APPLICATION_CREDENTIALS",
	}
	// The parsers' errors may quote the key.
	errBadKey = errors.New("the cluster's Google credentials are neither a JSON key nor the path of one")
)

// HasCredentials reports whether a cluster names credentials. If not, it uses the machine's identity.
func HasCredentials(env cloud.Env) bool {
	return env["GOOGLE_OAUTH_ACCESS_TOKEN"] != "" || env.First(keyVariables...) != ""
}

// Tokens signs in as Google's provider does.
func Tokens(connection *cloud.Connection) (oauth2.TokenSource, error) {
	// The library fetches tokens under this context, and not the request's.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, connection.Client)
	tokens, err := ownTokens(ctx, connection.Env)
	account := connection.Env["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]
	if err != nil || account == "" {
		return tokens, err
	}
	config := impersonate.CredentialsConfig{TargetPrincipal: account, Scopes: tokenScopes}
	return impersonate.CredentialsTokenSource(ctx, config, option.WithHTTPClient(oauth2.NewClient(ctx, tokens)))
}

func ownTokens(ctx context.Context, env cloud.Env) (oauth2.TokenSource, error) {
	if token := env["GOOGLE_OAUTH_ACCESS_TOKEN"]; token != "" {
		token = strings.TrimSpace(string(cloud.FileOrText(token)))
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	key := env.First(keyVariables...)
	if key == "" {
		host := cmp.Or(env["GCE_METADATA_HOST"], "metadata.google.internal")
		return oauth2.ReuseTokenSource(nil, metadataServer(host)), nil
	}
	var header struct {
		Type google.CredentialsType `json:"type"`
	}
	text := cloud.FileOrText(key)
	if json.Unmarshal(text, &header) != nil {
		return nil, errBadKey
	}
	credentials, err := google.CredentialsFromJSONWithType(ctx, text, header.Type, tokenScopes...)
	if err != nil {
		return nil, errBadKey
	}
	return redactingTokenSource{credentials.TokenSource}, nil
}

// metadataServer gives the tokens of the machine, or of the pod under Workload Identity.
// Google's own client would take the server's host from the service's environment.
type metadataServer string

func (host metadataServer) Token() (*oauth2.Token, error) {
	direct := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
	address := "http://" + string(host) + "/computeMetadata/v1/instance/service-accounts/default/token"
	token, err := cloud.Fetch[oauth2.Token](context.Background(), direct, http.MethodGet,
		address, http.Header{"Metadata-Flavor": {"Google"}})
	if _, absent := errors.AsType[*net.DNSError](err); absent {
		return nil, errors.New("the cluster's env has no GOOGLE_CREDENTIALS, and this machine has no metadata server")
	} else if err != nil {
		return nil, fmt.Errorf("ask the metadata server for a token: %w", err)
	}
	token.Expiry = time.Now().Add(time.Duration(token.ExpiresIn) * time.Second)
	return &token, nil
}

// redactingTokenSource keeps the token endpoint's answer, which may quote the request, out of errors.
type redactingTokenSource struct{ source oauth2.TokenSource }

func (d redactingTokenSource) Token() (*oauth2.Token, error) {
	token, err := d.source.Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, tokenError{refusal.Response.StatusCode, refusal.Response.Status}
	}
	return token, err
}
