package run

import (
	"encoding/json"
	"slices"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
)

// Work is what a run has been cleared to do, beside its Spec and Plan.
type Work struct {
	Override *spec.Override `json:"override,omitempty"`
	// Return is what Override ends in, if that is timed.
	Return *spec.Override `json:"return,omitempty"`
	// Kept are the drifted fields to leave as they are.
	Kept []string `json:"kept,omitempty"`
	// Preset is what the spec's preset supplied.
	Preset json.RawMessage `json:"preset,omitempty"`
	// Create is the completed spec of the generation to create, or nil.
	Create *spec.Spec `json:"create,omitempty"`
	// Steps is empty if only the pool's record is to change.
	Steps Steps `json:"steps,omitempty"`
	// Rollback is set while the run is undoing its Steps.
	Rollback *Rollback `json:"rollback,omitempty"`
}

// Rollback is the steps that undo a run's own, and the error that it then ends with.
type Rollback struct {
	Steps  Steps     `json:"steps,omitempty"`
	Reason api.Error `json:"reason"`
}

// Step is one thing to do to one generation. Taking it again, after any failure, is safe.
type Step struct {
	Action     api.StepAction `json:"action"`
	Generation int            `json:"generation,omitempty"`
	CloudName  string         `json:"cloudName,omitempty"`
	State      api.StepState  `json:"state"`
}

// Steps are taken in order.
type Steps []Step

// StepsOn returns pending steps on one generation.
func StepsOn(generation int, cloudName string, actions ...api.StepAction) (steps Steps) {
	for _, action := range actions {
		steps = append(steps, Step{action, generation, cloudName, api.StepPending})
	}
	return steps
}

// undoes gives the steps that undo each action. A delete has none, and an update is undone by another request.
var undoes = map[api.StepAction][]api.StepAction{
	api.StepCreate: {api.StepDrain, api.StepDelete},
	api.StepDrain:  {api.StepUncordon},
}

var phases = map[api.StepAction]spec.Phase{
	api.StepCreate: spec.PhaseCreating, api.StepUpdate: spec.PhaseUpdating, api.StepAwaitNodes: spec.PhaseAwaitingNodes,
	api.StepDrain: spec.PhaseDraining, api.StepDelete: spec.PhaseDeleting,
}

// Phase is the phase that the step begins, or "" if it belongs to the one before.
func (s Step) Phase() spec.Phase { return phases[s.Action] }

// Touched reports whether the step may have changed anything.
func (s Step) Touched() bool { return s.State == api.StepStarted || s.State == api.StepDone }

// Index is the position of the first step with that action, or -1.
func (steps Steps) Index(action api.StepAction) int {
	return slices.IndexFunc(steps, func(s Step) bool { return s.Action == action })
}

// Has reports whether there is a step with that action.
func (steps Steps) Has(action api.StepAction) bool { return steps.Index(action) >= 0 }

// Touched reports whether a step with that action may have changed anything.
func (steps Steps) Touched(action api.StepAction) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Action == action && s.Touched() })
}

// Surges reports whether the steps create a generation before they delete one.
func (steps Steps) Surges() bool {
	return steps.Has(api.StepCreate) && steps.Index(api.StepCreate) < steps.Index(api.StepDelete)
}

// Changed reports whether the steps may have changed a generation in its cloud.
func (steps Steps) Changed(generation int) bool {
	return slices.ContainsFunc(steps, func(s Step) bool {
		return s.Generation == generation && s.Touched() && s.Action != api.StepDrain && s.Action != api.StepUncordon
	})
}

// Remaining returns the steps to take now, given the pool as it has just been read.
//
// A delete relies on nothing that an earlier attempt has seen: while its generation stands, the steps that lead up to
// it are all taken again. Once that generation has gone, there is nothing to protect, so the delete comes first
// and those steps are skipped.
func (w *Work) Remaining(p *pool.Pool) (left []*Step) {
	steps := w.Steps
	if w.Rollback != nil {
		steps = w.Rollback.Steps
	}
	deletion := steps.Index(api.StepDelete)
	gone := deletion >= 0 && !p.Generation(steps[deletion].Generation).Exists()
	for i := range steps {
		switch step := &steps[i]; {
		case step.Action == api.StepCreate:
			if step.State != api.StepDone || !p.Generation(step.Generation).Exists() {
				left = append(left, step)
			}
		case gone && i == deletion:
			if step.State != api.StepDone {
				left = slices.Insert(left, 0, step)
			}
		case gone && i < deletion && step.Action != api.StepUncordon:
			if step.State != api.StepDone {
				step.State = api.StepSkipped
			}
		default:
			left = append(left, step)
		}
	}
	return left
}

// all is the run's own steps, followed by those of any rollback.
func (w *Work) all() Steps {
	if w.Rollback == nil {
		return w.Steps
	}
	return slices.Concat(w.Steps, w.Rollback.Steps)
}

func (w *Work) view() (steps []api.Step) {
	if w == nil {
		return nil
	}
	for i, s := range w.all() {
		steps = append(steps, api.Step{Action: s.Action, CloudName: s.CloudName, State: s.State, Undo: i >= len(w.Steps)})
	}
	return steps
}
