package gcp

import (
	"cmp"
	"path"
	"slices"
	"strings"

	gke "google.golang.org/api/container/v1"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// states leaves out the statuses in which GKE is working.
var states = map[string]cloud.State{
	"RUNNING": cloud.AtRest, "STOPPING": cloud.Deleting, "ERROR": cloud.Failed, "RUNNING_WITH_ERROR": cloud.Failed,
}

// statusOf also goes by the instance groups, since a pool is RUNNING while they grow, or try to.
func statusOf(id string, pool *gke.NodePool, groups []instanceGroup) *cloud.Status {
	status := &cloud.Status{
		ID: id, State: cmp.Or(states[pool.Status], cloud.Working), Target: targetOf(pool, groups), Nodes: []spec.Node{},
	}
	changing := false
	for _, group := range groups {
		if group.id != "" {
			status.Identity = append(status.Identity, group.id)
		}
		for _, instance := range group.instances {
			if instance.exists() {
				status.Nodes = append(status.Nodes, instance.node())
			} else {
				status.Reason = cmp.Or(status.Reason, instance.failure())
			}
			changing = changing || instance.CurrentAction != "NONE" && instance.CurrentAction != ""
		}
	}
	slices.SortFunc(status.Nodes, func(a, b spec.Node) int { return strings.Compare(a.Name, b.Name) })
	status.Size = len(status.Nodes)
	switch {
	case status.State == cloud.Failed:
		status.Reason = cmp.Or(conditionsOf(pool), status.Reason, "its status is "+pool.Status)
	case status.Degraded() && status.Reason != "":
		status.State = cloud.Failed
	case status.State == cloud.AtRest && changing:
		status.State = cloud.Working
	}
	return status
}

// targetOf counts one of the two sets of groups that a blue-green upgrade has. Blue shrinks as it is
// drained, and green grows.
func targetOf(pool *gke.NodePool, groups []instanceGroup) int {
	var greenLinks []string
	if info := pool.UpdateInfo; info != nil && info.BlueGreenInfo != nil {
		greenLinks = info.BlueGreenInfo.GreenInstanceGroupUrls
	}
	blue, green := 0, 0
	for _, group := range groups {
		if slices.ContainsFunc(greenLinks, func(link string) bool { return path.Base(link) == path.Base(group.link) }) {
			green += group.target
		} else {
			blue += group.target
		}
	}
	return max(blue, green)
}

func conditionsOf(pool *gke.NodePool) string {
	var messages []string
	for _, condition := range pool.Conditions {
		messages = append(messages, condition.Message)
	}
	return cmp.Or(strings.Join(messages, "; "), pool.StatusMessage)
}

func (i managedInstance) exists() bool {
	return i.Status != "" && i.Status != "PENDING" && i.Status != "PROVISIONING" && i.Status != "STAGING"
}

func (i managedInstance) node() spec.Node {
	return spec.Node{Name: path.Base(i.Instance), Zone: path.Base(path.Dir(path.Dir(i.Instance))), Status: i.Status}
}

// failure is why the last attempt to create the instance failed, if it did.
func (i managedInstance) failure() string {
	if failures := i.LastAttempt.Errors.Errors; len(failures) > 0 {
		return failures[0].Code + ": " + failures[0].Message
	}
	return ""
}
