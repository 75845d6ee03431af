package config

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"path"
	"slices"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
)

// Pipeline lets the CI jobs of one repository sign in with their OIDC tokens.
type Pipeline struct {
	Name     string `json:"name"`
	Issuer   string `json:"issuer"`
	Audience string `json:"audience,omitempty"`
	// Exactly one of these is set: GitHub's or GitLab's. Names will not do, since anyone can register a freed one.
	RepositoryID string `json:"repositoryId,omitempty" format:"scalar" pattern:"^[1-9][0-9]*$" patternDescription:"the repository's numeric ID, not its name"`
	ProjectID    string `json:"projectId,omitempty" format:"scalar" pattern:"^[1-9][0-9]*$" patternDescription:"the project's numeric ID, not its path"`
	// Ref is a path.Match pattern. It is in full so that a tag cannot pass for a branch.
	Ref         string `json:"ref,omitempty" pattern:"^refs/.+$" patternDescription:"a full ref, such as refs/heads/main or refs/tags/v*"`
	Environment string `json:"environment,omitempty" minLength:"1"`
	// AnyRef says that the grants are meant for anyone who can push a branch.
	AnyRef bool           `json:"anyRef,omitempty"`
	Grants []access.Grant `json:"grants"`
}

func (s Source) completePipelines(c *Config) (problems schema.Problems) {
	names := map[string]bool{}
	for i := range c.Pipelines {
		rule, at := &c.Pipelines[i], fmt.Sprintf("pipelines[%d]", i)
		problems.AddUnder(at, claimName(names, rule.Name))
		problems.AddUnder(at, s.completePipeline(c, rule).Err())
	}
	return problems
}

func (s Source) completePipeline(c *Config, rule *Pipeline) schema.Problems {
	problems := c.CheckGrants("grants", rule.Grants)
	rule.Issuer = s.expand(&problems, "issuer", rule.Issuer)
	rule.Audience = cmp.Or(s.expand(&problems, "audience", rule.Audience), c.PublicURL)
	if !isSafeFromTampering(rule.Issuer) {
		problems.Addf("issuer", "expected an https URL, such as https://token.actions.githubusercontent.com")
	}
	if rule.Audience == "" {
		problems.Addf("audience", "required, unless publicUrl is set")
	}
	if (rule.RepositoryID == "") == (rule.ProjectID == "") {
		problems.Addf("",
			"give either repositoryId (GitHub) or projectId (GitLab): the issuer signs tokens for everyone's jobs")
	}
	if _, err := path.Match(rule.Ref, ""); err != nil {
		problems.Addf("ref", "%v", err)
	}
	aboveViewer := slices.ContainsFunc(rule.Grants, func(g access.Grant) bool { return g.Role != access.Viewer })
	if aboveViewer && rule.Environment == "" && matchesAnyBranch(rule.Ref) && !rule.AnyRef {
		problems.Addf("ref",
			"anyone who can push a branch would get these grants: name a ref or an environment, or add anyRef: true")
	}
	return problems
}

func matchesAnyBranch(pattern string) bool {
	matches, _ := path.Match(pattern, "refs/heads/"+rand.Text()) // a bad pattern is reported apart
	return pattern == "" || matches
}

// claimName checks the name of a list's entry, and adds it to those taken.
func claimName(taken map[string]bool, name string) error {
	if taken[name] {
		return schema.Invalid("name", "%.60q is given twice", name)
	}
	taken[name] = true
	return spec.CheckName("name", name)
}
