package web

import (
	"cmp"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/web/form"
)

// editorPage is the form that creates a pool or edits its spec.
type editorPage struct {
	Cluster api.Cluster
	// Pool is nil for a new one.
	Pool *api.Pool
	// Version is the pool's when the form was first drawn.
	Version, Base string
	Name, Team    *form.Field
	Spec          *form.Field
	Export        export
}

func (v *visit) editor() (err error) {
	var page editorPage
	if page.Cluster, err = v.service.Cluster(v.session.Caller, v.r.PathValue("cluster")); err != nil {
		return err
	}
	page.Name, page.Team = v.ownerFields()
	title := "New pool"
	if v.r.PathValue("pool") != "" {
		if page.Pool, err = v.poolInPath(); err != nil {
			return err
		}
		title, page.Name.Value, page.Team.Value = "Edit "+page.Pool.Name, page.Pool.Name, page.Pool.Team
	}
	doc, err := v.editorContent(&page)
	if err != nil {
		return err
	}
	if page.Base, err = doc.Text(); err != nil {
		return err
	}
	var failure error
	switch do := v.param("do"); {
	case !v.posted() || do == "add":
	case do == "export":
		failure = v.exportForm(&page)
	default:
		if failure = v.previewForm(&page); failure == nil {
			return nil
		}
	}
	v.layOut(&page, doc, v.problems(failure))
	return v.show("editor", title, page, failure)
}

// editorContent returns what the form holds: what was posted, the request of the
// run that the person came back from, or the pool's spec.
func (v *visit) editorContent(page *editorPage) (form.Document, error) {
	var start *spec.Spec
	switch pool := page.Pool; {
	case v.posted():
		page.Version = v.param("_version")
		return form.Read(specSchema(page.Cluster), v.r.PostForm)
	case v.param("from") != "":
		run, err := v.service.Run(v.session.Caller, v.param("from"))
		if err != nil {
			return form.Document{}, err
		}
		if run.Cluster != page.Cluster.Name || pool != nil && run.Pool != pool.Name {
			return form.Document{}, api.Errorf(api.NotFound, "run %s is about another pool", run.ID)
		}
		start, page.Name.Value, page.Team.Value = cmp.Or(run.Request.Spec, run.Spec), run.Pool, run.Team
		page.Version = run.Request.IfVersion
	case pool == nil:
	case pool.Spec != nil:
		start, page.Version = pool.Spec, pool.Version()
	default:
		// The create has not succeeded, so only its run has a spec.
		runs, err := v.service.History(v.r.Context(), v.session.Caller, pool.Cluster, pool.Name)
		if err != nil {
			return form.Document{}, err
		}
		for _, run := range runs {
			start = cmp.Or(start, run.Request.Spec)
		}
	}
	return form.Parse(spec.MustJSON(cmp.Or(start, &spec.Spec{})))
}

// request returns what the form asks for, as a run would hold it.
func (page *editorPage) request() (*api.Run, error) {
	wanted, err := programs.For(page.Cluster.Provider).ReadSpec([]byte(page.Base))
	problems, _ := errors.AsType[schema.Problems](err)
	problems.AddUnder("pool", spec.CheckName("", page.Name.Value))
	if len(problems) > 0 {
		return nil, problems
	}
	run := &api.Run{
		Cluster: page.Cluster.Name, Pool: page.Name.Value, Team: page.Team.Value, Spec: &wanted,
		Request: api.Request{Action: api.ActionPut, Spec: &wanted},
	}
	// A put would lay the spec over its preset again, bringing back what has been taken out since.
	if pool := page.Pool; isCreated(pool) && wanted.Preset != "" {
		wanted.DeletionPolicy = cmp.Or(wanted.DeletionPolicy, pool.Spec.DeletionPolicy)
		run.Request = api.Request{Action: api.ActionPatch}
		run.Request.Patch, err = jsonpatch.CreateMergePatch(spec.MustJSON(pool.Spec), spec.MustJSON(wanted))
	}
	return run, err
}

// isCreated reports whether a pool, which may be nil, has a spec and is in the cloud.
func isCreated(pool *api.Pool) bool { return pool != nil && pool.Outputs != nil && pool.Spec != nil }

func (v *visit) exportForm(page *editorPage) error {
	run, err := page.request()
	if err == nil {
		page.Export, err = v.exportOf(run)
	}
	return err
}

func (v *visit) previewForm(page *editorPage) error {
	run, err := page.request()
	if err != nil {
		return err
	}
	// Without a version, a put would overwrite a pool that the form never showed.
	if page.Version == "" {
		existing, err := v.service.Pool(v.r.Context(), v.session.Caller, run.Cluster, run.Pool)
		if err == nil && existing.Spec != nil {
			return schema.Invalid("pool", "there is already a pool %s on cluster %s: edit that, or choose another name",
				run.Pool, run.Cluster)
		}
		if err != nil && v.service.Explain(err).Code != api.NotFound {
			return err
		}
	}
	body := run.Request.Patch
	if run.Request.Action == api.ActionPut {
		body = []byte(page.Base)
	}
	return v.submit(stacks.Submission{
		Cluster: run.Cluster, Pool: run.Pool, Team: run.Team, Action: run.Request.Action, Body: body,
		DryRun: true, IfVersion: page.Version,
	})
}
