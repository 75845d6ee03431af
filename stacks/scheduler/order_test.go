package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/scheduler"
)

var limits = scheduler.Limits{Runs: 4, Previews: 2, Changes: func(cluster string) int { return map[string]int{"a": 1, "b": 3}[cluster] }}

// TestBlockers plays random arrivals and endings, and checks the queue's promises after each.
func TestBlockers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []api.Kind{api.KindUp, api.KindUp, api.KindDestroy, api.KindRefresh, api.KindPreview}
	var (
		open  []run.Open
		order scheduler.Order
	)
	for step := range 5000 {
		if i := random.IntN(24); i >= len(open) {
			kind := kinds[random.IntN(len(kinds))]
			open = append(open, run.Open{
				ID: fmt.Sprint(step), Cluster: string(rune('a' + random.IntN(2))), Pool: fmt.Sprint(random.IntN(4)),
				Team: fmt.Sprint(random.IntN(3)), RequestedBy: fmt.Sprint(random.IntN(3)),
				Kind: kind, DryRun: kind == api.KindPreview, Status: api.RunQueued,
			})
		} else if open[i].Status == api.RunRunning && !open[i].DryRun && random.IntN(5) == 0 {
			open[i].Status = api.RunAwaitingApproval
		} else {
			open = slices.Delete(open, i, i+1)
		}
		blockers := order.Blockers(open, limits)
		for i, r := range open {
			if r.Status == api.RunQueued && blockers[r.ID] == "" {
				open[i].Status = api.RunRunning
			}
		}
		checkPromises(t, open, blockers)
	}
}

func checkPromises(t *testing.T, open []run.Open, blockers map[string]string) {
	running := map[string]int{}
	isChange := func(r run.Open) bool { return r.Kind == api.KindUp || r.Kind == api.KindDestroy }
	for _, r := range open {
		if r.Status == api.RunRunning {
			running[fmt.Sprint("previews=", r.DryRun)]++
			if isChange(r) {
				running[r.Cluster]++
			}
		}
	}
	if running["previews=true"] > limits.Previews || running["previews=false"] > limits.Runs || running["a"] > 1 || running["b"] > 3 {
		t.Fatalf("a limit is exceeded: %v", running)
	}
	for i, r := range open {
		behind := !r.DryRun && slices.ContainsFunc(open[:i], func(earlier run.Open) bool {
			return !earlier.DryRun && earlier.Status != api.RunAwaitingApproval && earlier.Cluster == r.Cluster && earlier.Pool == r.Pool
		})
		full := running["previews=false"] == limits.Runs || isChange(r) && running[r.Cluster] == limits.Changes(r.Cluster)
		if r.DryRun {
			full = running["previews=true"] == limits.Previews
		}
		blocker := slices.IndexFunc(open, func(other run.Open) bool { return other.ID == blockers[r.ID] })
		switch {
		case r.Status == api.RunRunning && behind:
			t.Fatalf("run %s overtook another on its pool: %v", r.ID, open)
		case r.Status == api.RunQueued && !behind && !full:
			t.Fatalf("run %s waits for nothing: %v", r.ID, open)
		case r.Status == api.RunQueued && (blocker < 0 || open[blocker].Status == api.RunAwaitingApproval):
			t.Fatalf("run %s is blocked by %q: %v", r.ID, blockers[r.ID], open)
		}
	}
}

func TestAPausedRunKeepsItsPoolAndNothingElse(t *testing.T) {
	made := func(id, pool string, status api.RunStatus, begun bool) run.Open {
		return run.Open{ID: id, Cluster: "a", Pool: pool, Kind: api.KindUp, Status: status, Begun: begun}
	}
	open := []run.Open{made("approved late", "web", api.RunQueued, false), made("surge", "web", api.RunPaused, true), made("other", "db", api.RunQueued, false)}
	if got := fmt.Sprint(new(scheduler.Order).Blockers(open, limits)); got != "map[approved late:surge other:]" {
		t.Errorf("while paused, the blockers are %s", got)
	}
	open[1].Status = api.RunQueued
	if got := fmt.Sprint(new(scheduler.Order).Blockers(open, limits)); got != "map[approved late:surge other:surge surge:]" {
		t.Errorf("once continued, the blockers are %s", got)
	}
}

func TestSlotsGoRoundTheTeams(t *testing.T) {
	var (
		open    []run.Open
		order   scheduler.Order
		started string
	)
	for i, team := range "aaaaabbc" {
		id := fmt.Sprint(i)
		open = append(open, run.Open{ID: id, Cluster: "a", Pool: id, Team: string(team), Kind: api.KindUp, Status: api.RunQueued})
	}
	for len(open) > 0 {
		blockers := order.Blockers(open, limits)
		i := slices.IndexFunc(open, func(r run.Open) bool { return blockers[r.ID] == "" })
		started += open[i].Team
		open = slices.Delete(open, i, i+1)
	}
	if started != "abcabaaa" {
		t.Errorf("the teams' runs started in the order %s, want abcabaaa", started)
	}
}
