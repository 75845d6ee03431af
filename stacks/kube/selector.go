package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/config"
)

// Pool is a pool whose nodes may come and go during a wait.
type Pool struct {
	CloudName string
	// Status asks the cloud anew.
	Status func(context.Context) (cloud.Status, error)
}

// Selector picks a pool's nodes: those that its cloud lists, and those whose label names it.
type Selector struct {
	labels []string
	value  string
	listed []spec.Node
}

// SelectorOf takes the pool's name and status in its cloud.
func SelectorOf(cluster *config.Cluster, cloudName string, status cloud.Status) Selector {
	labels := cluster.Program().NodeLabels
	if cluster.PoolLabel != "" {
		labels = []string{cluster.PoolLabel}
	}
	return Selector{labels, cloudName, status.Nodes}
}

// String completes "a node with".
func (s Selector) String() string {
	var ways []string
	if len(s.labels) > 0 {
		ways = append(ways, fmt.Sprintf("the label %s=%s", strings.Join(s.labels, " or "), s.value))
	}
	if len(s.listed) > 0 {
		ways = append(ways, "a name that the cloud lists, such as "+s.listed[0].Name)
	} else if len(ways) == 0 {
		return "a name that the cloud lists"
	}
	return strings.Join(ways, " or ")
}

func (s Selector) pick(nodes []corev1.Node) (picked []*corev1.Node) {
	listed := map[string]bool{}
	for _, node := range s.listed {
		listed[strings.ToLower(node.Name)] = true // as a kubelet spells its hostname
	}
	for i, node := range nodes {
		namesPool := func(label string) bool { return s.value != "" && node.Labels[label] == s.value }
		if listed[node.Name] || slices.ContainsFunc(s.labels, namesPool) {
			picked = append(picked, &nodes[i])
		}
	}
	return picked
}

// members is a pool's nodes as both sides have them now.
type members struct {
	Selector
	nodes []*corev1.Node
	// inCloud counts the machines that the cloud has.
	inCloud int
}

func (c *Cluster) membersOf(ctx context.Context, pool Pool) (members, error) {
	status, err := pool.Status(ctx)
	if err != nil {
		return members{}, permanentError{err}
	}
	list, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return members{}, err
	}
	selector := SelectorOf(c.config, pool.CloudName, status)
	return members{selector, selector.pick(list.Items), status.Size}, nil
}
