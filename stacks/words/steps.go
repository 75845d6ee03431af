package words

import (
	"slices"
	"strings"

	"poolkeeper/stacks/api"
)

// Stage is one of a plan's phases. State is done, current, stuck, or empty if the run has not got there.
type Stage struct{ Label, State string }

// Progress lists the phases of a plan that has several, and marks how far the run has got.
func Progress(run api.Run) (stages []Stage) {
	if run.Plan == nil {
		return nil
	}
	reached := slices.Index(run.Plan.Phases, run.Phase)
	for i, phase := range run.Plan.Phases {
		stage := Stage{Label: Step(*run.Plan, phase)}
		switch {
		case run.Request.DryRun:
		case i < reached || run.Status == api.RunSucceeded:
			stage.State = "done"
		case i == reached && (run.Pause != nil || run.Error != nil):
			stage.State = "stuck"
		case i == reached:
			stage.State = "current"
		}
		stages = append(stages, stage)
	}
	return stages
}

var actions = map[api.StepAction]string{
	api.StepCreate: "create ", api.StepUpdate: "update ", api.StepDelete: "delete ",
	api.StepDrain: "drain ", api.StepUncordon: "uncordon ", api.StepForget: "remove the record",
	api.StepAwaitCloud: "wait for the cloud to finish ", api.StepAwaitNodes: "wait for the nodes of ",
}

// StepSummary says which steps a run that failed or was canceled has done, and which it has left.
func StepSummary(run api.Run) (lines []string) {
	if run.Error == nil {
		return nil
	}
	for _, group := range []struct {
		heading string
		state   api.StepState
		undo    bool
	}{
		{"Done", api.StepDone, false}, {"Begun, and not finished", api.StepStarted, false},
		{"Not done", api.StepPending, false}, {"Done to undo that", api.StepDone, true},
	} {
		var steps []string
		for _, step := range run.Steps {
			if step.State == group.state && step.Undo == group.undo {
				steps = append(steps, actions[step.Action]+step.CloudName)
			}
		}
		if len(steps) > 0 {
			lines = append(lines, group.heading+": "+strings.Join(steps, "; ")+".")
		}
	}
	return lines
}
