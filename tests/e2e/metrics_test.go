package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	b := Sandbox(t, "scaleway", Settings{Cluster: "concurrency: 1"})
	const (
		failed = `poolkeeper_runs_total{cluster="scaleway",kind="up",status="failed"}`
		web    = `{cluster="scaleway",pool="web",team="ml"}`
	)
	_, present := b.Scrape()[failed]
	Equal(t, "failures are counted from 0", present, true)

	ml := b.As("ml", "operator ml scaleway")
	ml.Wait("PUT", b.P("web"), b.Spec(1)+"ttl: 8h").OK()
	ml.Wait("POST", b.P("web")+"/scale", "size: 2").OK()
	b.Resize("web", 5)
	ml.Wait("POST", b.P("web")+"/refresh", "").OK()
	b.Put("elastic", b.Spec(1)+"autoscaling: {min: 1, max: 3}")
	b.Fail(Fault{Op: "create", Message: "quota exceeded"})
	b.Wait("PUT", b.P("refused"), b.Spec(1)).Refused(api.CloudError)
	b.Fail(Fault{})
	gate := b.Hold("before create")
	b.Do("PUT", b.P("first"), b.Spec(1)).Accepted()
	gate.Await()
	ml.Do("PUT", b.P("second"), b.Spec(1)).Accepted()

	pool, all := b.Pool("web"), b.Scrape()
	for series, want := range map[string]float64{
		failed: 1,
		`poolkeeper_runs_total{cluster="scaleway",kind="up",status="succeeded"}`:                    3,
		`poolkeeper_run_duration_seconds_count{cluster="scaleway",kind="up"}`:                       4,
		`poolkeeper_queue_wait_seconds_count{cluster="scaleway"}`:                                   6,
		`poolkeeper_open_runs{cluster="scaleway",status="running",team="default"}`:                  1,
		`poolkeeper_open_runs{cluster="scaleway",status="queued",team="ml"}`:                        1,
		`poolkeeper_pool_status{cluster="scaleway",pool="refused",status="missing",team="default"}`: 1,
		"poolkeeper_pool_desired_nodes" + web:                                                       2,
		"poolkeeper_pool_nodes" + web:                                                               5,
		"poolkeeper_pool_drifted_fields" + web:                                                      1,
		"poolkeeper_pool_observed_timestamp_seconds" + web:                                          float64(pool.Outputs.ObservedAt.Unix()),
		"poolkeeper_pool_expiry_timestamp_seconds" + web:                                            float64(pool.Expiry.At.Unix()),
	} {
		Equal(t, series, all[series], want)
	}
	_, present = all[`poolkeeper_pool_desired_nodes{cluster="scaleway",pool="elastic",team="default"}`]
	Equal(t, "an autoscaled pool has a desired size", present, false)
	Equal(t, "an admin sees the process", all["go_goroutines"] > 0 && all["process_resident_memory_bytes"] > 0, true)

	for label, caller := range map[string]Client{`team="ml"`: ml, `cluster="gcp"`: b.As("gke", "admin * gcp"), "poolkeeper_": b.As("prometheus", "viewer * *")} {
		seen := caller.Scrape()
		for series := range all {
			_, present := seen[series]
			Equal(t, "the caller confined to "+label+" sees "+series, present, strings.Contains(series, label))
		}
	}
}

func TestReadyNodesAreKubernetesOwnCount(t *testing.T) {
	t.Parallel()
	service := NewService(t, SandboxConfig("upcloud", Settings{Cluster: "kubeconfig: kubeconfig"}), "--sandbox")
	answerAsKubernetes(service, 200, `{"apiVersion": "v1", "kind": "NodeList", "items": []}`)
	service.Start()
	b := service.Bed("upcloud")
	b.Put("web", b.Spec(2))
	ready, present := b.Scrape()[`poolkeeper_pool_ready_nodes{cluster="upcloud",pool="web",team="default"}`]
	Equal(t, "no node is ready", present && ready == 0, true)
}

func TestTheLogFollowsARun(t *testing.T) {
	t.Parallel()
	service := NewService(t, SandboxConfig("scaleway", Settings{}), "--sandbox", "--log-format", "json")
	service.Start()
	b := service.Bed("scaleway")
	b.Fail(Fault{Op: "create", Message: "quota exceeded"})
	run := b.Do("PUT", b.P("web"), b.Spec(1)).Accepted()
	b.AwaitOutput("run finished", 1)

	var story []string
	for line := range strings.Lines(b.Output()) {
		if strings.Contains(line, run.ID) && strings.Contains(line, `"status":`) {
			var entry struct{ Level, Msg, Pool, Code string }
			Check(t, json.Unmarshal([]byte(line), &entry))
			story = append(story, fmt.Sprint(entry))
		}
	}
	slices.Sort(story)
	Equal(t, "the run's lines", strings.Join(story, ""), "{INFO run queued web }{INFO run started web }{WARN run finished web cloud_error}")
}
