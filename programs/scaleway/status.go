package scaleway

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	k8s "github.com/scaleway/scaleway-sdk-go/api/k8s/v1"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// states leaves out the statuses of a pool that has failed.
var states = map[k8s.PoolStatus]cloud.State{
	k8s.PoolStatusReady: cloud.AtRest, k8s.PoolStatusScaling: cloud.Working, k8s.PoolStatusUpgrading: cloud.Working,
	k8s.PoolStatusDeleting: cloud.Deleting,
}

// machineless are the statuses of a listed node that has no machine behind it.
var machineless = []k8s.NodeStatus{k8s.NodeStatusCreating, k8s.NodeStatusCreationError, k8s.NodeStatusDeleted}

func statusOf(pool *k8s.Pool, nodes []*k8s.Node) *cloud.Status {
	status := &cloud.Status{
		ID: pool.Region.String() + "/" + pool.ID, State: cmp.Or(states[pool.Status], cloud.Failed),
		Reason: valueOf(pool.ErrorMessage), Target: int(pool.Size), Nodes: []spec.Node{},
	}
	for _, node := range nodes {
		changing := node.Status == k8s.NodeStatusCreating || node.Status == k8s.NodeStatusDeleting
		switch {
		case node.Status == k8s.NodeStatusCreationError:
			status.Reason = cmp.Or(status.Reason, valueOf(node.ErrorMessage), "node "+node.Name+" could not be created")
		case status.State == cloud.AtRest && changing:
			status.State = cloud.Working // Autohealing replaces a node under a pool that stays ready.
		}
		if !slices.Contains(machineless, node.Status) {
			status.Nodes = append(status.Nodes, spec.Node{
				Name: node.Name, ID: node.ID, Status: node.Status.String(), Zone: pool.Zone.String(),
			})
		}
	}
	slices.SortFunc(status.Nodes, func(a, b spec.Node) int { return strings.Compare(a.Name, b.Name) })
	status.Size = len(status.Nodes)
	switch {
	case status.Settled():
		status.Reason = ""
	case status.Degraded() && status.Reason != "":
		status.State = cloud.Failed
	case status.State == cloud.Failed:
		status.Reason = "its status is " + pool.Status.String()
	}
	return status
}

// DescribeNodes implements cloud.NodeDescriber. The provider has already asked another API for each node's addresses.
func (Cloud) DescribeNodes(nodes []spec.Node, raw json.RawMessage) error {
	out, err := cloud.Decode[outputs](raw)
	addresses := map[string][]string{}
	for _, node := range out.Nodes {
		own := []string{node.PublicIP, node.PublicIPv6}
		for _, private := range node.PrivateIPs {
			own = append(own, private.Address)
		}
		// The provider prints a missing address as "<nil>".
		addresses[node.Name] = slices.DeleteFunc(own, func(a string) bool { return a == "" || a == "<nil>" })
	}
	for i := range nodes {
		nodes[i].Addresses = addresses[nodes[i].Name]
	}
	return err
}

func waivesWait(s spec.Spec) bool {
	waits := spec.Settings[block](s.Block).WaitForPoolReady
	return waits != nil && !*waits
}
