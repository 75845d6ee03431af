package programs_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// texts are values for the fields whose form a schema's type does not give, by the end of their path.
var texts = map[string][]string{
	"machineType":      {"GP1-XS", "custom", "GPU-8xCPU", "CLOUDNATIVE-2xCPU"},
	"scaleway.zone":    {"fr-par-1", "FR-PAR-2"},
	"GroupId":          {uuid, "fr-par-1/" + uuid},
	"scaleway.version": {"1.34.1", "1.35.3"},
	"gcp.version":      {"1.33.5-gke.1200000"},
	"nodeLocations[]":  {"europe-west1-b", "europe-west1-c", "europe-west1-d"},
	"Duration":         {"30s", "600s"},
	"timeAdded":        {"2024-05-01T10:00:00Z"},
	"cron":             {"0 20 * * MON-FRI"},
	"timeZone":         {"UTC", "Europe/Paris"},
	"ttl":              {"8h", "7d"},
	"aints[].value":    {"", "a"},

	"podIpv4CidrBlock": {"10.8.0.0/20"},
	"oauthScopes[]":    {"cloud-platform", "https://www.googleapis.com/auth/monitoring"},
	"serviceAccount":   {"default", "a@p.iam.gserviceaccount.com"}, "allowedUnsafeSysctls[]": {"net.*", "kernel.sem"},
	"Period": {"1s"}, "GcAge": {"0s", "1m", "90s"}, "LogMaxSize": {"50Mi"},
}

// values are JSON for the fields with limits that the schema does not show, by name.
var values = map[string][]string{
	"podPidsLimit": {"2048"}, "imageGcHighThresholdPercent": {"85"}, "shutdownGracePeriodSeconds": {"30"},
	"resourceManagerTags": {`{"tagKeys/1": "tagValues/2"}`},
	"evictionSoft":        {signals("200Mi", "20%")}, "evictionSoftGracePeriod": {signals("1m", "30s")},
	"evictionMinimumReclaim": {signals("5%", "5%")},
	"standardRolloutPolicy":  {`{"batchNodeCount": 2, "batchSoakDuration": "30s"}`, `{"batchPercentage": 0.5}`, `{}`},
	"swapConfig": {
		`{"enabled": false}`,
		`{"enabled": true, "bootDiskProfile": {"swapSizeGib": 1}, "encryptionConfig": {"disabled": true}}`,
		`{"enabled": true, "bootDiskProfile": {"swapSizePercent": 1}}`,
		`{"enabled": true, "ephemeralLocalSsdProfile": {"swapSizeGib": 1}}`,
		`{"enabled": true, "ephemeralLocalSsdProfile": {"swapSizePercent": 1}}`,
		`{"enabled": true, "dedicatedLocalSsdProfile": {"diskCount": 1}}`,
	},
}

func signals(memory, others string) string {
	return fmt.Sprintf(`{"memoryAvailable": %q, "nodefsAvailable": %[2]q, "nodefsInodesFree": %[2]q,
		"imagefsAvailable": %[2]q, "imagefsInodesFree": %[2]q, "pidAvailable": %[2]q}`, memory, others)
}

// generate returns a random value that fits a schema.
func generate(r *rand.Rand, path string, s *schema.Schema) any {
	word := func() string { return fmt.Sprintf("w%d", r.IntN(1000)) }
	if choices := values[path[strings.LastIndex(path, ".")+1:]]; choices != nil {
		return spec.MustDecode[any]([]byte(choices[r.IntN(len(choices))]))
	}
	for _, end := range slices.Sorted(maps.Keys(texts)) {
		if strings.HasSuffix(path, end) {
			return texts[end][r.IntN(len(texts[end]))]
		}
	}
	switch {
	case s.Enum != nil:
		return s.Enum[r.IntN(len(s.Enum))]
	case s.Items != nil:
		items := make([]any, r.IntN(3))
		for i := range items {
			items[i] = generate(r, path+"[]", s.Items)
		}
		return items
	case s.Properties != nil:
		object := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if slices.Contains(s.Required, name) || name == "machineType" || r.IntN(3) > 0 {
				object[name] = generate(r, schema.Join(path, name), s.Properties[name])
			}
		}
		return object
	case s.Type == "object":
		return []map[string]string{{}, {word(): ""}, {word(): word(), "example.com/" + word(): word()}}[r.IntN(3)]
	case s.Type == "boolean":
		return r.IntN(2) == 0
	case s.Type == "number":
		return float64(r.IntN(5)) / 4
	case s.MultipleOf != nil:
		return *s.Minimum + *s.MultipleOf*float64(r.IntN(4))
	case s.Type == "integer":
		return *s.Minimum + float64(r.IntN(7))
	}
	return word()
}

// validGoal generates a spec, and drops what is refused until the rest is valid.
func validGoal(tb testing.TB, provider string, r *rand.Rand) programs.Goal {
	for range 100 {
		doc := generate(r, "", programs.For(provider).Schema).(map[string]any)
		delete(doc, "preset")
		for dropped := true; dropped; {
			goal, err := newGoal(clusters[provider], spec.MustJSON(doc))
			if err == nil {
				return goal
			}
			problems, _ := errors.AsType[schema.Problems](err)
			path, _, _ := strings.Cut(problems[0].Field, "[")
			dropped = drop(doc, path)
		}
	}
	tb.Fatalf("no valid spec for %s", provider)
	return programs.Goal{}
}

func drop(object map[string]any, path string) (dropped bool) {
	name, rest, nested := strings.Cut(path, ".")
	if inner, ok := object[name].(map[string]any); ok && nested && drop(inner, rest) {
		return true
	}
	_, dropped = object[name]
	delete(object, name)
	return dropped
}
