package fakekube

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func (s *server) evict(res *resource, r *http.Request) (any, error) {
	pod, err := s.find(res, r)
	if err != nil {
		return nil, err
	}
	var eviction policyv1.Eviction
	if err := decode(r, &eviction); err != nil {
		return nil, err
	}
	for _, o := range s.all(budgets, pod.GetNamespace()) {
		if budget := o.(*policyv1.PodDisruptionBudget); protects(budget, pod) && budget.Status.DisruptionsAllowed == 0 {
			return nil, violation(budget)
		}
	}
	s.remove(res, pod, *cmp.Or(eviction.DeleteOptions, &metav1.DeleteOptions{}))
	return success(), nil
}

func violation(budget *policyv1.PodDisruptionBudget) error {
	refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: policyv1.DisruptionBudgetCause,
		Message: fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently",
			budget.Name, budget.Status.DesiredHealthy, budget.Status.CurrentHealthy),
	}}
	return refusal
}

// countDisruptions does the disruption controller's work, for budgets whose minAvailable is a number.
func (s *server) countDisruptions() {
	for _, o := range s.all(budgets, "") {
		budget := o.(*policyv1.PodDisruptionBudget)
		status := policyv1.PodDisruptionBudgetStatus{DesiredHealthy: budget.Spec.MinAvailable.IntVal}
		for _, pod := range s.all(pods, budget.Namespace) {
			if protects(budget, pod) {
				status.CurrentHealthy++
			}
		}
		status.DisruptionsAllowed = max(0, status.CurrentHealthy-status.DesiredHealthy)
		budget.Status = status
	}
}

// protects reports whether a pod is one of a budget's healthy ones.
func protects(budget *policyv1.PodDisruptionBudget, pod object) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil || !selector.Matches(labels.Set(pod.GetLabels())) || pod.GetDeletionTimestamp() != nil {
		return false
	}
	return slices.ContainsFunc(pod.(*corev1.Pod).Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
