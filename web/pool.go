package web

import (
	"strconv"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
	"poolkeeper/web/form"
)

// recent is how many runs and revisions a pool's page lists.
const recent = 8

type poolPage struct {
	Pool    pricedPool
	Cluster api.Cluster
	// Active is the run that is changing the pool, or has paused half-way.
	Active    *api.Run
	Chart     *chart
	Runs      []api.Run
	Revisions []api.Revision
}

func (v *visit) poolInPath() (*api.Pool, error) {
	return v.service.Pool(v.r.Context(), v.session.Caller, v.r.PathValue("cluster"), v.r.PathValue("pool"))
}

func (v *visit) pool() error { return v.showPool(nil) }

func (v *visit) showPool(failure error) error {
	pool, err := v.poolInPath()
	if err != nil {
		return err
	}
	cluster, err := v.service.Cluster(v.session.Caller, pool.Cluster)
	if err != nil {
		return err
	}
	runs, err := v.service.History(v.r.Context(), v.session.Caller, pool.Cluster, pool.Name)
	if err != nil {
		return err
	}
	revisions, err := v.service.Revisions(v.r.Context(), v.session.Caller, pool.Cluster, pool.Name,
		store.Paging{Limit: recent})
	if err != nil {
		return err
	}
	page := poolPage{
		Pool: v.priced(*pool), Cluster: cluster, Chart: sizeChart(runs, pool.Outputs, v.service.Now()),
		Runs: runs[:min(len(runs), recent)], Revisions: revisions.Items,
	}
	for _, run := range runs {
		if run.Plan != nil && (run.Status == api.RunRunning || run.Pause != nil) {
			page.Active = &run
		}
	}
	return v.show("pool", pool.Name, page, failure)
}

func (v *visit) extend() error {
	cluster, name := v.r.PathValue("cluster"), v.r.PathValue("pool")
	body := spec.MustJSON(struct {
		For string `json:"for,omitempty"`
	}{strings.TrimSpace(v.param("for"))})
	if _, err := v.service.Extend(v.r.Context(), v.session.Caller, cluster, name, body, ""); err != nil {
		return v.showPool(err)
	}
	return v.redirect(poolPath(cluster, name))
}

func (v *visit) releaseTimers() error {
	cluster, name := v.r.PathValue("cluster"), v.r.PathValue("pool")
	if _, err := v.service.ReleaseTimers(v.r.Context(), v.session.Caller, cluster, name); err != nil {
		return v.showPool(err)
	}
	return v.redirect(poolPath(cluster, name))
}

// act starts what a single button asks for: a refresh, or the preview of a change.
func (v *visit) act() error {
	sub := stacks.Submission{
		Cluster: v.r.PathValue("cluster"), Pool: v.r.PathValue("pool"), Action: api.Action(v.r.PathValue("action")),
	}
	switch sub.Action {
	case api.ActionRefresh, api.ActionDelete, api.ActionUnscale:
	case "restore":
		sub.Action, sub.Body = api.ActionPatch, []byte("{}") // An empty patch asks for the spec that the pool has.
	case api.ActionRollback:
		revision, _ := strconv.Atoi(v.param("revision")) // the service refuses 0
		sub.Body = spec.MustJSON(api.Rollback{Revision: revision})
	default:
		return api.Errorf(api.NotFound, "there is no such action")
	}
	sub.DryRun = sub.Action != api.ActionRefresh
	if err := v.submit(sub); err != nil {
		return v.showPool(err)
	}
	return nil
}

// submit starts a run and sends the browser to it.
func (v *visit) submit(sub stacks.Submission) error {
	run, err := v.service.Submit(v.r.Context(), v.session.Caller, sub)
	if err != nil {
		return err
	}
	return v.goToRun(run)
}

var scaleSchema = schema.Of[api.Scale]()

func (v *visit) scale() error {
	pool, err := v.poolInPath()
	if err != nil {
		return err
	}
	doc, err := form.Read(scaleSchema, v.r.PostForm)
	if err != nil {
		return err
	}
	text, err := doc.Text()
	if err != nil {
		return err
	}
	var failure error
	if v.posted() {
		sub := stacks.Submission{
			Cluster: pool.Cluster, Pool: pool.Name, Action: api.ActionScale, Body: []byte(text), DryRun: true,
		}
		if failure = v.submit(sub); failure == nil {
			return nil
		}
	}
	cluster, err := v.service.Cluster(v.session.Caller, pool.Cluster)
	if err != nil {
		return err
	}
	fields := form.Layout{Schema: scaleSchema, Problems: v.problems(failure)}.Fields(doc)
	return v.show("scale", "Scale "+pool.Name, struct {
		Pool         *api.Pool
		Fields       *form.Field
		CanAutoscale bool
	}{pool, fields, specSchema(cluster).Properties["autoscaling"] != nil}, failure)
}

// problems lists the fields at fault in a failure, which may be nil.
func (v *visit) problems(failure error) schema.Problems {
	if failure == nil {
		return nil
	}
	return v.service.Explain(failure).Fields
}
