package server

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"poolkeeper/stacks/api"
)

// guardHeaders are those that a caller sends to hold a change back. Ignoring one would apply the change unguarded.
var guardHeaders = []string{
	"If-Match", "If-None-Match", "If-Unmodified-Since", "Dry-Run", "Dryrun", "X-Dry-Run", "X-Http-Method-Override",
}

// rejectAmbiguous refuses a request that could be read in more than one way, or of which a part would be ignored.
func (s *server) rejectAmbiguous(ctx huma.Context, next func(huma.Context)) {
	r, w := humachi.Unwrap(ctx)
	if err := checkUnambiguous(ctx.Operation(), r, ctx.Context().Value(requestKey{}).(request).body); err != nil {
		s.writeProblem(w, err)
		return
	}
	next(ctx)
}

func checkUnambiguous(op *huma.Operation, r *http.Request, body []byte) error {
	if err := checkQuery(r.URL.RawQuery); err != nil {
		return err
	}
	if err := checkHeaders(op, r); err != nil {
		return err
	}
	// Some clients cannot send a POST without an object.
	if text := string(bytes.TrimSpace(body)); op.RequestBody == nil && text != "" && text != "{}" {
		return api.Errorf(api.BadRequest, "this call takes no body: options such as dryRun go in the query")
	}
	return nil
}

func checkQuery(raw string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return api.Errorf(api.BadRequest, "the query is malformed: %.100s", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if err := checkSingle("parameter", name, query[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkHeaders(op *huma.Operation, r *http.Request) error {
	var taken []string
	for _, param := range op.Parameters {
		if param.In != "header" {
			continue
		}
		taken = append(taken, http.CanonicalHeaderKey(param.Name))
		if err := checkSingle("header", param.Name, r.Header.Values(param.Name)); err != nil {
			return err
		}
	}
	for _, name := range guardHeaders {
		if r.Method != http.MethodGet && r.Header[name] != nil && !slices.Contains(taken, name) {
			return api.Errorf(api.BadRequest, "this call does not take the header %s", name)
		}
	}
	return nil
}

// checkSingle accepts no value, or one that says something.
func checkSingle(kind, name string, values []string) error {
	switch {
	case len(values) > 1:
		return api.Errorf(api.BadRequest, "the %s %.60q is given more than once", kind, name)
	case len(values) == 1 && strings.Trim(values[0], `" `) == "":
		return api.Errorf(api.BadRequest, "the %s %.60q is empty: give it a value, or leave it out", kind, name)
	}
	return nil
}
