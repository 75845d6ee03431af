// Package web is the interface for browsers: server-rendered pages and forms over the
// stacks service. Like the other interfaces, it decides nothing.
package web

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"poolkeeper/server/signin"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/store"
)

const (
	// maxForm has room for the largest spec that the API takes, which a form holds twice over and encoded.
	maxForm  = 512 << 10
	pageSize = 50

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Pages serves every path that is not the API's or chat's.
type Pages struct {
	service   *stacks.Service
	gate      *signin.Gate
	routes    *http.ServeMux
	origins   http.CrossOriginProtection
	templates templates
}

// New returns the web interface.
func New(service *stacks.Service, log *slog.Logger) *Pages {
	p := &Pages{service: service, gate: signin.New(service, log), routes: http.NewServeMux()}
	p.templates = p.parseTemplates()
	p.routes.HandleFunc("GET /static/{file}", serveStatic)
	p.public("/", func(*visit) error { return api.Errorf(api.NotFound, "there is no such page") })
	p.public("GET /signin", (*visit).signInPage)
	p.public("POST /signin", (*visit).signInWithToken)
	p.public("GET "+linkPath, (*visit).signInWithLink)
	p.public("GET /signin/oidc", (*visit).beginOIDC)
	p.public("GET "+signin.CallbackPath, (*visit).finishOIDC)

	const pool = "/clusters/{cluster}/pools/{pool}"
	p.private("POST /signout", (*visit).signOut)
	p.private("GET /{$}", (*visit).fleet)
	p.private("GET /clusters", (*visit).clusters)
	p.private("POST /clusters/{cluster}/freeze", (*visit).freeze)
	p.private("POST /clusters/{cluster}/thaw", (*visit).thaw)
	p.private("GET /clusters/{cluster}/new", (*visit).editor)
	p.private("POST /clusters/{cluster}/new", (*visit).editor)
	p.private("GET /clusters/{cluster}/import", (*visit).importer)
	p.private("POST /clusters/{cluster}/import", (*visit).importer)
	p.private("GET "+pool, (*visit).pool)
	p.private("GET "+pool+"/edit", (*visit).editor)
	p.private("POST "+pool+"/edit", (*visit).editor)
	p.private("GET "+pool+"/scale", (*visit).scale)
	p.private("POST "+pool+"/scale", (*visit).scale)
	p.private("POST "+pool+"/extend", (*visit).extend)
	p.private("POST "+pool+"/release", (*visit).releaseTimers)
	p.private("POST "+pool+"/{action}", (*visit).act)
	p.private("GET /runs", (*visit).activity)
	p.private("GET /runs/{id}", (*visit).run)
	p.private("POST /runs/{id}/apply", (*visit).apply)
	p.private("POST /runs/{id}/approve", actOnRun(service.Approve))
	p.private("POST /runs/{id}/reject", actOnRun(service.Reject))
	p.private("POST /runs/{id}/cancel", actOnRun(service.Cancel))
	p.private("POST /runs/{id}/continue", actOnRun(service.Continue))
	p.private("POST /runs/{id}/rollback", actOnRun(service.RollBack))
	p.private("GET /inbox", (*visit).inbox)
	p.private("GET /audit", (*visit).audit)
	p.private("GET /tokens", (*visit).tokens)
	p.private("POST /tokens", (*visit).tokens)
	p.private("POST /tokens/{name}/revoke", changeToken(service.Auth.RevokeToken))
	p.private("POST /tokens/{name}/release", changeToken(service.Auth.ReleaseToken))
	return p
}

func (p *Pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	p.routes.ServeHTTP(w, r)
}

// visit is one request. Its session is empty on a public page.
type visit struct {
	*Pages
	w       http.ResponseWriter
	r       *http.Request
	session auth.Session
}

// public adds a route whose errors become pages.
func (p *Pages) public(pattern string, handle func(*visit) error) {
	p.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Pages: p, w: w, r: r}
		err := v.readForm()
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

// private adds a route that needs a session, and its form token to change anything.
func (p *Pages) private(pattern string, handle func(*visit) error) {
	p.public(pattern, func(v *visit) (err error) {
		if v.session, err = p.gate.Session(v.r); err != nil {
			return err
		}
		if v.posted() {
			if err := signin.CheckFormToken(v.session, v.r.PostForm.Get("_token")); err != nil {
				return p.service.Auth.Refuse(v.r.Context(), v.session.Caller,
					api.AuditEntry{Action: "post form", Detail: v.r.URL.Path}, err)
			}
		}
		return handle(v)
	})
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }

func (v *visit) readForm() error {
	if v.origins.Check(v.r) != nil {
		return api.Errorf(api.Forbidden, "this request came from another site")
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxForm)
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return api.Errorf(api.TooLarge, "a form may have at most %d bytes", maxForm)
	}
	if err != nil {
		return api.Errorf(api.BadRequest, "the request could not be read: %.200s", err)
	}
	return nil
}

// param returns a value from the form or the query.
func (v *visit) param(name string) string { return v.r.Form.Get(name) }

// name is param for a filter that someone typed. Names are in lower case.
func (v *visit) name(param string) string { return strings.ToLower(strings.TrimSpace(v.param(param))) }

func (v *visit) paging() store.Paging { return store.Paging{After: v.param("after"), Limit: pageSize} }

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// fail answers with an error, or redirects an unauthenticated client to sign in.
func (v *visit) fail(cause error) {
	var err error
	switch failure := v.service.Explain(cause); {
	case failure.Code != api.Unauthenticated:
		err = v.show("error", http.StatusText(failure.Code.Status()), nil, failure)
	case v.posted() || v.r.URL.RequestURI() == "/":
		err = v.redirect("/signin")
	default:
		err = v.redirect("/signin?next=" + url.QueryEscape(v.r.URL.RequestURI()))
	}
	if err != nil {
		http.Error(v.w, v.service.Explain(err).Message, http.StatusInternalServerError)
	}
}
