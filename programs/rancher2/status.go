package rancher2

import (
	"cmp"
	"slices"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// progress is how Rancher reports on any object. Transitioning is yes, no or error.
type progress struct {
	State         string `json:"state"`
	Transitioning string `json:"transitioning"`
	Message       string `json:"transitioningMessage"`
}

type poolObject struct {
	progress
	ID              string            `json:"id"`
	UUID            string            `json:"uuid"`
	Quantity        int               `json:"quantity"`
	NodeLabels      map[string]string `json:"nodeLabels"`
	NodeAnnotations map[string]string `json:"nodeAnnotations"`
}

type node struct {
	progress
	ID                string `json:"id"`
	NodeName          string `json:"nodeName"`
	RequestedHostname string `json:"requestedHostname"`
	IPAddress         string `json:"ipAddress"`
	ExternalIPAddress string `json:"externalIpAddress"`
}

// unfinished are the states of a node that has yet to join its cluster.
var unfinished = []string{"provisioning", "registering", "pending", "initializing", "error"}

// status goes by the nodes, since a pool is active from the moment that Rancher has stored it.
func (p poolObject) status(nodes []node) *cloud.Status {
	status := &cloud.Status{ID: p.ID, State: cloud.AtRest, Target: p.Quantity, Nodes: []spec.Node{}}
	if p.UUID != "" {
		status.Identity = []string{p.UUID}
	}
	changing := len(nodes) != p.Quantity
	if p.Transitioning == "error" {
		status.Reason = cmp.Or(p.Message, "its state is "+p.State)
	}
	for _, n := range nodes {
		name, joining := cmp.Or(n.NodeName, n.RequestedHostname), slices.Contains(unfinished, n.State)
		if n.Transitioning == "error" {
			status.Reason = cmp.Or(status.Reason, "node "+name+": "+cmp.Or(n.Message, n.State))
		}
		changing = changing || joining || n.State == "removing"
		if !joining {
			addresses := slices.DeleteFunc([]string{n.IPAddress, n.ExternalIPAddress},
				func(a string) bool { return a == "" })
			status.Nodes = append(status.Nodes, spec.Node{Name: name, ID: n.ID, Status: n.State, Addresses: addresses})
		}
	}
	status.Size = len(status.Nodes)
	switch {
	case p.State == "removing":
		status.State = cloud.Deleting
	case status.Reason != "" && len(nodes) <= p.Quantity: // The failed ones may be among those that are to go.
		status.State = cloud.Failed
	case changing:
		status.State = cloud.Working
	}
	return status
}
