package chat

import (
	"fmt"
	"slices"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

const visibilityNote = "Only you see this. Once you apply it, this channel sees the plan, any request for approval and the result."

var warnings = map[spec.Disruption]string{
	spec.DisruptionEvicts:  "⚠ Pods that do not tolerate the new taint are evicted.",
	spec.DisruptionRemoves: "⚠ Nodes are removed, and their pods stop.",
	spec.DisruptionRolls:   "⚠ Every node restarts.",
}

func planView(preview *api.Run) message {
	m := message{title: about("Plan", preview), note: visibilityNote, page: pageOf(preview)}
	m.addPlan(preview)
	scales := preview.Request.Action == api.ActionScale || preview.Request.Action == api.ActionUnscale
	switch plan := preview.Plan; {
	case len(preview.Obstacles()) > 0:
		m.note = "This cannot be applied."
	case plan.Action == spec.ActionReplace:
		m.buttons = []button{{click{actionAsk, preview.ID}, "Replace…", "danger"}}
	case plan.Action == spec.ActionDelete:
		m.buttons = []button{{click{actionAsk, preview.ID}, "Delete…", "danger"}}
	// Scaling to the size that a pool has still sets or clears its override.
	case plan.Action != spec.ActionNone || scales:
		m.buttons = []button{{click{actionApply, preview.ID}, "Apply", "primary"}}
	default:
		m.note = "The pool is already as asked."
	}
	return m
}

// addPlan puts what matters most first, since a long plan is cut short.
func (m *message) addPlan(run *api.Run) {
	plan := run.Plan
	if plan == nil {
		return
	}
	for _, obstacle := range run.Obstacles() {
		m.addf("✗ %s", obstacle.Message)
	}
	if m.lines = append(m.lines, plan.Notes...); plan.NeedsApproval && run.Request.DryRun {
		m.addf("Someone else has to approve this.")
	}
	if run.Request.DryRun || !run.Status.Finished() {
		if plan.Disruption == spec.DisruptionReplaces {
			m.addf("⚠ The pool is REPLACED: %s.", words.ReplaceEffect(run.Request.Replace))
		} else if warning := warnings[plan.Disruption]; warning != "" {
			m.lines = append(m.lines, warning)
		}
		m.lines = append(m.lines, progress(run)...)
	}
	if forgetting := words.ForgetNote(*plan); forgetting != "" {
		m.lines = append(m.lines, forgetting)
	} else if run.Request.SkipDrain {
		m.addf("⚠ Nodes are deleted without a drain, whatever their disruption budgets say.")
	}
	if !plan.ExpiredAt.IsZero() {
		m.addf("The pool expired on %s with this same spec, and this creates it anew.", words.Time(plan.ExpiredAt))
	}
	if cost := plan.Cost; cost != nil {
		m.addf("Monthly cost: %.2f → %.2f %s (%+.2f)", cost.From, cost.To, cost.Currency, cost.Change)
	}
	for _, change := range slices.SortedFunc(slices.Values(plan.Changes), replacingFirst) {
		m.addChange(change)
	}
}

func (m *message) addChange(change spec.Change) {
	if schedules := words.ScheduleChanges(change); schedules != nil {
		m.lines = append(m.lines, schedules...)
		return
	}
	c := diffOf(change)
	switch {
	case change.Replaces:
		m.addf("! %s: %s → %s (replaces the pool)", change.Field, c.from, c.to)
	case c.from == unset:
		m.addf("+ %s: %s", change.Field, c.to)
	case c.to == unset:
		m.addf("- %s: %s", change.Field, c.from)
	default:
		m.addf("~ %s: %s → %s", change.Field, c.from, c.to)
	}
	m.lines = append(m.lines, c.details...)
}

func replacingFirst(a, b spec.Change) int {
	switch {
	case a.Replaces == b.Replaces:
		return commonFirst(a.Field, b.Field)
	case a.Replaces:
		return -1
	}
	return 1
}

// progress lists a plan's steps, and marks how far the run has got with them.
func progress(run *api.Run) (lines []string) {
	if run.Phase == spec.PhaseRollingBack {
		return []string{"It is rolling back."}
	}
	marks := map[string]string{"done": " ✓", "current": " ← now", "stuck": " ← now"}
	for i, stage := range words.Progress(*run) {
		lines = append(lines, fmt.Sprintf("Step %d: %s%s", i+1, stage.Label, marks[stage.State]))
	}
	return lines
}
