package e2e

import (
	"fmt"
	"testing"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

// TestPlansAndOutcomes follows one pool through REST, poolctl and the pages.
func TestPlansAndOutcomes(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{Cluster: "guardrails: {maxPoolSize: 6}"})
	ctl, web := poolctlOf(b.Bed), signedIn(t, b.Client)
	b.Put("web", b.Spec(2)+officeHours+"\ndeletionPolicy: prevent")

	preview := b.Wait("PATCH", b.P("web")+"?dryRun=true", "size: 9\n"+b.Replacing).OK()
	var codes []api.Code
	for _, refusal := range preview.Refusals() {
		codes = append(codes, refusal.Code)
	}
	Equal(t, "the refusals", fmt.Sprint(codes), "[guardrail deletion_prevented replacement_refused]")
	web.get("/runs/"+preview.ID).expect(200, "at most 6 nodes", "deletionPolicy is prevent", "cannot be applied").lacks("to confirm")
	ctl.run(1, "delete", "scaleway/web", "--dry-run").says("deletionPolicy is prevent")

	version := b.Pool("web").Version()
	b.skipTo(20 * time.Hour)
	b.next("schedule web succeeded")
	Equal(t, "the version after a firing", b.Pool("web").Version(), version)

	b.Wait("POST", b.P("web")+"/scale", "size: 5").OK()
	b.Patch("web", "{size: 3, deletionPolicy: delete}")
	b.Wait("POST", b.P("web")+"/rollback", "revision: 2").OK()
	Equal(t, "the size that the revision's override had", b.InCloud("web").Size, 5)
	Equal(t, "the revision's policy", b.Pool("web").Spec.DeletionPolicy, "prevent")

	b.Patch("web", "deletionPolicy: delete")
	b.Fail(Fault{Op: "create", Message: "no capacity"})
	failed := b.Wait("PATCH", b.P("web")+"?replace=recreate", b.Replacing).Refused(api.CloudError, "no capacity").Run
	account := []string{"Done: delete web.", "Begun, and not finished: create web.", "Not done: wait for the cloud to finish web."}
	web.get("/runs/"+failed.ID).expect(200, account...)
	pool := b.Pool("web")
	Equal(t, "the status", pool.Status, api.PoolMissing)
	Equal(t, "its error", pool.Error.Message, failed.Error.Message)
	ctl.given(poolDocument("scaleway/web", b.Spec(2))).run(1, "apply", "-f", "-").prints(account[1:]...)

	b.Fail(Fault{})
	b.Wait("POST", b.P("web")+"/rollback", fmt.Sprint("revision: ", pool.Revision)).OK()
	Equal(t, "the status once restored", b.Pool("web").Status, api.PoolReady)
}
