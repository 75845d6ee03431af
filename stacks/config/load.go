package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Source is where a Config comes from.
type Source struct {
	// Path may be empty if there is a sandbox.
	Path string
	// Sandbox holds clusters to add to those in the file.
	Sandbox map[string]Cluster
	// Lookup reads the service's environment, for ${NAME}.
	Lookup func(name string) (string, bool)
}

// Load reads and checks the config. Its error names the file and line of each mistake.
func (s Source) Load() (*Config, error) {
	if s.Path == "" {
		return s.Parse(nil)
	}
	text, err := os.ReadFile(s.Path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	return s.Parse(text)
}

// Parse is Load for a file that has been read.
func (s Source) Parse(text []byte) (*Config, error) {
	var c Config
	doc, err := schema.Reader{Schema: fileSchema()}.Decode(text, &c)
	problems, _ := errors.AsType[schema.Problems](err)
	if err == nil {
		problems = s.complete(&c)
	}
	if len(problems) == 0 {
		c.fillDefaults()
		return &c, nil
	}
	for i, problem := range problems {
		problems[i].Line = cmp.Or(problem.Line, doc.Line(problem.Field))
	}
	slices.SortStableFunc(problems, func(a, b schema.FieldError) int { return cmp.Compare(a.Line, b.Line) })
	errs := make([]error, len(problems))
	for i, problem := range problems {
		errs[i] = fmt.Errorf("%s:%d: %s", s.Path, problem.Line, problem)
	}
	return nil, errors.Join(errs...)
}

// complete resolves variables and paths, adds the sandbox, and checks what a schema cannot.
func (s Source) complete(c *Config) (problems schema.Problems) {
	owners := map[string]string{}
	for _, name := range c.ClusterNames() {
		cluster, at := c.Clusters[name], "clusters."+name
		problems.AddUnder(at, spec.CheckName("", name))
		problems.AddUnder(at, s.completeCluster(cluster).Err())
		identity := cluster.Provider + " " + cluster.ID
		if owner, taken := owners[identity]; taken {
			problems.Addf(at+".id", "%s is the same cluster", owner)
		}
		owners[identity] = name
		if _, taken := s.Sandbox[name]; taken {
			problems.Addf(at, "the sandbox has a cluster of this name: rename it, or run without --sandbox")
		}
	}
	if c.Clusters == nil {
		c.Clusters = map[string]*Cluster{}
	}
	for name, cluster := range s.Sandbox {
		cluster.Policy, c.Clusters[name] = c.Sandbox[name], &cluster
		problems.AddUnder("sandbox."+name,
			slices.Concat(s.completeKubernetes(&cluster.Kubernetes), checkPolicy(&cluster)).Err())
	}
	for name := range c.Sandbox {
		if _, ok := s.Sandbox[name]; !ok {
			problems.Addf("sandbox."+name, "this needs --sandbox, and the name of a provider%s",
				schema.Suggest(name, slices.Sorted(maps.Keys(s.Sandbox))))
		}
	}
	if len(c.Clusters) == 0 {
		problems.Addf("clusters", "add at least one, or run with --sandbox")
	}
	return slices.Concat(problems, s.completeSignIn(c), s.completeChat(c), s.completePipelines(c),
		s.completeWebhooks(c))
}

func (s Source) completeCluster(c *Cluster) schema.Problems {
	problems := s.expandAll(c)
	problems = slices.Concat(problems, c.Program().CheckCluster(c.Cloud()),
		s.completeKubernetes(&c.Kubernetes), checkPolicy(c))
	if c.EnvFile != "" {
		c.EnvFile = s.resolve(c.EnvFile)
		if _, err := c.PluginEnv(); err != nil {
			problems.Addf("envFile", "%v", err)
		}
	}
	return problems
}

// resolve takes a relative path to start at the config file's folder.
func (s Source) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.Path), path)
}

func checkPolicy(c *Cluster) (problems schema.Problems) {
	for _, preset := range slices.Sorted(maps.Keys(c.Presets)) {
		err := spec.CheckName("", preset)
		if err == nil {
			_, err = c.Program().ReadSpec(c.Presets[preset])
		}
		problems.AddUnder("presets."+preset, err)
	}
	var fields []string
	schema.Walk(c.Program().Schema, func(path string, _ *schema.Schema) { fields = append(fields, path) })
	for _, field := range c.Guardrails.AdminFields {
		if !slices.Contains(fields, field) || strings.Contains(field, "[") {
			problems.Addf("guardrails.adminFields", "%q is not a field of a %s spec%s",
				field, c.Provider, schema.Suggest(field, fields))
		}
	}
	return problems
}
