package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

// TestEveryRouteAgainstEveryRole sends requests that, once past the rights, are
// cheap to answer: most are refused for another reason.
func TestEveryRouteAgainstEveryRole(t *testing.T) {
	t.Parallel()
	b := Sandbox(t, "scaleway", Settings{})
	b.Wait("PUT", b.P("web")+"?team=ml", b.Spec(1)).OK()
	run := b.Wait("PATCH", b.P("web")+"?dryRun=true", "size: 2").OK()
	b.Do("PUT", "/v1/clusters/scaleway/freeze", "reason: test").Expect(204)

	callers := map[string]Client{
		"viewer": b.As("viewer", "viewer ml scaleway"), "operator": b.As("operator", "operator ml scaleway"),
		"approver": b.As("approver", "approver ml scaleway"), "team-admin": b.As("team-admin", "admin ml scaleway"),
		"cluster-admin": b.As("cluster-admin", "admin * scaleway"), "root": b.As("root", "admin * *"),
		"other-team": b.As("other-team", "admin web *"), "other-cluster": b.As("other-cluster", "admin * gcp"),
	}
	const (
		admins    = "team-admin cluster-admin root"
		operators = "operator " + admins
		viewers   = "viewer approver " + operators
		everyone  = "other-team other-cluster " + viewers
		pool      = "/v1/clusters/{cluster}/pools/{pool}"
	)
	routes := map[string]struct {
		allowed, body string
		status        int
	}{
		"GET /v1/me":                           {everyone, "", 200},
		"GET /v1/clusters":                     {everyone, "", 200},
		"GET /v1/pools":                        {everyone, "", 200},
		"GET /v1/runs":                         {everyone, "", 200},
		"GET /metrics":                         {everyone, "", 200},
		"GET /v1/clusters/{cluster}":           {"other-team " + viewers, "", 200},
		"GET " + pool:                          {viewers, "", 200},
		"GET " + pool + "/outputs":             {viewers, "", 200},
		"GET " + pool + "/revisions":           {viewers, "", 200},
		"GET /v1/runs/{id}":                    {viewers, "", 200},
		"GET /v1/runs/{id}/events":             {viewers, "", 200},
		"GET /v1/runs/{id}/log":                {viewers, "", 200},
		"POST " + pool + "/preview":            {viewers, "size: 1", 422},
		"PUT " + pool:                          {operators, b.Spec(2), 409},
		"PATCH " + pool:                        {operators, "size: 2", 409},
		"DELETE " + pool:                       {operators, "", 409},
		"POST " + pool + "/scale":              {operators, "size: 2", 409},
		"DELETE " + pool + "/scale":            {operators, "", 409},
		"POST " + pool + "/rollback":           {operators, "revision: 1", 409},
		"POST " + pool + "/refresh":            {operators, "", 412},
		"POST " + pool + "/import":             {admins, "id: " + b.InCloud("web").ID, 412},
		"POST /v1/runs/{id}/apply":             {operators, "", 409},
		"POST /v1/runs/{id}/cancel":            {operators, "", 409},
		"POST /v1/runs/{id}/continue":          {operators, "", 409},
		"POST /v1/runs/{id}/rollback":          {operators, "", 409},
		"POST " + pool + "/extend":             {operators, "", 409},
		"POST " + pool + "/release":            {admins, "", 200},
		"POST /v1/runs/{id}/approve":           {"approver " + admins, "", 409},
		"POST /v1/runs/{id}/reject":            {"approver " + admins, "", 409},
		"PUT /v1/clusters/{cluster}/freeze":    {"cluster-admin root", "reason: again", 204},
		"DELETE /v1/clusters/{cluster}/freeze": {"cluster-admin root", "", 204},
		"GET /v1/audit":                        {"root", "", 200},
		"GET /v1/tokens":                       {"root", "", 200},
		"POST /v1/tokens":                      {"root", "{}", 422},
		"PATCH /v1/tokens/{name}":              {"root", "owner: ci", 204},
		"POST /v1/tokens/{name}/release":       {"root", "", 204},
		"DELETE /v1/tokens/{name}":             {"root", "", 204},
	}
	b.As("spare", "viewer ml scaleway")
	fill := strings.NewReplacer("{cluster}", "scaleway", "{pool}", "web", "{id}", run.ID, "{name}", "spare")
	for route, c := range routes {
		method, path, _ := strings.Cut(fill.Replace(route), " ")
		Client{TB: t, URL: b.URL, Token: "wrong"}.Do(method, path, c.body).Refused(api.Unauthenticated)
		for name, caller := range callers {
			if c.status == 412 {
				caller = caller.With("If-Match", `"stale"`)
			}
			got, allowed := caller.Do(method, path, c.body), slices.Contains(strings.Fields(c.allowed), name)
			if allowed && got.StatusCode != c.status || !allowed && got.StatusCode != 403 && got.StatusCode != 404 {
				t.Errorf("%s as %s: got %d, allowed is %v: %s", route, name, got.StatusCode, allowed, got.Text)
			}
			if strings.HasPrefix(name, "other-") && (strings.Contains(got.Text, `"ml"`) || got.StatusCode == 200 && strings.Contains(got.Text, run.ID)) {
				t.Errorf("%s shows %s another team's pool: %s", route, name, got.Text)
			}
		}
		b.Do("PUT", "/v1/clusters/scaleway/freeze", "reason: test").Expect(204)
	}
	for path, methods := range Decode[struct{ Paths map[string]map[string]any }](b.Get("/openapi.json"), 200).Paths {
		for method := range maps.Keys(methods) {
			if _, covered := routes[strings.ToUpper(method)+" "+path]; !covered {
				t.Errorf("%s %s is not in the table", method, path)
			}
		}
	}
	metrics := callers["viewer"].Get("/metrics").Text
	Equal(t, metrics, strings.Contains(metrics, `poolkeeper_pool_nodes{cluster="scaleway",pool="web",team="ml"} 1`), true)
}

func TestTokensTeamsAndTheAuditLog(t *testing.T) {
	t.Parallel()
	b := Sandbox(t, "scaleway", Settings{Top: "rateLimit: {runsPerMinute: 3}"})
	both := b.As("both", "operator ml *", "operator web *")
	both.Do("PUT", b.P("a"), b.Spec(1)).Refused(api.Invalid, "ml, web")
	both.Do("PUT", b.P("a")+"?team=data", b.Spec(1)).Refused(api.Forbidden)
	Equal(t, "owner", both.Wait("PUT", b.P("a")+"?team=web", b.Spec(1)).OK().Team, "web")
	both.Do("PUT", b.P("a"), b.Spec(1)).Refused(api.RateLimited)

	b.Do("POST", "/v1/tokens", "{name: both, grants: [{role: admin, team: '*', cluster: '*'}]}").Refused(api.Conflict)
	b.Do("POST", "/v1/tokens", "{name: x, grants: [{role: admin, team: '*', cluster: gpc}]}").Refused(api.Invalid, `did you mean "gcp"`)
	Equal(t, "the list shows a secret", strings.Contains(b.Get("/v1/tokens").Text, both.Token), false)
	b.Do("DELETE", "/v1/tokens/both", "").Expect(204)
	both.Get("/v1/me").Refused(api.Unauthenticated, "revoked")

	brief := both
	brief.Token = Decode[api.Token](b.Do("POST", "/v1/tokens", "{name: brief, expiresIn: 0.001ms, grants: [{role: viewer, team: ml, cluster: gcp}]}"), 201).Secret
	brief.Get("/v1/me").Refused(api.Unauthenticated, "expired")

	Equal(t, "the audit log", everyPage(b.Client, "/v1/audit?caller=both", func(e api.AuditEntry) string {
		outcome := "accepted"
		if e.Refusal != nil {
			outcome = string(e.Refusal.Code)
		}
		return e.Interface + ":" + e.Action + ":" + outcome
	}), "rest:sign in:unauthenticated rest:put:accepted rest:put:forbidden rest:put:invalid")
}
