package programs_test

import (
	"testing"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// existing is the goal of a pool that the cloud has as a spec describes it, whether or not it could be created today.
func existing(t *testing.T, name, text string) programs.Goal {
	goal, _ := newGoal(clusters[name], []byte(text))
	created, _ := programs.For(name).Creation(goal)
	applied := goal.Spec
	goal.Live, goal.Applied = echo(t, created), &applied
	return goal
}

func asking(t *testing.T, goal programs.Goal, text string) (spec.Plan, error) {
	provider := programs.For(goal.Cluster.Provider)
	var err error
	goal.Spec, err = provider.ReadSpec([]byte(text))
	check(t, err)
	return provider.Plan(goal)
}

func TestALimitDoesNotTrapAPoolThatBreaksIt(t *testing.T) {
	const rest = "machineType: m\nlabels: {node-role.kubernetes.io/db: a}\ngcp: {networkConfig: {podRange: pods}"
	goal := existing(t, "gcp", "size: 2\n"+rest+"}")
	plan, err := asking(t, goal, "size: 4\n"+rest+"}")
	if err != nil || plan.Action != spec.ActionUpdate {
		t.Errorf("a resize: got %s, want an update", describe(plan, err))
	}
	_, err = asking(t, goal, "size: 2\n"+rest+", nodeConfig: {tags: [Web]}}")
	expectProblem(t, "a new fault", err, "gcp.nodeConfig.tags", "network tag")
	_, err = asking(t, goal, "size: 2\n"+rest+", nodeConfig: {spot: true}}")
	expectProblem(t, "a replacement", err, "labels.node-role.kubernetes.io/db", "refuses")
}

func TestNewBoundsMoveTheSize(t *testing.T) {
	for _, c := range []struct {
		provider, bounds string
		have, want       int
	}{
		{"gcp", "{min: 3, max: 5}", 0, 4}, {"gcp", "{min: 0, max: 5}", 8, 4}, {"gcp", "{min: 3, max: 3}", 8, 4},
		{"gcp", "{min: 0, max: 4}", 5, 5}, {"gcp", "{min: 1, max: 5}", 3, 3},
		{"scaleway", "{min: 3, max: 5}", 0, 3}, {"scaleway", "{min: 0, max: 5}", 8, 5},
		{"openstack", "{min: 3, max: 5}", 0, 3},
	} {
		goal := existing(t, c.provider, "{machineType: m, autoscaling: {min: 0, max: 10}}")
		goal.Live.Spec.Size = &c.have
		asked, err := programs.For(c.provider).ReadSpec([]byte("{machineType: m, autoscaling: " + c.bounds + "}"))
		check(t, err)
		goal.Spec = asked
		// The second time, a failed run has left the bounds set.
		for _, bounds := range []*spec.Bounds{goal.Live.Spec.Autoscaling, asked.Autoscaling} {
			goal.Live.Spec.Autoscaling = bounds
			if pool, _ := programs.For(c.provider).Remaining(goal); *pool.Spec.Size != c.want {
				t.Errorf("%s, %d nodes, %s: got %d, want %d", c.provider, c.have, c.bounds, *pool.Spec.Size, c.want)
			}
		}
	}
}

func TestANewerPluginsSettingStopsAReplacement(t *testing.T) {
	for _, name := range programs.Names() {
		goal := existing(t, name, "{size: 2, machineType: m}")
		goal.Cluster.PluginVersion = "99.0.0"
		replacing := "{size: 2, machineType: other}"
		if name == "gcp" {
			replacing = "{size: 2, machineType: m, gcp: {nodeConfig: {spot: true}}}"
		}
		report := func(value any) error {
			outputs := cloud.Current[map[string]any](goal.Pool)
			outputs["novelty"] = value
			goal.Live.Parts[cloud.Main] = cloud.Resource{Outputs: spec.MustJSON(outputs)}
			_, err := asking(t, goal, replacing)
			return err
		}
		check(t, report(map[string]any{"enabled": false, "name": ""}))
		expectProblem(t, name, report(map[string]any{"enabled": true}), name+".novelty", "would lose it")
	}
}

func TestATaintsTimeIsTheSameInAnyZone(t *testing.T) {
	at := func(time string) string {
		return `{size: 2, machineType: m, taints: [{key: a, effect: NoSchedule, timeAdded: "` + time + `"}]}`
	}
	plan, err := asking(t, existing(t, "rancher2", at("2024-05-01T10:00:00Z")), at("2024-05-01T12:00:00+02:00"))
	if err != nil || plan.Action != spec.ActionNone {
		t.Errorf("got %s, want no change", describe(plan, err))
	}
}
