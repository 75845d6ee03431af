package ctl

import (
	"strings"

	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/stacks/api"
)

// Options qualify the commands that start a run.
type Options struct {
	DryRun, NoWait, AllowControlPlaneLoss, SkipDrain, Revive, Rebuild bool
	Replace, Team                                                     string
}

func (o Options) query() map[string]string {
	flag := map[bool]string{true: "true"}
	return map[string]string{
		"dryRun": flag[o.DryRun], "replace": o.Replace, "team": o.Team, "skipDrain": flag[o.SkipDrain],
		"allowControlPlaneLoss": flag[o.AllowControlPlaneLoss], "revive": flag[o.Revive], "rebuild": flag[o.Rebuild],
	}
}

// The service's advice names query parameters, which here are flags.
var asFlags = strings.NewReplacer(
	"with replace=", "with --replace=", "with allowControlPlaneLoss=true", "with --allow-control-plane-loss",
	"with revive=true", "with --revive", "with rebuild=true", "with --rebuild",
)

// reason gives a refusal or a run's failure in poolctl's words.
func reason(failure *api.Error) *api.Error {
	return &api.Error{Code: failure.Code, Message: render.Line(asFlags.Replace(failure.Message)), Fields: failure.Fields}
}
