package web

import (
	"bytes"
	"crypto/rand"
	"embed"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"poolkeeper/server/signin"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/store"
)

//go:embed static templates
var files embed.FS

// staticVersion changes with each start, so browsers may keep static files for good.
var staticVersion = rand.Text()[:8]

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
}

// templates holds each page, joined with the shared parts, by name.
type templates map[string]*template.Template

func (p *Pages) parseTemplates() templates {
	shared := template.Must(template.New("").Funcs(p.templateFuncs()).ParseFS(files, "templates/shared/*.html"))
	pages, _ := fs.Glob(files, "templates/*.html") // only a malformed pattern fails
	all := templates{}
	for _, file := range pages {
		all[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return all
}

// frame is what every template is given.
type frame struct {
	Name, Title string
	Session     auth.Session
	FormToken   string
	Query       url.Values
	// Waiting and Paused are the first few runs that wait for approval, and that have stopped half-way.
	Waiting, Paused api.Page[api.Run]
	// Failure is why the request was refused, if it was.
	Failure *api.Error
	Page    any
}

// Can reports whether to offer something. The service checks again.
func (f frame) Can(role access.Role, team, cluster string) bool {
	return f.Session.Has(role, team, cluster)
}

// CanCreate reports whether the visitor could own a new pool on a cluster.
func (f frame) CanCreate(cluster string) bool {
	return len(f.Session.Teams(access.Operator, cluster)) > 0
}

// Undecided counts the runs in the inbox, as far as the frame has them.
func (f frame) Undecided() int { return len(f.Waiting.Items) + len(f.Paused.Items) }

// StatusOf is a pool's status, or paused while its run is.
func (f frame) StatusOf(pool api.Pool) string {
	samePool := func(run api.Run) bool { return run.Cluster == pool.Cluster && run.Pool == pool.Name }
	if slices.ContainsFunc(f.Paused.Items, samePool) {
		return string(api.RunPaused)
	}
	return string(pool.Status)
}

// framedRun is for the shared templates that show a run with its buttons.
type framedRun struct {
	frame
	Run api.Run
}

// With gives the frame to such a template.
func (f frame) With(run api.Run) framedRun { return framedRun{f, run} }

// After is the link to the page that follows a cursor, with the same filters.
func (f frame) After(cursor string) string {
	query := maps.Clone(f.Query)
	query.Set("after", cursor)
	return "?" + query.Encode()
}

// show answers with a page. A failure, if given, appears on it and sets its status.
func (v *visit) show(name, title string, page any, failure error) (err error) {
	f, status := frame{Name: name, Title: title, Session: v.session, Query: v.r.URL.Query(), Page: page}, http.StatusOK
	if failure != nil {
		f.Failure = v.service.Explain(failure)
		status = f.Failure.Code.Status()
	}
	if v.session.Name != "" {
		f.FormToken = signin.FormToken(v.session)
		if f.Waiting, err = v.runsWithStatus(api.RunAwaitingApproval, store.Paging{Limit: 9}); err != nil {
			return err
		}
		if f.Paused, err = v.runsWithStatus(api.RunPaused, store.Paging{Limit: pageSize}); err != nil {
			return err
		}
	}
	var html bytes.Buffer
	if err := v.templates[name].ExecuteTemplate(&html, "layout", f); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = html.WriteTo(v.w) // the browser may have gone
	return nil
}
