// Package access is the permission model: who a caller is and what it may do.
package access

import "slices"

// Role is a set of rights.
type Role string

// The roles. Each may view. An approver cannot make changes, nor an operator approve them.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Approver Role = "approver"
	Admin    Role = "admin"
)

// Any stands for every team or every cluster.
const Any = "*"

// Grant gives a role over one team's pools on one cluster.
type Grant struct {
	Role    Role   `json:"role" enum:"viewer,operator,approver,admin"`
	Team    string `json:"team" doc:"A team, or * for all."`
	Cluster string `json:"cluster" doc:"A cluster, or * for all."`
}

// Caller is an authenticated person or program.
type Caller struct {
	// Name is unique to the caller, and is how approvals tell two apart.
	Name   string  `json:"name"`
	Grants []Grant `json:"grants" nullable:"false"`
	// Interface is how the request came in, for the audit log: rest, web, slack and so on.
	Interface string `json:"-"`
	// Recheck, if set, fails once the caller's credential has ended. Requests that last call it.
	Recheck func() error `json:"-"`
}

// System is the caller of the runs that poolkeeper starts by itself.
const System = "poolkeeper"

// Root returns a caller that may do everything.
func Root(name, iface string) Caller {
	return Caller{Name: name, Interface: iface, Grants: []Grant{{Admin, Any, Any}}}
}

// Has reports whether the caller holds a role over a team's pools on a cluster.
// Asking about Any needs a grant for Any.
func (c Caller) Has(role Role, team, cluster string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return g.includes(role) && covers(g.Team, team) && covers(g.Cluster, cluster)
	})
}

// Teams lists the teams, or Any, for which the caller holds a role on a cluster.
func (c Caller) Teams(role Role, cluster string) []string {
	var teams []string
	for _, g := range c.Grants {
		if g.includes(role) && covers(g.Cluster, cluster) && !slices.Contains(teams, g.Team) {
			teams = append(teams, g.Team)
		}
	}
	return teams
}

// Sees reports whether the caller may know that a cluster exists.
func (c Caller) Sees(cluster string) bool { return len(c.Teams(Viewer, cluster)) > 0 }

func (g Grant) includes(role Role) bool { return g.Role == role || g.Role == Admin || role == Viewer }

func covers(granted, asked string) bool { return granted == Any || granted == asked }
