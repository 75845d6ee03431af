package web

import (
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"poolkeeper/programs"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

// templateFuncs all return plain text, so the templates escape whatever they give.
func (p *Pages) templateFuncs() template.FuncMap {
	return template.FuncMap{
		"static":   func(file string) string { return "/static/" + file + "?v=" + staticVersion },
		"poolPath": poolPath,
		"cloud":    func(provider string) string { return programs.For(provider).Title },
		"isSandbox": func(cluster string) bool {
			c := p.service.Config().Clusters[cluster]
			return c != nil && c.IsSandbox()
		},
		"money":      func(amount float64) string { return humanize.FormatFloat("#,###.##", amount) },
		"currency":   func() string { return p.service.Config().Currency },
		"abs":        math.Abs,
		"ago":        func(t time.Time) string { return ago(t, p.service.Now()) },
		"iso":        func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"clock":      func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 MST") },
		"isPast":     func(t time.Time) bool { return t.Before(p.service.Now()) },
		"words":      func(code any) string { return strings.NewReplacer("_", " ", "-", " ").Replace(fmt.Sprint(code)) },
		"list":       func(items ...string) []string { return items },
		"join":       strings.Join,
		"value":      showValue,
		"yaml":       toYAML,
		"desired":    desiredSize,
		"headline":   headline,
		"progress":   words.Progress,
		"account":    words.StepSummary,
		"requester":  words.Requester,
		"isTimed":    words.IsTimed,
		"override":   words.Override,
		"fate":       words.ExpiryEffect,
		"shortOf":    words.OtherTarget,
		"allReady":   func(o *api.Outputs) bool { return *o.ReadySize >= o.CurrentSize },
		"effect":     words.Effect,
		"firing":     words.Firing,
		"readiness":  words.Readiness,
		"forgetting": words.ForgetNote,
		"way":        words.ReplaceEffect,
		"noSurge":    func() string { return words.NoSurge },
	}
}

func poolPath(cluster, pool string) string {
	return "/clusters/" + url.PathEscape(cluster) + "/pools/" + url.PathEscape(pool)
}

func ago(t, now time.Time) string {
	switch ahead := t.Sub(now); {
	case ahead >= time.Minute:
		// Rounded, or something due in 8 hours would at once be due in 7.
		unit := time.Minute
		if ahead > 2*time.Hour {
			unit = time.Hour
		}
		return "in " + strings.TrimSpace(humanize.RelTime(now, now.Add(ahead.Round(unit)), "", ""))
	case ahead > 0:
		return "in under a minute"
	case ahead > -time.Minute:
		return "just now"
	}
	return humanize.RelTime(t, now, "ago", "")
}

// showValue writes one side of a change. It is empty for a field that is not set.
func showValue(value json.RawMessage) (string, error) {
	if len(value) == 0 || string(value) == "null" {
		return "", nil
	}
	return toYAML(value)
}

// desiredSize is the size or bounds that a pool is meant to have.
func desiredSize(pool api.Pool) string {
	if pool.Spec == nil {
		return ""
	}
	switch s := pool.Spec.With(pool.Override); {
	case s.Autoscaling != nil:
		return fmt.Sprintf("%d–%d", s.Autoscaling.Min, s.Autoscaling.Max)
	case s.Size != nil:
		return fmt.Sprint(*s.Size)
	}
	return ""
}

var (
	actionVerbs = map[api.Action]string{
		api.ActionPut: "Apply", api.ActionPatch: "Update", api.ActionReapply: "Check", api.ActionScale: "Scale",
		api.ActionUnscale: "Reset size", api.ActionRollback: "Roll back", api.ActionDelete: "Delete",
		api.ActionRefresh: "Refresh", api.ActionImport: "Import",
	}
	planVerbs = map[spec.Action]string{
		spec.ActionCreate: "Create", spec.ActionUpdate: "Update", spec.ActionReplace: "Replace",
	}
)

// headline says in a word what a run does. A replacement is always called one.
func headline(run api.Run) string {
	plan := run.Plan
	namedByPlan := plan != nil && (run.Request.Action == api.ActionPut || plan.Action == spec.ActionReplace)
	if namedByPlan && planVerbs[plan.Action] != "" {
		return planVerbs[plan.Action]
	}
	if run.Request.Action == api.ActionReapply && !run.Request.DryRun {
		return "Restore"
	}
	return actionVerbs[run.Request.Action]
}
