package config_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"poolkeeper/stacks/config"
)

const paris = `clusters:
  paris:
    provider: scaleway
    id: fr-par/11111111-2222-3333-4444-555555555555
`

func source(dir string) config.Source {
	return config.Source{Path: filepath.Join(dir, "config.yaml"), Lookup: func(name string) (string, bool) {
		value, ok := map[string]string{"KEY": "from-the-service"}[name]
		return value, ok
	}}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"": `config.yaml:1: clusters: add at least one`,
		paris + "maxRun: 3": `config.yaml:5: maxRun: unknown field; ` +
			`did you mean "maxRuns"?`,
		paris + "runTimeout: 30": `config.yaml:5: runTimeout: ` +
			`expected string to be a duration`,
		paris + "\n\n    concurrency: 0": `config.yaml:7: clusters.paris.concurrency: ` +
			`expected number >= 1`,
		paris + "    approval: maybe": `config.yaml:5: clusters.paris.approval: ` +
			`expected value to be one of`,
		paris + "    zones: [nl-ams-1]": `config.yaml:5: clusters.paris.zones: ` +
			`"nl-ams-1" is not a zone of fr-par`,
		paris + "    envFile: absent":    `config.yaml:5: clusters.paris.envFile: open absent`,
		paris + "    kubeconfig: absent": `config.yaml:5: clusters.paris.kubeconfig: open absent`,
		paris + "    poolLabel: a=b": `config.yaml:5: clusters.paris.poolLabel: ` +
			`expected the key of a Kubernetes label`,
		paris + "maxRuns: 1: 2": `config.yaml:5: not valid YAML`,
		paris + "    env:\n      A: ${KEY}\n      B: ${NOPE}": `config.yaml:7: clusters.paris.env.B: ` +
			`the variable NOPE is not set`,
		paris + "    presets:\n      gpu:\n        gcp: {maxPodsPerNode: 10}": `config.yaml:7: ` +
			`clusters.paris.presets.gpu.gcp: this cluster runs on scaleway`,
		paris + "    guardrails: {adminFields: [scaleway.tag]}": `did you mean "scaleway.tags"?`,
		paris + strings.Replace(paris, "clusters:\n  paris", "  twin", 1): `config.yaml:7: ` +
			`clusters.twin.id: paris is the same cluster`,
		paris + "sandbox: {gcp: {approval: always}}": `config.yaml:5: ` +
			`sandbox.gcp: this needs --sandbox`,
		strings.Replace(paris, "fr-par/", "", 1): `config.yaml:4: ` +
			`clusters.paris.id: expected {region}/{uuid}`,
		strings.Replace(paris, "scaleway", "aws", 1): `config.yaml:3: ` +
			`clusters.paris.provider: expected value to be one of`,
		strings.Replace(paris, "paris", "../paris", 1): `config.yaml:2: ` +
			`clusters.../paris: "../paris" is not a valid name`,
		"clusters:\n  gke: {provider: gcp, id: projects/p/locations/us-east1/clusters/c}": `config.yaml:2: ` +
			`clusters.gke.zones: required for a regional cluster`,
	} {
		if _, err := source(".").Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestPluginEnvironment(t *testing.T) {
	dir := t.TempDir()
	write := func(text string) {
		if err := os.WriteFile(filepath.Join(dir, "paris.env"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("\ufeff# keys\r\n\r\nexport SECRET=pa$$W0RD$X\r\nQUOTED=\"a b\"\r\nPORT=1\r\n")
	c, err := source(dir).Parse([]byte(paris +
		"    envFile: paris.env\n    env: {A: '${KEY}', B: $KEY, C: '$${KEY}', PORT: 0, ON: true}"))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"A": "from-the-service", "B": "$KEY", "C": "${KEY}", "ON": "true",
		"PORT": "1", "SECRET": "pa$$W0RD$X", "QUOTED": "a b"}
	if got, err := c.Clusters["paris"].PluginEnv(); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	write("SECRET='hunter2-unclosed")
	if _, err := c.Clusters["paris"].PluginEnv(); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a broken file gave %v, want an error that does not quote it", err)
	}
}

// FuzzParse checks that a config is either refused with its place, or usable.
func FuzzParse(f *testing.F) {
	f.Add([]byte(paris + "    presets: {gpu: {size: 1, scaleway: {tags: [a]}}}\n    prices: {gp1_xs: 1.5}"))
	f.Add([]byte("clusters: {gke: {provider: gcp, id: projects/p/locations/us-east1-b/clusters/c, env: " +
		"{A: '${KEY}'}}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if strings.Contains(strings.ToLower(string(text)), "file") {
			return // It could name any file on this machine.
		}
		c, err := source(".").Parse(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "config.yaml:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		for name, cluster := range c.Clusters {
			if cluster.Name != name || cluster.Program() == nil || cluster.Concurrency < 1 {
				t.Fatalf("cluster %q is not usable: %+v", name, cluster)
			}
		}
	})
}
