package programs_test

import (
	"testing"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
)

const uuid = "11111111-2222-4333-8444-555555555555"

var clusters = map[string]cloud.Cluster{
	"gcp": {Provider: "gcp", ID: "projects/p/locations/europe-west1/clusters/c",
		Zones: []string{"europe-west1-b", "europe-west1-c"}},
	"openstack": {Provider: "openstack", ID: uuid, Autoscaler: true},
	"rancher2":  {Provider: "rancher2", ID: "c-abc12"},
	"scaleway":  {Provider: "scaleway", ID: "fr-par/" + uuid, Zones: []string{"fr-par-1", "fr-par-2"}},
	"upcloud":   {Provider: "upcloud", ID: uuid},
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// newGoal reads a spec as the goal of a pool that does not exist yet, and returns why it cannot be created.
func newGoal(cluster cloud.Cluster, text []byte) (programs.Goal, error) {
	provider := programs.For(cluster.Provider)
	s, err := provider.ReadSpec(text)
	goal := programs.Goal{Cluster: cluster, CloudName: "web", DefaultZones: cluster.Zones, Spec: s}
	if err == nil {
		_, err = provider.Plan(goal)
	}
	return goal, err
}
