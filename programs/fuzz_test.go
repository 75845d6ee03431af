package programs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

func addSpecs(f *testing.F) {
	for _, text := range []string{"", "size: 3\r\nmachineType: m\r\n", "\ufeff{Size: 010}",
		"a: &a [*a]", "labels: {a: null}", "gcp: {nodeLocations: []}"} {
		f.Add([]byte(text))
	}
	for _, name := range programs.Names() {
		f.Add([]byte(spec.MustJSON(validGoal(f, name, rand.New(rand.NewPCG(1, 1))).Spec)))
	}
}

func expectProblems(t *testing.T, err error) {
	if problems, _ := errors.AsType[schema.Problems](err); err != nil && len(problems) == 0 {
		t.Fatalf("the error names no mistake: %v", err)
	}
}

// A spec that can be read can be planned, and reads the same once it has been stored.
func FuzzReadSpec(f *testing.F) {
	addSpecs(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		for name, cluster := range clusters {
			_, err := newGoal(cluster, text)
			expectProblems(t, err)
			s, err := programs.For(name).ReadSpec(text)
			if err != nil {
				continue
			}
			stored := spec.MustJSON(s)
			if again, err := programs.For(name).ReadSpec(stored); err != nil ||
				!bytes.Equal(spec.MustJSON(again), stored) {
				t.Fatalf("%s reads %s back as %s: %v", name, stored, spec.MustJSON(again), err)
			}
		}
	})
}

// A patch comes out as a JSON object, and any spec is also a patch.
func FuzzReadPatch(f *testing.F) {
	addSpecs(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		for name := range clusters {
			patch, err := programs.For(name).ReadPatch(text)
			expectProblems(t, err)
			var object map[string]any
			if err == nil && (json.Unmarshal(patch, &object) != nil || object == nil) {
				t.Fatalf("%s reads the patch as %s", name, patch)
			}
			if _, specErr := programs.For(name).ReadSpec(text); specErr == nil && err != nil {
				t.Fatalf("%s takes this as a spec, and not as a patch: %v", name, err)
			}
		}
	})
}

// expectPlain holds for what ends up in an API's URL.
func expectPlain(t *testing.T, provider, id string) {
	isOdd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-./:", r)
	}
	if strings.ContainsFunc(id, isOdd) || strings.HasPrefix(id, "-") || strings.Contains("/"+id+"/", "/../") ||
		strings.Contains(id, "//") {
		t.Fatalf("%s accepts the ID %q", provider, id)
	}
}

func FuzzImportID(f *testing.F) {
	for name, id := range map[string]string{
		"gcp": clusters["gcp"].ID + "/nodePools/web", "openstack": uuid + "/" + uuid,
		"rancher2": "c-abc12:np-x1", "scaleway": "fr-par/" + uuid, "upcloud": uuid + "/web",
	} {
		if !programs.For(name).ID.MatchString(id) {
			f.Errorf("%s refuses the ID %s", name, id)
		}
		f.Add(id)
		f.Add(id + "\n")
	}
	for _, id := range []string{"example.com:p/europe-west1/c/web", "../europe-west1/c/web", "--a/c/web"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		for name := range clusters {
			if programs.For(name).ID.MatchString(id) {
				expectPlain(t, name, id)
			}
		}
	})
}

// A cluster that the config file accepts can have a pool.
func FuzzClusterID(f *testing.F) {
	for _, cluster := range clusters {
		f.Add(cluster.ID, strings.Join(cluster.Zones, " "))
	}
	f.Add("projects/p/locations/europe-west1-b/clusters/c", "")
	f.Add("projects/../locations/europe-west1-b/clusters/c", "")
	f.Fuzz(func(t *testing.T, id, zones string) {
		for name := range clusters {
			cluster := cloud.Cluster{Provider: name, ID: id, Zones: strings.Fields(zones)}
			if len(programs.For(name).CheckCluster(cluster)) > 0 {
				continue
			}
			expectPlain(t, name, id)
			_, err := newGoal(cluster,
				spec.MustJSON(spec.Spec{Size: new(max(1, len(cluster.Zones))), MachineType: "m"}))
			check(t, err)
		}
	})
}
