package api

import (
	"encoding/json"
	"errors"
	"time"

	"poolkeeper/programs/spec"
)

// Run is one operation on one pool.
type Run struct {
	ID          string     `json:"id"`
	Kind        Kind       `json:"kind" enum:"preview,up,refresh,destroy,import"`
	Status      RunStatus  `json:"status" enum:"queued,running,awaiting_approval,paused,succeeded,failed,canceled,rejected"`
	Phase       spec.Phase `json:"phase,omitempty" doc:"The last phase that the run entered."`
	Cluster     string     `json:"cluster"`
	Pool        string     `json:"pool"`
	Team        string     `json:"team"`
	Sandbox     bool       `json:"sandbox,omitempty" doc:"The run is in the sandbox, not in a real cloud."`
	Request     Request    `json:"request"`
	RequestedBy string     `json:"requestedBy"`
	Interface   string     `json:"door" doc:"How the request came in."`
	BlockedBy   string     `json:"blockedBy,omitempty" doc:"The run that this queued run waits for."`
	WaitingFor  string     `json:"waitingFor,omitempty" doc:"What a running run is waiting for in the cloud or in Kubernetes."`
	Plan        *spec.Plan `json:"plan,omitempty"`
	Spec        *spec.Spec `json:"spec,omitempty" doc:"The spec that the request comes to, or that an import derived."`
	Steps       []Step     `json:"steps,omitempty" doc:"What the run does, in order, and how far it has got. Absent until it has begun."`
	Approval    *Approval  `json:"approval,omitempty"`
	Pause       *Pause     `json:"pause,omitempty" doc:"Present while the run is paused."`
	CanceledBy  string     `json:"canceledBy,omitempty"`
	Outputs     *Outputs   `json:"outputs,omitempty"`
	Error       *Error     `json:"error,omitempty"`
	Log         string     `json:"log" doc:"The path of the engine's log."`
	CreatedAt   time.Time  `json:"createdAt"`
	StartedAt   time.Time  `json:"startedAt,omitzero"`
	FinishedAt  time.Time  `json:"finishedAt,omitzero"`
}

// Halted reports whether the run has finished or paused, so that waiting for it is of no use.
func (r *Run) Halted() bool { return r.Status.Finished() || r.Pause != nil }

// Kind is the Pulumi operation that a run comes down to.
type Kind string

// The kinds of run.
const (
	KindPreview Kind = "preview"
	KindUp      Kind = "up"
	KindRefresh Kind = "refresh"
	KindDestroy Kind = "destroy"
	KindImport  Kind = "import"
)

// RunStatus is where a run is in its life.
type RunStatus string

// The statuses of a run.
const (
	RunQueued           RunStatus = "queued"
	RunRunning          RunStatus = "running"
	RunAwaitingApproval RunStatus = "awaiting_approval"
	RunPaused           RunStatus = "paused"
	RunSucceeded        RunStatus = "succeeded"
	RunFailed           RunStatus = "failed"
	RunCanceled         RunStatus = "canceled"
	RunRejected         RunStatus = "rejected"
)

// Finished reports whether the status is final.
func (s RunStatus) Finished() bool {
	return s == RunSucceeded || s == RunFailed || s == RunCanceled || s == RunRejected
}

// MaxBody is the largest request body, in bytes, both as sent and with its YAML aliases expanded.
const MaxBody = 64 << 10

// Request is what was asked for. It is merged onto the last applied spec when the run starts.
type Request struct {
	Action   Action          `json:"action" enum:"put,patch,reapply,scale,unscale,rollback,delete,refresh,import"`
	Spec     *spec.Spec      `json:"spec,omitempty"`
	Patch    json.RawMessage `json:"patch,omitempty" doc:"A merge patch: of the last spec or, for a put, of its preset."`
	Scale    *Scale          `json:"scale,omitempty"`
	Rollback *Rollback       `json:"rollback,omitempty"`
	Import   *Import         `json:"import,omitempty"`
	Options
}

// Options qualify a Request.
type Options struct {
	DryRun                bool    `json:"dryRun,omitempty"`
	Replace               Replace `json:"replace,omitempty"`
	AllowControlPlaneLoss bool    `json:"allowControlPlaneLoss,omitempty"`
	Rebuild               bool    `json:"rebuild,omitempty"`
	SkipDrain             bool    `json:"skipDrain,omitempty"`
	Revive                bool    `json:"revive,omitempty"`
	IfVersion             string  `json:"ifVersion,omitempty" doc:"The pool's ETag that the request was made for."`
	IfAbsent              bool    `json:"ifAbsent,omitempty" doc:"The request was made for a pool that does not exist."`
}

// Replace is how a request allows a pool to be replaced.
type Replace string

// The ways to replace a pool.
const (
	// Recreate deletes the old pool before it creates the new one.
	Recreate Replace = "recreate"
	// Surge moves the workloads to the new pool before it deletes the old one.
	Surge Replace = "surge"
)

// Action is what a Request does.
type Action string

// The actions. Reapply asks for the spec that the pool already has.
const (
	ActionPut      Action = "put"
	ActionPatch    Action = "patch"
	ActionReapply  Action = "reapply"
	ActionScale    Action = "scale"
	ActionUnscale  Action = "unscale"
	ActionRollback Action = "rollback"
	ActionDelete   Action = "delete"
	ActionRefresh  Action = "refresh"
	ActionImport   Action = "import"
)

// Creates reports whether the request can bring a pool's record into being.
func (r Request) Creates() bool { return r.Action == ActionPut || r.Action == ActionImport }

// Kind is the kind of run that carries the request out.
func (r Request) Kind() Kind {
	switch {
	case r.Action == ActionImport:
		return KindImport
	case r.DryRun:
		return KindPreview
	case r.Action == ActionDelete:
		return KindDestroy
	case r.Action == ActionRefresh:
		return KindRefresh
	}
	return KindUp
}

// Scale asks for an override.
type Scale struct {
	Size *int     `json:"size,omitempty" minimum:"0" maximum:"10000" doc:"Nodes in the whole pool."`
	By   *int     `json:"by,omitempty" minimum:"-10000" maximum:"10000" doc:"Nodes to add to the pool's target, or below 0 to take away, instead of a size."`
	Min  *int     `json:"min,omitempty" minimum:"0" maximum:"10000" doc:"With max, autoscaling bounds instead of a size."`
	Max  *int     `json:"max,omitempty" minimum:"1" maximum:"10000"`
	For  Duration `json:"for,omitempty" doc:"How long until the pool goes back to the size that it has, such as 4h."`
}

// Extend asks to put off a pool's expiry.
type Extend struct {
	For Duration `json:"for,omitempty" doc:"How much longer, such as 4h. The default is the pool's ttl."`
}

// Duration is a length of time, written like 90s, 1h30m or 7d.
type Duration = spec.Duration

// ErrNoLength refuses a Duration of 0 in a request.
var ErrNoLength = errors.New("must be longer than 0, such as 4h or 7d")

// Rollback asks for the spec of an earlier revision.
type Rollback struct {
	Revision int `json:"revision" minimum:"1"`
}

// Import asks to adopt a pool that exists in the cloud.
type Import struct {
	ID string `json:"id" maxLength:"400" doc:"The pool's ID, as upstream's provider imports it."`
}

// Approval is a run's request for a second person's consent.
type Approval struct {
	ExpiresAt time.Time `json:"expiresAt"`
	DecidedBy string    `json:"decidedBy,omitempty"`
	DecidedAt time.Time `json:"decidedAt,omitzero"`
}

// Pause is why a run has stopped half-way. Someone has to continue it or roll it back.
type Pause struct {
	At          time.Time `json:"at"`
	Reason      Error     `json:"reason"`
	CanRollBack bool      `json:"canRollBack" doc:"False once the old pool's deletion has begun."`
}

// Event is one thing that happened in a run.
type Event struct {
	Seq  int       `json:"seq" doc:"Counts from 1, without gaps."`
	At   time.Time `json:"at"`
	Type EventType `json:"type" enum:"status,phase,plan,log,waiting"`
	// One of these is set, as Type says.
	Status     RunStatus  `json:"status,omitempty"`
	Phase      spec.Phase `json:"phase,omitempty"`
	Plan       *spec.Plan `json:"plan,omitempty"`
	Line       string     `json:"line,omitempty"`
	WaitingFor string     `json:"waitingFor,omitempty" doc:"Absent when a wait has ended."`
	Error      *Error     `json:"error,omitempty" doc:"With paused, or a final status other than succeeded."`
}

// EventType says which field of an Event is set.
type EventType string

// The types of event.
const (
	EventStatus  EventType = "status"
	EventPhase   EventType = "phase"
	EventPlan    EventType = "plan"
	EventLog     EventType = "log"
	EventWaiting EventType = "waiting"
)
