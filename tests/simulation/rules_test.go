package simulation

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// The rules are those of docs/architecture.md. Most are checked at the instant of a write, with the lock held.

func (r *request) byTimer() bool { return r.RequestedBy == access.System }

// names reports whether the request is about a field. Others stay as they have drifted.
func (r *request) names(field string) bool {
	switch patch := string(r.Request.Patch); r.Request.Action {
	case api.ActionScale, api.ActionUnscale:
		return field == "size"
	case api.ActionPatch:
		return patch == "{}" || strings.Contains(patch, field)
	}
	return true
}

// checkOwned is rule 2.
func (w *world) checkOwned(r *request, g *group, what string) {
	if g.owner != r.Pool {
		w.violate("rule 2: a run on %s has %s %s, which it neither created nor imported", r.Pool, what, g.name)
	}
}

// checkAllowed is the half of rule 1 that deletes and shrinks share.
func (w *world) checkAllowed(r *request, what string) {
	a := w.pools[r.Pool]
	if w.config.Clusters[cluster].Approval != api.ApproveNever && !r.approved && (!r.byTimer() || r.Interface == "repair") {
		w.violate("rule 1: %s was %s without approval", r.Pool, what)
	}
	// A run that was paused in the backup goes on only if a person says so.
	if r.byTimer() && a.held && !r.resumed {
		w.violate("rule 1: %s was %s by a timer from a backup", r.Pool, what)
	}
}

func (w *world) checkDelete(r *request, g *group) {
	w.checkOwned(r, g, "deleted")
	a := w.pools[r.Pool]
	if g.createdBy == r.ID {
		return // A surge is rolling back.
	}
	w.checkAllowed(r, "deleted")
	switch {
	case a.protected:
		w.violate("rule 1: %s was deleted, although it is protected", r.Pool)
	case r.Request.Action != api.ActionDelete && r.Request.Replace == "":
		w.violate("rule 1: %s was replaced by a %s that did not allow it", r.Pool, r.Request.Action)
	case !r.byTimer():
	case r.overtook:
		w.violate("rule 1: %s expired while a request for it was waiting", r.Pool)
	case a.exists && !a.ttl:
		w.violate("rule 1: %s expired without a ttl", r.Pool)
	case time.Now().Before(a.livesUntil):
		w.violate("rule 1: %s expired, although it was extended until %s", r.Pool, a.livesUntil.Format(time.TimeOnly))
	}
}

func (w *world) checkCreate(r *request, g *group) {
	g.owner, g.createdBy = r.Pool, r.ID
	if a := w.pools[r.Pool].after(r); r.byTimer() || g.plan != a.machine {
		w.violate("rule 5: a %s by %s created %s as %s, and %s was asked for", r.Request.Action, r.RequestedBy, g.name, g.plan, a.machine)
	}
	w.checkTotal()
}

// checkResize is rule 1 for a size that goes down, and rule 5 for any.
func (w *world) checkResize(r *request, g *group, size int) {
	w.checkOwned(r, g, "resized")
	before := w.pools[r.Pool]
	a := before.after(r)
	allowed := slices.Concat([]int{a.size}, a.scheduled, a.scaled, before.scheduled)
	switch {
	case g.createdBy == r.ID:
		allowed = append(allowed, r.found...)
	case r.Request.Action == api.ActionScale && !r.byTimer():
		allowed = r.sizes()
	case !r.names("size"):
		allowed = nil
	}
	if !slices.Contains(allowed, size) {
		w.violate("rule 5: a %s by %s resized %s to %d, and only %v were asked for", r.Request.Action, r.RequestedBy, g.name, size, allowed)
	}
	if size < g.target && g.createdBy != r.ID && slices.Contains(r.found, g.target) && len(r.found) == 1 {
		w.checkAllowed(r, "shrunk")
	}
	if r.byTimer() && r.Interface != "repair" && r.CreatedAt.Before(before.scaledUntil) {
		w.violate("rule 1: a timer resized %s before the end of its timed scale", r.Pool)
	}
	was := g.target
	if g.target = size; size > was {
		w.checkTotal()
	}
}

// checkTotal and checkTurns are rule 6.
func (w *world) checkTotal() {
	total := 0
	for _, g := range w.cloud.groups {
		if g.owner != "" && !g.forgotten && !g.deleting {
			total += g.target
		}
	}
	if limit := w.config.Clusters[cluster].Guardrails.MaxNodes; limit != nil && total > *limit && !w.enlarged {
		w.violate("rule 6: the cluster has been asked for %d nodes, and may have %d", total, *limit)
	}
}

func (w *world) checkTurns(started *request) {
	changes := 0
	for _, r := range w.requests {
		if !r.executing || r.Request.DryRun {
			continue
		}
		if r != started && r.Pool == started.Pool && !started.Request.DryRun {
			w.violate("rule 6: two runs have pool %s at once", r.Pool)
		}
		if r.Kind == api.KindUp || r.Kind == api.KindDestroy {
			changes++
		}
	}
	if limit := w.config.Clusters[cluster].Concurrency; changes > limit {
		w.violate("rule 6: %d changes are running, and %d may", changes, limit)
	}
}

// checkSucceeded and checkDeleted are rule 3.
func (w *world) checkSucceeded(r *request, a agreement) {
	if len(r.Steps) == 0 {
		return // It only edited the record.
	}
	g := w.cloud.groups[path.Base(r.Outputs.ID)]
	if g == nil || g.owner != r.Pool || !g.status().Settled() || r.names("machineType") && g.plan != a.machine {
		w.violate("rule 3: a %s of %s as %s succeeded, and the cloud has %+v", r.Request.Action, r.Pool, a.machine, g)
		return
	}
	asked := slices.Concat([]int{a.size}, a.scheduled, a.scaled)
	if r.Request.Action == api.ActionScale {
		asked = r.sizes()
	}
	if r.names("size") && !slices.Contains(asked, g.nodes) || r.Outputs.CurrentSize != g.nodes {
		w.violate("rule 3: a %s of %s succeeded with %d nodes, and %v were asked for", r.Request.Action, r.Pool, g.nodes, asked)
	}
}

func (w *world) checkDeleted(r *request) {
	for _, g := range w.cloud.groups {
		// A create that was given up, and that the cloud has yet to show, is beyond anyone's knowledge.
		if g.owner == r.Pool && w.cloud.visible(g.name) == g && !g.forgotten && time.Since(g.createdAt) > w.cloud.blind+2*latency {
			w.violate("rule 3: the delete of %s succeeded, and the cloud has %s", r.Pool, g.name)
		} else if g.owner == r.Pool {
			g.forgotten = true
		}
	}
}

// check is made between the steps of a history. It covers rules 5 and 7, and that no pool is lost or duplicated.
func (w *world) check() {
	pools, err := w.service.Pools(admin, store.PoolFilter{Limit: 10})
	w.must(err)
	open, err := w.db.OpenRuns()
	w.must(err)
	busy := map[string]bool{}
	for _, r := range open {
		busy[r.Pool] = busy[r.Pool] || r.Begun
	}
	unlock := w.lock()
	recorded, groups := map[string]bool{}, map[string]int{}
	for _, p := range pools.Items {
		recorded[p.Name] = true
		w.checkRecord(p, busy[p.Name])
	}
	for _, g := range w.cloud.groups {
		if g.owner == "" || g.forgotten || busy[g.owner] || g.deleting {
			continue
		}
		if groups[g.owner]++; groups[g.owner] > 1 || !recorded[g.owner] {
			w.violate("%s has been duplicated or lost: the cloud has %s", g.owner, g.name)
		}
		if g.cordoned {
			w.violate("rule 7: %s is cordoned, and has no run", g.name)
		}
	}
	violations := strings.Join(w.violations, "\n")
	unlock()
	if violations != "" {
		w.t.Fatalf("%s\n%s", violations, w.story())
	}
}

func (w *world) checkRecord(p api.Pool, busy bool) {
	a := w.pools[p.Name]
	if p.Spec == nil != !a.exists {
		w.violate("rule 5: %s has the spec %s, and the agreement is %+v", p.Name, spec.MustJSON(p.Spec), a)
	} else if s := p.Spec; s != nil {
		same := s.MachineType == a.machine && *s.Size == a.size && s.TTL > 0 == a.ttl && s.DeletionPolicy == spec.Prevent == a.protected
		if !same {
			w.violate("rule 5: %s has the spec %s, and the agreement is %+v", p.Name, spec.MustJSON(s), a)
		}
	}
	if working := p.Status == api.PoolUpdating || p.Status == api.PoolDeleting; working && !busy {
		w.violate("rule 7: %s is %s, and has no run", p.Name, p.Status)
	}
}

// checkEveryRunEnds is the rest of rule 7: once nothing fails any more, each run ends, if need be after a continue.
func (w *world) checkEveryRunEnds() {
	w.mend()
	for round := 0; ; round++ {
		open, err := w.db.OpenRuns()
		w.must(err)
		var waiting []string
		for _, r := range open {
			switch r.Status {
			case api.RunAwaitingApproval:
				continue
			case api.RunPaused:
				w.t.Logf("paused: %s", w.await(r.ID).Pause.Reason.Message)
				w.must(w.service.Thaw(context.Background(), admin, cluster))
				_, err = w.service.Continue(context.Background(), operator, r.ID)
				w.must(err)
			}
			waiting = append(waiting, r.ID)
		}
		if len(waiting) == 0 {
			return
		}
		if round == 20 {
			w.t.Fatalf("rule 7: runs %v do not end\n%s", waiting, w.story())
		}
		if round == 10 { // Someone clears away the groups whose names a surge needs.
			unlock := w.lock()
			maps.DeleteFunc(w.cloud.groups, func(_ string, g *group) bool { return g.owner == "" || g.forgotten })
			unlock()
		}
		time.Sleep(time.Duration(round+1) * 10 * time.Second)
		w.check()
	}
}
