package api

// Step is one thing that a run does to one generation of its pool.
type Step struct {
	Action    StepAction `json:"action" enum:"create,update,await_cloud,await_nodes,drain,uncordon,delete,forget"`
	CloudName string     `json:"cloudName,omitempty" doc:"The generation's name in the cloud."`
	State     StepState  `json:"state" enum:"pending,started,done,skipped" doc:"Only a started step may have taken effect in part."`
	Undo      bool       `json:"undo,omitempty" doc:"The step is part of a rollback."`
}

// StepAction is what a Step does.
type StepAction string

// The actions of steps. StepForget removes the pool's stack and record, and nothing from the cloud.
const (
	StepCreate     StepAction = "create"
	StepUpdate     StepAction = "update"
	StepAwaitCloud StepAction = "await_cloud"
	StepAwaitNodes StepAction = "await_nodes"
	StepDrain      StepAction = "drain"
	StepUncordon   StepAction = "uncordon"
	StepDelete     StepAction = "delete"
	StepForget     StepAction = "forget"
)

// StepState is how far a Step has got.
type StepState string

// The states of a step. It is started just before it first changes anything.
const (
	StepPending StepState = "pending"
	StepStarted StepState = "started"
	StepDone    StepState = "done"
	StepSkipped StepState = "skipped"
)
