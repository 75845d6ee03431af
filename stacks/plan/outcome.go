package plan

import (
	"cmp"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// Succeed makes the spec of a run that changed or imported a pool the applied one. It returns the new revision, or nil
// if there is none: the run changed nothing, or was a timer's, which only carries out what a revision has asked for.
func Succeed(f Facts) *api.Revision {
	p, r, work := f.Pool, f.Run, cmp.Or(f.Run.Work, &run.Work{})
	unchanged := spec.SameJSON(p.Spec, r.Spec) && spec.SameJSON(p.Override, work.Override)
	f.setTimers(work)
	p.Spec, p.Override, p.Preset, p.LastPut = r.Spec, work.Override, work.Preset, cmp.Or(r.Request.Spec, p.LastPut)
	if p.Activity, p.Failure = "", nil; len(work.Steps) > 0 {
		p.Current.State = pool.Verified
	}
	if r.Request.Action == api.ActionImport {
		p.Imported = r.Spec
	}
	if !p.HasTimers() {
		p.TimersHeld = ""
	}
	if unchanged && r.Plan.Action == spec.ActionNone || r.Timer != "" {
		return nil
	}
	p.Revision++
	return &api.Revision{
		Revision: p.Revision, Spec: *p.Spec, Override: p.Override, Run: r.ID, AppliedBy: r.RequestedBy, AppliedAt: f.Now,
	}
}

// setTimers sets the timers for the run's spec, just before that becomes the applied one.
func (f Facts) setTimers(work *run.Work) {
	p, last, next, action := f.Pool, f.Pool.LastSpec(), *f.Run.Spec, f.Run.Request.Action
	if next.Lifetime() != last.Lifetime() || next.Lifetime() == 0 {
		if p.Expiry = nil; next.Lifetime() > 0 {
			p.Expiry = &api.Expiry{At: f.Now.Add(next.Lifetime())}
		}
		delete(p.Timers.NotBefore, pool.Expiry)
	}
	p.Timers.Return, p.Timers.SizeBefore, p.Timers.SizeAsked = work.Return, nil, nil
	// Whatever sets the size supersedes the firings before it.
	scaled := action == api.ActionScale || action == api.ActionUnscale ||
		action == api.ActionRollback && !spec.SameJSON(p.Override, work.Override)
	if scaled || !f.SameSize(next, last) || f.reschedules(next) {
		p.NextFiring = spec.NextFiring(next.Schedules, f.Run.CreatedAt)
		delete(p.Timers.NotBefore, pool.Schedule)
		delete(p.Timers.NotBefore, pool.OverrideEnd)
	}
}

// Fail records on the pool that a run has stopped short. failure is nil if that is to await approval.
func Fail(f Facts, failure *api.Error) {
	p, r := f.Pool, f.Run
	if r.Timer != "" {
		p.Timers.Delay(r.Timer, f.Now.Add(r.Timer.RetryAfter()))
	}
	if r.Kind() == api.KindRefresh && r.CanceledBy == "" && p.Current.Exists() {
		p.Current.Outputs.Error = failure
	}
	if !r.Begun() {
		return
	}
	// A repair leaves the pool no worse than it found it, and is tried again.
	if p.Activity = ""; !p.Current.Exists() || r.Work.Steps.Changed(p.Current.N) && r.Timer != pool.Repair {
		p.Failure = failure
	}
	// Whatever a failed create has left running is as short-lived as the pool was to be.
	switch {
	case p.Spec != nil:
	case !p.Current.MayExist() || !deletesItself(p.Current.Spec):
		p.Expiry = nil
	case p.Expiry == nil:
		p.Expiry = &api.Expiry{At: f.Now.Add(p.Current.Spec.Lifetime())}
	}
}

// RenewsWarning reports whether a pool is to be warned again, since its time ran out during a run that someone asked
// for, or stopped. They were counting on that run, so they have had no reason to extend it.
func RenewsWarning(p *pool.Pool, ended *run.Run, now time.Time) bool {
	byPerson := ended.RequestedBy != access.System || ended.Status == api.RunCanceled
	return byPerson && ended.Kind() != api.KindRefresh && p.Expiry != nil && !p.Expiry.At.After(now)
}
