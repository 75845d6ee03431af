package released

import (
	"encoding/json"
	"strings"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

// FinishRuns carries each open run that needs no Kubernetes to its end.
func (f *Fixture) FinishRuns() {
	f.TB.Helper()
	f.finishApproval()
	f.finishRecreate()
	f.finishUnsentCreate()
	f.finishTakenCreate()
}

func (f *Fixture) finishApproval() {
	b, run := f.Bed("gcp"), f.Run("awaiting")
	Equal(f.TB, "the status before the approval", run.Status, api.RunAwaitingApproval)
	f.Wrote("gcp", "")
	applied := f.Holder("approver").Wait("POST", "/v1/runs/"+run.ID+"/approve", "").OK()
	Equal(f.TB, "the plan that was applied", f.encode(applied.Plan), f.encode(run.Plan))
	Equal(f.TB, "the approver", applied.Approval.DecidedBy, "approver")
	Equal(f.TB, "the approved size", b.InCloud("shrunk").Size, 2)
	f.Wrote("gcp", "update")
}

// finishRecreate follows a run that was killed between its delete and its create, and the one queued behind it.
func (f *Fixture) finishRecreate() {
	b := f.Bed("openstack")
	recreate, queued := f.Await(f.Run("recreate")).OK(), f.Await(f.Run("queued")).OK()
	Equal(f.TB, "the queued run went first", queued.StartedAt.Before(recreate.FinishedAt), false)
	pool := b.Pool("remade")
	Equal(f.TB, "the recreated pool's revision", pool.Revision, 3)
	Equal(f.TB, "its machineType", pool.Spec.MachineType, "m1.xlarge")
	Equal(f.TB, "its size", b.InCloud(pool.Generations[0].CloudName).Size, 3)
	f.Wrote("openstack", "create update")
}

// finishUnsentCreate follows a create that was killed before the cloud had it.
func (f *Fixture) finishUnsentCreate() {
	created := f.Await(f.Run("unsent create")).OK()
	Equal(f.TB, "the created pool", created.Outputs.ID, f.Bed("rancher2").InCloud("unsent").ID)
	f.Wrote("rancher2", "create")
}

// finishTakenCreate follows a create that was killed after the cloud had taken it, and that carried no mark.
func (f *Fixture) finishTakenCreate() {
	b := f.Bed("upcloud")
	Equal(f.TB, "the pool that it had created", f.Await(f.Run("taken create")).OK().Outputs.ID, b.InCloud("half-made").ID)
	f.Wrote("upcloud", "")
}

// Mend brings back the pools that the release left failed or missing.
func (f *Fixture) Mend() {
	f.TB.Helper()
	rancher, magnum := f.Bed("rancher2"), f.Bed("openstack")
	id := rancher.InCloud("stuck").ID
	Equal(f.TB, "the pool whose resize had failed", rancher.Patch("stuck", "size: 3").Outputs.ID, id)
	rancher.Put("unborn", rancher.Spec(1))
	magnum.Put("lost", magnum.Spec(1))
}

// CheckAtRest requires of each cluster that no run is open, that its cloud has exactly
// the pools of the records, and that each is ready with a spec that plans nothing.
func (f *Fixture) CheckAtRest(providers ...string) {
	f.TB.Helper()
	for _, provider := range providers {
		b := f.Bed(provider)
		for _, run := range Decode[api.Page[api.Run]](f.Get("/v1/runs?limit=1000&cluster="+provider), 200).Items {
			if !run.Status.Finished() {
				f.TB.Errorf("a run of %s/%s is still %s", provider, run.Pool, run.Status)
			}
		}
		pools := Decode[api.Page[api.Pool]](f.Get("/v1/pools?cluster="+provider), 200).Items
		Equal(f.TB, "the number of pools in "+provider, len(b.Pools()), len(pools))
		for _, pool := range pools {
			f.checkPoolAtRest(b, pool)
		}
	}
}

func (f *Fixture) checkPoolAtRest(b *Bed, pool api.Pool) {
	f.TB.Helper()
	name := pool.Cluster + "/" + pool.Name
	if pool.Status != api.PoolReady || len(pool.Generations) != 1 || len(pool.Drift) > 0 {
		f.TB.Fatalf("%s is not at rest: %s", name, f.encode(pool))
	}
	inCloud := b.InCloud(pool.Generations[0].CloudName)
	Equal(f.TB, name+" has the cloud's ID", strings.HasSuffix(pool.Outputs.ID, inCloud.ID), true)
	Equal(f.TB, name+"'s size", pool.Outputs.CurrentSize, inCloud.Size)
	f.PlansNothing(b, pool.Name)
}

// PlansNothing previews a pool's own spec.
func (f *Fixture) PlansNothing(b *Bed, name string) {
	f.TB.Helper()
	plan := f.Wait("PUT", b.P(name)+"?dryRun=true", f.encode(b.Pool(name).Spec)).OK().Plan
	if plan.Action != "none" {
		f.TB.Errorf("the spec of %s/%s plans %s", b.Provider, name, f.encode(plan))
	}
}

func (f *Fixture) encode(value any) string {
	text, err := json.Marshal(value)
	Check(f.TB, err)
	return string(text)
}
