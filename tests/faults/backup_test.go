package faults

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

func TestRestoringAStaleBackup(t *testing.T) {
	t.Parallel()
	service := NewService(t, SandboxConfig("scaleway", Settings{})+"  gcp: {approval: always}\n", "--sandbox")
	service.Env = []string{"TMPDIR=" + service.Path("tmp")} // so that it generates both secrets
	service.Start()
	data, archive := service.Path("data"), service.Path("backup.tar.gz")
	passphrase := strings.TrimSpace(read(t, service.Path("data", "passphrase")))
	service.Token = strings.TrimSpace(read(t, service.Path("data", "admin-token")))
	b, gcp := service.Bed("scaleway"), service.Bed("gcp")
	for _, name := range []string{"same", "resized", "deleted"} {
		b.Put(name, b.Spec(2))
	}
	b.Patch("same", "ttl: 8h")
	b.Put("grown", b.Spec(2)+"repairDrift: true")
	b.Put("kept", b.Spec(2)+"ttl: 8h")
	revoked, valid := b.As("revoked", "viewer * *"), b.As("valid", "viewer * *")
	isSignedIn := signIn(b, valid.Token)
	Equal(t, "a session before the backup", isSignedIn(), true)
	unapproved := b.AwaitStatus(b.Do("PUT", gcp.P("web"), gcp.Spec(2)).Accepted(), api.RunAwaitingApproval)
	gate := b.Hold("after create")
	creating := b.Do("PUT", b.P("half"), b.Spec(2)).Accepted()
	gate.Await()
	queued := b.Do("DELETE", b.P("half"), "").Accepted()

	finish(t, b.Command("backup", "--data", data, archive), true, "passphrase")
	finish(t, b.Command("backup", "--data", data, archive), false, "already exists")
	finish(t, b.Command("backup", "--data", b.Path("tmp"), archive+"2"), false, "not a poolkeeper data directory")
	checkArchive(t, archive, passphrase, service.Token)

	b.Do("POST", "/v1/runs/"+queued.ID+"/cancel", "")
	gate.Release()
	b.Await(creating).OK()
	b.Patch("resized", "size: 4")
	b.Patch("kept", "ttl: null")
	b.Do("DELETE", "/v1/tokens/revoked", "").Expect(204)
	b.Patch("grown", "size: 4")
	b.Wait("DELETE", b.P("deleted"), "").OK()
	b.Put("later", b.Spec(2))
	b.Stop()

	service.Env = append(service.Env, "POOLKEEPER_ADMIN_TOKEN="+service.Token)
	restore := func(archive, passphrase string) *exec.Cmd {
		return withEnv(b.Command("restore", "--sandbox", "--data", data, archive), "POOLKEEPER_PASSPHRASE="+passphrase)
	}
	finish(t, restore(archive, passphrase), false, "is not empty")
	// The disk is lost, and the clouds live on.
	Check(t, os.Rename(data, b.Path("lost")))
	Check(t, os.Mkdir(data, 0o700))
	Check(t, os.Rename(b.Path("lost", "sandbox"), b.Path("data", "sandbox")))
	whole := read(t, archive)
	write(t, archive+".cut", whole[:len(whole)-4])
	finish(t, restore(archive+".cut", passphrase), false, "not a usable backup")
	finish(t, restore(b.Path("config.yaml"), passphrase), false, "not a usable backup")
	finish(t, restore(archive, ""), false, "set POOLKEEPER_PASSPHRASE")
	finish(t, restore(archive, "another"), false, "wrong passphrase")

	b.Untouched(func() {
		finish(t, restore(archive, passphrase), true,
			"scaleway/same: as recorded", "scaleway/resized: size is 4 in the cloud and 2 in the record", "scaleway/deleted: not in the cloud",
			"scaleway/half: in the cloud, and its creation was not seen through", creating.ID, queued.ID, unapproved.ID,
			"Pools created after the backup are not listed")
		service.Env = append(service.Env, "POOLKEEPER_PASSPHRASE="+passphrase)
		b.Start()
		for _, run := range []api.Run{unapproved, creating, queued} {
			b.Await(run).Refused(api.Canceled, "restore")
		}
		for _, cluster := range Decode[api.Page[api.Cluster]](b.Get("/v1/clusters"), 200).Items {
			Equal(t, cluster.Name+" is frozen", cluster.Freeze != nil, true)
		}
		revoked.URL, valid.URL = b.URL, b.URL
		valid.Get("/v1/me").Refused(api.Unauthenticated, "came from a backup")
		b.Do("POST", "/v1/tokens/valid/release", "").Expect(204)
		valid.Get("/v1/me").Expect(200)
		Equal(t, "its session afterwards", isSignedIn(), false)
		revoked.Get("/v1/me").Refused(api.Unauthenticated, "came from a backup")
		b.Wait("PATCH", b.P("same"), "size: 4").Refused(api.Frozen, "restored from a backup")
		b.Wait("DELETE", b.P("same"), "").Refused(api.Frozen)
		b.Wait("PUT", b.P("deleted"), b.Spec(2)).Refused(api.Frozen)
		// The records can be corrected before anything acts on them.
		b.Put("resized", b.Spec(4))
		b.Wait("DELETE", b.P("deleted"), "").OK()
		b.Do("DELETE", "/v1/clusters/scaleway/freeze", "").Expect(204)
		b.Skip(11 * time.Hour)
		for _, name := range []string{"same", "grown"} {
			b.Do("POST", b.P(name)+"/release", "").Expect(200)
		}
		Equal(t, "the ttl has started again", b.Pool("same").Expiry.At.Sub(b.Now()).Round(time.Hour), 8*time.Hour)
		// The second warning shows that the timers have been through every pool once.
		for round := range 2 {
			b.Skip(7 * time.Hour)
			b.AwaitOutput("pool expires soon", round+1)
			b.Do("POST", b.P("same")+"/extend", "for: 7h").Expect(200)
		}
		Equal(t, "the pool whose ttl was removed is held", b.Pool("kept").TimersHeld != "", true)
		Equal(t, "repairs", strings.Count(b.Output(), "timer=repair"), 0)
		b.Patch("grown", "size: 4")
		b.Put("half", b.Spec(2))
		b.Wait("PUT", b.P("later"), b.Spec(2)).Refused(api.NameTaken, "import")
		b.Wait("POST", b.P("later")+"/import", "id: "+b.InCloud("later").ID).OK()
	})
	agree(b)
}

// signIn starts a web session, and returns a function that says whether it still works.
func signIn(b *Bed, token string) func() bool {
	jar, err := cookiejar.New(nil)
	Check(b.TB, err)
	browser := http.Client{Jar: jar}
	answer, err := browser.PostForm(b.URL+"/signin", url.Values{"token": {token}})
	Check(b.TB, err)
	Check(b.TB, answer.Body.Close())
	return func() bool {
		page, err := browser.Get(b.URL + "/clusters")
		Check(b.TB, err)
		Check(b.TB, page.Body.Close())
		return page.Request.URL.Path == "/clusters"
	}
}

func checkArchive(t *testing.T, archive string, secrets ...string) {
	info, err := os.Stat(archive)
	Check(t, err)
	Equal(t, "the archive's mode", info.Mode(), 0o600)
	compressed, err := gzip.NewReader(strings.NewReader(read(t, archive)))
	Check(t, err)
	content, err := io.ReadAll(compressed)
	Check(t, err)
	for _, unwanted := range append(secrets, ".pulumi/locks") {
		Equal(t, "the archive holds "+unwanted, strings.Contains(string(content), unwanted), false)
	}
}

func TestOwningTheDataDirectory(t *testing.T) {
	t.Parallel()
	b := Sandbox(t, "scaleway", Settings{})
	b.Put("web", b.Spec(2))
	rekey := func() *exec.Cmd { return b.Command("rekey", "--data", b.Path("data")) }
	finish(t, b.Command(b.Args...), false, "another poolkeeper is using this data directory")
	finish(t, rekey(), false, "another poolkeeper is using this data directory")
	b.Patch("web", "size: 4")
	b.Stop()

	finish(t, withEnv(b.Command(b.Args...), "POOLKEEPER_PASSPHRASE=another"), false, "wrong passphrase")
	finish(t, withEnv(b.Command(b.Args...), "POOLKEEPER_PASSPHRASE="), false, "set POOLKEEPER_PASSPHRASE")
	finish(t, withEnv(rekey(), "POOLKEEPER_PASSPHRASE=another"), false, "wrong passphrase")
	finish(t, rekey(), true, "The new passphrase is in "+b.Path("data", "passphrase"))
	finish(t, b.Command(b.Args...), false, "wrong passphrase")

	b.Env = append(b.Env, "POOLKEEPER_PASSPHRASE=")
	b.Start()
	b.Patch("web", "size: 2")
	agree(b)
	b.Stop()

	write(t, b.Path("data", "format"), "99\n")
	finish(t, b.Command(b.Args...), false, `has data format "99"`)
}
