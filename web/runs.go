package web

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

const (
	// briefWait lets a quick run finish before its page is first drawn.
	briefWait = 2 * time.Second
	// longPoll is how long a live page's request waits for news.
	longPoll    = 20 * time.Second
	maxLogLines = 2000
)

type runPage struct {
	Run *api.Run
	// Seq is the last event that the page shows.
	Seq     int
	Steps   []api.Event
	Log     []string
	Omitted int
	Export  export
	// EditPath leads back to the form, filled in as it was sent.
	EditPath string
	// CanSurge says that the cluster offers both ways to replace a pool, and Way is the one to select.
	CanSurge  bool
	Way       api.Replace
	SkipDrain bool
}

// Applicable reports whether the run is a preview with something to apply.
func (p runPage) Applicable() bool {
	onlyChecks := p.Run.Request.Action == api.ActionReapply || p.Run.Request.Action == api.ActionRefresh
	return p.Run.Request.DryRun && p.Run.Status == api.RunSucceeded && !onlyChecks
}

// NeedsName reports whether applying destroys the pool, so that its name must be typed first.
func (p runPage) NeedsName() bool {
	return p.Run.Plan != nil && (p.Run.Plan.Action == spec.ActionDelete || p.Run.Plan.Action == spec.ActionReplace)
}

func (v *visit) goToRun(run *api.Run) error {
	ctx, cancel := context.WithTimeout(v.r.Context(), briefWait)
	defer cancel()
	if run.Request.DryRun {
		preview, err := v.service.Wait(ctx, v.session.Caller, run.ID, (*api.Run).Halted)
		if err != nil {
			return err
		}
		if refusal := preview.Refusal(api.Guardrail); refusal != nil {
			return refusal // It is about fields, so the form is the place to show it.
		}
	}
	return v.redirect("/runs/" + run.ID)
}

// run shows a run. Given seen, it first waits for an event after that one.
func (v *visit) run() error {
	if seen, err := strconv.Atoi(v.param("seen")); err == nil {
		ctx, cancel := context.WithTimeout(v.r.Context(), longPoll)
		defer cancel()
		stop := func([]api.Event) error { cancel(); return nil }
		if _, err := v.service.Follow(ctx, v.session.Caller, v.r.PathValue("id"), seen, stop); err != nil {
			return err
		}
	}
	return v.showRun(nil)
}

func (v *visit) showRun(failure error) error {
	run, err := v.service.Run(v.session.Caller, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	events, err := v.service.Events(v.session.Caller, run.ID, 0)
	if err != nil {
		return err
	}
	cluster, _ := v.service.Cluster(v.session.Caller, run.Cluster) // one that has left the config offers no surge
	page := runPage{Run: run, EditPath: editPath(run), CanSurge: cluster.Kubeconfig, SkipDrain: v.param("skipDrain") != ""}
	page.Way = cmp.Or(api.Replace(v.param("replace")), run.Request.Replace, api.Surge)
	for _, event := range events {
		switch event.Type {
		case api.EventLog:
			page.Log = append(page.Log, event.Line)
		case api.EventStatus, api.EventPhase:
			page.Steps = append(page.Steps, event)
		}
		// The run was read first. If its status has moved since, the next poll must not wait.
		if event.Type != api.EventStatus || event.Status == run.Status {
			page.Seq = event.Seq
		}
	}
	page.Omitted = max(0, len(page.Log)-maxLogLines)
	page.Log = page.Log[page.Omitted:]
	if page.Export, err = v.exportOf(run); err != nil {
		return err
	}
	return v.show("run", headline(*run)+" "+run.Pool, page, failure)
}

func editPath(run *api.Run) string {
	request := run.Request
	hasSpec := request.Action == api.ActionPut || request.Action == api.ActionPatch && run.Spec != nil
	switch {
	case request.IfVersion != "" && hasSpec:
		return poolPath(run.Cluster, run.Pool) + "/edit?from=" + run.ID
	case request.Action == api.ActionImport:
		query := url.Values{"id": {request.Import.ID}, "pool": {run.Pool}, "team": {run.Team}}
		return "/clusters/" + run.Cluster + "/import?" + query.Encode()
	case request.Action == api.ActionPut && (run.Plan == nil || run.Plan.Action == spec.ActionCreate):
		return "/clusters/" + run.Cluster + "/new?from=" + run.ID
	}
	return ""
}

// apply carries out a preview. Typing the pool's name is the consent to replace it.
func (v *visit) apply() error {
	preview, err := v.service.Run(v.session.Caller, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if (runPage{Run: preview}).NeedsName() && strings.TrimSpace(v.param("confirm")) != preview.Pool {
		return v.showRun(schema.Invalid("confirm", "type the pool's name, %s, to go ahead", preview.Pool))
	}
	consent := api.Options{AllowControlPlaneLoss: v.param("controlPlane") != "", SkipDrain: v.param("skipDrain") != ""}
	if plan := preview.Plan; plan != nil {
		consent.Revive = preview.Refusal(api.Expired) != nil // Here a person is asking, and not a pipeline.
		if plan.Action == spec.ActionReplace {
			consent.Replace = api.Replace(v.param("replace"))
		}
	}
	run, err := v.service.Apply(v.r.Context(), v.session.Caller, preview.ID, consent)
	if err != nil {
		return v.showRun(err)
	}
	return v.goToRun(run)
}

// actOnRun returns the handler of a button that moves a run on, or ends it.
func actOnRun(action func(context.Context, access.Caller, string) (*api.Run, error)) func(*visit) error {
	return func(v *visit) error {
		run, err := action(v.r.Context(), v.session.Caller, v.r.PathValue("id"))
		if err != nil {
			return v.showRun(err)
		}
		return v.goToRun(run)
	}
}

func (v *visit) activity() error {
	runs, err := v.service.Runs(v.session.Caller, store.RunFilter{
		Cluster: v.name("cluster"), Pool: v.name("pool"), Kind: v.param("kind"), Status: v.param("status"),
		Paging: v.paging(),
	})
	if err != nil {
		return err
	}
	return v.show("activity", "Activity", runs, nil)
}

func (v *visit) runsWithStatus(status api.RunStatus, paging store.Paging) (api.Page[api.Run], error) {
	return v.service.Runs(v.session.Caller, store.RunFilter{Status: string(status), Paging: paging})
}

// inbox lists the runs that wait for approval, below the paused ones, which its frame has.
func (v *visit) inbox() error {
	runs, err := v.runsWithStatus(api.RunAwaitingApproval, v.paging())
	if err != nil {
		return err
	}
	return v.show("inbox", "Inbox", runs, nil)
}
