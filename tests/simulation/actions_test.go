package simulation

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pgregory.net/rapid"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/maintenance"
	"poolkeeper/stacks/store"
)

// submit returns nil if the request is refused.
func (w *world) submit(sub stacks.Submission) *api.Run {
	w.t.Logf("%s %s %s %q", time.Now().Format(time.TimeOnly), sub.Action, sub.Pool, sub.Body)
	caller := operator
	if sub.Action == api.ActionImport {
		caller, sub.Team = admin, "ml"
	}
	r, err := w.service.Submit(context.Background(), caller, sub)
	return w.accepted(r, err)
}

func (w *world) accepted(r *api.Run, err error) *api.Run {
	if err != nil {
		w.t.Logf("refused: %v", err)
		return nil
	}
	defer w.lock()()
	w.note(*r)
	return r
}

func (w *world) request() { w.submit(w.anyRequest()) }

// anyOpen returns one of the runs that have such a status, or "".
func (w *world) anyOpen(statuses ...api.RunStatus) string {
	open, err := w.db.OpenRuns()
	w.must(err)
	var ids []string
	for _, r := range open {
		if slices.Contains(statuses, r.Status) {
			ids = append(ids, r.ID)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return ids[rapid.IntRange(0, len(ids)-1).Draw(w.t, "run")]
}

func (w *world) approve(id string) {
	if w.accepted(w.service.Approve(context.Background(), admin, id)) != nil {
		defer w.lock()()
		w.requests[id].approved = true
	}
}

// decide answers a run that waits for a person.
func (w *world) decide() {
	if id := w.anyOpen(api.RunAwaitingApproval); id != "" && pick(w, "approves", true, true, true, false) {
		w.approve(id)
	} else if id != "" {
		w.accepted(w.service.Reject(context.Background(), admin, id))
	} else if id = w.anyOpen(api.RunPaused); id != "" && pick(w, "continues", true, false) {
		w.editGroups(func(g *group) { g.blocked = g.blocked && pick(w, "still blocked", false, true) })
		w.accepted(w.service.Continue(context.Background(), operator, id))
	} else if id != "" {
		w.accepted(w.service.RollBack(context.Background(), operator, id))
	}
}

func (w *world) cancel() {
	if id := w.anyOpen(api.RunQueued, api.RunRunning, api.RunAwaitingApproval); id != "" {
		w.accepted(w.service.Cancel(context.Background(), operator, id))
	}
}

func (w *world) extend() {
	name := w.anyPool()
	if p, err := w.service.Extend(context.Background(), operator, cluster, name, []byte("for: 30m"), ""); err == nil {
		defer w.lock()()
		a := w.pools[name]
		a.livesUntil = p.Expiry.At
		w.pools[name] = a
	}
}

func (w *world) freeze() {
	if pick(w, "freezes", false, true) {
		w.must(w.service.Freeze(context.Background(), admin, cluster, []byte("reason: a test")))
	} else {
		w.must(w.service.Thaw(context.Background(), admin, cluster))
	}
}

func (w *world) pass() { w.wait(pick(w, "wait", 20*time.Minute, 2*time.Minute, 8*time.Minute)) }

// editGroups edits all of them, in the order of their names.
func (w *world) editGroups(edit func(*group)) {
	defer w.lock()()
	for _, name := range slices.Sorted(maps.Keys(w.cloud.groups)) {
		edit(w.cloud.groups[name])
	}
}

func (w *world) blockDrains() {
	w.editGroups(func(g *group) { g.blocked = pick(w, "blocked", true, false) })
}

// editOutside is someone at the cloud's console.
func (w *world) editOutside() {
	name, edit := pick(w, "group", "web", "web-g2", "db"), pick(w, "edit", "resize", "remake", "delete", "import")
	if edit == "import" {
		w.submit(stacks.Submission{Cluster: cluster, Pool: w.anyPool(), Action: api.ActionImport, Body: []byte("id: " + clusterID + "/" + name)})
		return
	}
	unlock := w.lock()
	if g := w.cloud.groups[name]; edit != "resize" {
		delete(w.cloud.groups, name)
	} else if size := w.anySize(); g != nil && !g.deleting {
		w.enlarged = w.enlarged || size > g.target
		w.cloud.resize(g, size)
		w.noteSize(g)
	}
	unlock()
	if edit == "remake" {
		// Nothing can tell a group from its namesake in the moment between a read and a write.
		w.wait(15 * time.Second)
		defer w.lock()()
		if w.cloud.groups[name] == nil {
			w.cloud.add(name, "small", map[string]string{"made": fmt.Sprint(w.cloud.made)}, 2)
		}
	}
}

// fail makes the cloud or Kubernetes fail for a while, or on the next write.
func (w *world) fail() {
	defer w.lock()()
	until := time.Now().Add(pick(w, "outage", 5*time.Second, time.Minute, 4*time.Minute))
	switch pick(w, "failure", "write", "write", "read", "kubernetes", "stock") {
	case "write":
		kind := pick(w, "kind", engine.Refused, engine.Transient, engine.Crashed, engine.Unconfirmed)
		w.cloud.writeFault = &fault{kind: kind, taken: kind == engine.Unconfirmed || pick(w, "taken", false, true)}
	case "read":
		w.cloud.readFault = fault{kind: pick(w, "kind", engine.Transient, engine.Refused), until: until}
	case "kubernetes":
		w.cloud.kubernetesDownUntil = until
	case "stock":
		w.cloud.stock = pick(w, "stock", 2, 0, 100)
	}
}

// mend ends every failure.
func (w *world) mend() {
	w.editGroups(func(g *group) { g.blocked = false })
	defer w.lock()()
	w.cloud.writeFault, w.cloud.readFault, w.cloud.kubernetesDownUntil, w.cloud.stock = nil, fault{}, time.Time{}, 100
	w.cloud.blocksDrains = false
	for _, g := range w.cloud.groups {
		if g.failed && !g.deleting {
			w.cloud.resize(g, g.target)
		}
	}
}

func (w *world) crash() {
	w.kill()
	time.Sleep(pick(w, "downtime", time.Second, 30*time.Minute))
	w.start()
}

// backup is the records and stacks of one moment, and what had been agreed by then.
type backup struct {
	records []byte
	stacks  map[string]stack
	pools   map[string]agreement
}

// backUpOrRestore restores a backup if there is one, and takes one otherwise.
func (w *world) backUpOrRestore() {
	ctx, b := context.Background(), w.backup
	if w.backup = nil; b == nil {
		copied := filepath.Join(w.dir, "backup.db")
		w.must(store.Copy(ctx, w.records(), copied, func() error { return nil }))
		records, err := os.ReadFile(copied)
		w.must(err)
		defer w.lock()()
		w.backup = &backup{records, maps.Clone(w.stacks), maps.Clone(w.pools)}
		return
	}
	w.kill()
	w.replaceRecords(b.records)
	w.stacks, w.pools, w.enlarged = b.stacks, b.pools, true
	for name, a := range w.pools {
		a.held = true
		w.pools[name] = a
	}
	// The records may know nothing of what has been made or cordoned since.
	w.editGroups(func(g *group) { g.forgotten = true })
	w.start(func(tx *store.Tx) error {
		_, err := maintenance.Quarantine(tx, w.config)
		return err
	})
	_, err := w.service.RefreshRestored(ctx)
	w.must(err)
	w.must(w.service.Thaw(ctx, admin, cluster))
	for name, a := range w.pools {
		// Where there was no timer to hold, any later one has been asked for since.
		if p, err := w.db.Pool(cluster, name); err == nil && p != nil && !p.HasTimers() {
			a.held = false
			w.pools[name] = a
		}
	}
}

// previewAndApply is rule 4. It needs the facts to hold still.
func (w *world) previewAndApply() {
	sub := w.anyRequest()
	if w.anyOpen(api.RunQueued, api.RunRunning, api.RunPaused) != "" || sub.Action == api.ActionReapply || sub.Action == api.ActionRefresh {
		return
	}
	// An override can run out between one decision and the next.
	if revisions, _ := w.db.Revisions(cluster, sub.Pool, store.Paging{Limit: 100}); sub.Action == api.ActionRollback &&
		slices.ContainsFunc(revisions.Items, func(r api.Revision) bool { return r.Override.IsTimed() }) {
		return
	}
	w.mend()
	time.Sleep(w.cloud.lag + w.cloud.blind)
	sub.DryRun = true
	// The record is refreshed too, since a submission is checked against that.
	if r := w.submit(stacks.Submission{Cluster: cluster, Pool: sub.Pool, Action: api.ActionRefresh}); r != nil {
		w.await(r.ID)
	}
	preview := w.submit(sub)
	if preview == nil {
		return
	}
	if preview = w.await(preview.ID); preview.Status != api.RunSucceeded {
		return
	}
	plan := preview.Plan
	applied, err := w.service.Apply(context.Background(), operator, preview.ID, api.Options{})
	if len(plan.Refusals) > 0 || err != nil {
		if err == nil {
			err = w.await(w.accepted(applied, nil).ID).Error
		}
		if len(plan.Refusals) == 0 || !api.HasCode(err, api.Code(plan.Refusals[0].Code)) {
			w.t.Fatalf("rule 4: the preview has the refusals %v, and applying it met: %v\n%s", plan.Refusals, err, w.story())
		}
		return
	}
	applied = w.await(w.accepted(applied, nil).ID)
	if waits := applied.Status == api.RunAwaitingApproval; waits != plan.NeedsApproval {
		w.t.Fatalf("rule 4: the preview has needsApproval %t, and its run is %s\n%s", plan.NeedsApproval, applied.Status, w.story())
	} else if waits {
		w.approve(applied.ID)
		applied = w.await(applied.ID)
	}
	if applied.Error != nil && applied.Error.Code == api.NameTaken {
		return // An unmanaged group has the name. A preview asks the cloud that only for a new pool.
	}
	if applied.Status != api.RunSucceeded || !applied.Plan.Same(*plan) {
		w.t.Fatalf("rule 4: the preview planned %s, and its run is %s\n%s", spec.MustJSON(plan), applied.Status, w.story())
	}
	if scale := applied.Request.Scale; sub.Action == api.ActionDelete || scale != nil && (scale.By != nil || scale.For > 0) {
		return // These are meant to do something each time.
	}
	again := w.submit(sub)
	if again != nil {
		again = w.await(again.ID)
	}
	if again == nil || again.Plan == nil || again.Plan.Action != spec.ActionNone {
		w.t.Fatalf("rule 4: the same request again comes to %s\n%s", spec.MustJSON(again), w.story())
	}
}
