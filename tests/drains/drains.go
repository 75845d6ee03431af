// Package drains is what a surge and a delete must do to a cluster's pods. The same table runs on
// tests/fakekube and on a real API server, which keeps the fake honest.
package drains

import (
	"fmt"
	"testing"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
	"poolkeeper/tests/kubebed"
)

// refusal is the API server's reason for keeping pod db.
const refusal = "The disruption budget db-budget needs 1 healthy pods and has 1 currently"

var table = []struct {
	name     string
	settings Settings
	run      func(*testing.T, *kubebed.Bed)
}{
	{"a surge moves the pods", Settings{}, surge},
	// A drain's last pass is never cut short, so the budget is met however slow the machine is.
	{"a blocked surge pauses and is rolled back", Settings{Cluster: "drainTimeout: 200ms"}, blockedSurge},
	{"a delete drains first", Settings{}, deletion},
}

// Run runs each scenario in turn. It starts with pod db, which a budget protects, on a pool web of two nodes.
func Run(t *testing.T, server *kubebed.Server) {
	for _, scenario := range table {
		t.Run(scenario.name, func(t *testing.T) {
			b := server.Bed(t, Sandbox, "scaleway", scenario.settings)
			b.Put("web", b.Spec(2))
			b.Place("db", "web")
			b.Protect("db")
			scenario.run(t, b)
			lists(t, "pods that went with their node", b.Lost())
			lists(t, "cordoned nodes at the end", b.Cordoned())
		})
	}
}

func startSurge(b *kubebed.Bed) api.Run {
	b.TB.Helper()
	return b.Do("PATCH", b.P("web")+"?replace=surge", b.Replacing).Accepted()
}

func surge(t *testing.T, b *kubebed.Bed) {
	deleting, run := b.Hold("before delete"), startSurge(b)
	b.AwaitWaiting(run, refusal)
	lists(t, "nodes that take pods at the first eviction", schedulable(b), nodesOf(b, "web-g2")...)

	b.Unprotect("db")
	deleting.Await()
	lists(t, "pods as the old pool is about to go", placements(b))
	reschedule(b, "db")
	deleting.Release()

	Equal(t, "readySize", *b.Await(run).OK().Outputs.ReadySize, 2)
	lists(t, "pools in the cloud", b.Pools(), b.InCloud("web-g2"))
	lists(t, "pods", placements(b), "db on "+b.NodeName("web-g2", 1))
}

func blockedSurge(t *testing.T, b *kubebed.Bed) {
	old := b.InCloud("web")
	run := b.AwaitStatus(startSurge(b), api.RunPaused)
	Equal(t, "why it paused", run.Pause.Reason.Code, api.DrainBlocked)
	obstacle := fmt.Sprintf("pod default/db is on node %s: %s", b.NodeName("web", 1), refusal)
	Equal(t, "the explanation", run.Pause.Reason.Message, "web was not drained within 200ms: "+obstacle)
	lists(t, "cordoned nodes while it is paused", b.Cordoned(), nodesOf(b, "web")...)
	Equal(t, "pools while it is paused", len(b.Pools()), 2)

	b.Wait("POST", "/v1/runs/"+run.ID+"/rollback", "").Refused(api.RolledBack)
	lists(t, "pools in the cloud", b.Pools(), old)
	lists(t, "nodes that take pods", schedulable(b), nodesOf(b, "web")...)
	lists(t, "pods", placements(b), "db on "+b.NodeName("web", 1))
	Equal(t, "status", b.Pool("web").Status, api.PoolReady)
}

func deletion(t *testing.T, b *kubebed.Bed) {
	var run api.Run
	deleting := b.Hold("before delete")
	b.Untouched(func() {
		run = b.Do("DELETE", b.P("web"), "").Accepted()
		b.AwaitWaiting(run, refusal)
		b.Unprotect("db")
		deleting.Await()
	})
	lists(t, "pods as the pool is about to go", placements(b))
	lists(t, "cordoned nodes", b.Cordoned(), nodesOf(b, "web")...)
	deleting.Release()

	b.Await(run).OK()
	lists(t, "pools in the cloud", b.Pools())
	b.Get(b.P("web")).Refused(api.NotFound)
}

func lists[T comparable](tb testing.TB, what string, got []T, want ...T) {
	tb.Helper()
	Equal(tb, what, fmt.Sprint(got), fmt.Sprint(want))
}
