package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/kubectl/pkg/drain"

	"poolkeeper/stacks/api"
)

const terminating = "it is still terminating"

// Drain is one draining of a pool.
type Drain struct {
	Pool Pool
	// Begin is called before any node is touched.
	Begin   func() error
	Narrate func(line string)
	// MayNotHaveJoined lets a pool pass whose machines Kubernetes does not know.
	MayNotHaveJoined bool
}

// Drain cordons a pool's nodes and evicts their pods. It fails with DrainBlocked if it cannot
// find the nodes or, after the cluster's drainTimeout, naming a pod.
func (c *Cluster) Drain(ctx context.Context, job Drain) error {
	job.Begin = sync.OnceValue(job.Begin)
	d := drainer{c, job, map[string][]types.UID{}}
	obstacle, err := c.poll(ctx, c.config.DrainTimeout, job.Narrate, func() (string, error) { return d.pass(ctx) })
	if err == nil && obstacle != "" {
		return api.Errorf(api.DrainBlocked, "%s was not drained within %s: %s",
			job.Pool.CloudName, time.Duration(c.config.DrainTimeout), obstacle)
	}
	return err
}

type drainer struct {
	*Cluster
	job Drain
	// initialPods are the pods that each node had when it was first looked at.
	initialPods map[string][]types.UID
}

// pass goes once over the nodes that the pool has now, so it meets those that an autoscaler has added.
func (d drainer) pass(ctx context.Context) (obstacle string, err error) {
	m, err := d.membersOf(ctx, d.job.Pool)
	nodes := m.nodes
	switch {
	case err != nil:
		return "", err
	case len(nodes) == 0 && m.inCloud > 0 && !d.job.MayNotHaveJoined:
		return "", permanentError{api.Errorf(api.DrainBlocked,
			"the cloud has %d nodes in %s and Kubernetes has none with %s, so they cannot "+
				"be drained: have the cluster's kubeconfig and poolLabel checked, or roll back and have an admin ask with skipDrain=true",
			m.inCloud, d.job.Pool.CloudName, m)}
	case len(nodes) == 0:
		d.job.Narrate(fmt.Sprintf("nothing to drain: Kubernetes has no node with %s", m))
		return "", nil
	}
	if err := d.job.Begin(); err != nil {
		return "", permanentError{err}
	}
	// All of them first, or a pod could move to the next node to be drained.
	for _, node := range nodes {
		if !node.Spec.Unschedulable {
			if err := d.cordon(ctx, node, d.job.Pool.CloudName); err != nil {
				return "", err
			}
			d.job.Narrate("cordoned node " + node.Name)
		}
	}
	var stuck, leaving []string
	for _, node := range nodes {
		pods, err := d.podsToMove(ctx, node)
		if err != nil {
			return "", err
		}
		for _, pod := range pods {
			why, err := d.evict(ctx, pod)
			if err != nil {
				return "", err
			}
			line := fmt.Sprintf("pod %s/%s is on node %s: %s", pod.Namespace, pod.Name, node.Name, why)
			if why == terminating {
				leaving = append(leaving, line)
			} else {
				stuck = append(stuck, line)
			}
		}
	}
	switch left := append(stuck, leaving...); len(left) {
	case 0:
		d.job.Narrate("drained " + d.job.Pool.CloudName)
		return "", nil
	case 1:
		return left[0], nil
	default:
		return fmt.Sprintf("%s (%d pods are left)", left[0], len(left)), nil
	}
}

// helper lets through the pods without a controller, for evict to name.
func (d drainer) helper(ctx context.Context) *drain.Helper {
	return &drain.Helper{
		Ctx: ctx, Client: d.client, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
	}
}

func (d drainer) podsToMove(ctx context.Context, node *corev1.Node) ([]corev1.Pod, error) {
	helper := d.helper(ctx)
	if !isReady(node) {
		// No kubelet will confirm the end of a pod whose grace period is over.
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	list, errs := helper.GetPodsForDeletion(node.Name)
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	pods := list.Pods()
	if d.initialPods[node.Name] == nil {
		d.initialPods[node.Name] = []types.UID{}
		for _, pod := range pods {
			d.initialPods[node.Name] = append(d.initialPods[node.Name], pod.UID)
		}
	}
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		// Evicting such a pod again would only bring the next one.
		cameBack := toleratesCordon(pod) && !slices.Contains(d.initialPods[node.Name], pod.UID)
		return cameBack || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}), nil
}

func toleratesCordon(pod corev1.Pod) bool {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return slices.ContainsFunc(pod.Spec.Tolerations,
		func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, cordon, false) })
}

// evict asks a pod to leave, and says why it is still there.
func (d drainer) evict(ctx context.Context, pod corev1.Pod) (why string, err error) {
	switch {
	case pod.DeletionTimestamp != nil:
		return terminating, nil
	case metav1.GetControllerOf(&pod) == nil:
		return "it has no controller, so nothing would start it elsewhere: delete it if it may go", nil
	}
	err = d.helper(ctx).EvictPod(pod, policyv1.SchemeGroupVersion)
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		d.job.Narrate(fmt.Sprintf("evicted pod %s/%s", pod.Namespace, pod.Name))
		return terminating, nil
	case apierrors.IsNotFound(err):
		return terminating, nil
	case !answered || apierrors.IsUnauthorized(err) || apierrors.IsUnexpectedServerError(err):
		return "", err
	}
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return cause.Message, nil
	}
	return refusal.Error(), nil
}
