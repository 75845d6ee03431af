package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
	"poolkeeper/tests/scenarios"
)

// timerBed is a sandbox whose clock starts on a Monday at noon UTC, and whose webhooks say when its timers have acted.
type timerBed struct {
	*Bed
	calls  chan hookCall
	monday time.Time
	// heard are the messages so far. A restart may repeat one.
	heard map[string]bool
}

func newTimerBed(t *testing.T, provider string, settings Settings) timerBed {
	t.Parallel()
	url, calls := hookReceiver(t)
	settings.Top += fmt.Sprintf("\nwebhooks: [{name: all, url: %q, secret: %s, oldSecret: %s}]", url, hookSecret, oldHookSecret)
	const week = 7 * 24 * time.Hour
	monday := time.Now().UTC().Truncate(week).Add(week) // Go's first day is a Monday.
	service := NewService(t, SandboxConfig(provider, settings), "--sandbox")
	service.Skip(time.Until(monday) + 12*time.Hour)
	service.Start()
	return timerBed{service.Bed(provider), calls, monday, map[string]bool{}}
}

func (b timerBed) skipTo(sinceMonday time.Duration) { b.Skip(b.monday.Add(sinceMonday).Sub(b.Now())) }

// next fails unless the next thing to happen unasked is the one described.
func (b timerBed) next(want string) hookCall {
	b.TB.Helper()
	got, call := b.hear(want)
	if got != want {
		b.TB.Fatalf("next came %q, want %q: %+v", got, want, call.Data.Run.Error)
	}
	return call
}

// together is next for things with no step of the test between them, whose webhooks may come in any order.
func (b timerBed) together(want ...string) {
	b.TB.Helper()
	got := make([]string, len(want))
	for i := range got {
		got[i], _ = b.hear(strings.Join(want, " and "))
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		b.TB.Fatalf("next came %q, want %q", got, want)
	}
}

// hear describes the next webhook that is neither a repeat nor about a person's run.
func (b timerBed) hear(awaited string) (string, hookCall) {
	b.TB.Helper()
	for {
		call := Receive(b.TB, b.calls, awaited)
		if call.answer <- 200; b.heard[call.id] {
			continue
		}
		b.heard[call.id] = true
		got := call.Type + " " + call.Data.Pool
		if run := call.Data.Run; run.ID != "" {
			if run.RequestedBy != "poolkeeper" {
				continue
			}
			got = fmt.Sprint(run.Interface, " ", run.Pool, " ", run.Status)
		}
		return got, call
	}
}

// refusals waits until the timers have been refused that many times, and lists them.
func (b timerBed) refusals(count int) string {
	b.TB.Helper()
	b.AwaitOutput("msg=\"timer refused\"", count)
	return strings.Join(strings.Fields(everyPage(b.Client, "/v1/audit?caller=poolkeeper", func(e api.AuditEntry) string {
		if e.Refusal == nil {
			return ""
		}
		return e.Interface + ":" + string(e.Refusal.Code)
	})), " ")
}

const officeHours = `schedules:
- {cron: 0 20 * * MON-FRI, timeZone: UTC, size: 0}
- {cron: 0 8 * * MON-FRI, timeZone: UTC, reset: true}
`

func TestSchedules(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{})
	size := func(when string, want int) { t.Helper(); Equal(t, "size "+when, b.InCloud("web").Size, want) }
	b.Put("web", b.Spec(2)+officeHours)
	Equal(t, "the next firing", b.Pool("web").NextFiring.At, b.monday.Add(20*time.Hour))

	b.skipTo(20 * time.Hour)
	b.next("schedule web succeeded")
	size("at night", 0)
	b.Untouched(func() { b.Put("web", b.Spec(2)+officeHours) })
	pool := b.Pool("web")
	Equal(t, "drift at night", len(pool.Drift), 0)
	Equal(t, "the override is the schedule's", pool.Override.Scheduled, true)
	Equal(t, "the firing after", pool.NextFiring.At, b.monday.Add(32*time.Hour))

	b.Wait("POST", b.P("web")+"/scale", "{size: 3, for: 1h}").OK()
	b.Skip(time.Hour)
	b.next("timer web succeeded")
	size("after an hour's work at night", 0)

	b.skipTo(32 * time.Hour)
	b.next("schedule web succeeded")
	size("in the morning", 2)
	Equal(t, "the override in the morning", b.Pool("web").Override, nil)

	b.Stop()
	b.skipTo(5*24*time.Hour + 12*time.Hour)
	before := len(b.Writes())
	b.Start()
	b.next("schedule web succeeded")
	size("on Saturday, after four days down", 0)
	Equal(t, "writes to catch up", len(b.Writes())-before, 1)
	Equal(t, "the firing after the weekend", b.Pool("web").NextFiring.At, b.monday.Add(7*24*time.Hour+8*time.Hour))

	b.Put("web", b.Spec(2))
	size("without schedules", 2)
	Equal(t, "the next firing without schedules", b.Pool("web").NextFiring, nil)
}

func TestTimersObeyFreezesAndFailures(t *testing.T) {
	b := newTimerBed(t, "openstack", Settings{})
	b.Put("web", b.Spec(2)+"autoscaling: {min: 1, max: 4}\nschedules: [{cron: 0 20 * * *, timeZone: UTC, autoscaling: {min: 1, max: 2}}]")
	b.Put("brief", b.Spec(1)+"ttl: 1h")
	b.Do("PUT", "/v1/clusters/openstack/freeze", "reason: launch").Expect(204)
	b.Untouched(func() {
		b.skipTo(20 * time.Hour)
		b.next("pool.expiring brief")
		b.refusals(1)
		b.Skip(time.Hour)
		Equal(t, "the audit log", b.refusals(2), "expiry:frozen schedule:frozen")
	})
	b.Do("POST", b.P("brief")+"/extend", "for: 7d").Expect(200)

	b.Fail(Fault{Op: "update", Message: "quota exceeded", Times: 1})
	b.Do("DELETE", "/v1/clusters/openstack/freeze", "").Expect(204)
	b.Skip(time.Minute)
	b.next("schedule web failed")
	b.Skip(5 * time.Minute)
	b.next("schedule web succeeded")
	Equal(t, "the most nodes", b.Pool("web").Override.Bounds.Max, 2)
}

func TestSchedulesAreCheckedBeforehand(t *testing.T) {
	b := newTimerBed(t, "gcp", Settings{Cluster: "guardrails: {maxPoolSize: 6}"})
	for schedule, want := range map[string][]string{
		"{cron: 0 20 * *, timeZone: UTC, size: 0}":                         {"schedules[0].cron", "5 fields"},
		"{cron: 0 20 * * 6-8, timeZone: UTC, size: 0}":                     {"schedules[0].cron", "SUN"},
		"{cron: '@every 1s', timeZone: UTC, size: 0}":                      {"schedules[0].cron"},
		"{cron: 'TZ=UTC', timeZone: UTC, size: 0}":                         {"schedules[0].cron"},
		"{cron: 0 0 30 2 *, timeZone: UTC, size: 0}":                       {"no date matches"},
		"{cron: 0 20 * * *, size: 0}":                                      {"schedules[0].timeZone"},
		"{cron: 0 20 * * *, timeZone: Local, size: 0}":                     {"not a time zone"},
		"{cron: 0 20 * * *, timeZone: ../../etc/passwd, size: 0}":          {"not a time zone"},
		"{cron: 0 20 * * *, timeZone: UTC}":                                {"one of size, autoscaling and reset"},
		"{cron: 0 20 * * *, timeZone: UTC, size: 2, reset: true}":          {"one of size, autoscaling and reset"},
		"{cron: 0 20 * * *, timeZone: UTC, size: 3}":                       {"schedules[0].size", "zones"},
		"{cron: 0 20 * * *, timeZone: UTC, autoscaling: {min: 4, max: 2}}": {"schedules[0].autoscaling.min"},
	} {
		b.Do("PUT", b.P("web"), b.Spec(2)+"schedules: ["+schedule+"]").Refused(api.Invalid, want...)
	}
	b.Do("PUT", b.P("web"), b.Spec(2)+"autoscaling: {min: 2, max: 4}\n"+officeHours).Refused(api.Invalid, "schedules[0].size", "autoscales")
	b.Do("PUT", b.P("web"), b.Spec(2)+"schedules: [{cron: 0 8 * * *, timeZone: UTC, size: 8}]").Refused(api.Guardrail, "schedules[0].size", "at most 6")
	b.Do("PUT", b.P("web"), b.Spec(2)+"ttl: 5s").Refused(api.Invalid, "ttl", "at least 1m")
	Equal(t, "pools in the cloud", len(b.Pools()), 0)
}

func TestTimeToLive(t *testing.T) {
	b := newTimerBed(t, "upcloud", Settings{})
	brief := b.Spec(1) + "ttl: 8h\n"
	b.Put("web", brief)
	b.Put("kept", brief+"deletionPolicy: prevent")
	Equal(t, "the expiry of a protected pool", b.Pool("kept").Expiry, nil)
	b.Do("POST", b.P("kept")+"/extend", "").Refused(api.Conflict, "does not expire")
	first := b.Pool("web").Expiry.At
	Equal(t, "time to live", first.Sub(b.Now()).Round(time.Hour), 8*time.Hour)

	b.Skip(6 * time.Hour)
	b.next("pool.expiring web")
	b.Put("web", brief)
	Equal(t, "the expiry after the same spec again", *b.Pool("web").Expiry, api.Expiry{At: first, Warned: true})

	b.Do("POST", b.P("web")+"/extend", "for: 0s").Refused(api.Invalid, "for", "longer than 0")
	b.Do("POST", "/v1/tokens", "{name: a, expiresIn: 0d, grants: [{role: viewer, team: a, cluster: gcp}]}").Refused(api.Invalid, "expiresIn", "longer than 0")
	b.Do("POST", b.P("web")+"/extend", "for: 400d").Refused(api.Invalid, "more than a year")
	gate := b.Hold("before update")
	resize := b.Do("PATCH", b.P("web"), "size: 2").Accepted()
	gate.Await()
	extend := func() { b.With("Idempotency-Key", "once").Do("POST", b.P("web")+"/extend", "").Expect(200) }
	extend()
	gate.Release()
	b.Await(resize).OK()
	extend()
	Equal(t, "the expiry after an extension in mid-run", *b.Pool("web").Expiry, api.Expiry{At: first.Add(8 * time.Hour)})
	b.Put("web", brief)

	// Even an expiry that has passed unseen is announced, and leaves time to act.
	b.Skip(48 * time.Hour)
	b.next("pool.expiring web")
	Equal(t, "the notice given", b.Pool("web").Expiry.At.Sub(b.Now()) > 10*time.Minute, true)
	b.Skip(15 * time.Minute)
	b.next("expiry web succeeded")
	b.Get(b.P("web")).Refused(api.NotFound)
	Equal(t, "pools left", len(b.Pools()), 1)

	b.Untouched(func() { b.Do("PUT", b.P("web"), "deletionPolicy: delete\n"+brief).Refused(api.Expired, "revive=true") })
	b.Wait("PUT", b.P("web")+"?revive=true", brief).OK()
	Equal(t, "the second life", b.Pool("web").Expiry.At.Sub(b.Now()).Round(time.Hour), 8*time.Hour)
	b.Wait("DELETE", b.P("web"), "").OK()
	b.Put("web", brief)

	b.Patch("kept", "deletionPolicy: abandon")
	b.Patch("web", "ttl: null")
	b.Untouched(func() {
		b.Skip(7 * time.Hour)
		b.next("pool.expiring kept")
		b.Skip(time.Hour)
		b.next("expiry kept succeeded")
	})
}

func TestAnExtensionStopsAnExpiryThatIsQueued(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{Cluster: "concurrency: 1"})
	b.Put("web", b.Spec(1)+"ttl: 1h")
	gate := b.Hold("before create")
	b.Do("PUT", b.P("slow"), b.Spec(1)).Accepted()
	gate.Await()
	b.Skip(50 * time.Minute)
	b.next("pool.expiring web")
	b.Skip(time.Hour)
	b.AwaitOutput("msg=\"timer fired\"", 1)
	b.Do("POST", b.P("web")+"/extend", "").Expect(200)
	gate.Release()
	Equal(t, "why", b.next("expiry web failed").Data.Run.Error.Message, "pool web has been given longer to live")
	Equal(t, "status", b.Pool("web").Status, api.PoolReady)
}

func TestTimersAreApprovedWhenTheyAreSet(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{Cluster: "approval: destructive"})
	approver := b.As("approver", "approver * *")
	b.Put("web", b.Spec(2))
	for _, patch := range []string{officeHours, "ttl: 2d"} {
		run := b.AwaitStatus(b.Do("PATCH", b.P("web"), patch).Accepted(), api.RunAwaitingApproval)
		approver.Wait("POST", "/v1/runs/"+run.ID+"/approve", "").OK()
	}
	b.skipTo(20 * time.Hour)
	b.next("schedule web succeeded")
	b.Patch("web", "schedules: null")
	b.Skip(48 * time.Hour)
	b.next("pool.expiring web")
	b.Skip(time.Hour)
	b.next("expiry web succeeded")
}

func TestRepair(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{})
	sweep := func() { b.Skip(5 * time.Minute) }
	b.Put("reported", b.Spec(2))
	b.Put("repaired", b.Spec(2)+"repairDrift: true")
	b.Put("scaling", b.Spec(2)+"repairDrift: true\nautoscaling: {min: 1, max: 5}")

	b.Resize("reported", 4)
	b.Resize("scaling", 4)
	sweep()
	b.next("drift.found reported")
	b.Resize("repaired", 4)
	sweep()
	b.together("drift.found repaired", "repair repaired succeeded")
	for name, want := range map[string]int{"reported": 4, "repaired": 2, "scaling": 4} {
		Equal(t, "size of "+name, b.InCloud(name).Size, want)
		Equal(t, "currentSize of "+name, b.Pool(name).Outputs.CurrentSize, want)
	}
	Equal(t, "the drift that is only reported", scenarios.Describe(b.Pool("reported").Drift), "size 4>2")

	// The pool goes between the reading that found drift and its repair.
	b.Do("PUT", "/v1/clusters/scaleway/freeze", "reason: launch").Expect(204)
	b.Resize("repaired", 3)
	sweep()
	b.next("drift.found repaired")
	Equal(t, "the audit log", b.refusals(1), "repair:frozen")
	b.Remove("repaired")
	b.Do("DELETE", "/v1/clusters/scaleway/freeze", "").Expect(204)
	b.Untouched(func() {
		b.Skip(time.Minute)
		b.AwaitOutput("msg=\"timer fired\"", 2)
		repair := Decode[api.Page[api.Run]](b.Get("/v1/runs?pool=repaired&kind=up"), 200).Items[0]
		b.Await(repair).Refused(api.ReplacementRefused, "left to a person")
	})
	Equal(t, "status", b.Pool("repaired").Status, api.PoolMissing)
}

func TestARepairThatFailsIsTriedAgain(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{})
	b.Put("web", b.Spec(2)+"repairDrift: true")
	b.Fail(Fault{Op: "update", Message: "quota exceeded", Times: 1})
	b.Resize("web", 4)
	b.Skip(5 * time.Minute)
	b.together("drift.found web", "repair web failed")
	b.Skip(time.Hour)
	b.next("repair web succeeded")
	Equal(t, "the size", b.InCloud("web").Size, 2)
}

func TestAnEditDoesNotLetThePipelineReviveAPool(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{})
	b.Put("web", b.Spec(1)+"ttl: 1h")
	b.Patch("web", "{labels: {debug: 'yes'}, ttl: 2h}")
	b.Skip(2 * time.Hour)
	b.next("pool.expiring web")
	b.Skip(time.Hour)
	b.next("expiry web succeeded")
	b.Do("PUT", b.P("web"), b.Spec(1)+"ttl: 1h").Refused(api.Expired)
	b.Put("web", b.Spec(2)+"ttl: 1h")
}

func TestWhatACanceledCreateLeftExpires(t *testing.T) {
	b := newTimerBed(t, "scaleway", Settings{})
	b.CancelCreate(b.Spec(3) + "ttl: 1h")
	b.Do("POST", b.P("web")+"/extend", "").Expect(200)
	b.Skip(2 * time.Hour)
	b.next("pool.expiring web")
	b.Skip(time.Hour)
	b.next("expiry web succeeded")
	Equal(t, "pools left", len(b.Pools()), 0)
}
