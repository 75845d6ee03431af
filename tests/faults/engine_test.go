package faults

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/localbackend/sandbox"
	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/engine"
	. "poolkeeper/tests/harness"
)

// bare is an engine in the test's own process, in the place of a bed's service.
type bare struct {
	*Bed
	engine  *engine.Engine
	target  engine.Target
	program *programs.Provider
}

func takeOver(t *testing.T, b *Bed) *bare {
	b.Stop()
	data, binary := localbackend.DataDir(b.Path("data")), Binary(t, "poolkeeper")
	key, err := data.Unlock(Passphrase)
	Check(t, err)
	options := engine.Options{Data: data, Key: key, WorkerCommand: []string{binary, "worker"}, Log: slog.Default()}
	target := engine.Target{Stack: localbackend.Stack{Project: b.Provider, Name: "web"}, Log: func(line string) { t.Log(line) }}
	if fake, isReal := b.Cloud.(*FakeCloud); isReal {
		options.PluginDir = filepath.Dir(Cached(t, "plugins", "pulumi-resource-"+b.Provider))
		target.Cluster, target.Env = cloud.Cluster{Provider: b.Provider, ID: fake.API.ClusterID, Zones: fake.API.Zones}, fake.API.Env()
	}
	for _, c := range sandbox.Clusters(data.Sandbox()) {
		if c.Provider == b.Provider && target.Env == nil {
			target.Cluster, target.Env = cloud.Cluster{Provider: c.Provider, ID: c.ID, Zones: c.Zones}, c.Env
			target.PluginCommand = []string{binary, "sandbox-plugin"}
		}
	}
	e, err := engine.New(options)
	Check(t, err)
	t.Cleanup(e.Close)
	return &bare{b, e, target, programs.For(b.Provider)}
}

func (b *bare) open() *engine.Session {
	session, err := b.engine.Open(context.Background(), b.target)
	Check(b.TB, err)
	b.TB.Cleanup(func() { Check(b.TB, session.Close()) })
	return session
}

// pool is one to create or, given a reading, to change.
func (b *bare) pool(name string, size int, reading cloud.Reading) cloud.Pool {
	text := b.Spec(size)
	if b.Provider == "scaleway" {
		text += "scaleway: {placementGroup: {policyType: low_latency}}"
	}
	s, err := b.program.ReadSpec([]byte(text))
	Check(b.TB, err)
	goal := programs.Goal{Cluster: b.target.Cluster, CloudName: name, DefaultZones: b.target.Cluster.Zones, Spec: s}
	if goal.Live, err = b.program.Observe(b.target.Cluster, reading); goal.Live != nil {
		pool, _ := b.program.Remaining(goal)
		return pool
	}
	Check(b.TB, err)
	pool, err := b.program.Creation(goal)
	Check(b.TB, err)
	return pool
}

func TestTwoGenerations(t *testing.T) {
	t.Parallel()
	for name, newBed := range killBeds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, provider, _ := strings.Cut(name, "/")
			twoGenerations(t, takeOver(t, newBed(t, provider, Settings{})))
		})
	}
}

func twoGenerations(t *testing.T, b *bare) {
	ctx, s := t.Context(), b.open()
	must := func(reading cloud.Reading, err error) cloud.Reading { t.Helper(); Check(t, err); return reading }
	// spares runs an operation, which must leave one generation as it was: in the stored stack, and in the cloud.
	spares := func(generation int, name, operation string, do func()) {
		t.Helper()
		look := func() string {
			checkpoint, err := backendOf(b.Bed).Read(s.Stack)
			Check(t, err)
			groups := slices.DeleteFunc(b.PlacementGroups(), func(p CloudPool) bool { return !strings.Contains(p.Name, name) })
			return fmt.Sprintf("%v %v %s", b.InCloud(name), groups, slices.DeleteFunc(checkpoint.Resources, func(r localbackend.Resource) bool {
				return r.Name != cloud.ResourceName(cloud.PartOf(r.Name), generation)
			}))
		}
		s.Exclude(generation)
		before := look()
		do()
		Equal(t, name+" after "+operation, look(), before)
	}

	must(s.Up(ctx, b.pool("first", 2, cloud.Reading{}), 1))
	b.Resize("first", 6) // which a refresh would record, and an up undo
	var second cloud.Reading
	spares(1, "first", "a create", func() { must(s.Up(ctx, b.pool("second", 2, cloud.Reading{}), 2)) })
	spares(1, "first", "a refresh", func() { second = must(s.Refresh(ctx, cloud.Pool{}, 2)) })
	spares(1, "first", "a preview", func() { Check(t, s.Preview(ctx, b.pool("second", 4, second), 2)) })
	spares(1, "first", "a resize", func() { second = must(s.Up(ctx, b.pool("second", 4, second), 2)) })
	Equal(t, "the second's size, as counted", second.Status.Target, 4)
	spares(2, "second", "a refresh", func() { Equal(t, "the first's size", must(s.Refresh(ctx, cloud.Pool{}, 1)).Status.Target, 6) })
	spares(2, "second", "a destroy", func() { Check(t, s.Destroy(ctx)) })
	Equal(t, "pools after a destroy", len(b.Pools()), 1)
	Equal(t, "parts after a destroy", len(must(s.State()).Parts), 0)

	id := b.Add("third", 2)
	spares(2, "second", "an import", func() {
		Equal(t, "the adopted pool", must(s.Import(ctx, cloud.Pool{}, engine.IDs{cloud.Main: id}, 3)).Parts[cloud.Main].ID, id)
	})
	spares(2, "second", "a destroy of the newer", func() { Check(t, s.Destroy(ctx)) })
	s.Exclude(0)
	Equal(t, "the size of the one that is left", must(s.Refresh(ctx, cloud.Pool{}, 2)).Status.Target, 4)
	Check(t, s.Destroy(ctx))
	Equal(t, "pools and groups at the end", len(b.Pools())+len(b.PlacementGroups()), 0)
}

func TestKeepAlive(t *testing.T) {
	t.Parallel()
	b := takeOver(t, Sandbox(t, "upcloud", Settings{}))
	pool, failed, first := b.pool("web", 2, cloud.Reading{}), make(chan error), b.open()

	b.engine.KeepAlive(time.Now())
	b.Untouched(func() {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		_, err := first.Up(ctx, pool, 1)
		Equal(t, "an operation waits for a renewal", errors.Is(err, context.DeadlineExceeded), true)
	})

	// The test renews for longer than any one renewal lasts, and then falls silent.
	const lasts = 3 * time.Second
	gate, renew := b.Hold("after create"), func() { b.engine.KeepAlive(time.Now().Add(lasts)) }
	go func() {
		_, err := first.Up(t.Context(), pool, 1)
		failed <- err
	}()
	Eventually(t, func() string {
		if renew(); len(b.Pools()) == 0 {
			return "the create has not reached the cloud"
		}
		return ""
	})
	gate.Await()
	for range 40 {
		select {
		case err := <-failed:
			t.Fatalf("it ended although it was renewed: %v", err)
		case <-time.After(lasts / 30):
			renew()
		}
	}
	failure, _ := errors.AsType[*engine.Error](Receive(t, failed, "the worker to stop"))
	Equal(t, "it was killed", failure != nil && failure.Kind == engine.Crashed, true)
}
