package api

import (
	"encoding/json"
	"strconv"
	"time"

	"poolkeeper/programs/spec"
)

// Pool is a node pool's record.
type Pool struct {
	Cluster     string         `json:"cluster"`
	Name        string         `json:"name"`
	Team        string         `json:"team" doc:"The team that owns the pool."`
	Provider    string         `json:"provider"`
	Sandbox     bool           `json:"sandbox,omitempty" doc:"The pool is in the sandbox, not in a real cloud."`
	Revision    int            `json:"revision" doc:"Counts the changes that callers have applied; 0 until the first."`
	Status      PoolStatus     `json:"status" enum:"creating,ready,degraded,updating,deleting,failed,missing"`
	Spec        *spec.Spec     `json:"spec,omitempty" doc:"The last spec applied."`
	Override    *spec.Override `json:"override,omitempty"`
	NextFiring  *spec.Firing   `json:"nextFiring,omitempty" doc:"What the schedules do next. In the past while that is held up, as by a freeze."`
	Expiry      *Expiry        `json:"expiry,omitempty" doc:"Present if the pool is going to delete itself."`
	TimersHeld  string         `json:"timersHeld,omitempty" doc:"Why no timer acts on the pool until an admin releases them."`
	Drift       []spec.Change  `json:"drift" nullable:"false" doc:"From what the cloud had when last read, to what the spec says."`
	Outputs     *Outputs       `json:"outputs,omitempty" doc:"Absent while the cloud does not have the pool."`
	Error       *Error         `json:"error,omitempty" doc:"Why the status is failed or degraded, or what left the pool missing."`
	Generations []Generation   `json:"generations" nullable:"false"`
	CreatedAt   time.Time      `json:"createdAt"`
	UpdatedAt   time.Time      `json:"updatedAt"`
}

// Version identifies a revision, even across pools that have had the same name.
func (p Pool) Version() string {
	return strconv.Itoa(p.Revision) + "-" + strconv.FormatInt(p.CreatedAt.UnixMicro(), 36)
}

// PoolStatus is where a pool is in its life.
type PoolStatus string

// The statuses of a pool.
const (
	PoolCreating PoolStatus = "creating"
	PoolReady    PoolStatus = "ready"
	PoolDegraded PoolStatus = "degraded"
	PoolUpdating PoolStatus = "updating"
	PoolDeleting PoolStatus = "deleting"
	PoolFailed   PoolStatus = "failed"
	PoolMissing  PoolStatus = "missing"
)

// Expiry is the end of a pool's time to live.
type Expiry struct {
	At     time.Time `json:"at"`
	Warned bool      `json:"warned,omitempty" doc:"The time is near, and the warning has been sent."`
}

// Generation is one incarnation of a pool in its cloud. A replacement starts the next; a surge has two at once.
type Generation struct {
	N         int    `json:"n"`
	CloudName string `json:"cloudName"`
	ID        string `json:"id,omitempty" doc:"Absent until the cloud has confirmed the pool."`
}

// Outputs are what the cloud last said about a pool.
type Outputs struct {
	ID          string          `json:"id"`
	CurrentSize int             `json:"currentSize" doc:"The nodes that the cloud has."`
	TargetSize  *int            `json:"targetSize,omitempty" doc:"The number that the cloud is working towards. Absent from a reading by an earlier release."`
	ReadySize   *int            `json:"readySize,omitempty" doc:"How many nodes are Ready. Present if the cluster has a kubeconfig."`
	Nodes       []spec.Node     `json:"nodes" doc:"Null where it cannot be known."`
	ObservedAt  time.Time       `json:"observedAt"`
	Error       *Error          `json:"error,omitempty" doc:"Why the pool could not be read since then."`
	Provider    json.RawMessage `json:"provider" doc:"The Pulumi resource's outputs, under upstream's names."`
}

// Revision is a spec as it was applied.
type Revision struct {
	Revision  int            `json:"revision"`
	Spec      spec.Spec      `json:"spec"`
	Override  *spec.Override `json:"override,omitempty"`
	Run       string         `json:"run"`
	AppliedBy string         `json:"appliedBy"`
	AppliedAt time.Time      `json:"appliedAt"`
}

// Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"Pass as after to get the next page. Absent on the last."`
}
