package auth

import (
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
)

// defaultTeam owns the pools of a caller who works for every team and names none.
const defaultTeam = "default"

// Require refuses a caller who lacks a role over a team's pools on a cluster.
func Require(caller access.Caller, role access.Role, team, cluster string) error {
	if caller.Has(role, team, cluster) {
		return nil
	}
	return api.Errorf(api.Forbidden, "%s is not %s for %s on %s",
		caller.Name, role, scope("team", team), scope("cluster", cluster))
}

func scope(noun, name string) string {
	if name == access.Any {
		return "every " + noun
	}
	return noun + " " + name
}

// ClusterFor returns a cluster. To a caller with no role there, it does not exist.
func (a *Auth) ClusterFor(caller access.Caller, name string) (*config.Cluster, error) {
	c := a.Config()
	if cluster := c.Clusters[name]; cluster != nil && caller.Sees(name) {
		return cluster, nil
	}
	visible := slices.DeleteFunc(c.ClusterNames(), func(name string) bool { return !caller.Sees(name) })
	err := api.Errorf(api.NotFound, "there is no cluster %.60q%s", name, schema.Suggest(name, visible))
	err.Fields.Addf("cluster", "%s", err.Message)
	return nil, err
}

// TeamFor decides who owns a new pool. A preview picks the team that applying it would.
func TeamFor(caller access.Caller, role access.Role, asked, cluster string) (string, error) {
	teams := caller.Teams(access.Operator, cluster)
	if len(teams) == 0 || role == access.Admin {
		teams = caller.Teams(role, cluster)
	}
	switch {
	case asked != "":
		return asked, spec.CheckName("team", asked)
	case len(teams) == 0:
		return "", api.Errorf(api.Forbidden, "%s is not %s for any team on cluster %s", caller.Name, role, cluster)
	case len(teams) == 1 && teams[0] == access.Any:
		return defaultTeam, nil
	case len(teams) == 1:
		return teams[0], nil
	default:
		return "", schema.Invalid("team", "say which of your teams is to own the pool: %s", strings.Join(teams, ", "))
	}
}

// RoleFor is the role that a request needs.
func RoleFor(request api.Request) access.Role {
	switch {
	case request.Action == api.ActionImport || request.Rebuild:
		return access.Admin // An import could hand any pool in the cluster to a team.
	case request.SkipDrain:
		return access.Admin // The disruption budgets may be other teams'.
	case request.DryRun:
		return access.Viewer
	}
	return access.Operator
}
