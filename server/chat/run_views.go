package chat

import (
	"cmp"
	"slices"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

var (
	headlines = map[api.RunStatus]string{
		api.RunQueued: "Queued", api.RunRunning: "Running", api.RunAwaitingApproval: "Approval needed",
		api.RunPaused: "PAUSED", api.RunSucceeded: "Done", api.RunFailed: "Failed",
		api.RunCanceled: "Canceled", api.RunRejected: "Rejected",
	}
	planWords = map[spec.Action]string{
		spec.ActionNone: "no change to", spec.ActionCreate: "create", spec.ActionUpdate: "update",
		spec.ActionReplace: "REPLACE", spec.ActionDelete: "DELETE",
	}
)

// about makes a title such as "Done: create paris/gpu".
func about(headline string, run *api.Run) string {
	verb := string(run.Kind)
	if run.Plan != nil {
		verb = planWords[run.Plan.Action]
	}
	return headline + ": " + verb + " " + address(run.Cluster, run.Pool, run.Sandbox)
}

// runView shows a run as it is now, with the buttons that move it on.
func runView(run *api.Run) message {
	if run.Request.DryRun && run.Status == api.RunSucceeded {
		return planView(run)
	}
	m := message{title: about(cmp.Or(headlines[run.Status], string(run.Status)), run), note: run.ID, page: pageOf(run)}
	m.addf("Asked for by %s, for team %s.", words.Requester(*run), run.Team)
	if run.Approval != nil && run.Approval.DecidedBy != "" && run.Status != api.RunRejected {
		m.addf("Approved by %s.", run.Approval.DecidedBy)
	}
	switch {
	case run.Pause != nil:
		m.addPause(run)
	case run.Error != nil:
		if run.Error.Code == api.RolledBack {
			m.title = about("Rolled back", run)
		}
		m.lines = slices.Concat(m.lines, explanation(run.Error), words.StepSummary(*run))
		return m
	case run.CanceledBy != "" && !run.Status.Finished():
		m.addf("%s has canceled it, and it is stopping.", run.CanceledBy)
	case run.BlockedBy != "":
		m.addf("It waits for %s.", run.BlockedBy)
	case run.WaitingFor != "":
		m.addf("Waiting: %s", run.WaitingFor)
	case run.Status == api.RunSucceeded && run.Outputs != nil:
		m.addf("The pool has %s.", words.Size(run.Outputs))
	case run.Status == api.RunAwaitingApproval:
		m.note = "Someone else must approve by " + words.Time(run.Approval.ExpiresAt) +
			", here or with /pool approve " + run.ID
		m.buttons = []button{
			{click{actionApprove, run.ID}, "Approve", "primary"}, {click{actionReject, run.ID}, "Reject", "danger"},
		}
		if destroys(run.Plan) {
			m.buttons[0].label = "Approve: " + planWords[run.Plan.Action]
			m.buttons[0].style, m.buttons[1].style = "danger", "primary"
		}
	}
	m.addPlan(run)
	return m
}

func pageOf(run *api.Run) string { return "/runs/" + run.ID }

func destroys(plan *spec.Plan) bool {
	return plan.Action == spec.ActionReplace || plan.Action == spec.ActionDelete
}

func waitingList(page api.Page[api.Run]) message {
	if len(page.Items) == 0 {
		return message{title: "Nothing is waiting for approval"}
	}
	m := message{title: "Waiting for a decision", note: "/pool show RUN gives a plan and its buttons."}
	for _, run := range page.Items {
		m.addf("%s, by %s – %s", about(run.ID, &run), words.Requester(run), headlines[run.Status])
	}
	if page.Next != "" {
		m.addf("… and older ones, which the web pages and the API show")
	}
	return m
}
