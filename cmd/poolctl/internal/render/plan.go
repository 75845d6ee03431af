package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

var disruptions = map[spec.Disruption]string{
	spec.DisruptionEvicts:   ", which evicts the pods that do not tolerate the new taint",
	spec.DisruptionRemoves:  ", which removes nodes",
	spec.DisruptionRolls:    ", which restarts every node",
	spec.DisruptionReplaces: ", which DELETES EVERY NODE and creates a new pool",
}

// Pending reports whether a run's plan changes anything.
func Pending(run api.Run) bool {
	return run.Plan != nil && run.Plan.Action != spec.ActionNone && !StaysExpired(run)
}

// StaysExpired reports whether a preview's pool has expired, and was not asked to come back.
func StaysExpired(run api.Run) bool {
	return run.Plan != nil && !run.Plan.ExpiredAt.IsZero() && !run.Request.Revive
}

// heading names a run's pool, and says in a few words what becomes of it.
func heading(run api.Run) string {
	switch {
	case StaysExpired(run):
		return fmt.Sprintf("%s: skipped, since it expired on %s; --revive creates it again",
			Subject(run), words.Time(run.Plan.ExpiredAt))
	case !Pending(run):
		return Subject(run) + ": no changes"
	case run.Plan.Action == spec.ActionReplace && run.Request.Replace == api.Surge:
		return Subject(run) + ": replace by surge: " + words.ReplaceEffect(api.Surge)
	}
	return fmt.Sprintf("%s: %s%s", Subject(run), run.Plan.Action, disruptions[run.Plan.Disruption])
}

// Subject names a run's pool.
func Subject(run api.Run) string {
	return Line(run.Cluster + "/" + run.Pool + sandboxMark(run.Sandbox))
}

func sandboxMark(sandbox bool) string {
	if sandbox {
		return " (sandbox)"
	}
	return ""
}

// Plan shows what a run would do.
func Plan(run api.Run) string {
	text := heading(run) + "\n"
	if run.Plan == nil || StaysExpired(run) {
		return text
	}
	for _, line := range details(run) {
		text += "  " + line + "\n"
	}
	return text
}

// Markdown shows plans as a pull-request comment. What users wrote appears only
// inside code fences, where markup, links and mentions are text.
func Markdown(runs []api.Run) string {
	var sections strings.Builder
	pending := 0
	for _, run := range runs {
		if StaysExpired(run) {
			sections.WriteString("\n" + heading(run) + "\n")
		}
		if !Pending(run) {
			continue
		}
		pending++
		body, fence := strings.Join(details(run), "\n"), "```"
		for strings.Contains(body, fence) {
			fence += "`"
		}
		fmt.Fprintf(&sections, "\n#### %s\n\n%sdiff\n%s\n%s\n", heading(run), fence, body, fence)
	}
	return fmt.Sprintf("### Node pools: %d to change, %d unchanged\n%s", pending, len(runs)-pending, sections.String())
}

func details(run api.Run) (lines []string) {
	plan := *run.Plan
	if forgetting := words.ForgetNote(plan); forgetting != "" {
		lines = append(lines, "# "+forgetting)
	}
	for _, c := range plan.Changes {
		schedules := words.ScheduleChanges(c)
		for _, line := range schedules {
			lines = append(lines, Line(line))
		}
		if schedules == nil {
			lines = append(lines, change(c))
		}
	}
	if len(plan.Phases) > 0 {
		lines = append(lines, "# steps: "+words.Steps(plan))
	}
	if c := plan.Cost; c != nil && c.Change != 0 {
		lines = append(lines,
			Line(fmt.Sprintf("# monthly cost: %.2f -> %.2f %s (%+.2f)", c.From, c.To, c.Currency, c.Change)))
	}
	for _, note := range plan.Notes {
		lines = append(lines, "# "+Line(note))
	}
	if plan.NeedsApproval && run.Request.DryRun {
		lines = append(lines, "# needs approval")
	}
	for _, obstacle := range run.Obstacles() {
		lines = append(lines, "# refused: "+Line(obstacle.Message))
	}
	return lines
}

func change(c spec.Change) string {
	from, to := value(c.From), value(c.To)
	line := fmt.Sprintf("! %s: %s -> %s", c.Field, from, to)
	switch {
	case from == "null":
		line = fmt.Sprintf("+ %s: %s", c.Field, to)
	case to == "null":
		line = fmt.Sprintf("- %s: %s", c.Field, from)
	}
	if c.Replaces {
		line += "  (replaces the pool)"
	}
	return Line(line)
}

// value writes JSON without the escapes that the service adds for browsers.
func value(raw json.RawMessage) string {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil {
		return "null"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // it came from JSON
	return strings.TrimSpace(text.String())
}
