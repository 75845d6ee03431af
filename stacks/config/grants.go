package config

import (
	"fmt"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
)

// CheckGrants finds the grants that could never match, under the name of their field.
func (c *Config) CheckGrants(field string, grants []access.Grant) (problems schema.Problems) {
	const maxGrants = 100
	if len(grants) == 0 || len(grants) > maxGrants {
		problems.Addf(field, "give between 1 and %d", maxGrants)
		return problems
	}
	for i, grant := range grants {
		if grant.Team != access.Any {
			problems.AddUnder(fmt.Sprintf("%s[%d].team", field, i), spec.CheckName("", grant.Team))
		}
		if grant.Cluster != access.Any && c.Clusters[grant.Cluster] == nil {
			problems.Addf(fmt.Sprintf("%s[%d].cluster", field, i), "there is no cluster %.60q%s",
				grant.Cluster, schema.Suggest(grant.Cluster, c.ClusterNames()))
		}
	}
	return problems
}
