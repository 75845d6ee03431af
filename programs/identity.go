package programs

import (
	"slices"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/schema"
)

// Identity says whether two readings under one ID are of the same pool.
type Identity int

// The answers of Identify.
const (
	SamePool Identity = iota
	AnotherPool
	// Unproven: an unmarked pool has kept none of its nodes, which an upgrade or an autoscaler can also bring about.
	Unproven
)

// Identify tells a pool from one that was made under its name after it was deleted.
func (p *Provider) Identify(earlier, live *cloud.Live) Identity {
	was, is := earlier.Status.Identity, live.Status.Identity
	if p.IDReuse == nil || slices.ContainsFunc(was, func(id string) bool { return slices.Contains(is, id) }) {
		return SamePool
	}
	renewed := len(was) > 0 && len(is) > 0
	switch {
	case renewed && p.IDReuse.FixedIdentity, earlier.Mark != live.Mark:
		return AnotherPool
	case live.Mark != "":
		return SamePool
	case slices.ContainsFunc(earlier.Spec.Fields().Changed(live.Spec.Fields()), p.IsFixed):
		return AnotherPool
	case renewed:
		return Unproven
	}
	return SamePool
}

// IsFixed reports whether a change to a field shows that a pool is not the one that had its ID.
func (p *Provider) IsFixed(field string) bool {
	return p.IDReuse != nil &&
		slices.ContainsFunc(p.IDReuse.FixedFields, func(fixed string) bool { return schema.Within(field, fixed) })
}
