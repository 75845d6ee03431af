package plan_test

import (
	"encoding/json"
	"testing"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

var noon = time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)

// A given is one thing that is so, or is asked for.
type given func(*plan.Facts)

// facts start from a ready UpCloud pool of 2 small nodes, on a cluster without rules.
func facts(t *testing.T, givens ...given) plan.Facts {
	t.Helper()
	cluster := &config.Cluster{Name: "hel", Provider: "upcloud"}
	p := pool.New(cluster, "web", "ml", noon)
	p.Spec, p.Revision = &spec.Spec{Size: new(2), MachineType: "small"}, 1
	p.Current = &pool.Generation{N: 1, CloudName: "web", State: pool.Verified}
	f := plan.Facts{Pool: p, Cluster: cluster, Run: &run.Run{RequestedBy: "ci", CreatedAt: noon}, Now: noon, ClusterNodes: 2}
	for _, apply := range append([]given{inCloud(2)}, givens...) {
		apply(&f)
	}
	f.Assess()
	return f
}

func inCloud(size int) given {
	return func(f *plan.Facts) {
		outputs := spec.MustJSON(map[string]any{"name": "web", "plan": "small", "nodeCount": size, "utilityNetworkAccess": true})
		reading := cloud.Reading{
			Parts:  map[cloud.Part]cloud.Resource{cloud.Main: {ID: "web", Outputs: outputs}},
			Status: cloud.Status{State: cloud.AtRest, Size: size, Target: size},
		}
		if err := f.Observe(f.Pool.Current, reading, noon, false); err != nil {
			panic(err)
		}
	}
}

func asks(request api.Request) given { return func(f *plan.Facts) { f.Run.Request = request } }

func patch(fields string) given {
	return asks(api.Request{Action: api.ActionPatch, Patch: json.RawMessage(fields)})
}

func scale(size int) given {
	return asks(api.Request{Action: api.ActionScale, Scale: &api.Scale{Size: &size}})
}

func rollBackTo(revision api.Revision) given {
	return func(f *plan.Facts) {
		f.Run.Request, f.Revision = api.Request{Action: api.ActionRollback}, &revision
	}
}

func by(way api.Replace) given { return func(f *plan.Facts) { f.Run.Request.Replace = way } }
func policy(policy spec.DeletionPolicy) given {
	return func(f *plan.Facts) { f.Pool.Spec.DeletionPolicy = policy }
}
func approval(policy api.ApprovalPolicy) given {
	return func(f *plan.Facts) { f.Cluster.Approval = policy }
}
func maxNodes(limit int) given     { return func(f *plan.Facts) { f.Cluster.Guardrails.MaxNodes = &limit } }
func timer(timer pool.Timer) given { return func(f *plan.Facts) { f.Run.Timer = timer } }
func overridden(override *spec.Override) given {
	return func(f *plan.Facts) { f.Pool.Override = override }
}

var (
	deletes  = asks(api.Request{Action: api.ActionDelete})
	reapply  = asks(api.Request{Action: api.ActionReapply})
	replaces = patch(`{"machineType": "large"}`)
)

func kubeconfig(f *plan.Facts) { f.Cluster.Kubeconfig = "kubeconfig" }
func frozen(f *plan.Facts)     { f.Freeze = &api.Freeze{} }
func restored(f *plan.Facts)   { f.Freeze = &api.Freeze{Restored: true} }
func missing(f *plan.Facts) {
	f.Pool.Current = &pool.Generation{N: 1, CloudName: "web", State: pool.Gone}
}
func expired(f *plan.Facts) { f.Pool.Expiry = &api.Expiry{At: noon, Warned: true} }

func requestWaits(f *plan.Facts) {
	f.Queue = run.Queue{{RequestedBy: "ci", Kind: api.KindUp, Status: api.RunAwaitingApproval}}
}

func decide(t *testing.T, rule string, givens []given) plan.Decision {
	t.Helper()
	d, err := plan.Decide(facts(t, givens...))
	if err != nil {
		t.Fatalf("%s: %v", rule, err)
	}
	return d
}
