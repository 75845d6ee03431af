package e2e

import (
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

func TestPoolctl(t *testing.T) {
	t.Parallel()
	service := NewService(t, "sandbox: {upcloud: {approval: always}}", "--sandbox")
	service.Start()
	bed := service.Bed("scaleway")
	for _, test := range []struct {
		name string
		run  func(*testing.T, *Bed, poolctl)
	}{
		{"life of a pool", poolctlLife},
		{"a file is checked whole", poolctlChecksFirst},
		{"approvals and tokens", poolctlApprovals},
		{"waiting hides no unapplied pool", poolctlStopsWaiting},
		{"import and export", poolctlImport},
		{"server text stays text", poolctlText},
		{"a lost answer starts no second run", poolctlLostAnswer},
		{"the docs' curl example", curlExample},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, bed.For(t), poolctlOf(bed.For(t))) })
	}

	ctl := poolctlOf(bed)
	gate := bed.Hold("after create")
	applying := ctl.given(poolDocument("scaleway/survivor", bed.Spec(2))).start("apply", "-f", "-")
	gate.Await()
	applying.await("creating")
	bed.Kill()
	applying.await("trying again")
	gate.Release()
	bed.Args = append(bed.Args, "--listen", strings.TrimPrefix(bed.URL, "http://"))
	bed.Start()
	applying.exits(0).prints("succeeded, size 2")
	Equal(t, "times that the first event was shown", strings.Count(applying.progress, " queued"), 1)
	Equal(t, "size after a restart", bed.InCloud("survivor").Size, 2)

	build, err := buildinfo.ReadFile(Binary(t, "poolctl"))
	Check(t, err)
	Equal(t, "poolctl links Pulumi", strings.Contains(build.String(), "github.com/pulumi"), false)
}

func poolctlLife(t *testing.T, b *Bed, ctl poolctl) {
	file := ctl.given(poolDocument("scaleway/web", b.Spec(2)))
	b.Untouched(func() { file.run(2, "preview", "-f", "-").prints("scaleway/web (sandbox): create", "+ size: 2") })
	var runs []api.Run
	Check(t, json.Unmarshal(file.run(0, "apply", "-f", "-", "--team", "ml", "-o", "json").says("creating").out.Bytes(), &runs))
	Equal(t, "size", runs[0].Outputs.CurrentSize, 2)
	Equal(t, "team", b.Pool("web").Team, "ml")
	file.run(0, "preview", "-f", "-").prints("no changes")
	log := b.Get(runs[0].Log).Text
	Equal(t, "log", ctl.run(0, "logs", runs[0].ID).out.String(), log)
	Equal(t, "followed log", ctl.run(0, "logs", "-f", runs[0].ID).out.String(), log)

	ctl.run(2, "scale", "scaleway/web", "0", "--dry-run").prints("! size: 2 -> 0", "removes nodes")
	ctl.run(0, "scale", "scaleway/web", "5", "--for", "4h").prints("size 5")
	ctl.run(0, "list").prints("5 (override)")
	ctl.run(0, "get", "scaleway/web").prints("until:")
	ctl.run(0, "scale", "scaleway/web", "--clear")
	ctl.run(1, "scale", "scaleway/web").says("give one of")
	ctl.run(0, "outputs", "scaleway/web").prints("currentSize: 2")
	b.Resize("web", 7)
	ctl.run(0, "refresh", "scaleway/web").prints("size: the cloud has 7, the spec says 2")
	ctl.run(0, "refresh", "scaleway/web", "--rebuild")
	ctl.run(0, "runs", "--limit", "1", "-o", "json").prints(`"rebuild": true`)
	ctl.run(0, "__complete", "get", "").prints("scaleway/web\n")
	ctl.run(0, "completion", "bash").prints("__start_poolctl")
	ctl.run(1, "completion", "bsh").says(`unknown command "bsh"`)
	for _, command := range []string{"list", "runs", "export"} {
		ctl.run(1, command, "--cluster", "scalway").says(`did you mean "scaleway"`)
		ctl.run(0, command, "--cluster", "Scaleway", "--team", "ML", "--timeout", "1d").prints("web")
	}
	ctl.run(1, "export", "--team", "nobody").says("nothing to export")
	ctl.run(2, "scale", "scaleway/web", "--min", "08", "--max", "010", "--dry-run").prints("autoscaling.min: 8", "autoscaling.max: 10")
	ctl.run(1, "list", "--timeout", "-1s").says("expected a duration")

	replacing := ctl.given(poolDocument("scaleway/extra", b.Spec(1)) + poolDocument("scaleway/web", "size: 2\n"+b.Replacing))
	b.Untouched(func() {
		replacing.run(1, "apply", "-f", "-").says("stdin:12: document 2 (scaleway/web): spec.machineType", "--replace=recreate", "nothing was applied")
		ctl.given("yes\n").run(1, "delete", "scaleway/web").says("nothing was deleted")
	})
	replacing.run(0, "apply", "-f", "-", "--replace=recreate", "--parallel", "2").says("DELETES EVERY NODE")
	ctl.given("web\n").run(0, "delete", "scaleway/web")
	ctl.run(0, "delete", "scaleway/extra", "--yes")
	Equal(t, "pools in the cloud", len(b.Pools()), 0)
}

func poolctlChecksFirst(_ *testing.T, b *Bed, ctl poolctl) {
	good := poolDocument("scaleway/good", b.Spec(1))
	b.Untouched(func() {
		ctl.given(good+poolDocument("scaleway/typo", "# a comment\n\nsizee: 1")+poolDocument("scaleway/bad", b.Spec(1)+"labels:\n  a.b/c: no spaces")+
			poolDocument("scalway/lost", b.Spec(1))).run(1, "apply", "-f", "-").says(
			`stdin:13: document 2 (scaleway/typo): spec.sizee: unknown field; did you mean "size"?`,
			"stdin:21: document 3 (scaleway/bad): spec.labels.a.b/c: a Kubernetes value",
			"stdin:23: document 4 (scalway/lost): cluster: there is no cluster")
		ctl.given(good+good).run(1, "apply", "-f", "-").says("stdin:8: document 2 (scaleway/good): this pool is also at stdin:2")
		ctl.given(good).as("wrong").run(1, "preview", "-f", "-").says("send a valid token")
	})

	merged := "- &base {cluster: scaleway, name: m1, spec: {<<: [{size: 1}, {size: 2, machineType: gp1_xs}]}}\n- {<<: *base, name: m2}"
	ctl.given(merged).run(2, "preview", "-f", "-").prints("scaleway/m2 (sandbox): create", `+ machineType: "gp1_xs"`, "+ size: 1\n")

	gke := b.Bed("gcp")
	b.Put("kept", b.Spec(1)+"deletionPolicy: prevent")
	b.Do("PUT", "/v1/clusters/gcp/freeze", "reason: upgrade").Expect(204)
	defer b.Do("DELETE", "/v1/clusters/gcp/freeze", "")
	partial := ctl.as(b.As("partial", "operator default scaleway", "operator default gcp", "viewer default openstack").Token)
	b.Untouched(func() {
		partial.given(good+poolDocument("scaleway/kept", "size: 1\n"+b.Replacing)+poolDocument("gcp/cold", gke.Spec(2))+
			poolDocument("openstack/seen", b.Bed("openstack").Spec(1))).run(1, "apply", "-f", "-", "--replace=recreate").says(
			"deletionPolicy is prevent", "(gcp/cold): admin has frozen cluster gcp: upgrade", "(openstack/seen): partial is not operator")
		// A preview fails for what would stop an operator, and not for the previewer's own role.
		partial.given(poolDocument("gcp/cold", gke.Spec(2))).run(1, "preview", "-f", "-").prints("# refused: admin has frozen")
		partial.given(poolDocument("openstack/seen", b.Bed("openstack").Spec(1))).run(2, "preview", "-f", "-")
	})

	rancher := b.Bed("rancher2")
	etcd := func(size int) string { return rancher.Spec(size) + "rancher2: {etcd: true}\n" }
	rancher.Put("etcd", etcd(3))
	b.Add("stranger", 1)
	b.Untouched(func() {
		ctl.given(good+poolDocument("rancher2/etcd", etcd(1))).run(1, "apply", "-f", "-").says("--allow-control-plane-loss")
		ctl.given(good+poolDocument("scaleway/stranger", b.Spec(1))).run(1, "apply", "-f", "-").says("already has a pool named stranger")
	})
}

func poolctlApprovals(t *testing.T, b *Bed, ctl poolctl) {
	approver := ctl.as(strings.TrimSpace(ctl.run(0, "token", "create", "lead", "--grant", "approver:*:upcloud").out.String()))
	ctl.run(0, "token", "list").prints("approver:*:upcloud")
	var token api.Token
	Check(t, json.Unmarshal(ctl.run(0, "token", "create", "brief", "--grant", "viewer:*:*", "--expires-in", "30d", "-o", "json").out.Bytes(), &token))
	Equal(t, "the token's life", token.ExpiresAt.Sub(token.CreatedAt).Round(time.Minute), 30*24*time.Hour)
	ctl.run(1, "token", "create", "never", "--grant", "viewer:*:*", "--expires-in", "0s").says("longer than 0")
	file := ctl.given(poolDocument("upcloud/gated", b.Bed("upcloud").Spec(1)))
	const prompt = "poolctl approve "

	rejected := file.start("apply", "-f", "-")
	approver.run(0, "reject", rejected.await(prompt)).prints("rejected")
	rejected.exits(1).says("lead rejected the run")

	interrupted := file.start("apply", "-f", "-")
	id := interrupted.await(prompt)
	Check(t, interrupted.cmd.Process.Signal(os.Interrupt))
	interrupted.exits(3).says("poolctl logs -f " + id)
	ctl.run(0, "runs", "--status", "awaiting_approval").prints(id)
	ctl.run(0, "cancel", id).prints("canceled")
	ctl.run(1, "logs", "-f", id).says("admin canceled the run")

	approved := file.start("apply", "-f", "-")
	id = approved.await(prompt)
	ctl.run(1, "approve", id).says("someone else must approve")
	approver.run(0, "approve", id).prints("succeeded")
	approved.exits(0)

	ctl.run(1, "token", "revok", "lead")
	ctl.run(0, "token", "revoke", "lead")
	approver.run(1, "whoami").says("revoked")
}

// poolctlStopsWaiting interrupts the apply of two pools that need approval.
func poolctlStopsWaiting(t *testing.T, b *Bed, ctl poolctl) {
	gated := func(name string) string { return poolDocument("upcloud/"+name, b.Bed("upcloud").Spec(1)) }
	const prompt = "poolctl approve "
	interrupt := func(p *poolctlProcess, exitCode int, waiting ...string) *poolctlProcess {
		t.Helper()
		Check(t, p.cmd.Process.Signal(os.Interrupt))
		p.exits(exitCode).says("the run carries on")
		for _, id := range waiting {
			ctl.run(0, "cancel", id)
		}
		return p
	}
	file := ctl.given(gated("one") + gated("two"))

	inTurn := file.start("apply", "-f", "-")
	interrupt(inTurn, 1, inTurn.await(prompt)).says("(upcloud/two): not applied")

	together := file.start("apply", "-f", "-", "--parallel", "2")
	interrupt(together, 3, together.await(prompt), together.await(prompt))
}

func poolctlText(t *testing.T, b *Bed, ctl poolctl) {
	b.Fail(Fault{Op: "create", Message: "no\x1b]0;title\a \u009b2J\u202e <b>stock</b>"})
	defer b.Fail(Fault{})
	failed := ctl.given(poolDocument("scaleway/first", b.Spec(1))+poolDocument("scaleway/second", b.Spec(1))).run(1, "apply", "-f", "-", "-v", "-o", "json")
	failed.says("<b>stock</b>", "document 2 (scaleway/second): not applied")
	if text := failed.progress + failed.out.String(); strings.ContainsAny(text, "\x1b\a\u009b\u202e") {
		t.Errorf("control characters reached the terminal: %q", text)
	}
	var runs []api.Run
	Check(t, json.Unmarshal(failed.out.Bytes(), &runs))
	Equal(t, "the error in JSON", runs[0].Error.Message, b.Get("/v1/runs/"+runs[0].ID).OK().Error.Message)

	ctl.given(poolDocument("scaleway/marked", b.Spec(1)+"scaleway: {tags: [\"``` <img src=x> @all\"]}")).run(2, "preview", "-f", "-", "-o", "markdown").
		prints("1 to change", "\n````diff\n", "+ scaleway.tags: [\"``` <img src=x> @all\"]\n", "\n````\n")
}

func poolctlLostAnswer(t *testing.T, b *Bed, ctl poolctl) {
	b.Put("once", b.Spec(1))
	target, err := url.Parse(b.URL)
	Check(t, err)
	var lost atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(*http.Response) error {
		if lost.CompareAndSwap(false, true) {
			return errors.New("lost")
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	defer server.Close()
	ctl.url = server.URL
	ctl.run(0, "scale", "scaleway/once", "3").says("trying again")
	Equal(t, "runs", len(Decode[api.Page[api.Run]](b.Get("/v1/runs?pool=once"), 200).Items), 2)
}

func curlExample(t *testing.T, b *Bed, _ poolctl) {
	page, err := os.ReadFile(filepath.Join(Root(), "docs", "pipelines.md"))
	Check(t, err)
	script := regexp.MustCompile("(?s)## Plain curl.*?```sh\n(.*?)```").FindSubmatch(page)[1]
	for range 2 {
		cmd := exec.Command("sh", "-eu", "-c", string(script))
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "POOLKEEPER_URL=" + b.URL, "POOLKEEPER_TOKEN=" + b.Token, "BUILD_ID=7"}
		output, err := cmd.CombinedOutput()
		Equal(t, "error", err, nil)
		wantPhrases(t, string(output), `"status":"succeeded"`, `"currentSize":3`)
	}
	Equal(t, "runs", len(Decode[api.Page[api.Run]](b.Get("/v1/runs?pool=batch"), 200).Items), 1)
}
