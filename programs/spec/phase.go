package spec

// Phase is the part of its work that a run is in.
type Phase string

// The phases. While reading, nothing has been changed.
const (
	PhaseReading       Phase = "reading"
	PhaseUpdating      Phase = "updating"
	PhaseCreating      Phase = "creating"
	PhaseAwaitingNodes Phase = "awaiting_nodes"
	PhaseDraining      Phase = "draining"
	PhaseDeleting      Phase = "deleting"
	PhaseRollingBack   Phase = "rolling_back"
)
