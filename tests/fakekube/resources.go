package fakekube

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type object interface {
	runtime.Object
	metav1.Object
}

// resource is a kind of object that the server keeps.
type resource struct {
	name, kind string
	version    schema.GroupVersion
	// path is the pattern of the collection's URL.
	path  string
	empty func() object
}

var (
	nodes = &resource{
		"nodes", "Node", corev1.SchemeGroupVersion,
		"/api/v1/nodes", func() object { return &corev1.Node{} },
	}
	pods = &resource{
		"pods", "Pod", corev1.SchemeGroupVersion,
		"/api/v1/namespaces/{namespace}/pods", func() object { return &corev1.Pod{} },
	}
	budgets = &resource{
		"poddisruptionbudgets", "PodDisruptionBudget", policyv1.SchemeGroupVersion,
		"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets",
		func() object { return &policyv1.PodDisruptionBudget{} },
	}
	daemonSets = &resource{
		"daemonsets", "DaemonSet", appsv1.SchemeGroupVersion,
		"/apis/apps/v1/namespaces/{namespace}/daemonsets", func() object { return &appsv1.DaemonSet{} },
	}
)

func (r *resource) groupResource() schema.GroupResource {
	return r.version.WithResource(r.name).GroupResource()
}

// fieldsOf returns what a field selector may name.
func fieldsOf(o object) fields.Set {
	set := fields.Set{"metadata.name": o.GetName()}
	switch o := o.(type) {
	case *corev1.Node:
		set["spec.unschedulable"] = strconv.FormatBool(o.Spec.Unschedulable)
	case *corev1.Pod:
		set["spec.nodeName"] = o.Spec.NodeName
	}
	return set
}
