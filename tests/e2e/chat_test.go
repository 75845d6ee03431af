package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"poolkeeper/stacks/api"
	"poolkeeper/tests/fakechat"
	"poolkeeper/tests/harness"
)

func TestChatConversation(t *testing.T) {
	t.Parallel()
	b := newChatBed(t)
	cases := []struct {
		name string
		run  func(*chatBed, chatRoom)
	}{
		{"life of a pool", chatLife}, {"approval", chatApproval}, {"mistakes", chatMistakes},
		{"markup and size", chatMarkup}, {"control plane", chatControlPlane}, {"long values", chatLongValues},
	}
	for _, c := range cases {
		for _, room := range b.rooms(t) {
			t.Run(room.door+"/"+c.name, func(t *testing.T) {
				room.t = t
				c.run(b, room)
			})
		}
	}
	t.Run("long list", func(t *testing.T) { chatLongList(t, b) })
}

func chatLife(b *chatBed, r chatRoom) {
	name := "life-" + r.door
	bed := b.Bed("scaleway").For(r.t)
	var plan fakechat.Message
	bed.Untouched(func() {
		plan = r.plan("Create Scaleway/"+name+" —SIZE=2 machinetype=“gp1_xs” labels.example.com/tier=1", "Plan: create scaleway/"+name+" (sandbox)")
	})
	r.says(plan, "+ size: 2", `+ labels.example.com/tier: "1"`)
	r.as("viewer").press(plan, "Apply", "viewer is not operator")
	r.press(plan, "Apply", "Applying: create")
	r.press(plan, "Apply", "Already applied")
	done := r.public("Done: create")
	r.says(done, "(sandbox)", "The pool has 2 nodes")
	r.press(plan, "Apply", "Already applied")
	runs := harness.Decode[api.Page[api.Run]](bed.Get("/v1/runs?kind=up&pool="+name), http.StatusOK).Items
	harness.Equal(r.t, "runs after three clicks", len(runs), 1)
	harness.Equal(r.t, "the run", runs[0].RequestedBy+" "+runs[0].Interface+" "+runs[0].Team, "operator "+r.door+" ml")
	r.say("create scaleway/"+name+" size=1 machineType=gp1_xs", "exists already")

	stale := r.plan("scale "+name+" 9", "size: 2 → 9")
	r.press(r.plan("scale "+name+" size=3 for=4h", "size: 2 → 3"), "Apply", "Applying")
	r.public("The pool has 3 nodes")
	r.press(stale, "Apply", "Applying")
	r.says(r.public("Failed: update"), "has changed since this plan was made")
	harness.Equal(r.t, "buttons when nothing changes", len(r.plan("preview "+name, "Plan: no change").Buttons), 0)

	bed.Resize(name, 5)
	r.says(r.plan("refresh "+name, "Drift: size is 5 in the cloud, and 3 in the spec"), "Scaled to 3 nodes until")
	r.says(r.as("viewer").say("list", name), "5 nodes, drifted", "(sandbox)")
	r.say("list Scaleway team=ML status=Ready", name)
	r.as("outsider").say("list", "No pools")
	r.as("outsider").say("show scaleway/"+name, "there is no pool")
	r.as("outsider").say("show "+chatRunIn(done), "there is no run")
	r.say("show "+name+"x", fmt.Sprintf("did you mean %q?", name))
	r.press(r.plan("scale "+name+" reset", "size: 5 → 2"), "Apply", "Applying")
	r.public("The pool has 2 nodes")

	was := bed.InCloud(name).ID
	var question fakechat.Message
	bed.Untouched(func() {
		plan = r.plan("preview "+name+" machineType=gp1_s", "Plan: REPLACE")
		question = r.press(plan, "Replace…", "Are you sure: REPLACE")
	})
	r.says(question, "every node is deleted before", "needs a kubeconfig", "(replaces the pool)")
	harness.Equal(r.t, "the plan's buttons", fmt.Sprint(len(plan.Buttons), plan.Buttons[0].Style), "1danger")
	r.press(question, "Yes, replace "+name, "Applying")
	r.public("Done: REPLACE")
	harness.Equal(r.t, "the pool is a new one", bed.InCloud(name).ID != was, true)

	bed.Patch(name, "deletionPolicy: prevent")
	harness.Equal(r.t, "buttons of a plan that would be refused", len(r.plan("delete "+name, "deletionPolicy is prevent").Buttons), 0)
	bed.Patch(name, "deletionPolicy: delete")
	r.press(r.press(r.plan("delete "+name, "Plan: DELETE"), "Delete…", "Are you sure: DELETE"), "Yes, delete "+name, "Applying")
	r.public("Done: DELETE")
	bed.Get(bed.P(name)).Refused(api.NotFound)
}

func chatApproval(b *chatBed, r chatRoom) {
	name, bed, approver := "approved-"+r.door, b.Bed("upcloud").For(r.t), r.as("approver")
	var asking fakechat.Message
	bed.Untouched(func() {
		r.askApproval(name)
		asking = r.public("Approval needed: create upcloud/" + name + " (sandbox)")
		r.press(asking, "Approve", "someone else must approve")
		r.as("viewer").press(asking, "Approve", "viewer is not approver")
		r.as("outsider").press(asking, "Reject", "there is no run")
		r.as("stranger").press(asking, "Approve", "does not know you")
		// The requester is the same person on the other platform, and with their token.
		for _, other := range b.rooms(r.t) {
			other.say("approve "+chatRunIn(asking), "someone else must approve")
		}
		bed.Do("DELETE", "/v1/tokens/operator", "") // if the other platform's turn has left one
		bed.As("operator", "approver ml *").Do("POST", "/v1/runs/"+chatRunIn(asking)+"/approve", "").Refused(api.Forbidden, "someone else")
	})
	approver.say("approve", chatRunIn(asking))
	approver.press(approver.say("show "+chatRunIn(asking), "+ size: 1"), "Approve", "Approved by approver")
	approver.press(asking, "Approve", "is not waiting for approval")
	r.says(r.public("Done: create"), "Approved by approver")
	harness.Equal(r.t, "size", bed.InCloud(name).Size, 1)

	bed.Untouched(func() {
		r.askApproval("rejected")
		approver.press(r.public("Approval needed"), "Reject", "Rejected")
		r.public("approver rejected the run")
		r.askApproval("canceled")
		r.say("cancel "+chatRunIn(r.public("Approval needed")), "Canceled")
		r.public("operator canceled the run")
	})
}

func chatMistakes(b *chatBed, r chatRoom) {
	for text, answer := range map[string]string{
		"":                                  "/pool scale POOL",
		"sacle x 3":                         `did you mean "scale"?`,
		"list status=reddy":                 `did you mean "ready"?`,
		"list status=sideways":              "expected one of creating, ready",
		"list scalewya":                     `did you mean "scaleway"?`,
		"create lonely size=1":              "your clusters are gcp, openstack",
		"create scaleway/x sise=1":          `sise: unknown field; did you mean "size"?`,
		"create scaleway/x size=many":       "size: expected a whole number",
		"create scaleway/X_1 size=1":        "is not a valid name",
		"create upcloud/x autoscaling.max=": "autoscaling:",
		"create scaleway/x team=web":        "operator is not viewer for team web",
		strings.Repeat("list ", 1000):       "at most 4000 bytes",
	} {
		r.say(text, answer)
	}
	stranger := r.as("stranger")
	stranger.say("list", stranger.user)
	audit := harness.Decode[api.Page[api.AuditEntry]](b.Bed("gcp").For(r.t).Get("/v1/audit?caller="+r.door+":"+stranger.user), http.StatusOK).Items
	if len(audit) == 0 || audit[0].Interface != r.door || audit[0].Refusal.Code != api.Unauthenticated {
		r.t.Errorf("the audit log has %+v, want the stranger's refusal", audit)
	}
}

func chatMarkup(b *chatBed, r chatRoom) {
	const markup = "<!channel> @channel *bold* ``` <b> &"
	staysText := func(m fakechat.Message) fakechat.Message {
		r.t.Helper()
		if r.says(m, markup); strings.Contains(m.Interpreted, "channel>") || strings.Contains(m.Interpreted, "@") || strings.Contains(m.Interpreted, "bold") {
			r.t.Errorf("the platform would interpret %q", m.Interpreted)
		}
		return m
	}
	name, bed := "markup-"+r.door, b.Bed("scaleway").For(r.t)
	staysText(r.say("'"+markup+"'", "there is no command"))
	plan := staysText(r.plan("create scaleway/"+name+" size=1 machineType=gp1_xs scaleway.tags='"+markup+"'", "Plan: create"))
	bed.Fail(harness.Fault{Op: "create", Message: "no room\n\n" + markup + "\r\n# " + strings.Repeat("long ", 5000)})
	r.press(plan, "Apply", "Applying")
	staysText(r.public("Failed: create"))
	bed.Fail(harness.Fault{})

	name = "huge-" + r.door
	spec := bed.Spec(1) + "labels:\n"
	for i := range 300 {
		spec += fmt.Sprintf("  label-%03d: %s\n", i, strings.Repeat("v", 60))
	}
	preview := bed.Wait("POST", bed.P(name)+"/preview?team=ml", spec).OK()
	plan = r.say("show "+preview.ID, "more lines")
	r.says(plan, "+ size: 1", "+ machineType", fakechat.PublicURL+"/runs/"+preview.ID)
	r.press(plan, "Apply", "Applying")
	r.says(r.public("Done: create"), "more lines")
	r.says(r.say("show "+name, "more lines"), "size: 1")
}

func chatLongValues(b *chatBed, r chatRoom) {
	taints := func(lastEffect string) string {
		var others string
		for i := range 4 {
			others += fmt.Sprintf("{key: example.com/%s-%d, effect: NoSchedule}, ", strings.Repeat("k", 50), i)
		}
		return "[" + others + "{key: last, effect: " + lastEffect + "}]"
	}
	name, bed := "tainted-"+r.door, b.Bed("scaleway").For(r.t)
	bed.Wait("PUT", bed.P(name)+"?team=ml", bed.Spec(1)+"taints: "+taints("NoSchedule")).OK()
	r.says(r.plan("preview "+name+" taints='"+taints("NoExecute")+"'", "taints: 5 items → 5 items"),
		`- {"effect":"NoSchedule","key":"last"`, `+ {"effect":"NoExecute","key":"last"`)
}

func chatControlPlane(b *chatBed, r chatRoom) {
	name, bed := "etcd-"+r.door, b.Bed("rancher2").For(r.t)
	bed.Put(name, bed.Spec(3)+"rancher2: {etcd: true, hostnamePrefix: "+name+"}")
	r = r.as("root")
	plan := r.plan("scale "+name+" 1", "size: 3 → 1")
	var question fakechat.Message
	bed.Untouched(func() { question = r.press(plan, "Apply", "CONTROL PLANE") })
	r.press(question, "Yes, remove control-plane nodes", "Applying")
	r.public("The pool has 1 node")
	r.press(plan, "Apply", "Already applied")
}

// chatLongList lists pools with the longest names there are.
func chatLongList(t *testing.T, b *chatBed) {
	bed, team := b.Bed("openstack").For(t), strings.Repeat("t", 40)
	var names []string
	for i := range 27 {
		names = append(names, fmt.Sprintf("%s-%02d", strings.Repeat("p", 37), i))
		bed.Wait("PUT", bed.P(names[i])+"?team="+team, bed.Spec(1)).OK()
	}
	for _, r := range b.rooms(t) {
		first := r.as("root").say("list team="+team, "There are more")
		_, after, _ := strings.Cut(strings.TrimSpace(first.Text), "after=")
		both := first.Text + r.as("root").say("list team="+team+" after="+after, names[26]).Text
		if missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(both, name+" (sandbox)") }); len(missing) > 0 {
			t.Errorf("%s: the two pages leave out %v", r.door, missing)
		}
	}
}
