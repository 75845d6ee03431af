package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"poolkeeper/server/keyless"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
)

// request is who is calling, and the YAML or JSON they sent. The service reads
// that itself, since its schema depends on the cluster.
type request struct {
	access.Caller
	body []byte
}

type requestKey struct{}

// authenticate guards the metrics and all of /v1, so that no route can forget to.
func (s *server) authenticate(next http.Handler) http.Handler {
	pipelines := keyless.New(s.service)
	identify := func(ctx context.Context, secret string) (access.Caller, error) {
		if token, ok := keyless.Parse(secret); ok {
			return pipelines.Authenticate(ctx, token)
		}
		return s.service.Auth.Authenticate(ctx, secret, "rest")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/") && r.URL.Path != metricsPath {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		if len(r.Header.Values("Authorization")) > 1 {
			s.writeProblem(w, api.Errorf(api.BadRequest, "the header Authorization is given more than once"))
			return
		}
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			secret = ""
		}
		caller, err := identify(r.Context(), strings.TrimSpace(secret))
		if err != nil {
			s.writeProblem(w, err)
			return
		}
		text, err := readBody(w, r)
		if err != nil {
			s.writeProblem(w, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, request{caller, text})))
	})
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.Errorf(api.TooLarge, "a request's body may have at most %d bytes", api.MaxBody)
	}
	if err != nil {
		return nil, api.Errorf(api.BadRequest, "the request's body could not be read")
	}
	return text, nil
}
