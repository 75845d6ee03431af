package simulation

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"pgregory.net/rapid"

	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/store"
	"poolkeeper/tests/harness"
)

var histories = flag.Int("histories", 0, "try this many histories from a random seed, instead of the seeded sample")

func TestHistories(t *testing.T) {
	shards, checks := 1, 200
	switch {
	case *histories > 0:
		shards = runtime.GOMAXPROCS(0)
		checks = (*histories + shards - 1) / shards
	case testing.Short():
		checks = 20
	}
	defaults := map[string]any{"rapid.checks": checks, "rapid.steps": 16, "rapid.nofailfile": true}
	if *histories == 0 {
		defaults["rapid.seed"] = 1
	}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		harness.Check(t, flag.Set(name, fmt.Sprint(value)))
	}
	empty := emptyRecords(t)
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			dir := memoryDir(t)
			rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, func(t *rapid.T) { history(t, dir, empty) }) })
		})
	}
}

// history draws a cluster and a cloud, and then takes random steps. Each history has only some kinds of step,
// so that those it has meet each other more often.
func history(t *rapid.T, dir string, emptyRecords []byte) {
	w := &world{t: t, dir: dir, stacks: map[string]stack{}, requests: map[string]*request{}, pools: map[string]agreement{}}
	w.config, w.theme = w.anyConfig(), w.anyTheme()
	w.cloud = model{
		groups: map[string]*group{}, stock: 100, providerReturnsEarly: pick(w, "provider returns early", false, true),
		lag: pick(w, "lag", 3*time.Second, 0, 25*time.Second), blind: pick(w, "blind", 0, 4*time.Second),
		blocksDrains: pick(w, "blocks drains", false, true),
	}
	w.replaceRecords(emptyRecords)
	w.start()
	defer func() { w.kill() }()

	first := w.submit(stacks.Submission{Cluster: cluster, Pool: "web", Action: api.ActionPut, Body: []byte(w.anySpec())})
	if first != nil && pick(w, "starts with a pool", true, true, true, false) && w.await(first.ID).Approval != nil {
		w.approve(first.ID)
		w.await(first.ID)
	}
	actions := map[string]func(*rapid.T){"": func(*rapid.T) { w.check() }}
	for _, action := range []struct {
		name   string
		do     func()
		always bool
	}{
		{"request", w.request, true}, {"ask", w.request, true}, {"decide", w.decide, true}, {"pass", w.pass, true},
		{"preview", w.previewAndApply, false}, {"cancel", w.cancel, false}, {"extend", w.extend, false},
		{"freeze", w.freeze, false}, {"block", w.blockDrains, false}, {"edit outside", w.editOutside, false},
		{"fail", w.fail, false}, {"crash", w.crash, false}, {"backup", w.backUpOrRestore, false},
	} {
		if action.always || pick(w, "has "+action.name, false, true) {
			actions[action.name] = func(*rapid.T) {
				action.do()
				// Half a call off, so that the next step falls in the middle of one.
				w.wait(pick[time.Duration](w, "then", 40, 0, 1, 2, 3, 4, 6, 9, 14)*latency + latency/2 + 7*time.Millisecond)
			}
		}
	}
	t.Repeat(actions)
	w.checkEveryRunEnds()
}

func (w *world) anyConfig() *config.Config {
	source := config.Source{Sandbox: map[string]config.Cluster{cluster: {Provider: "upcloud", ID: clusterID}}}
	c, err := source.Parse([]byte("{observeEvery: 10m, runTimeout: 8m}"))
	w.must(err)
	policy := &c.Clusters[cluster].Policy
	policy.Kubeconfig = pick(w, "kubeconfig", "modeled", "modeled", "")
	policy.Approval = pick(w, "approval", api.ApproveNever, api.ApproveNever, api.ApproveDestructive, api.ApproveAlways)
	policy.ApprovalTimeout, policy.Concurrency = api.Duration(time.Hour), pick(w, "concurrency", 2, 1)
	policy.Guardrails.MaxNodes = pick(w, "maxNodes", nil, new(8))
	return c
}

// emptyRecords spares each history the migrations.
func emptyRecords(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "records.db")
	db, err := store.Open(context.Background(), path)
	harness.Check(t, err)
	harness.Check(t, db.Close())
	records, err := os.ReadFile(path)
	harness.Check(t, err)
	return records
}

// memoryDir is in memory where the system has such a folder, since every transaction is synced.
func memoryDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "poolkeeper-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { harness.Check(t, os.RemoveAll(dir)) })
	return dir
}
