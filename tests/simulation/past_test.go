package simulation

import (
	"path"
	"slices"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
)

// past is what people have asked for and been told. The rules judge the service by this, and not by its own records.
type past struct {
	requests map[string]*request
	pools    map[string]agreement
	// enlarged says that nodes have come in by a way that no limit covers, such as an outside edit.
	enlarged bool
}

// request is a run, with what has been said about it.
type request struct {
	api.Run
	approved, executing bool
	// resumed says that the run had begun before it last started.
	resumed bool
	// overtook says that the run started while a caller's request for the pool was awaiting approval.
	overtook bool
	// found are the sizes that the run may have read as the pool's.
	found []int
}

// agreement is what the successful requests for a pool add up to.
type agreement struct {
	exists    bool
	machine   string
	size      int
	protected bool
	ttl       bool
	scheduled []int
	// scaled holds the sizes that scales have set or are to go back to, and scaledUntil is the end of a timed one.
	scaled      []int
	scaledUntil time.Time
	// livesUntil is the expiry that an extension has been answered with.
	livesUntil time.Time
	// held says that the record came from a backup, and nobody has released its timers.
	held bool
	// revisions are the agreements that a rollback can name.
	revisions []agreement
}

// after is the agreement that a request makes, if it succeeds.
func (a agreement) after(r *request) agreement {
	asked, was := r.Request, a
	switch asked.Action {
	case api.ActionPut, api.ActionImport:
		s := asked.Spec
		if asked.Action == api.ActionImport {
			s = r.Spec
		}
		a.machine, a.size, a.ttl, a.scheduled = s.MachineType, *s.Size, s.TTL > 0, nil
		a.protected = s.DeletionPolicy == spec.Prevent || s.DeletionPolicy == "" && a.protected
		for _, schedule := range s.Schedules {
			a.scheduled = append(a.scheduled, *schedule.Size)
		}
	case api.ActionPatch:
		fields, patch := spec.MustDecode[map[string]any](asked.Patch), spec.MustDecode[spec.Spec](asked.Patch)
		for field := range fields {
			switch field {
			case "size":
				a.size = *patch.Size
			case "machineType":
				a.machine = patch.MachineType
			case "ttl":
				a.ttl = patch.TTL > 0
			case "deletionPolicy":
				a.protected = patch.DeletionPolicy == spec.Prevent
			}
		}
	case api.ActionRollback:
		if n := asked.Rollback.Revision; n <= len(a.revisions) {
			to := a.revisions[n-1]
			a.machine, a.size, a.ttl, a.scheduled = to.machine, to.size, to.ttl, to.scheduled
			a.protected, a.scaled, a.scaledUntil = a.protected || to.protected, slices.Concat(a.scaled, to.scaled), time.Time{}
		}
	case api.ActionScale, api.ActionUnscale:
		if a.scaledUntil = (time.Time{}); asked.Scale != nil && r.RequestedBy == operator.Name {
			a.scaled = slices.Concat(a.scaled, r.sizes())
		}
		if asked.Scale != nil && asked.Scale.For > 0 {
			a.scaled, a.scaledUntil = slices.Concat(a.scaled, r.found), r.CreatedAt.Add(time.Duration(asked.Scale.For))
		}
	}
	if a.size != was.size && asked.Action != api.ActionRollback {
		a.scaledUntil = time.Time{}
	}
	if a.exists = true; a.ttl != was.ttl || a.protected {
		a.livesUntil = time.Time{}
	}
	return a
}

// sizes are those that a scale may mean.
func (r *request) sizes() (sizes []int) {
	if scale := r.Request.Scale; scale.By == nil {
		return []int{*scale.Size}
	}
	for _, size := range r.found {
		sizes = append(sizes, size+*r.Request.Scale.By)
	}
	return sizes
}

// note needs the lock.
func (p *past) note(r api.Run) *request {
	if p.requests[r.ID] == nil {
		p.requests[r.ID] = &request{}
	}
	p.requests[r.ID].Run = r
	return p.requests[r.ID]
}

// started returns nil if the process has been killed meanwhile.
func (p *process) started(id string) *request {
	view, err := p.service.Run(admin, id)
	var queue run.Queue
	if err == nil {
		queue, err = p.db.Queue(cluster, view.Pool)
	}
	defer p.lock()()
	if p.dead {
		return nil
	} else if err != nil {
		p.violate("read run %s: %v", id, err)
		return nil
	}
	r := p.note(*view)
	r.executing = true
	if r.resumed = len(r.Steps) > 0; !r.resumed {
		r.overtook = slices.ContainsFunc(queue, func(other run.Open) bool {
			return other.Status == api.RunAwaitingApproval && other.RequestedBy == operator.Name
		})
	}
	p.checkTurns(r)
	for _, g := range p.cloud.groups {
		p.noteSize(g)
	}
	return r
}

// noteSize tells the runs that are working on a group of a size that they did not give it. It needs the lock.
func (p *past) noteSize(g *group) {
	for _, r := range p.requests {
		if r.executing && r.Pool == g.owner && !slices.Contains(r.found, g.target) {
			r.found = append(r.found, g.target)
		}
	}
}

func (p *process) stopped(r *request) {
	view, err := p.service.Run(admin, r.ID)
	revision, hasTimers := 0, false
	if pool, _ := p.db.Pool(cluster, r.Pool); pool != nil {
		revision, hasTimers = pool.Revision, pool.HasTimers()
	}
	defer p.lock()()
	if r.executing = false; p.dead || err != nil {
		return
	}
	if p.note(*view); r.Status != api.RunSucceeded || r.Request.DryRun || r.Kind == api.KindRefresh {
		return
	}
	if r.Kind == api.KindDestroy {
		p.checkDeleted(r)
		delete(p.pools, r.Pool)
		return
	}
	if r.Kind == api.KindImport {
		if g := p.cloud.groups[path.Base(r.Request.Import.ID)]; g != nil {
			g.owner, g.forgotten, p.enlarged = r.Pool, false, true
		}
	}
	a := p.pools[r.Pool].after(r)
	a.held = a.held && hasTimers // Once none is left, any later one has been asked for since.
	if len(a.revisions) < revision {
		a.revisions = append(slices.Clone(a.revisions), a)
	}
	p.pools[r.Pool] = a
	p.checkSucceeded(r, a)
}
