//go:build integration

package integration

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

func TestReplicasActAsOne(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, Settings{Top: "observeEvery: 24h\ninterruptGrace: 1s\nshutdownGrace: 1ms", Cluster: "concurrency: 1"})
	a, b, c := f[0], f[1], f[2]

	t.Run("order, limits and events span replicas", func(t *testing.T) {
		gate := a.Hold("before create")
		token := a.As("pipeline", "operator ml scaleway").Token
		first := Client{TB: t, URL: b.URL, Token: token}.Do("PUT", a.P("web"), a.Spec(1)).Accepted()
		gate.Await()
		second := c.Do("PATCH", a.P("web"), "size: 2").Accepted()
		third := a.Do("PUT", a.P("db")+"?team=ml", a.Spec(3)).Accepted()
		Equal(t, "what the same pool waits for", second.BlockedBy, first.ID)
		Equal(t, "what the same cluster waits for", third.BlockedBy, first.ID)
		_, others := f.executorOf(first)
		var last api.Event
		for event := range others[0].Events(first) {
			gate.Release()
			Equal(t, "an event's number", event.Seq, last.Seq+1)
			last = event
		}
		Equal(t, "the last event", last.Status, api.RunSucceeded)
		second, third = a.Await(second).OK(), b.Await(third).OK()
		Equal(t, "the runs overlapped", third.StartedAt.Before(second.FinishedAt), false)
		Equal(t, "writes", fmt.Sprint(a.Writes()), "[create update create]")
		Equal(t, "size", c.Pool("web").Outputs.CurrentSize, 2)
	})

	t.Run("any replica cancels", func(t *testing.T) {
		gate := a.Hold("before update")
		run := a.Do("PATCH", a.P("web"), "size: 5").Accepted()
		gate.Await()
		_, others := f.executorOf(run)
		others[0].Do("POST", "/v1/runs/"+run.ID+"/cancel", "").Accepted()
		others[1].Await(run).Refused(api.Canceled)
		Equal(t, "size", a.InCloud("web").Size, 2)
	})

	t.Run("a schedule and a sweep fire once", func(t *testing.T) {
		b.Patch("web", fmt.Sprintf(`schedules: [{cron: "0 %d * * *", timeZone: UTC, size: 4}]`, (time.Now().UTC().Hour()+12)%24))
		a.Skip(25 * time.Hour)
		Eventually(t, func() string {
			if c.Pool("web").Outputs.CurrentSize != 4 {
				return "the schedule has not acted"
			}
			return ""
		})
		f.whoSaid("msg=observed")
		c.Wait("POST", a.P("web")+"/refresh", "").OK()
		runs := Decode[api.Page[api.Run]](c.Get("/v1/runs"), 200).Items
		Equal(t, "scheduled runs", len(slices.DeleteFunc(runs, func(r api.Run) bool { return r.Interface != "schedule" })), 1)
		Equal(t, "sweeps", f.count("msg=observed"), 1)
	})

	t.Run("a replica that shuts down hands over its run and its duties", func(t *testing.T) {
		gate := a.Hold("before update")
		run := a.Do("PATCH", a.P("db"), "size: 6").Accepted()
		gate.Await()
		executor, others := f.executorOf(run)
		executor.Stop()
		others[0].Await(run).OK()
		Equal(t, "size", a.InCloud("db").Size, 6)
		Equal(t, "leases that had to lapse", f.count("lapsed"), 0)

		leader, rest := f.whoSaid("msg=observed")
		if leader != executor {
			leader.Stop()
		}
		a.Skip(25 * time.Hour)
		rest.whoSaid("msg=observed")
	})
}

func TestAKilledReplicasCreateIsAdopted(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, Settings{})
	gate := f[0].Hold("after create")
	run := f[0].Do("PUT", f[0].P("web"), f[0].Spec(2)).Accepted()
	gate.Await()
	victim, others := f.executorOf(run)
	victim.Kill()
	Equal(t, "the pool's ID", others[0].Await(run).OK().Outputs.ID, victim.InCloud("web").ID)
	Equal(t, "writes", fmt.Sprint(victim.Writes()), "[create]")
	Equal(t, "locks left", victim.Database.SQL(`SELECT COUNT(*) FROM pulumi_state WHERE key LIKE '%/locks/%'`), "0")
}

// The silent replica's update waits at the cloud's door while the others finish that run
// and a later one. If its engine were still alive, opening the door would undo the later one.
func TestASilentReplicaIsNoSecondWriter(t *testing.T) {
	t.Parallel()
	signal := func(s syscall.Signal) func(replica) {
		return func(r replica) { Check(r.TB, syscall.Kill(r.PID(), s)) }
	}
	for name, fault := range map[string]struct{ begin, end func(replica) }{
		"paused":  {signal(syscall.SIGSTOP), signal(syscall.SIGCONT)},
		"cut off": {func(r replica) { r.proxy.Cut() }, func(r replica) { r.proxy.Mend() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 3, Settings{})
			f[0].Put("web", f[0].Spec(2))
			gate := f[0].Hold("before update")
			run := f[0].Do("PATCH", f[0].P("web"), "size: 4").Accepted()
			gate.Await()
			victim, others := f.executorOf(run)
			fault.begin(victim)
			others[0].Await(run).OK()
			others[1].Patch("web", "size: 6")
			checkpoint := victim.Checkpoint("scaleway", "web")

			gate.Release()
			fault.end(victim)
			victim.AwaitOutput(`let go of a run" run=`+run.ID, 1)
			Equal(t, "size", victim.InCloud("web").Size, 6)
			Equal(t, "writes", fmt.Sprint(victim.Writes()), "[create update update]")
			Equal(t, "the stack is as the others left it", slices.Equal(victim.Checkpoint("scaleway", "web"), checkpoint), true)

			others[0].Stop()
			others[1].Stop()
			Equal(t, "the revision that it serves", victim.Pool("web").Revision, 3)
			victim.Patch("web", "size: 8")
		})
	}
}

func TestAReplicaPassesOnTheRunsOfAClusterItDoesNotKnow(t *testing.T) {
	t.Parallel()
	b := newFleet(t, 1, Settings{Top: "interruptGrace: 1s\nshutdownGrace: 1ms"})[0]
	behind := NewLoneService(t, "clusters: {paris: {provider: scaleway, id: fr-par/11111111-2222-3333-4444-555555555555}}")
	behind.UseDatabase(b.Database)
	behind.Start()
	gate := b.Hold("before create")
	run := b.Do("PUT", b.P("web"), b.Spec(1)).Accepted()
	gate.Await()
	b.Stop()
	behind.AwaitMore("does not have the run's cluster", 1)
	b.Start()
	b.Await(run).OK()
	Equal(t, "writes", fmt.Sprint(b.Writes()), "[create]")
}

func TestARunOutlastsAnOutageOfTheDatabase(t *testing.T) {
	t.Parallel()
	b := newFleet(t, 1, Settings{})[0]
	gate := b.Hold("after create")
	run := b.Do("PUT", b.P("web"), b.Spec(1)).Accepted()
	gate.Await()
	b.Database.Refuse(true)
	b.Get(b.P("web")).Refused(api.Unavailable)
	b.Do("PATCH", b.P("web"), "size: 2").Refused(api.Unavailable)
	gate.Release()
	b.AwaitOutput("let go of a run", 1)
	b.Database.Refuse(false)
	Equal(t, "the pool's ID", b.Await(run).OK().Outputs.ID, b.InCloud("web").ID)
	Equal(t, "writes", fmt.Sprint(b.Writes()), "[create]")
}
