package run

import (
	"slices"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
)

// Open is the little that others need to know about a run that has not finished.
type Open struct {
	ID, Cluster, Pool, Team string
	RequestedBy, BlockedBy  string
	Kind                    api.Kind
	Status                  api.RunStatus
	DryRun, Begun           bool
}

// Queue is one pool's unfinished runs other than previews, oldest first.
type Queue []Open

// Busy reports whether a run has the pool, or is in line for it. One that awaits approval is neither.
// While a pool is busy, its record is its runs' to write.
func (q Queue) Busy() bool {
	return slices.ContainsFunc(q, func(r Open) bool { return r.Status != api.RunAwaitingApproval })
}

// Requested returns the first change that a caller has asked for, or nil.
func (q Queue) Requested() *Open {
	return q.first(func(r Open) bool { return r.Kind != api.KindRefresh && r.RequestedBy != access.System })
}

// Deleting returns the run that has begun to delete the pool, or nil.
func (q Queue) Deleting() *Open {
	return q.first(func(r Open) bool { return r.Kind == api.KindDestroy && r.Begun })
}

func (q Queue) first(matches func(Open) bool) *Open {
	if i := slices.IndexFunc(q, matches); i >= 0 {
		return &q[i]
	}
	return nil
}
