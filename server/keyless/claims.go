package keyless

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4/jwt"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/config"
)

// claims are what a verified token says about its job.
type claims struct {
	Subject     string       `json:"sub"`
	Audience    jwt.Audience `json:"aud"`
	Ref         string       `json:"ref"`
	RefType     string       `json:"ref_type"`
	Environment string       `json:"environment"`
	// GitHub's.
	RepositoryID string `json:"repository_id"`
	EventName    string `json:"event_name"`
	// GitLab's.
	ProjectID      string `json:"project_id"`
	PipelineSource string `json:"pipeline_source"`
}

func (c claims) matches(rule config.Pipeline) bool {
	onRef, _ := path.Match(rule.Ref, c.fullRef()) // the config has checked the pattern
	sameSource := c.RepositoryID == rule.RepositoryID && c.ProjectID == rule.ProjectID
	inScope := (rule.Ref == "" || onRef) && (rule.Environment == "" || rule.Environment == c.Environment)
	return c.Audience.Contains(rule.Audience) && sameSource && inScope
}

// fullRef spells the ref as GitHub does. GitLab gives only the branch's or tag's name.
func (c claims) fullRef() string {
	switch {
	case c.ProjectID == "":
		return c.Ref
	case c.RefType == "branch":
		return "refs/heads/" + c.Ref
	case c.RefType == "tag":
		return "refs/tags/" + c.Ref
	}
	return ""
}

// isUnmerged reports whether the job runs for a change that has not been merged.
func (c claims) isUnmerged() bool {
	onGitHub := strings.HasPrefix(c.EventName, "pull_request") || c.EventName == "merge_group"
	onGitLab := c.PipelineSource == "merge_request_event" || c.PipelineSource == "external_pull_request_event"
	return onGitHub || onGitLab || strings.HasPrefix(c.Ref, "refs/pull/")
}

func (c claims) caller(rule config.Pipeline) access.Caller {
	caller := access.Caller{Name: namePrefix + rule.Name, Grants: slices.Clone(rule.Grants), Interface: interfaceName}
	if c.isUnmerged() {
		// Under the same name, it could cancel the runs of the rule's other jobs.
		caller.Name += ":pull-request"
		for i := range caller.Grants {
			caller.Grants[i].Role = access.Viewer
		}
	}
	return caller
}

// String gives what a rule is matched against, in the rule's words.
func (c claims) String() string {
	source := "repositoryId " + c.RepositoryID
	if c.ProjectID != "" {
		source = "projectId " + c.ProjectID
	}
	return fmt.Sprintf("%.60s, audience %.200q, ref %.200q, environment %.100q",
		source, strings.Join(c.Audience, " "), c.fullRef(), c.Environment)
}
