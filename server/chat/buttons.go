package chat

import (
	"context"
	"slices"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// action is what a button does to its run. Mattermost wants these to be letters only.
type action string

const (
	actionShow     action = "show"
	actionApprove  action = "approve"
	actionReject   action = "reject"
	actionCancel   action = "cancel"
	actionContinue action = "continue"
	actionRollBack action = "rollback"
	actionApply    action = "apply"
	// actionAsk asks again before a deletion or replacement. actionDestroy is the yes, and actionSurge the yes to a surge.
	actionAsk     action = "ask"
	actionDestroy action = "destroy"
	actionSurge   action = "surge"
	// These say yes to a further question, about the control plane, which only the service can raise.
	actionShrink         action = "shrink"
	actionSurgeAndShrink action = "surgeshrink"
)

// runActions holds the actions that move a run on. Each is also a command.
var runActions = map[action]func(*stacks.Service, context.Context, access.Caller, string) (*api.Run, error){
	actionApprove: (*stacks.Service).Approve, actionReject: (*stacks.Service).Reject,
	actionCancel: (*stacks.Service).Cancel, actionContinue: (*stacks.Service).Continue,
	actionRollBack: (*stacks.Service).RollBack,
}

// consents holds the actions that apply a plan, with what each allows.
var consents = map[action]api.Options{
	actionApply:          {},
	actionDestroy:        {Replace: api.Recreate},
	actionSurge:          {Replace: api.Surge},
	actionShrink:         {Replace: api.Recreate, AllowControlPlaneLoss: true},
	actionSurgeAndShrink: {Replace: api.Surge, AllowControlPlaneLoss: true},
}

// click is a button as it comes back.
type click struct {
	Action action `json:"action"`
	Run    string `json:"run"`
}

func (t *turn) press(ctx context.Context, c click) (message, error) {
	if runActions[c.Action] != nil {
		return t.actOnRun(ctx, c)
	}
	consent, applies := consents[c.Action]
	run, err := t.service.Run(t.caller, c.Run)
	switch {
	case err != nil:
		return message{}, err
	case c.Action == actionShow || run.Plan == nil:
		return runView(run), nil
	case c.Action == actionAsk:
		cluster, err := t.service.Cluster(t.caller, run.Cluster)
		return question(run, cluster), err
	case applies:
		return t.apply(ctx, run, consent)
	}
	return message{}, api.Errorf(api.BadRequest, "this button is from another release of poolkeeper: ask again")
}

// actOnRun applies one of runActions, and subscribes the sender to the run's outcome.
func (t *turn) actOnRun(ctx context.Context, c click) (message, error) {
	run, err := runActions[c.Action](t.service, ctx, t.caller, c.Run)
	if err != nil {
		return message{}, err
	}
	if !run.Status.Finished() {
		_, err = t.subscribe(ctx, store.ChatReport{Run: run.ID, AskedApproval: true})
	}
	m := runView(run)
	if headline := resumeHeadlines[c.Action]; headline != "" && run.Pause == nil && !run.Status.Finished() {
		m = message{title: about(headline, run), note: run.ID, page: pageOf(run)}
	}
	return m, err
}

var resumeHeadlines = map[action]string{actionContinue: "Continuing", actionRollBack: "Rolling back"}

func (t *turn) apply(ctx context.Context, preview *api.Run, consent api.Options) (message, error) {
	if preview.Plan.Action != spec.ActionReplace {
		consent.Replace = ""
	}
	consent.Revive = preview.Refusal(api.Expired) != nil // Here a person is asking, and not a pipeline.
	run, err := t.service.Apply(ctx, t.caller, preview.ID, consent)
	if err != nil {
		switch reason := t.service.Explain(err); {
		case reason.Code == api.ConsentRequired:
			return controlPlaneQuestion(preview, consent.Replace), nil
		case slices.ContainsFunc(reason.Fields, func(p schema.FieldError) bool { return p.Field == "Idempotency-Key" }):
			// Another button applied it, with other consent than this one gives.
			return message{title: about("Already applied", preview)}, nil
		default:
			return message{}, reason
		}
	}
	isNew, err := t.subscribe(ctx, store.ChatReport{Run: run.ID, Public: true})
	if !isNew {
		return message{title: about("Already applied", run), note: "/pool show " + run.ID + " says how it is going."}, err
	}
	m := message{title: about("Applying", run), note: "/pool cancel " + run.ID + " stops it."}
	if err != nil || run.BlockedBy == "" {
		return m, err
	}
	return t.withPause(m, run.Cluster, run.Pool)
}
