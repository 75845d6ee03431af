package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
	"poolkeeper/web/form"
)

// export is a request in the forms that a pipeline takes.
type export struct{ YAML, Curl string }

// calls are the REST calls behind the actions that the pages can preview.
var calls = map[api.Action]struct{ method, suffix string }{
	api.ActionPut: {http.MethodPut, ""}, api.ActionPatch: {http.MethodPatch, ""},
	api.ActionDelete: {http.MethodDelete, ""}, api.ActionRollback: {http.MethodPost, "/rollback"},
	api.ActionScale: {http.MethodPost, "/scale"}, api.ActionUnscale: {http.MethodDelete, "/scale"},
}

// exportOf never adds consent to a replacement: a line that is pasted into a pipeline runs again and again.
func (v *visit) exportOf(run *api.Run) (e export, err error) {
	request := run.Request
	call, ok := calls[request.Action]
	if !ok {
		return e, nil
	}
	query, whole := url.Values{"wait": {"30m"}}, run.Spec
	var body any
	switch request.Action {
	case api.ActionPut:
		body, whole = request.Spec, request.Spec
		if run.Team != "" {
			query.Set("team", run.Team)
		}
	case api.ActionPatch:
		body = request.Patch
	case api.ActionRollback:
		body = request.Rollback
	case api.ActionScale:
		body, whole = request.Scale, nil
	default:
		whole = nil
	}
	address := v.publicURL() + "/v1" + poolPath(run.Cluster, run.Pool) + call.suffix + "?" + query.Encode()
	e.Curl = fmt.Sprintf("curl --fail-with-body -X %s %s \\\n  -H \"Authorization: Bearer $POOLKEEPER_TOKEN\"",
		call.method, shellQuote(address))
	if body != nil {
		e.Curl += " \\\n  -d " + shellQuote(string(spec.MustJSON(body)))
	}
	if whole != nil {
		e.YAML, err = toYAML(words.DocumentFor(*run, whole))
	}
	return e, err
}

func (v *visit) publicURL() string {
	switch configured := v.service.Config().PublicURL; {
	case configured != "":
		return configured
	case v.gate.Secure(v.r):
		return "https://" + v.r.Host
	}
	return "http://" + v.r.Host
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func toYAML(value any) (string, error) { return form.YAML(spec.MustJSON(value)) }
