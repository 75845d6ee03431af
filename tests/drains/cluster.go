package drains

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "poolkeeper/tests/harness"
	"poolkeeper/tests/kubebed"
)

// nodesOf names the nodes of a pool of two.
func nodesOf(b *kubebed.Bed, cloudName string) []string {
	return []string{b.NodeName(cloudName, 1), b.NodeName(cloudName, 2)}
}

// schedulable names the nodes that are not cordoned.
func schedulable(b *kubebed.Bed) (names []string) {
	b.Sync()
	list, err := b.Admin.CoreV1().Nodes().List(b.TB.Context(), metav1.ListOptions{})
	Check(b.TB, err)
	for _, node := range list.Items {
		if !node.Spec.Unschedulable {
			names = append(names, node.Name)
		}
	}
	return names
}

// placements lists every pod as "db on NODE", even one that is terminating.
func placements(b *kubebed.Bed) (pods []string) {
	list, err := b.Admin.CoreV1().Pods(metav1.NamespaceAll).List(b.TB.Context(), metav1.ListOptions{})
	Check(b.TB, err)
	for _, pod := range list.Items {
		pods = append(pods, pod.Name+" on "+pod.Spec.NodeName)
	}
	return pods
}

// reschedule stands in for a controller and the scheduler: it starts a pod again, on the first node that takes it.
func reschedule(b *kubebed.Bed, name string) {
	b.TB.Helper()
	open := schedulable(b)
	if len(open) == 0 {
		b.TB.Fatalf("no node takes pod %s", name)
	}
	b.Place(name, "", func(pod *corev1.Pod) { pod.Spec.NodeName = open[0] })
}
