package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// Nodes lists each pool's nodes by name, in one request. No list is nil.
func (c *Cluster) Nodes(ctx context.Context, pools ...*cloud.Live) ([][]spec.Node, error) {
	list, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, failure(ctx, err)
	}
	lists := make([][]spec.Node, len(pools))
	for i, pool := range pools {
		lists[i] = []spec.Node{}
		for _, node := range SelectorOf(c.config, pool.CloudName, pool.Status).pick(list.Items) {
			lists[i] = append(lists[i], describe(node))
		}
		slices.SortFunc(lists[i], func(a, b spec.Node) int { return strings.Compare(a.Name, b.Name) })
	}
	return lists, nil
}

func describe(node *corev1.Node) spec.Node {
	described := spec.Node{
		Name: node.Name, Zone: node.Labels[corev1.LabelTopologyZone], Ready: new(isReady(node)),
		Cordoned: node.Spec.Unschedulable, KubeletVersion: node.Status.NodeInfo.KubeletVersion,
	}
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP || address.Type == corev1.NodeExternalIP {
			described.Addresses = append(described.Addresses, address.Address)
		}
	}
	return described
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// AwaitReady returns once that many of a pool's nodes are Ready.
// After the cluster's readyTimeout it fails with NodesNotReady.
func (c *Cluster) AwaitReady(ctx context.Context, pool Pool, want int, narrate func(line string)) error {
	obstacle, err := c.poll(ctx, c.config.ReadyTimeout, narrate, func() (string, error) {
		m, err := c.membersOf(ctx, pool)
		joined := len(m.nodes)
		ready := len(slices.DeleteFunc(m.nodes,
			func(node *corev1.Node) bool { return !isReady(node) || node.Spec.Unschedulable }))
		if ready >= want {
			return "", err
		}
		return fmt.Sprintf("%d of %d nodes of %s are Ready, and Kubernetes has %d with %s",
			ready, want, pool.CloudName, joined, m), err
	})
	switch {
	case err != nil:
		return err
	case obstacle != "":
		return api.Errorf(api.NodesNotReady, "after %s, %s", time.Duration(c.config.ReadyTimeout), obstacle)
	}
	narrate(fmt.Sprintf("the nodes of %s are Ready", pool.CloudName))
	return nil
}
