// Package server is poolkeeper's HTTP interface. It translates requests for the
// stacks service, and decides nothing.
package server

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
)

type server struct {
	service *stacks.Service
	api     huma.API
}

// Interfaces are the handlers beside REST. Each does its own authentication.
type Interfaces struct {
	// Chat serves /chat/, and Web whatever else is not the API's.
	Chat, Web http.Handler
}

// New returns the handler of every route. Long requests end when their context does.
func New(service *stacks.Service, version string, interfaces Interfaces) http.Handler {
	s := &server{service: service}
	router := chi.NewRouter()
	router.Use(middleware.Recoverer, middleware.SetHeader("X-Content-Type-Options", "nosniff"), s.authenticate)
	router.Handle("/chat/*", interfaces.Chat)
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/") {
			// The pages have a router of their own, which must start afresh.
			interfaces.Web.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), chi.RouteCtxKey, nil)))
			return
		}
		s.writeProblem(w, api.Errorf(api.NotFound, "there is no such path; /openapi.json lists them"))
	})
	router.MethodNotAllowed(s.refusing(api.Errorf(api.MethodNotAllowed,
		"this path does not take that method; /openapi.json lists those it does")))
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := service.Ready(r.Context()); err != nil {
			s.writeProblem(w, err)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	s.api = humachi.New(router, openAPIConfig(version))
	s.api.UseMiddleware(s.rejectAmbiguous)
	s.routePools()
	s.routeChanges()
	s.routeRuns()
	s.routeAdmin()
	s.routeMetrics()
	return router
}

func (s *server) refusing(err error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { s.writeProblem(w, err) }
}

// writeProblem answers outside the routes that huma serves.
func (s *server) writeProblem(w http.ResponseWriter, err error) {
	problem := s.problem(err)
	maps.Copy(w.Header(), headersOf(problem))
	w.Header().Set("Content-Type", problem.ContentType(""))
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // the client may have gone
}

// route registers a handler that is given its caller, and whose errors become problems.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, request, *In) (*Out, error)) {
	op.Security = []map[string][]string{{"bearer": {}}}
	op.RejectUnknownQueryParameters = true // a mistyped dryRun must not apply the change
	// huma would parse a body that it knew of, so that is documented only afterwards.
	op.Metadata, op.RequestBody = map[string]any{documentedBody: op.RequestBody}, nil
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, ctx.Value(requestKey{}).(request), in)
		if err != nil {
			problem := s.problem(err)
			return nil, huma.ErrorWithHeaders(problem, headersOf(problem))
		}
		return out, nil
	})
}

// plainText is a response that is not JSON.
type plainText struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// body is a response that is only a body.
type body[T any] struct{ Body T }

func respond[T any](value T, err error) (*body[T], error) { return &body[T]{value}, err }
