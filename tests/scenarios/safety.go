package scenarios

import (
	"strings"
	"testing"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

func deletionPolicies(t *testing.T, b *Bed) {
	p := b.P("web")
	b.Put("web", b.Spec(2)+"deletionPolicy: prevent")
	b.Untouched(func() {
		b.Put("web", b.Spec(2))
		Equal(t, "the policy after leaving it out", b.Pool("web").Spec.DeletionPolicy, spec.Prevent)
		b.Wait("DELETE", p, "").Refused(api.DeletionPrevented)
		b.Wait("PATCH", p+"?replace=recreate", b.Replacing+"\ndeletionPolicy: delete").Refused(api.DeletionPrevented)
		b.Patch("web", "deletionPolicy: abandon")
		b.Forbid(true) // Abandoning does not need the cloud.
		b.Wait("DELETE", p, "").OK()
	})
	b.Get(p).Refused(api.NotFound)
	Equal(t, "the abandoned pool's size", b.InCloud("web").Size, 2)
}

func deletedOutside(t *testing.T, b *Bed) {
	p := b.P("web")
	b.Put("web", b.Spec(2))
	b.Remove("web")
	b.Untouched(func() {
		b.Wait("PATCH", p, "size: 4").Refused(api.NotInCloud, "whole spec")
		Equal(t, "status", b.Pool("web").Status, api.PoolMissing)
		b.Wait("POST", p+"/scale", "size: 4").Refused(api.NotInCloud)
		b.Get(p + "/outputs").Refused(api.NotInCloud)
	})
	Equal(t, "a PUT", b.Put("web", b.Spec(2)).Plan.Action, spec.ActionCreate)
	expectSize(t, b, "web", 2)

	b.Remove("web")
	b.Wait("POST", p+"/refresh", "").OK()
	Equal(t, "status after a refresh", b.Pool("web").Status, api.PoolMissing)
	b.Add("web", 4)
	b.Untouched(func() {
		b.Wait("PUT", p, b.Spec(2)).Refused(api.NameTaken)
		b.Wait("DELETE", p, "").OK()
	})
	Equal(t, "the size of the pool that took the name", b.InCloud("web").Size, 4)
}

func lostPermission(t *testing.T, b *Bed) {
	p := b.P("web")
	b.Put("web", b.Spec(2))
	b.Forbid(true)
	b.Wait("POST", p+"/refresh", "").Refused(api.CloudError)
	b.Wait("DELETE", p, "").Refused(api.CloudError)
	Equal(t, "status", b.Pool("web").Status, api.PoolReady)
	b.Forbid(false)
	b.Patch("web", "size: 4")
	expectSize(t, b, "web", 4)
}

func strangersPool(t *testing.T, b *Bed) {
	b.Add("web", 2)
	b.Untouched(func() {
		b.Wait("POST", b.P("web")+"/preview", b.Spec(2)).Refused(api.NameTaken, "import")
		b.Wait("PUT", b.P("web"), b.Spec(2)).Refused(api.NameTaken, "import")
	})
	b.Get(b.P("web")).Refused(api.NotFound)
	Equal(t, "its size", b.InCloud("web").Size, 2)
}

func importing(t *testing.T, b *Bed) {
	p, id := b.P("web"), b.Add("legacy", 2)
	request := "id: " + id
	b.Untouched(func() {
		Equal(t, "the size that a dry run finds", *b.Wait("POST", p+"/import?dryRun=true", request).OK().Spec.Size, 2)
		b.Get(p).Refused(api.NotFound)

		b.Wait("POST", p+"/import", request).OK()
		pool := b.Pool("web")
		Equal(t, "policy", pool.Spec.DeletionPolicy, spec.Prevent)
		Equal(t, "cloud name", pool.Generations[0].CloudName, "legacy")
		Equal(t, "the next preview", b.Wait("POST", p+"/preview", "").OK().Plan.Action, spec.ActionNone)
		Equal(t, "its own spec", b.Put("web", string(spec.MustJSON(pool.Spec))).Plan.Action, spec.ActionNone)

		b.Wait("POST", b.P("twin")+"/import", request).Refused(api.NameTaken)
		b.Wait("POST", p+"/import", request).Refused(api.Conflict)
		b.Wait("POST", b.P("twin")+"/import", "id: nonsense").Refused(api.Invalid, "id: expected")
		b.Get(b.P("twin")).Refused(api.NotFound)
	})
	Equal(t, "changes", Describe(b.Patch("web", "size: 4").Plan.Changes), "size 2>4")
	Equal(t, "the pool in the cloud", b.InCloud("legacy"), CloudPool{ID: id, Name: "legacy", Size: 4})

	gone := b.Add("gone", 2)
	b.Remove("gone")
	b.Wait("POST", b.P("twin")+"/import", "id: "+gone).Refused(api.Invalid, "no pool")
}

func refusedCreate(t *testing.T, b *Bed) {
	b.Fail(Fault{Op: "create", Message: "no capacity in this zone"})
	problem := b.Wait("PUT", b.P("web"), b.Spec(2)).Refused(api.CloudError, "no capacity in this zone")
	for _, noise := range []string{"\n", "error occurred", "urn:", ".go:", "provider="} {
		Equal(t, "the sentence "+problem.Detail+" has "+noise, strings.Contains(problem.Detail, noise), false)
	}
	Equal(t, "the log has the cause", strings.Contains(b.Get(problem.Run.Log).Text, "no capacity in this zone"), true)
	Equal(t, "status", b.Pool("web").Status, api.PoolMissing)

	b.Fail(Fault{})
	b.Put("web", b.Spec(2))
	expectSize(t, b, "web", 2)
}

func createWithLostAnswer(t *testing.T, b *Bed) {
	b.Fail(Fault{Op: "create", Message: "the answer was lost", After: true, Times: 1})
	before := len(b.Writes())
	b.Put("web", b.Spec(2))
	Equal(t, "writes", strings.Join(b.Writes()[before:], " "), "create")
	expectSize(t, b, "web", 2)
}

func refusedUpdate(t *testing.T, b *Bed) {
	b.Put("web", b.Spec(2))
	b.Fail(Fault{Op: "update", Message: "quota exceeded"})
	b.Wait("PATCH", b.P("web"), "size: 4").Refused(api.CloudError, "quota exceeded")
	pool := b.Pool("web")
	Equal(t, "status", pool.Status, api.PoolFailed)
	Equal(t, "the applied size", *pool.Spec.Size, 2)
	expectSize(t, b, "web", 2)

	// The failed change does not ride along with the next one.
	b.Fail(Fault{})
	b.Untouched(func() { b.Patch("web", "ignoreSizeChanges: true") })
	Equal(t, "status afterwards", b.Pool("web").Status, api.PoolReady)
}
