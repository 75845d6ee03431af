//go:build integration

package integration

import (
	"fmt"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
	"poolkeeper/tests/kubebed"
	"poolkeeper/tests/released"
)

// history is what the release is put through to make a fixture.
type history struct {
	*kubebed.Bed
	released.Notes
}

// webRevisions are a spec for each cloud, and then two patches.
var webRevisions = map[string][]string{
	"scaleway": {`{size: 2, machineType: gp1_xs, labels: {team: shop},
		scaleway: {autohealing: true, placementGroup: {policyType: low_latency, policyMode: enforced}}}`,
		"size: 3", "deletionPolicy: prevent"},
	"upcloud": {`{size: 2, machineType: GPU-8xCPU-64GB-1xL40S, labels: {gpu: l40s},
		taints: [{key: gpu, value: l40s, effect: NoSchedule}], upcloud: {gpuPlan: {storageSize: 250}}}`,
		"size: 3", "size: 4"},
	"gcp": {`{size: 2, machineType: e2-standard-4, autoscaling: {min: 0, max: 8},
		taints: [{key: workload, value: batch, effect: NoSchedule}], gcp: {nodeConfig: {spot: true, diskSizeGb: 50}}}`,
		"autoscaling: {max: 12}", "labels: {workload: batch}"},
	"openstack": {`{size: 2, machineType: m1.large}`, "size: 3", "repairDrift: true"},
	"rancher2": {`{size: 2, machineType: "cattle-global-nt:nt-abc12", rancher2: {hostnamePrefix: worker-}}`,
		"size: 3", "rancher2: {labels: {team: ml}}"},
}

// write leaves all but the runs to be killed.
func (h history) write() {
	h.issueTokens()
	h.reviseSpecs()
	h.setTimers()
	h.breakPools()
	h.pauseDrains()
	h.askForApproval()
}

// as returns a cluster's bed, with one of the tokens.
func (h history) as(token, provider string) *Bed {
	b := h.Service.Bed(provider).For(h.TB)
	b.Token = h.Tokens[token]
	return b
}

func (h history) issueTokens() {
	for name, role := range map[string]string{"ci": "operator", "approver": "approver", "revoked": "viewer"} {
		grant := fmt.Sprintf(`{role: %s, team: "*", cluster: "*"}`, role)
		request := fmt.Sprintf("{name: %s, expiresIn: 9999d, grants: [%s]}", name, grant)
		h.Tokens[name] = Decode[api.Token](h.Do("POST", "/v1/tokens", request), 201).Secret
	}
	h.Do("DELETE", "/v1/tokens/revoked", "").Expect(204)
}

func (h history) reviseSpecs() {
	for _, provider := range Providers {
		b, bodies := h.Service.Bed(provider), webRevisions[provider]
		b.Wait("PUT", b.P("web")+"?team=shop", bodies[0]).OK()
		for _, patch := range bodies[1:] {
			b.Patch("web", patch)
		}
	}
	keyed := h.as("ci", "scaleway").With("Idempotency-Key", released.RetryKey)
	h.Runs["keyed"] = keyed.Wait("PATCH", h.P("web"), released.RetryBody).OK().ID
	h.Wait("PATCH", h.P("web")+"?dryRun=true", "size: 5").OK()
}

// setTimers leaves three timers to come, a schedule that has fired and a pool that has expired.
func (h history) setTimers() {
	upcloud, gcp, rancher := h.Service.Bed("upcloud"), h.Service.Bed("gcp"), h.Service.Bed("rancher2")
	upcloud.Put("boosted", upcloud.Spec(2))
	upcloud.Wait("POST", upcloud.P("boosted")+"/scale", "{size: 5, for: 3000d}").OK()
	trial := gcp.Do("PUT", gcp.P("trial"), gcp.Spec(2)+"ttl: 4000d").Accepted()
	h.AwaitStatus(trial, api.RunAwaitingApproval)
	h.as("approver", "gcp").Wait("POST", "/v1/runs/"+trial.ID+"/approve", "").OK()
	// The fixtures are opened between these two dates.
	h.Put("nightly", h.Spec(2)+`schedules:
- {cron: "0 12 2 6 *", timeZone: Europe/Paris, size: 4}
- {cron: "0 12 5 6 *", timeZone: Europe/Paris, reset: true}`)
	rancher.Put("expired", rancher.Spec(1)+"ttl: 1h")

	h.Skip(50 * time.Minute)
	h.until("the warning", func() bool { return rancher.Pool("expired").Expiry.Warned })
	h.Skip(2 * released.Day)
	h.until("the expiry", func() bool { return h.Get(rancher.P("expired")).StatusCode == 404 })
	h.until("the schedule", func() bool {
		pool := h.Pool("nightly")
		return pool.Override != nil && pool.Status == api.PoolReady
	})
}

func (h history) until(what string, done func() bool) {
	Eventually(h.TB, func() string {
		if !done() {
			return what + " has not come"
		}
		return ""
	})
}

func (h history) breakPools() {
	rancher, magnum := h.Service.Bed("rancher2"), h.Service.Bed("openstack")
	rancher.Put("stuck", rancher.Spec(2))
	rancher.Fail(Fault{Op: "update", Message: "quota exceeded"})
	rancher.Wait("PATCH", rancher.P("stuck"), "size: 3").Refused(api.CloudError)
	rancher.Fail(Fault{Op: "create", Message: "quota exceeded"})
	rancher.Wait("PUT", rancher.P("unborn"), rancher.Spec(1)).Refused(api.CloudError)
	rancher.Fail(Fault{})

	magnum.Put("lost", magnum.Spec(1))
	magnum.Remove("lost")
	magnum.Wait("POST", magnum.P("lost")+"/refresh", "").OK()
	Equal(h.TB, "status", magnum.Pool("lost").Status, api.PoolMissing)
}

func (h history) pauseDrains() {
	for _, pool := range drainedPools {
		h.Put(pool, h.Spec(2))
	}
	blockDrains(h.Bed)
	for name, run := range map[string]api.Run{
		"surge to continue":  h.Do("PATCH", h.P("onward")+"?replace=surge", h.Replacing).Accepted(),
		"surge to roll back": h.Do("PATCH", h.P("back")+"?replace=surge", h.Replacing).Accepted(),
		"delete":             h.Do("DELETE", h.P("leaving"), "").Accepted(),
	} {
		pauses(h.Bed, run, api.DrainBlocked)
		h.Runs[name] = run.ID
	}
	h.Runs["queued behind a pause"] = h.Do("PATCH", h.P("onward"), "size: 3").Accepted().ID
}

func (h history) askForApproval() {
	gcp := h.Service.Bed("gcp")
	gcp.Put("shrunk", gcp.Spec(4))
	run := h.as("ci", "gcp").Do("PATCH", gcp.P("shrunk"), "size: 2").Accepted()
	h.Runs["awaiting"] = h.AwaitStatus(run, api.RunAwaitingApproval).ID
}

// holdChanges leaves three runs in the middle of a call to their cloud, for the kill.
func (h history) holdChanges() {
	hold := func(b *Bed, point, method, path, body string) string {
		gate := b.Hold(point)
		run := b.Do(method, path, body).Accepted()
		gate.Await()
		return run.ID
	}
	upcloud, rancher, magnum := h.Service.Bed("upcloud"), h.Service.Bed("rancher2"), h.Service.Bed("openstack")
	h.Runs["taken create"] = hold(upcloud, "after create", "PUT", upcloud.P("half-made"), upcloud.Spec(2))
	h.Runs["unsent create"] = hold(rancher, "before create", "PUT", rancher.P("unsent"), rancher.Spec(2))
	magnum.Put("remade", magnum.Spec(2))
	h.Runs["recreate"] = hold(magnum, "after delete", "PATCH", magnum.P("remade")+"?replace=recreate", magnum.Replacing)
	h.Runs["queued"] = magnum.Do("PATCH", magnum.P("remade"), "size: 3").Accepted().ID
}
