package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
)

type rules[T any] map[string]struct {
	given []given
	want  T
}

func TestSteps(t *testing.T) {
	cases := rules[string]{
		"a resize":                             {[]given{scale(3)}, "update web"},
		"no change still checks the cloud":     {[]given{reapply}, "await_cloud web"},
		"an edit of the record needs no cloud": {[]given{patch(`{"deletionPolicy": "prevent"}`)}, ""},
		"a missing pool is made again":         {[]given{missing, reapply}, "create web, await_cloud web"},
		"a delete":                             {[]given{deletes}, "delete web, forget "},
		"with a kubeconfig, it drains first":   {[]given{kubeconfig, deletes}, "drain web, delete web, forget "},
		"an abandoned pool is not touched":     {[]given{kubeconfig, policy(spec.Abandon), deletes}, "forget "},
		"a recreate deletes first":             {[]given{replaces, by(api.Recreate)}, "delete web, create web, await_cloud web"},
		"a surge creates first": {[]given{kubeconfig, replaces, by(api.Surge)},
			"create web-g2, await_cloud web-g2, await_nodes web-g2, drain web, delete web, await_cloud web-g2"},
	}
	for rule, c := range cases {
		var got []string
		for _, step := range decide(t, rule, c.given).Work.Steps {
			got = append(got, fmt.Sprint(step.Action, " ", step.CloudName))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", rule, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	cases := rules[string]{
		"a replacement needs consent":        {[]given{replaces}, "replacement_refused"},
		"which a protected pool ignores":     {[]given{policy(spec.Prevent), replaces, by(api.Recreate)}, "deletion_prevented"},
		"a missing one has nothing to guard": {[]given{policy(spec.Prevent), missing, deletes}, ""},
		"a limit holds":                      {[]given{maxNodes(3), scale(4)}, "guardrail"},
		"but never blocks a reduction":       {[]given{maxNodes(0), scale(1)}, ""},
		"a surge needs room for both pools":  {[]given{maxNodes(3), kubeconfig, replaces, by(api.Surge)}, "guardrail"},
		"a recreate does not":                {[]given{maxNodes(3), replaces, by(api.Recreate)}, ""},
		"a freeze stops any change":          {[]given{frozen, patch(`{"ttl": "8h"}`)}, "frozen"},
		"a restore's lets a record be fixed": {[]given{restored, patch(`{"ttl": "8h"}`)}, ""},
		"but not the cloud":                  {[]given{restored, scale(3)}, "frozen"},
		"an expiry deletes":                  {[]given{expired, timer(pool.Expiry), deletes}, ""},
		"unless it has been put off":         {[]given{timer(pool.Expiry), deletes}, "conflict"},
		"or a request is waiting":            {[]given{expired, requestWaits, timer(pool.Expiry), deletes}, "conflict"},
		"no timer creates a pool":            {[]given{missing, timer(pool.Repair), reapply}, "replacement_refused"},
		"all of them are listed": {[]given{frozen, maxNodes(3), policy(spec.Prevent), patch(`{"machineType": "large", "size": 9}`)},
			"frozen guardrail deletion_prevented replacement_refused"},
	}
	for rule, c := range cases {
		var got []string
		for _, refusal := range decide(t, rule, c.given).Plan.Refusals {
			got = append(got, refusal.Code)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", rule, got, c.want)
		}
	}
}

func TestNeedsApproval(t *testing.T) {
	always, destructive := approval(api.ApproveAlways), approval(api.ApproveDestructive)
	cases := rules[bool]{
		"always means any change":            {[]given{always, scale(3)}, true},
		"but not a plan that has none":       {[]given{always, reapply}, false},
		"growing is not destructive":         {[]given{destructive, scale(3)}, false},
		"shrinking is":                       {[]given{destructive, scale(1)}, true},
		"as is setting a timer that deletes": {[]given{destructive, patch(`{"ttl": "8h"}`)}, true},
		"that timer needs no approval":       {[]given{always, expired, timer(pool.Expiry), deletes}, false},
		"a repair does, since nobody saw it": {[]given{destructive, inCloud(5), timer(pool.Repair), reapply}, true},
	}
	for rule, c := range cases {
		if got := decide(t, rule, c.given).Plan.NeedsApproval; got != c.want {
			t.Errorf("%s: got %t, want %t", rule, got, c.want)
		}
	}
}

func TestRollback(t *testing.T) {
	revision := func(policy spec.DeletionPolicy, override *spec.Override) given {
		return rollBackTo(api.Revision{Spec: spec.Spec{Size: new(2), MachineType: "small", DeletionPolicy: policy}, Override: override})
	}
	five := &spec.Override{Size: new(5)}
	cases := rules[string]{
		"it restores an override":         {[]given{revision("", five)}, `5 "" 0`},
		"and ends one that came since":    {[]given{overridden(five), inCloud(5), revision("", nil)}, `2 "" 0`},
		"one that has run out stays over": {[]given{revision("", &spec.Override{Size: new(5), Until: &noon})}, `2 "" 1`},
		"it restores a protection":        {[]given{revision(spec.Prevent, nil)}, `2 "prevent" 0`},
		"and says that it lifts none":     {[]given{policy(spec.Prevent), revision("", nil)}, `2 "prevent" 1`},
	}
	for rule, c := range cases {
		d := decide(t, rule, c.given)
		if got := fmt.Sprintf("%d %q %d", *d.Spec.With(d.Work.Override).Size, d.Spec.DeletionPolicy, len(d.Plan.Notes)); got != c.want {
			t.Errorf("%s: got the size, policy and notes %s, want %s", rule, got, c.want)
		}
	}
}

func TestOnlyACallersChangeIsARevision(t *testing.T) {
	cases := rules[int]{
		"a scale":             {[]given{scale(3)}, 2},
		"the same spec":       {[]given{reapply}, 1},
		"a schedule's firing": {[]given{timer(pool.Schedule), scale(3)}, 1},
		"a repair":            {[]given{inCloud(1), timer(pool.Repair), reapply}, 1},
	}
	for rule, c := range cases {
		f := facts(t, c.given...)
		if err := plan.Begin(f); err != nil {
			t.Fatalf("%s: %v", rule, err)
		}
		if plan.Succeed(f); f.Pool.Revision != c.want {
			t.Errorf("%s: got revision %d, want %d", rule, f.Pool.Revision, c.want)
		}
	}
}

func TestAnApprovedPlanIsAppliedOrNothing(t *testing.T) {
	f := facts(t, approval(api.ApproveAlways), scale(1))
	if err := plan.Begin(f); !errors.Is(err, plan.ErrNeedsApproval) || f.Run.Begun() {
		t.Fatalf("got %v, want to wait for approval", err)
	}
	f.Run.Pinned, f.Run.Approval = true, &api.Approval{DecidedBy: "lead"}
	inCloud(9)(&f)
	if err := plan.Begin(f); !api.HasCode(err, api.PlanChanged) || f.Run.Begun() {
		t.Errorf("after a resize outside: got %v, want plan_changed", err)
	}
	inCloud(2)(&f)
	if err := plan.Begin(f); err != nil || !f.Run.Begun() {
		t.Errorf("on the same facts: got %v, want the run to begin", err)
	}
}

func TestFire(t *testing.T) {
	ttl := func(f *plan.Facts) { f.Pool.Spec.TTL = api.Duration(8 * time.Hour) }
	for rule, c := range map[string]struct {
		given []given
		upFor time.Duration
		want  string
	}{
		"an expiry asks for a delete":         {[]given{ttl, expired}, time.Hour, "delete"},
		"after downtime it warns again":       {[]given{ttl, expired}, time.Minute, "warning"},
		"it waits for a request's approval":   {[]given{ttl, expired, requestWaits}, time.Hour, ""},
		"an override's end asks for the spec": {[]given{overridden(&spec.Override{Size: new(2), Until: &noon})}, 0, "unscale"},
	} {
		got := ""
		if r, warns := plan.Fire(facts(t, c.given...), noon.Add(-c.upFor)); warns {
			got = "warning"
		} else if r != nil {
			got = string(r.Request.Action)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", rule, got, c.want)
		}
	}
}
