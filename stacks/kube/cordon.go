package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// A cordon and the annotation that says it is ours are one write, so a crash cannot separate them.
// The annotation has the cloud's name of the pool that is being drained or, from the first release, "true".
const (
	ourCordon     = "poolkeeper/cordoned"
	cordonPatch   = `{"metadata": {"annotations": {"` + ourCordon + `": %s}}, "spec": {"unschedulable": true}}`
	uncordonPatch = `{"metadata": {"annotations": {"` + ourCordon + `": null}}, "spec": {"unschedulable": null}}`
)

// patch succeeds if the node no longer exists.
func (c *Cluster) patch(ctx context.Context, node *corev1.Node, patch string) error {
	_, err := c.client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *Cluster) cordon(ctx context.Context, node *corev1.Node, cloudName string) error {
	return c.patch(ctx, node, fmt.Sprintf(cordonPatch, spec.MustJSON(cloudName)))
}

// Uncordon undoes the cordons that Drain made for a pool, and no one else's. It does not need the cloud,
// so it also finds the nodes that have joined since the pool was last read.
func (c *Cluster) Uncordon(ctx context.Context, pool *cloud.Live) error {
	_, err := c.poll(ctx, min(c.config.DrainTimeout, api.Duration(time.Minute)), func(string) {}, func() (string, error) {
		list, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return "", err
		}
		known := SelectorOf(c.config, pool.CloudName, pool.Status).pick(list.Items)
		for i := range list.Items {
			node := &list.Items[i]
			drained, ours := node.Annotations[ourCordon]
			if !ours || drained != pool.CloudName && !slices.Contains(known, node) {
				continue
			}
			if err := c.patch(ctx, node, uncordonPatch); err != nil {
				return "", err
			}
		}
		return "", nil
	})
	return err
}
